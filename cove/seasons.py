"""How complete each MLB season is in the warehouse."""

from contextlib import suppress
from datetime import date

from msgspec import Struct

from cove.warehouse import connect
from cove.warehouse.settings import WarehouseSettings

# The empty branch supplies is_complete, as null, until a warehouse without that column is rebuilt.
LATEST_STANDINGS = """
    select * replace (coalesce(is_complete, false) as is_complete)
    from (from mlb.standings where is_latest union all by name select false as is_complete where false)
"""
_SEASONS = f"""
    select season, counted_from, date, bool_and(is_complete), count(*), count(*) filter (is_complete)
    from ({LATEST_STANDINGS})
    group by all
    order by season
"""


class SeasonStatus(Struct):
    season: int
    first: date
    last: date
    is_complete: bool  # every team's counted games agree with MLB's record up to `last`
    team_count: int
    complete_team_count: int
    command: str


def read_season_statuses(settings: WarehouseSettings) -> list[SeasonStatus]:
    """Return the seasons as of the last build, oldest first. Raises CoveError for an unreadable warehouse."""
    if not settings.file.exists():
        return []
    import duckdb

    # A build with --select may have created no standings table.
    with connect(settings.file) as warehouse, suppress(duckdb.CatalogException):
        return [
            SeasonStatus(*row, command=f"cove mlb sync --season {row[0]}")  # type: ignore[misc]
            for row in warehouse.execute(_SEASONS).fetchall()
        ]
    return []
