"""The steps that produce a day's draft: fetch boxscores, find revisions, build tables and run checks."""

import dataclasses
from collections.abc import Container, Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

from mlb_platform.api.client import BoxscoreResponse, MlbApi
from mlb_platform.api.schedule import UNFINISHED, ScheduleEntry
from mlb_platform.ingestion.checks import evaluate_checks, is_boxscore_optional
from mlb_platform.ingestion.corrections import Fingerprint
from mlb_platform.ingestion.raw import DaySchedule, RawDay
from mlb_platform.tables.revisions import find_revisions
from mlb_platform.tables.rows import build_rows
from mlb_platform.tables.schemas import BATTING, DAILY_TABLES, GAMES, PITCHING, REVISIONS
from platform_core.hashing import digest
from platform_core.ledger import State
from platform_core.staging import Draft

DATASET = "mlb"
# Increment when the tables' columns or semantics change: the next sync rebuilds them from raw objects.
SCHEMA_VERSION = 2


def hash_schedule(schedule: DaySchedule) -> str:
    """Return the digest of `schedule`'s entries and `SCHEMA_VERSION`."""
    return digest(SCHEMA_VERSION, schedule.entries)


def get_reusable_boxscores(
    previous: RawDay, schedule: DaySchedule, changed_ids: Container[int]
) -> dict[int, BoxscoreResponse]:
    """Return the boxscores of `previous` whose schedule entry is unchanged and id not in `changed_ids`."""
    # MLB rewrites the records on every later row when a suspended game ends, which changes no boxscore.
    played = [row.strip_league_records() for row in schedule.played]
    unchanged_ids = (
        row.game_pk
        for row, _ in previous.games
        if row.strip_league_records() in played and row.game_pk not in changed_ids
    )
    return {game_id: previous.boxscores[game_id] for game_id in unchanged_ids}


def fetch_boxscores(
    api: MlbApi,
    schedule: DaySchedule,
    reusable_boxscores: dict[int, BoxscoreResponse],
    max_concurrency: int,
    published_ids: Container[int],
) -> dict[int, BoxscoreResponse]:
    """Return a boxscore for each played game of `schedule`, fetching those not in `reusable_boxscores`.

    Concurrent days share the connection pool of `api`, which keeps it saturated.
    """

    def fetch_boxscore(entry: ScheduleEntry) -> tuple[int, BoxscoreResponse]:
        is_optional = is_boxscore_optional(entry, published_ids)
        return entry.game_pk, api.fetch_boxscore(entry.game_pk, is_optional=is_optional)

    missing_entries = [row for row in schedule.played if row.game_pk not in reusable_boxscores]
    with ThreadPoolExecutor(max_concurrency, "cove-boxscore") as pool:
        return reusable_boxscores | dict(pool.map(fetch_boxscore, missing_entries))


def add_revisions(raw: RawDay, previous: RawDay, now: datetime) -> RawDay:
    """Return `raw` with the revisions of `previous`, plus the differences between the two, dated `now`."""
    # The current code builds both sets of rows, so that a code change never appears as a revision.
    old_rows, new_rows = (build_rows(version.exclude_unplayed_games()) for version in (previous, raw))
    new_revisions = find_revisions(old_rows, new_rows, now)
    return dataclasses.replace(raw, revisions=[*previous.revisions, *new_revisions])


def build_draft(
    raw: RawDay, fingerprint: Fingerprint, published_ids: Container[int], details: Mapping[str, object]
) -> Draft:
    """Build and check the tables of `raw`. If a blocking check fails, the draft has only raw files."""
    raw = raw.exclude_unplayed_games()
    rows = build_rows(raw)
    checks = evaluate_checks(raw, rows, published_ids)
    files = raw.serialize_files()
    if all(check.passed for check in checks if check.blocking):
        files |= {
            table.file: table.to_parquet(rows[table.name]) for table in DAILY_TABLES if rows[table.name]
        }
    else:
        # Rejected revisions are not published, and their timestamps would give each retry a new quarantine.
        rows = {**rows, REVISIONS.name: []}
    if not fingerprint.has_boxscores or any(
        disposition in UNFINISHED for _, disposition in raw.schedule.entries
    ):
        state = State.PROVISIONAL
    else:
        state = State.COMPLETE if raw.schedule.played else State.EMPTY
    row_counts = {table.name: len(rows[table.name]) for table in (GAMES, BATTING, PITCHING)}
    return Draft(
        dataset=DATASET,
        day=raw.schedule.day,
        state=state,
        # Hash the rows, not the bytes: season-to-date statistics change in an uncorrected boxscore.
        version=digest(SCHEMA_VERSION, rows, checks),
        fingerprint=str(fingerprint),
        files=files,
        checks=checks,
        rows=row_counts | {"raw": len(raw.games)},
        details=details,
    )
