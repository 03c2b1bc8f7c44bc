"""Computes the revisions between two versions of a day."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime

import msgspec

from mlb_platform.tables.schemas import BATTING, GAMES, PITCHING
from platform_core.tables import Row, Table

Rows = Mapping[str, Sequence[Row]]  # by table name


class Revision(msgspec.Struct, frozen=True):
    revised_at: datetime
    game_id: int
    game_date: date
    table_name: str
    team_id: int | None
    player_id: int | None
    player_name: str | None
    field: str
    before: str | None
    after: str | None


def find_revisions(old: Rows, new: Rows, now: datetime) -> list[Revision]:
    """Return the differences between `old` and `new` as revisions dated `now`.

    An added game produces no revision. A removed game produces one, of `game_date`.
    """
    old_ids, new_ids = ({game["game_id"] for game in rows[GAMES.name]} for rows in (old, new))
    revisions = [
        _build_revision(now, GAMES, game, "game_date", game["game_date"], None)
        for game in old[GAMES.name]
        if game["game_id"] not in new_ids
    ]
    for table in (GAMES, BATTING, PITCHING):
        before, after = (_index_rows(table, rows[table.name], old_ids & new_ids) for rows in (old, new))
        # The checks have not run yet, so a key may hold a null.
        for key in sorted(before | after, key=lambda values: [value or 0 for value in values]):
            revisions += _diff_rows(now, table, before.get(key, {}), after.get(key, {}))
    return revisions


def _index_rows(table: Table, rows: Sequence[Row], game_ids: set[int]) -> dict[tuple[int, ...], Row]:
    return {tuple(row[name] for name in table.key): row for row in rows if row["game_id"] in game_ids}


def _diff_rows(now: datetime, table: Table, before: Row, after: Row) -> Iterator[Revision]:
    # Name spellings change without a scoring decision, and game columns are compared only in `games`.
    ignored_columns = {column.name for column in GAMES.columns} if table is not GAMES else set()
    for name in (column.name for column in table.columns):
        if name in ignored_columns or name in table.key or name.endswith("_name"):
            continue
        old, new = before.get(name), after.get(name)
        # For an added or removed line, zero values are not reported.
        if old != new and ((before and after) or old or new):
            yield _build_revision(now, table, after or before, name, old, new)


def _build_revision(
    now: datetime, table: Table, row: Row, field: str, before: object, after: object
) -> Revision:
    player = (row.get("team_id"), row.get("player_id"), row.get("player_name"))
    old, new = (None if value is None else str(value) for value in (before, after))
    return Revision(now, row["game_id"], row["game_date"], table.name, *player, field, old, new)
