"""`open_slices` over published days."""

import io
from datetime import datetime

import h5py
import numpy as np
import pytest
import xarray as xr

from cove.demo.sst.granules import format_granule_name
from platform_core.errors import UsageError
from platform_core.source import Mode
from sst_platform import open_slices
from sst_platform.tables.schemas import SLICE_FILE
from tests.support.sst_sync import (
    DAY,
    DAYS,
    list_changed,
    read_stored_file,
    sync_days,
)


def test_open_slices_is_lazy_and_rejects_mixed_products(granule_directory, home):
    outcomes = sync_days()
    files = [io.BytesIO(read_stored_file(outcomes["great_lakes", day])) for day in DAYS]
    expected = xr.concat([xr.load_dataset(file, drop_variables="crs") for file in files], "time")
    slices = open_slices("great_lakes", "2025-02-01", DAYS[2])
    for name in expected:
        np.testing.assert_allclose(slices[name], expected[name], rtol=1e-6)
    indexers = {"time": [2, 0], "lat": [5, 3, 9], "lon": 24}
    np.testing.assert_allclose(slices.sst_degc[indexers], expected.analysed_sst[indexers] - 273.15)
    assert slices.sst_degc.chunk(time=1).max().compute() == slices.sst_degc.max()
    slices.to_netcdf(home / "all.nc")
    xr.testing.assert_equal(xr.load_dataset(home / "all.nc"), slices)

    (home / "store" / outcomes["great_lakes", DAYS[0]].record.folder / SLICE_FILE).unlink()
    assert open_slices().sst_degc.sel(time="2025-02-02").count() > 0
    with pytest.raises(UsageError, match="it has 2025-02-01 to 2025-02-03"):
        open_slices(first="2026-01-01")
    with h5py.File(granule_directory / format_granule_name(DAY), "r+") as granule:
        granule.attrs["id"] = "OTHER"
    sync_days([DAY], Mode.REFRESH)
    with pytest.raises(UsageError, match=r"OTHER on 2025-02-02.* with --refresh"):
        open_slices()


def test_open_slices_returns_integer_flags_and_kelvin_on_every_day(granule_directory):
    sync_days()
    expected = open_slices().load()
    with h5py.File(granule_directory / format_granule_name(DAYS[2]), "r+") as granule:
        attrs = granule["analysed_sst"].attrs
        attrs.update(units="celsius", add_offset=attrs["add_offset"] - 273.15)
    assert list_changed(sync_days()) == [("great_lakes", DAYS[2])]

    mixed = open_slices()
    assert mixed.analysed_sst.units == "kelvin"
    for name in ("analysed_sst", "sst_degc"):
        np.testing.assert_allclose(mixed[name], expected[name], atol=1e-4)
    is_land = (mixed.mask & 2) > 0
    assert is_land.any() and mixed.sst_degc.where(is_land).count() == 0
    assert (mixed.is_ice & 1).any()


def test_open_slices_rejects_ambiguous_date_and_unknown_region(granule_directory):
    sync_days()
    assert open_slices("great_lakes", "Feb 2 2025", datetime(2025, 2, 2, 9)).time.size == 1
    with pytest.raises(UsageError, match="month first or day first"):
        open_slices("great_lakes", "01/02/2025")
    with pytest.raises(UsageError, match="It has great_lakes"):
        open_slices("lake_erie")
