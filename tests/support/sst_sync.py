"""Publishes simulated SST granules in process, and reads the results."""

import os
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import numpy as np

from cove.demo.sst.granules import GREAT_LAKES_EXTENT, format_granule_name, simulate_raster, write_granules
from platform_core.days import list_days
from platform_core.partitions.reader import read_file
from platform_core.source import Mode
from platform_core.sync.publisher import publish_days
from platform_core.sync.repair import find_days_to_repair
from sst_platform.netcdf.writer import to_netcdf
from sst_platform.source import SstSource
from sst_platform.tables.schemas import DAILY, SLICE_FILE

DAYS = list_days(date(2025, 2, 1), date(2025, 2, 3))
DAY = DAYS[1]
SUPERIOR_TOML = "[sst.regions.superior]\nlat = [46.5, 49]\nlon = [-92, -84.5]\n"


def create_granule_directory(tmp_path):
    """Write granules for DAYS under `tmp_path`, set COVE_SST_SOURCE to their directory, and return it."""
    write_granules(tmp_path / "granules", DAYS, extent=GREAT_LAKES_EXTENT)
    os.environ["COVE_SST_SOURCE"] = str(tmp_path / "granules")
    return tmp_path / "granules"


def sync_days(days=DAYS, mode=Mode.UPDATE):
    """Publish `days` in process, and return the outcomes by (region, day)."""
    batches = publish_days(SstSource.from_settings(), days, mode, datetime.now(UTC))
    return {
        (outcome.dataset.removeprefix("sst/"), outcome.day): outcome for batch in batches for outcome in batch
    }


def list_changed(outcomes):
    return sorted(key for key, outcome in outcomes.items() if outcome.changed)


def read_stored_file(outcome, name=SLICE_FILE):
    assert outcome.record, outcome.problem
    return read_file(SstSource.from_settings().store, outcome.record, name)


def read_rows(outcome):
    return {
        row["region"]: row for row in DAILY.from_parquet(read_stored_file(outcome, DAILY.file)).to_pylist()
    }


def rewrite_granule(granule_directory, day=DAY, **transforms):
    """Rewrite the granule of `day`, applying each of `transforms` to the packed values of its field."""
    raster = simulate_raster(day, extent=GREAT_LAKES_EXTENT)
    for name, transform in transforms.items():
        field = raster.fields[name]
        values = np.where(field.stored == -32768, field.stored, transform(field.stored))
        raster.fields[name] = replace(field, stored=values.astype(field.stored.dtype))
    (granule_directory / format_granule_name(day)).write_bytes(to_netcdf(raster))


def get_due_days(delay=timedelta(minutes=4)):
    source, now = SstSource.from_settings(), datetime.now(UTC) + delay
    return find_days_to_repair(source, source.ledgers(), now.date(), now)
