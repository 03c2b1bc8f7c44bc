"""Detects data loss between a day's published and staged versions, as distinct from corrections."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date

from mlb_platform.api.boxscore import Side
from mlb_platform.api.schedule import GameDisposition, ScheduleEntry
from mlb_platform.ingestion.corrections import decode_fingerprint
from mlb_platform.ingestion.raw import RawDay, read_raw, restore_rows
from mlb_platform.tables.revisions import Rows
from mlb_platform.tables.rows import build_rows
from mlb_platform.tables.schemas import BATTING, GAMES, PITCHING, SCHEDULE
from platform_core.ledger import Entry
from platform_core.partitions.commit_record import CommitRecord
from platform_core.partitions.reader import CorruptPartitionError, read_record
from platform_core.storage.base import Store
from platform_core.tables import Row, Table

# Key in `CommitRecord.details`: for each game removed from the day, its dispositions on other days.
DISPOSITIONS_ELSEWHERE = "_fates_elsewhere"

_COUNTED_DISPOSITIONS = (GameDisposition.PLAYED, GameDisposition.FORFEITED)
_WORKLOAD_COLUMNS = {BATTING.name: ("plate_appearances",), PITCHING.name: ("outs", "batters_faced")}
# A correction may change these values, but never to null.
_MEASURED_COLUMNS = {
    GAMES.name: (
        "duration_minutes",
        "attendance",
        "temperature_degf",
        "wind_mph",
        "away_errors",
        "home_errors",
    ),
    BATTING.name: ("plate_appearances",),
    PITCHING.name: ("outs", "batters_faced", "pitches", "strikes"),
}


def find_losses(store: Store, previous: Entry, record: CommitRecord, skip_games: Container[int]) -> list[str]:
    """Return one message, with its remediation, per kind of data in `previous` that `record` lacks.

    Games in `skip_games`, and removals for which MLB gives evidence, are not losses.
    """
    day = date.fromisoformat(record.folder.split("/")[1].removeprefix("dt="))
    staged = read_raw(store, record, day, skip_games).exclude_unplayed_games()
    published_rows, published_dispositions = _read_published(store, previous, day, skip_games)
    entries = {entry.game_pk: (entry, disposition) for entry, disposition in staged.schedule.entries}
    lost_game_ids = [
        game_id
        for game_id, disposition in sorted(published_dispositions.items())
        if game_id not in skip_games
        and not _is_listed_or_moved(
            day,
            disposition,
            entries.get(game_id),
            record.details.get(DISPOSITIONS_ELSEWHERE, {}).get(str(game_id), ()),
        )
    ]
    problems = []
    if lost_game_ids:
        problems.append(
            f"MLB's schedule no longer has the published game or its result: {_join_values(lost_game_ids)}. "
            "The stored day is kept. If MLB removed a game on purpose, add its id to mlb.skip_games and sync"
        )
    if boxscore_losses := dict(_find_boxscore_losses(published_rows, staged)):
        game_id, description = next(iter(boxscore_losses.items()))
        problems.append(
            f"MLB's boxscore lacks published data for game {_join_values(boxscore_losses)} ({game_id}: "
            f"{description}). The stored day is kept. To accept a boxscore as it is now, sync once with its "
            "id in mlb.skip_games, then once without"
        )
    return problems


def _read_published(
    store: Store, previous: Entry, day: date, skip_games: Container[int]
) -> tuple[Rows, dict[int, GameDisposition]]:
    """Return the published rows, and the disposition of each game whose removal requires evidence.

    Raw objects are preferred, since the same code decodes them and the staged ones. The parquet files are the
    fallback for corrupt raw objects, and the ledger's fingerprint always lists the game ids.
    """
    prefix, tables = previous.folder or "", (GAMES, BATTING, PITCHING)
    game_ids = decode_fingerprint(previous.fingerprint).games if previous.fingerprint else ()
    raw = None
    with suppress(CorruptPartitionError):
        raw = read_raw(store, read_record(store, prefix), day, skip_games).exclude_unplayed_games()
    rows = dict(build_rows(raw)) if raw else {SCHEDULE.name: restore_rows(store, prefix, SCHEDULE)}
    dispositions = dict.fromkeys(game_ids, GameDisposition.PLAYED)
    for row in rows[SCHEDULE.name]:
        # MLB deletes spring games that it drops, and postseason games that turn out not to be needed.
        if row["fate"] != GameDisposition.SCHEDULED or row["game_type"] == "R":
            dispositions[row["game_id"]] = GameDisposition(row["fate"])
    decoded_ids = {game["game_id"] for game in rows.get(GAMES.name, ())}
    if corrupt_ids := set(game_ids) - decoded_ids:
        for table in tables:
            restored_rows = (
                row for row in restore_rows(store, prefix, table) if row["game_id"] in corrupt_ids
            )
            rows[table.name] = [*rows.get(table.name, ()), *restored_rows]
    return rows, dispositions


def _is_listed_or_moved(
    day: date,
    published_disposition: GameDisposition,
    current: tuple[ScheduleEntry, GameDisposition] | None,
    dispositions_elsewhere: Sequence[str],
) -> bool:
    """Return True if a published game is still listed under `day`, or MLB gives evidence of its removal."""
    if published_disposition not in _COUNTED_DISPOSITIONS:
        return bool(current or dispositions_elsewhere)
    if any(disposition in _COUNTED_DISPOSITIONS for disposition in dispositions_elsewhere):
        return True
    if current is None:
        return False
    entry, disposition = current
    if disposition == GameDisposition.POSTPONED:
        # A game postponed to later the same day has two rows, and this may be the only one that is left.
        return entry.reschedule_game_date != day
    # A stale cache can serve an unfinished state after a final one, so that is not evidence.
    return disposition in (*_COUNTED_DISPOSITIONS, GameDisposition.CANCELLED, GameDisposition.RESUMED)


def _find_boxscore_losses(published: Rows, staged: RawDay) -> Iterator[tuple[int, str]]:
    """Yield the id of each game whose staged boxscore lacks published data, with what it lacks."""
    staged_rows = build_rows(staged)
    old, new = (
        {table.name: _group_by_game(rows.get(table.name, ())) for table in (GAMES, BATTING, PITCHING)}
        for rows in (published, staged_rows)
    )
    for entry, boxscore in staged.games:
        game_id, losses = entry.game_pk, []
        sides = (entry.teams.away, boxscore.teams.away), (entry.teams.home, boxscore.teams.home)
        for table in (GAMES, BATTING, PITCHING):
            old_rows, new_rows = old[table.name][game_id], new[table.name][game_id]
            losses += _find_lost_values(table, old_rows, new_rows)
            for opponent, side in sides if table is not GAMES else ():
                old_lines, new_lines = (
                    [row for row in rows if row["team_id"] == opponent.team.id]
                    for rows in (old_rows, new_rows)
                )
                if _has_lost_lines(table, old_lines, new_lines, side):
                    losses.append(
                        f"{len(new_lines)} of {len(old_lines)} {table.name} lines of {opponent.team.name}"
                    )
        if losses:
            yield game_id, ", ".join(losses)


def _find_lost_values(table: Table, old_rows: Sequence[Row], new_rows: Sequence[Row]) -> list[str]:
    old_by_key = {tuple(row[name] for name in table.key): row for row in old_rows}
    pairs = [(old_by_key.get(tuple(row[name] for name in table.key), {}), row) for row in new_rows]
    return [
        f"no {column}"
        for column in _MEASURED_COLUMNS[table.name]
        if any(old.get(column) is not None and new[column] is None for old, new in pairs)
    ]


def _has_lost_lines(table: Table, old_lines: Sequence[Row], new_lines: Sequence[Row], side: Side) -> bool:
    """Return True if a team has fewer lines, unless a scorer credited a line to another player."""
    if len(new_lines) >= len(old_lines):
        return False
    columns = _WORKLOAD_COLUMNS[table.name]
    if any(_compute_total(new_lines, column) < _compute_total(old_lines, column) for column in columns):
        return True
    # A line with no workload does not affect the totals, so its player must still be on the roster.
    roster_ids = {player.person.id for player in side.players.values()}
    return any(
        line["player_id"] not in roster_ids and not any(line[column] for column in columns)
        for line in old_lines
    )


def _compute_total(rows: Iterable[Row], column: str) -> int:
    return sum(row[column] or 0 for row in rows)


def _group_by_game(rows: Iterable[Row]) -> Mapping[int, list[Row]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[row["game_id"]].append(row)
    return grouped


def _join_values(game_ids: Iterable[int]) -> str:
    return ", ".join(map(str, game_ids))
