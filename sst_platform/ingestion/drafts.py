"""Reads a day's granule once, then checks and stages each region's slice and statistics.

A `SubsetRequest` and its outcomes are serializable with msgspec, so `slice_day` can run on a remote worker.
"""

import hashlib
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any

from platform_core.hashing import digest
from platform_core.ledger import Entry, State
from platform_core.partitions.outcome import Outcome
from platform_core.partitions.reader import CorruptPartitionError, read_published
from platform_core.staging import Draft, stage
from platform_core.storage.base import Store
from sst_platform.archives import Archive
from sst_platform.ingestion.checks import SLICE_IS_SOUND
from sst_platform.ingestion.fingerprints import (
    compute_fingerprint,
    get_slice_fingerprint,
    hash_statistics_config,
)
from sst_platform.ingestion.slices import Slice, load_slice, make_slice
from sst_platform.ingestion.subset_request import SubsetRequest
from sst_platform.netcdf.chunks import COMPUTE_POOL
from sst_platform.netcdf.raster import Raster
from sst_platform.netcdf.reader import GranuleReader, UnreadableGranuleError
from sst_platform.netcdf.writer import to_netcdf
from sst_platform.regions.region import Region, RegionError
from sst_platform.regions.windows import Window, find_window
from sst_platform.tables.schemas import DAILY, SLICE, SLICE_FILE, STATISTICS, get_dataset_name
from sst_platform.tables.statistics import compute_statistics

# GHRSST's valid range is -3 to 45 °C. Real granules reach -2.6 (GAMSSA) and 33.5.
MIN_DEGC, MAX_DEGC = -3.0, 45.0


def slice_day(request: SubsetRequest, archive: Archive, store: Store) -> list[Outcome]:
    """Read `request.granule` from `archive`, stage it in `store`, and return an outcome for each region.

    An invalid file fails `slice_is_sound`. A fetch error is raised.
    """
    return [
        stage(store, draft, request.previous.get(draft.dataset)) for draft in _build_drafts(request, archive)
    ]


def rebuild_day(region: Region, day: date, previous: Entry, store: Store) -> Outcome:
    """Recompute the statistics of `region` on `day` from the slice that `previous` names in `store`.

    Does not access the archive. Raises CorruptPartitionError if the slice is missing or corrupt.
    """
    content = read_published(store, previous, SLICE_FILE)
    new_fingerprint = f"{get_slice_fingerprint(previous.fingerprint)}.{hash_statistics_config(region)}"
    draft = _build_draft(load_slice(content), content, region, day, new_fingerprint)
    with suppress(CorruptPartitionError):
        # Equal rows keep their version: no revision is reported, and the slice is not stored twice.
        stored_rows = DAILY.read_rows(read_published(store, previous, DAILY.file))
        if previous.version and stored_rows == DAILY.read_rows(draft.files[DAILY.file]):
            draft = replace(draft, version=previous.version)
    return stage(store, draft, previous)


def _build_drafts(request: SubsetRequest, archive: Archive) -> list[Draft]:
    granule, drafts = request.granule, []
    windows: dict[Region, Window] = {}
    try:
        with closing(GranuleReader(archive.open(granule))) as reader:
            if reader.time.date() != granule.day:
                problem = f"{granule.name} contains {reader.time.date()}, not {granule.day}"
                return [
                    _build_rejected_draft(request, region, "is_that_day", problem)
                    for region in request.regions
                ]
            for region in request.regions:
                try:
                    windows[region] = find_window(region, reader.lat, reader.lon)
                except RegionError as error:
                    drafts.append(_build_rejected_draft(request, region, "covers_region", str(error)))
            rasters = reader.read_windows(list(windows.values()))
    except UnreadableGranuleError as error:
        problem = f"{granule.name} ({granule.size:,} bytes) is not a readable GHRSST L4 granule: {error}"
        return [_build_rejected_draft(request, region, "is_a_granule", problem) for region in request.regions]
    return [*drafts, *COMPUTE_POOL.map(partial(_slice_region, request), windows, rasters)]


def _slice_region(request: SubsetRequest, region: Region, raster: Raster) -> Draft:
    region_slice = make_slice(raster, region, request.ice_threshold, request.granule.name)
    fingerprint = compute_fingerprint(request.granule, region, request.ice_threshold)
    return _build_draft(
        region_slice, to_netcdf(region_slice.raster), region, request.granule.day, fingerprint
    )


def _build_draft(region_slice: Slice, content: bytes, region: Region, day: date, fingerprint: str) -> Draft:
    rows = compute_statistics(region_slice, region)
    region_row = rows[0]
    no_water_message = f"region {region.name} has no water cells ({region.bounds})"
    rules = {
        "is_a_granule": [],
        "is_that_day": [],
        "covers_region": [],
        "has_water": [] if region_row["water_cells"] else [no_water_message],
        "temperatures_are_possible": _find_out_of_range_values(region_row),
        **DAILY.rules(rows),
    }
    return Draft(
        get_dataset_name(region.name),
        day,
        State.COMPLETE if region_row["is_final"] else State.PROVISIONAL,
        # A content hash, so that copying or touching a granule creates no new version.
        version=digest(hashlib.sha256(content).hexdigest(), hash_statistics_config(region)),
        fingerprint=fingerprint,
        files={SLICE_FILE: content, DAILY.file: DAILY.to_parquet(rows)},
        checks=[SLICE_IS_SOUND.result(rules)],
        rows={SLICE: region_row["kept_cells"], STATISTICS: len(rows)},
        details={
            **{
                name: region_row[name]
                for name in ("granule", "product", "is_final", "mean_degc", "ice_share")
            },
            "_grid": digest(region_slice.raster.lat.tobytes(), region_slice.raster.lon.tobytes()),
        },
    )


def _build_rejected_draft(request: SubsetRequest, region: Region, rule: str, problem: str) -> Draft:
    fingerprint = compute_fingerprint(request.granule, region, request.ice_threshold)
    checks = [SLICE_IS_SOUND.result({rule: [problem]})]
    return Draft(
        get_dataset_name(region.name),
        request.granule.day,
        State.COMPLETE,
        digest(fingerprint),
        fingerprint,
        {},
        checks,
    )


def _find_out_of_range_values(row: dict[str, Any]) -> Sequence[str]:
    return [
        f"{row['region']} has a cell at {value:.2f} °C, outside {MIN_DEGC:g} to {MAX_DEGC:g}"
        for value in sorted({row["min_degc"], row["max_degc"]} - {None})
        if not MIN_DEGC <= value <= MAX_DEGC
    ]
