"""Selects an action for each partition: slice its granule, recompute its statistics, wait or skip."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from enum import Enum, auto
from functools import partial

from platform_core.errors import CoveError, format_error
from platform_core.ledger import Entry, State
from platform_core.partitions.outcome import Outcome
from platform_core.partitions.reader import CorruptPartitionError, read_published
from platform_core.source import Job, Mode, Request
from platform_core.storage.base import Store
from sst_platform.archives import Granule
from sst_platform.ingestion.fingerprints import hash_definition, is_sliced_from, parse_definition
from sst_platform.ingestion.subset_request import SubsetRequest
from sst_platform.regions.region import Region
from sst_platform.tables.schemas import SLICE_FILE

Task = Callable[[], Sequence[Outcome]]

_RECOMPUTE_REASON = "statistics from the stored slice"

logger = logging.getLogger(__name__)


class _Action(Enum):
    SLICE = auto()
    RECOMPUTE = auto()
    WAIT = auto()
    SKIP = auto()


@dataclass(frozen=True)
class SstPlanner:
    request: Request
    regions: Mapping[str, Region]  # by dataset
    ice_threshold: float
    store: Store

    def plan_fetches(
        self, granules: Mapping[date, Granule], create_slice_task: Callable[[SubsetRequest], Task]
    ) -> Iterator[Job]:
        """Yield a job for each requested day that needs work, given the archive's `granules` by day.

        `create_slice_task` returns the local or remote task for a `SubsetRequest`.
        """
        for day in sorted(self.request.days):
            entries, granule = self._get_entries(day), granules.get(day)
            datasets = defaultdict(list)
            for dataset in self.regions:
                datasets[self._select_action(dataset, entries.get(dataset), granule)].append(dataset)
            to_slice, to_recompute, waiting = (
                datasets[action] for action in (_Action.SLICE, _Action.RECOMPUTE, _Action.WAIT)
            )
            tasks: list[Task] = [
                partial(self._rebuild_statistics, day, to_recompute),
                partial(_mark_waiting, day, waiting),
            ]
            reason = "no granule yet" if waiting else _RECOMPUTE_REASON
            if granule and to_slice:
                regions = [self.regions[dataset] for dataset in to_slice]
                tasks.insert(
                    0, create_slice_task(SubsetRequest(granule, regions, self.ice_threshold, entries))
                )
                cause = self._describe_cause(entries.get(to_slice[0]))
                reason = f"{', '.join(region.name for region in regions)}: {cause}"
            if planned := [*to_slice, *to_recompute, *waiting]:
                yield Job(day, planned, reason, partial(_run_tasks, tasks))

    def plan_offline(self, error: CoveError) -> Iterator[Job]:
        """Recompute outdated statistics although listing the archive raised `error`.

        Other unsettled days fail with `error`. It is raised if there is nothing to recompute.
        """
        outdated = {
            (dataset, day)
            for day in self.request.days
            for dataset, entry in self._get_entries(day).items()
            if entry.state.is_published and entry.outdated_definition
        }
        if not outdated or self.request.mode == Mode.REFRESH:
            raise error
        logger.warning("Recomputing statistics without checking for new granules: %s", format_error(error))
        for day in sorted(self.request.days):
            settled = [dataset for dataset, entry in self._get_entries(day).items() if entry.state.is_final]
            to_recompute = [dataset for dataset in self.regions if (dataset, day) in outdated]
            failed = [dataset for dataset in self.regions if dataset not in (*to_recompute, *settled)]
            tasks: list[Task] = [
                partial(self._rebuild_statistics, day, to_recompute),
                partial(_mark_failed, day, failed, error),
            ]
            if planned := [*to_recompute, *failed]:
                reason = format_error(error) if failed else _RECOMPUTE_REASON
                yield Job(day, planned, reason, partial(_run_tasks, tasks))

    def plan_rebuilds(self) -> Iterator[Job]:
        """Yield a job per day that recomputes statistics from slices of the current definition."""
        for day in sorted(self.request.days):
            entries = self._get_entries(day).items()
            datasets = [dataset for dataset, entry in entries if self._has_current_definition(dataset, entry)]
            yield Job(day, datasets, _RECOMPUTE_REASON, partial(self._rebuild_statistics, day, datasets))

    def _select_action(self, dataset: str, entry: Entry | None, granule: Granule | None) -> _Action:
        is_good = entry is not None and entry.state.is_published
        # A published day is retained when its granule is removed from the archive.
        if entry and is_good and (granule is None or granule.is_placeholder):
            return _Action.RECOMPUTE if entry.outdated_definition else _Action.SKIP
        if granule is None:
            return _Action.RECOMPUTE if entry and self._has_usable_slice(dataset, entry) else _Action.WAIT
        if entry is None or self.request.mode == Mode.REFRESH:
            return _Action.SLICE
        if not is_sliced_from(entry, granule, self.regions[dataset], self.ice_threshold):
            return _Action.SLICE
        if entry.outdated_definition and (is_good or self._has_usable_slice(dataset, entry)):
            return _Action.RECOMPUTE
        return _Action.SKIP if is_good else _Action.SLICE

    def _rebuild_statistics(self, day: date, datasets: Sequence[str]) -> list[Outcome]:
        outcomes, entries = [], self._get_entries(day)
        for dataset in datasets:
            from sst_platform.ingestion.drafts import (
                rebuild_day,  # slow to import, and `datasets` is often empty
            )

            try:
                outcomes.append(rebuild_day(self.regions[dataset], day, entries[dataset], self.store))
            except CoveError as error:
                outcomes.append(Outcome.from_error(dataset, day, error))
        return outcomes

    def _get_entries(self, day: date) -> dict[str, Entry]:
        return {dataset: entries[day] for dataset, entries in self.request.known.items() if day in entries}

    def _has_current_definition(self, dataset: str, entry: Entry) -> bool:
        return parse_definition(entry.fingerprint or "") == hash_definition(
            self.regions[dataset], self.ice_threshold
        )

    def _has_usable_slice(self, dataset: str, entry: Entry) -> bool:
        if not self._has_current_definition(dataset, entry):
            return False
        try:
            return bool(read_published(self.store, entry, SLICE_FILE))
        except CorruptPartitionError:
            return False

    def _describe_cause(self, entry: Entry | None) -> str:
        if self.request.mode == Mode.REFRESH:
            return "refresh"
        if entry is None or entry.state == State.WAITING:
            return "new"
        return "failed before" if entry.state == State.FAILED else "the granule or the settings changed"


def _run_tasks(tasks: Sequence[Task]) -> list[Outcome]:
    return [outcome for task in tasks for outcome in task()]


def _mark_waiting(day: date, datasets: Sequence[str]) -> list[Outcome]:
    return [Outcome.waiting(dataset, day, f"The source has no granule for {day}") for dataset in datasets]


def _mark_failed(day: date, datasets: Sequence[str], error: CoveError) -> list[Outcome]:
    return [Outcome.from_error(dataset, day, error) for dataset in datasets]
