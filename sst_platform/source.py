"""The sea surface temperature source: its assets, checks and planning entry points."""

import base64
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from functools import cached_property, partial

from platform_core.checks import CheckResult
from platform_core.errors import CoveError
from platform_core.ledger import Entries, Entry, State
from platform_core.partitions.commit_record import CommitRecord
from platform_core.partitions.outcome import Outcome
from platform_core.partitions.reader import read_file
from platform_core.source import Asset, Job, Mode, Request, Source
from platform_core.storage.base import Store
from sst_platform.archives import Archive, open_archive
from sst_platform.ingestion.changes import ChangeDetector
from sst_platform.ingestion.checks import NO_SUDDEN_JUMP, SLICE_IS_SOUND
from sst_platform.ingestion.daily_change import evaluate_jump
from sst_platform.ingestion.fingerprints import mark_outdated
from sst_platform.ingestion.losses import find_downgrades
from sst_platform.ingestion.planner import SstPlanner, Task
from sst_platform.ingestion.subset_request import SubsetRequest
from sst_platform.regions.region import MAX_CELLS
from sst_platform.remote.settings import IN_PROCESS
from sst_platform.remote.slicer import RemoteSlicer
from sst_platform.settings import SstSettings
from sst_platform.tables.schemas import DAILY, SLICE, SLICE_FILE, STATISTICS, get_dataset_name

# MUR's final files have arrived up to 40 days late, and about 50 days have none.
MAX_FINAL_DELAY_DAYS = 50


class SstSource(Source[SstSettings]):
    name = "sst"
    title = "Sea surface temperature"
    settings_type = SstSettings
    assets = (
        Asset(
            SLICE,
            "Each region's subset of the day's GHRSST L4 granule, with land and ice masked, as CF NetCDF.",
            frozenset({"python", "netcdf"}),
        ),
        Asset(STATISTICS, DAILY.description, frozenset({"python", "parquet"}), DAILY),
    )
    checks = (SLICE_IS_SOUND, NO_SUDDEN_JUMP)
    comparison_checks = (NO_SUDDEN_JUMP,)
    tables = (DAILY,)
    definitions_factory = "sst_platform.definitions:build_definitions"

    def __init__(self, settings: SstSettings, store: Store, archive: Archive | None = None) -> None:
        """If `archive` is None, the one that `settings` name is opened on first use."""
        self._archive = archive
        self.regions = {get_dataset_name(region.name): region for region in settings.active_regions}
        # Limit concurrency for large regions, to bound memory use.
        cell_count = sum(region.mur_cell_count for region in self.regions.values())
        max_concurrency = min(settings.days_at_once, max(2, MAX_CELLS // cell_count))
        self._remote = None if settings.cut_on == IN_PROCESS else RemoteSlicer(settings, store)
        local_settings = settings.model_copy(update={"days_at_once": max_concurrency})
        super().__init__(settings if self._remote else local_settings, store)

    @cached_property
    def archive(self) -> Archive:
        return self._archive or open_archive(self.settings)

    @property
    def datasets(self) -> Sequence[str]:
        return list(self.regions)

    def ledgers(self) -> dict[str, Entries]:
        """Return the entries by dataset, with those that differ from the current settings marked outdated."""
        return {
            dataset: mark_outdated(entries, self.regions[dataset], self.settings.ice_threshold)
            for dataset, entries in super().ledgers().items()
        }

    def plan(self, request: Request) -> Iterator[Job]:
        planner = SstPlanner(request, self.regions, self.settings.ice_threshold, self.store)
        if request.mode == Mode.REBUILD:
            return planner.plan_rebuilds()
        try:
            granules = self.archive.find_granules(request.days)
        except CoveError as error:
            return planner.plan_offline(error)
        return planner.plan_fetches(granules, self._create_slice_task)

    def probe(self) -> str:
        return self.archive.probe()

    def find_losses(self, previous: Entry, record: CommitRecord) -> Sequence[str]:
        """Return the product or finality downgrades from `previous` to `record`.

        Cell counts vary with ice cover, so they are not compared.
        """
        return find_downgrades(self.store, previous.folder or "", record)

    def compare_days(self, previous: CommitRecord, record: CommitRecord) -> Sequence[CheckResult]:
        result = evaluate_jump(previous, record, self.settings.jump_degc)
        return [result] if result else []

    def needs_repair(self, day: date, entry: Entry) -> bool:
        if entry.outdated_definition:
            return True
        if entry.state == State.PROVISIONAL:
            # After MAX_FINAL_DELAY_DAYS the day stays provisional, until `changes` or a sync finds a final.
            return (entry.checked_at.date() - day).days <= MAX_FINAL_DELAY_DAYS
        return super().needs_repair(day, entry)

    def changes(self, cursor: str | None, now: datetime) -> tuple[Iterable[date], str | None]:
        """Return the changed days that are not yet published, and the cursor that follows `cursor`."""
        detector = ChangeDetector(self.archive, self.regions, self.settings, self.ledgers)
        return detector.poll_changes(cursor, now)

    def preview(self, asset: Asset, record: CommitRecord) -> str | None:
        if asset.name != SLICE:
            return super().preview(asset, record)
        from sst_platform.maps import draw_map

        png = draw_map(read_file(self.store, record, SLICE_FILE))
        return f"![Map of the slice](data:image/png;base64,{base64.b64encode(png).decode()})"

    def close(self) -> None:
        if self._remote:
            self._remote.close()

    def _create_slice_task(self, request: SubsetRequest) -> Task:
        return self._remote.create_task(request) if self._remote else partial(self._slice_day, request)

    def _slice_day(self, request: SubsetRequest) -> list[Outcome]:
        from sst_platform.ingestion.drafts import slice_day

        return slice_day(request, self.archive, self.store)
