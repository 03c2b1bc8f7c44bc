"""Ice classification and `ice_share`, from a granule and from a stored slice."""

from contextlib import closing
from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sst_platform.ingestion.slices import load_slice, make_slice
from sst_platform.netcdf.range_cache import InMemoryFile
from sst_platform.netcdf.raster import ERROR, ICE, IS_ICE, MASK, SST, PackedArray, Raster
from sst_platform.netcdf.reader import GranuleReader
from sst_platform.netcdf.writer import to_netcdf
from sst_platform.regions.region import Region
from sst_platform.regions.windows import find_window
from sst_platform.tables.statistics import compute_statistics

GLOBE = Region.from_box("globe", (-90, 90), (-180, 180))


def write_release_0_1_slice(raster, region):
    """Return the slice as release 0.1 stored it: only land and high ice fractions are masked."""
    fields = dict(raster.fields)
    is_kept = (fields[MASK].stored & 2 == 0) & ~fields[ICE].is_at_least(0.15)
    fields |= {name: fields[name].mask_outside(is_kept) for name in (SST, ERROR) if name in fields}
    attributes = make_slice(raster, region, 0.15, "granule.nc").raster.attrs
    return to_netcdf(replace(raster, fields=fields, attrs=attributes))


def compute_verified_statistics(raster, region):
    """Return the granule's row, after asserting that both formats of stored slice give the same."""
    expected = make_slice(raster, region, 0.15, "granule.nc")
    for content in (to_netcdf(expected.raster), write_release_0_1_slice(raster, region)):
        loaded = load_slice(content)
        assert compute_statistics(loaded, region) == compute_statistics(expected, region)
        for name in (SST, IS_ICE):
            assert np.array_equal(loaded.raster.fields[name].stored, expected.raster.fields[name].stored)
    return compute_statistics(expected, region)[0]


def make_raster(cells):
    """Return one column of (packed temperature, ice percentage, mask) cells at 0, 60, 61, ... N."""
    sst, ice, mask = np.array(cells).T[:, :, None]
    fields = {
        SST: PackedArray(
            sst.astype("i2"), {"scale_factor": np.float32(0.01), "add_offset": np.float32(273.15)}
        ),
        ICE: PackedArray(ice.astype("i1"), {"scale_factor": 0.01}),
        MASK: PackedArray(mask.astype("i1"), {}),
    }
    lat = np.array([0, *range(60, 59 + len(cells))], "f4")
    return Raster(datetime(2020, 1, 1), lat, np.zeros(1, "f4"), fields, {})


@pytest.mark.parametrize(
    ("cell", "is_ice"),
    [
        ((-170, -128, 1), True),
        ((-169, -128, 1), False),
        ((-180, 0, 1), False),
        ((-180, 14, 9), False),
        ((100, 15, 1), True),
        ((100, -128, 9), True),
    ],
)
def test_ice_share_is_weighted_by_area(cell, is_ice):
    row = compute_verified_statistics(make_raster([(2500, 0, 1), cell]), GLOBE)
    assert (row["water_cells"], row["kept_cells"]) == (2, 2 - is_ice)
    assert row["ice_share"] == pytest.approx(is_ice / 3, abs=1e-6)


@given(
    st.lists(
        st.tuples(
            st.sampled_from([-32768, -180, -170, -169, 500]),
            st.sampled_from([-128, 0, 14, 15, 100]),
            st.sampled_from([-128, 1, 2, 5, 8, 9, 13]),
        ),
        min_size=1,
        max_size=20,
    )
)
def test_stored_slices_give_the_statistics_of_the_granule(cells):
    row = compute_verified_statistics(make_raster(cells), GLOBE)
    assert (row["ice_share"] == 0) == (0 < row["kept_cells"] == row["water_cells"])
    assert (row["ice_share"] == 1) == (0 == row["kept_cells"] < row["water_cells"])


@pytest.mark.parametrize(
    ("pattern", "lat", "lon", "expected"),
    [
        ("gamssa/20241011*", (60, 90), (-180, 180), pytest.approx(0.3412, abs=5e-5)),
        ("mur25/*", (51, 66), (-95, -76), pytest.approx(0.985, abs=5e-4)),
    ],
    ids=["arctic", "hudson_bay"],
)
def test_ice_share_of_real_granules(recordings, pattern, lat, lon, expected):
    [path] = (recordings / "sst/granules").glob(pattern)
    region = Region.from_box("box", lat, lon)
    with closing(GranuleReader(InMemoryFile(path.read_bytes()))) as reader:
        [raster] = reader.read_windows([find_window(region, reader.lat, reader.lon)])
    assert compute_verified_statistics(raster, region)["ice_share"] == expected
