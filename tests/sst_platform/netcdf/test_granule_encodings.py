"""File formats, CF encodings and mask conventions that differ from MUR's."""

import json
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import netCDF4
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sst_platform.ingestion.slices import load_slice
from sst_platform.netcdf.range_cache import InMemoryFile
from sst_platform.netcdf.raster import ERROR, ICE, MASK, SST
from sst_platform.netcdf.reader import GranuleReader, UnreadableGranuleError
from sst_platform.netcdf.writer import to_netcdf
from sst_platform.regions.geojson import read_region
from sst_platform.tables.statistics import compute_statistics
from tests.support.synthetic_granules import REGION, TIME, make_variables, slice_granule, write_granule

pytestmark = pytest.mark.filterwarnings("ignore:.*multiple fill values")

FORMATS = ["NETCDF4", "NETCDF3_CLASSIC"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "granule.nc"


def assert_statistics(content, region=REGION, **expected):
    """Assert the `expected` columns, from the granule and from its stored slice."""
    region_slice = slice_granule(content, region)
    for source in (region_slice, load_slice(to_netcdf(region_slice.raster))):
        [row] = compute_statistics(source, region)
        assert {name: row[name] for name in expected} == pytest.approx(expected)


def test_unsplit_polygon_selects_cells_at_antimeridian(path):
    lat, lon = np.arange(-29.5, 0), np.arange(-179.5, 180)
    variables = make_variables(lat, lon)
    variables[SST][0][:, (lon > 176) | (lon < -178)] = 2800
    ring = [[176, -20], [-178, -20], [-178, -15], [176, -15], [176, -20]]
    path.with_suffix(".json").write_text(json.dumps({"type": "Polygon", "coordinates": [ring]}))
    region = read_region("fiji", path.with_suffix(".json"))
    assert_statistics(write_granule(path, variables, lat=lat, lon=lon), region, kept_cells=30, mean_degc=28)


@pytest.mark.parametrize("file_format", FORMATS)
@pytest.mark.parametrize(
    ("name", "value", "attributes", "kept_cells"),
    [
        (SST, 0, {"missing_value": np.int16(0)}, 80),
        (SST, 0, {"missing_value": np.int16(0), "_FillValue": None}, 80),
        (SST, 4501, {"valid_range": np.array([-300, 4500], "i2")}, 80),
        (SST, 9000, {"valid_min": np.float32(270), "valid_max": np.float32(320)}, 80),
        (SST, 1000, {"valid_min": np.float32(-300), "valid_max": np.float32(4500)}, 100),
        (ERROR, -32767, {"valid_min": np.int16(0), "valid_max": np.int16(32767)}, 100),
        (ICE, 127, {"valid_min": np.int8(0), "valid_max": np.int8(100)}, 100),
        (ICE, -56, {"_Unsigned": "true", "scale_factor": 0.0005, "_FillValue": np.int8(-1)}, 100),
        (MASK, -1, {"_FillValue": np.int8(-1)}, 100),
    ],
)
def test_invalid_values_are_missing(path, file_format, name, value, attributes, kept_cells):
    variables = make_variables()
    variables[name][0][:, :2] = value
    variables[name][1].update(attributes)
    content = write_granule(path, variables, file_format=file_format)
    assert_statistics(content, kept_cells=kept_cells, mean_degc=10, error_degc=0.4, ice_share=0)


def test_unsigned_ice_fraction_above_127_is_ice(path):
    variables = make_variables()
    variables[ICE][0][:, :2] = np.uint8(200).view("i1")
    variables[ICE][1].update(_Unsigned="true", scale_factor=0.004, _FillValue=np.int8(-1))
    assert_statistics(write_granule(path, variables), kept_cells=80, ice_share=0.2)


@settings(max_examples=30)
@given(
    file_format=st.sampled_from(FORMATS),
    attributes=st.fixed_dictionaries(
        {},
        optional={
            "missing_value": st.sampled_from([np.int16(-32768), np.int16(7), np.array([3, 60], "i2")]),
            "valid_min": st.integers(0, 40).map(np.int16),
            "valid_max": st.integers(50, 99).map(np.int16),
            "valid_range": st.just(np.array([20, 70], "i2")),
        },
    ),
)
def test_missing_values_equal_those_of_netcdf4(tmp_path_factory, file_format, attributes):
    path = tmp_path_factory.mktemp("granule") / "granule.nc"
    variables = make_variables()
    variables[SST][0].flat = range(100)
    variables[SST][1].update(attributes)
    region_slice = slice_granule(write_granule(path, variables, file_format=file_format))
    with netCDF4.Dataset(path) as granule:
        assert np.array_equal(~region_slice.is_open_water, np.ma.getmaskarray(granule[SST][0]))


def test_lake_with_the_land_bit_is_water(path):
    variables = make_variables()
    variables[MASK][0][:, :5], variables[SST][0][:, :5] = 2 | 4, 2000
    assert_statistics(write_granule(path, variables), kept_cells=100, mean_degc=15)


@pytest.mark.parametrize("packed_sst", [-180, 0, -32768])
def test_ice_flagged_only_in_the_mask_is_ice(path, packed_sst):
    variables = make_variables()
    del variables[ICE]
    variables[MASK][0][:, :5], variables[SST][0][:, :5] = 1 | 8, packed_sst
    assert_statistics(write_granule(path, variables), water_cells=100, kept_cells=50, mean_degc=10)


@pytest.mark.parametrize(
    "layout",
    [
        {"file_format": "NETCDF3_CLASSIC"},
        {"file_format": "NETCDF3_64BIT_OFFSET"},
        {"axis_names": ("latitude", "longitude")},
        {"axis_names": ("y", "x")},
        {"dimensions": ("lat", "lon")},
        {"dimensions": ("time", "lon", "lat")},
        {"dimensions": ("time", "depth", "lat", "lon")},
        {"time_units": "day since 1950-1-1"},
        {"time_units": "hours since 2020-01-01 00:00:00 +13:00"},
    ],
    ids=str,
)
def test_other_layouts_give_the_same_slice(path, layout):
    assert_statistics(write_granule(path, make_variables(), **layout), kept_cells=100, mean_degc=10)
    variables = make_variables()
    variables[SST][0].flat = range(100)
    raster = slice_granule(write_granule(path, variables, **layout)).raster
    assert raster.time == TIME
    assert to_netcdf(raster) == to_netcdf(slice_granule(write_granule(path, variables)).raster)


def test_other_layouts_are_read_concurrently(path):
    content = write_granule(path, make_variables(), axis_names=("latitude", "longitude"), compression="zlib")
    with ThreadPoolExecutor(8) as pool:
        assert [
            region_slice.is_open_water.sum() for region_slice in pool.map(slice_granule, [content] * 24)
        ] == [100] * 24


def test_truncated_netcdf3_is_rejected(path):
    content = write_granule(path, make_variables(), file_format="NETCDF3_CLASSIC")
    with pytest.raises(UnreadableGranuleError, match="truncated"):
        slice_granule(content[:-50])


def test_failed_download_raises_source_exception(path):
    class FailingFile(InMemoryFile):
        def read(self, start, stop):
            if start == 100:
                raise ConnectionResetError("reset by peer")
            return super().read(start, stop)

    content = write_granule(path, make_variables(), file_format="NETCDF3_CLASSIC")
    with (
        patch("sst_platform.netcdf.xarray_backend.DOWNLOAD_BLOCK_BYTES", 100),
        pytest.raises(ConnectionResetError),
    ):
        GranuleReader(FailingFile(content))


@pytest.mark.parametrize("scale_factor", [0.0, np.nan, "0.01 K", np.array([0.01, 0.02])], ids=str)
def test_unusable_packing_is_rejected(path, scale_factor):
    variables = make_variables()
    variables[ICE][1]["scale_factor"] = scale_factor
    with pytest.raises(UnreadableGranuleError, match=f"{ICE}.*scale_factor"):
        slice_granule(write_granule(path, variables))


def test_real_granules_are_read_by_range(recordings):
    paths = [path for path in (recordings / "sst/granules").glob("*/*") if "oisst" not in path.name]
    assert len(paths) >= 6
    with patch(
        "sst_platform.netcdf.xarray_backend.XarrayBackend", side_effect=AssertionError("complete download")
    ):
        for path in paths:
            GranuleReader(InMemoryFile(path.read_bytes())).close()
