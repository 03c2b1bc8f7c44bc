"""MLB as one of Cove's daily sources."""

from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime
from functools import cached_property
from types import MappingProxyType

from mlb_platform.api.client import MlbApi
from mlb_platform.ingestion.checks import CHECKS
from mlb_platform.ingestion.corrections import CorrectionTracker, decode_fingerprints
from mlb_platform.ingestion.drafts import DATASET
from mlb_platform.ingestion.losses import find_losses
from mlb_platform.ingestion.planner import MlbPlanner
from mlb_platform.settings import MlbSettings
from mlb_platform.tables.schemas import (
    ANALYSES,
    ANALYSES_PREFIX,
    BATTING,
    DAILY_TABLES,
    GAMES,
    PITCHING,
    SCHEDULE,
)
from platform_core.ledger import Entry
from platform_core.partitions.commit_record import CommitRecord
from platform_core.source import Asset, Job, Request, Source
from platform_core.storage.base import Store
from platform_core.text import pluralize

_PARQUET = frozenset({"python", "parquet"})


class MlbSource(Source[MlbSettings]):
    name = DATASET
    title = "MLB boxscores"
    settings_type = MlbSettings
    assets = (
        Asset(
            "raw",
            "The day's schedule rows and each played game's complete boxscore, unmodified and compressed.",
            frozenset({"python", "json"}),
        ),
        Asset(
            GAMES.name,
            f"{GAMES.description} The day's schedule, teams, venues and revisions are written with it.",
            _PARQUET,
            GAMES,
        ),
        Asset(BATTING.name, BATTING.description, _PARQUET, BATTING),
        Asset(PITCHING.name, PITCHING.description, _PARQUET, PITCHING),
    )
    checks = CHECKS
    tables = DAILY_TABLES
    unpartitioned_tables = MappingProxyType({ANALYSES_PREFIX: ANALYSES})
    definitions_factory = "mlb_platform.definitions:build_definitions"
    month_first = True
    refresh_accepts_losses = False  # A refresh can receive the same incomplete responses as any sync.

    def __init__(self, settings: MlbSettings, store: Store, api: MlbApi | None = None) -> None:
        """If `api` is None, a client for `settings` is created on first use."""
        super().__init__(settings, store)
        self._api = api

    @cached_property
    def api(self) -> MlbApi:
        return self._api or MlbApi(self.settings)

    def plan(self, request: Request) -> Iterable[Job]:
        return MlbPlanner(self.api, self.store, self.settings, request).plan_jobs()

    def probe(self) -> str:
        season = self.settings.get_today(datetime.now(UTC)).year
        teams = self.api.fetch_teams(season)
        self.api.verify_boxscore_access()
        return f"The MLB Stats API lists {pluralize(len(teams), 'team')} for {season}"

    def find_losses(self, previous: Entry, record: CommitRecord) -> Sequence[str]:
        return find_losses(self.store, previous, record, self.settings.skip_games)

    def changes(self, cursor: str | None, now: datetime) -> tuple[Iterable[date], str | None]:
        """Return the stored days with a pending correction. The change log replaces a cursor.

        A failed day is returned only for an edit detected since its last run; otherwise by self-repair.
        """
        entries = self.ledgers()[DATASET]
        if not (fingerprints := decode_fingerprints(entries)):
            return (), None
        tracker = CorrectionTracker(self.api, self.store, fingerprints, now)
        tracker.collect_changes(persist=False)
        change_log = tracker.change_log
        return sorted(
            day
            for day, game_ids in change_log.find_stale_days(fingerprints).items()
            if entries[day].state.is_published
            or game_ids & change_log.get_changed_games(entries[day].checked_at)
        ), None

    def expects_data(self, day: date) -> bool:
        """Return True if `day` is between the first spring games and the latest end of a World Series."""
        return (2, 20) <= (day.month, day.day) <= (11, 5)

    def preview(self, asset: Asset, record: CommitRecord) -> str | None:
        preview_asset = asset if asset.table else Asset(asset.name, asset.description, asset.kinds, SCHEDULE)
        return super().preview(preview_asset, record)
