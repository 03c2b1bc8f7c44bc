"""The reader against plain xarray, over random boxes, chunkings, filters and packings."""

import io
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import date
from unittest.mock import patch

import h5netcdf
import h5py
import numpy as np
import pytest
import xarray as xr
from h5py._objects import phil
from hypothesis import given, settings
from hypothesis import strategies as st

from cove.demo.sst.granules import GREAT_LAKES_EXTENT, simulate_raster
from sst_platform.ingestion.slices import make_slice
from sst_platform.netcdf.range_cache import InMemoryFile
from sst_platform.netcdf.reader import GranuleReader
from sst_platform.netcdf.writer import to_netcdf
from sst_platform.regions.region import Region
from sst_platform.regions.windows import find_window
from sst_platform.tables.statistics import compute_statistics

LAKES = Region.from_box("lakes", (41, 49), (-93, -76))
CHUNK_SHAPES = st.tuples(st.just(1), st.integers(2, 36), st.integers(3, 72))
STORAGE = st.one_of(
    st.just({}),
    st.fixed_dictionaries({"chunks": CHUNK_SHAPES}),
    st.fixed_dictionaries(
        {"chunks": CHUNK_SHAPES, "compression": st.just("gzip"), "shuffle": st.booleans()},
        optional={"fletcher32": st.booleans()},
    ),
)
PACKINGS = st.sampled_from(
    [
        ("<i2", 0.001, 298.15, -32768),
        (">i2", np.float32(0.01), np.float32(273.15), -999),
        ("<i4", 0.0001, 0.0, -1),
        ("<u2", 0.002, 260.0, 65535),
        ("<f4", 1.0, 0.0, np.nan),
    ]
)


def read_regions(file, *regions):
    with closing(GranuleReader(file)) as reader:
        return reader.read_windows([find_window(region, reader.lat, reader.lon) for region in regions])


def make_random_granule(storage, packing, north_first, first_lon, libver):
    dtype, scale, offset, fill = packing
    rng = np.random.default_rng(0)
    lat = np.arange(-87.5, 90, 5, dtype="f4")[:: -1 if north_first else 1]
    lon = np.arange(first_lon, first_lon + 360, 5, dtype="f4")
    shape = (1, lat.size, lon.size)
    sst = np.where(rng.random(shape) < 0.2, fill, (rng.uniform(272, 303, shape) - offset) / scale)
    ice = rng.choice([-128, -128, 0, 14, 15, 90], shape)
    buffer = io.BytesIO()
    with h5netcdf.File(buffer, "w", libver=libver) as nc:
        nc.dimensions = {"time": 1, "lat": lat.size, "lon": lon.size}
        nc.create_variable("time", ("time",), data=[9]).attrs["units"] = "hours since 2020-02-29"
        nc.create_variable("lat", ("lat",), data=lat)
        nc.create_variable("lon", ("lon",), data=lon)
        for name, values, fill_value, attrs in (
            ("analysed_sst", sst.astype(dtype), fill, {"scale_factor": scale, "add_offset": offset}),
            ("sea_ice_fraction", ice.astype("i1"), -128, {"scale_factor": np.float32(0.01)}),
        ):
            variable = nc.create_variable(
                name, tuple(nc.dimensions), values.dtype, fillvalue=fill_value, **storage
            )
            variable[:, :30] = values[:, :30]  # the last rows' chunks are never written
            variable.attrs.update(attrs)
    return buffer.getvalue()


@settings(max_examples=80)
@given(
    layout=st.tuples(
        STORAGE,
        PACKINGS,
        st.booleans(),
        st.sampled_from([-180, -175, 0, 2.5]),
        st.sampled_from([None, "latest"]),
    ),
    south=st.integers(-90, 80),
    height=st.integers(5, 180),
    west=st.integers(-180, 179),
    width=st.integers(5, 355),
)
def test_slice_and_statistics_equal_plain_xarray(layout, south, height, west, width):
    content = make_random_granule(*layout)
    north = min(south + height, 90)
    # A box that wraps may be at most half the globe; a wider one is written with east > west.
    west = west if width <= 180 else min(west, 360 - width)
    east = (west + width + 180) % 360 - 180 if width <= 180 else west + width
    region = Region.from_box("box", (south, north), (west, east))
    # With read-ahead disabled, every header and index node causes a cache miss.
    with (
        patch.multiple("sst_platform.netcdf.hdf5_backend", HEAD_BYTES=1, TAIL_BYTES=1),
        patch.multiple("sst_platform.netcdf.range_cache", MIN_REQUEST_BYTES=1, MAX_GAP_BYTES=0),
    ):
        [raster] = read_regions(InMemoryFile(content), region)
    region_slice = make_slice(raster, region, 0.15, "granule.nc")

    dataset = xr.load_dataset(io.BytesIO(content), engine="h5netcdf")
    dataset = dataset.assign_coords(lon=(dataset.lon - west) % 360 + west).sortby(["lat", "lon"])
    box = dataset.sel(lat=slice(south, north), lon=slice(west, west + width))
    expected = box.analysed_sst.where(~(box.sea_ice_fraction > 0.145))
    xr.testing.assert_equal(
        xr.load_dataset(io.BytesIO(to_netcdf(region_slice.raster))).analysed_sst, expected
    )

    [row] = compute_statistics(region_slice, region)
    assert row["kept_cells"] == expected.count()
    if row["kept_cells"]:
        celsius = expected.astype("f8") - 273.15
        weighted = celsius.weighted(np.cos(np.deg2rad(box.lat.astype("f8"))))
        expected_statistics = [weighted.mean(), weighted.std(), celsius.min(), celsius.max()]
        actual_statistics = [row[f"{name}_degc"] for name in ("mean", "std", "min", "max")]
        assert actual_statistics == pytest.approx([float(value) for value in expected_statistics], abs=1e-4)


@pytest.fixture(scope="module")
def raster():
    return simulate_raster(date(2025, 2, 1), extent=GREAT_LAKES_EXTENT)


def test_reader_supports_deflate_before_shuffle(raster):
    buffer = io.BytesIO(to_netcdf(raster))
    with h5py.File(buffer, "r+") as file:
        values = file.pop("analysed_sst")[:]
        layout = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        layout.set_chunk((1, 20, 30))
        layout.set_deflate(7)
        layout.set_shuffle()
        space = h5py.h5s.create_simple(values.shape)
        h5py.Dataset(h5py.h5d.create(file.id, b"analysed_sst", h5py.h5t.STD_I16LE, space, layout))[:] = values
    [subset] = read_regions(InMemoryFile(buffer.getvalue()), LAKES)
    assert np.array_equal(subset.fields["analysed_sst"].stored, values[0, 12:44, 12:80])


def test_h5py_lock_is_released_during_fetch(raster):
    class LockProbingFile(InMemoryFile):
        def read(self, start, stop):
            lock_acquisitions.append(phil.acquire(blocking=False))
            phil.release()
            return super().read(start, stop)

    lock_acquisitions = []
    with (
        patch.multiple("sst_platform.netcdf.hdf5_backend", HEAD_BYTES=1, TAIL_BYTES=1),
        patch.multiple(
            "sst_platform.netcdf.range_cache",
            MIN_REQUEST_BYTES=1,
            MAX_GAP_BYTES=0,
            _FETCH_POOL=ThreadPoolExecutor(1),
        ),
    ):
        read_regions(LockProbingFile(to_netcdf(raster)), LAKES)
    assert len(lock_acquisitions) > 10 and all(lock_acquisitions)


def test_failed_fetch_raises_source_exception(raster):
    class FailingFile(InMemoryFile):
        def read(self, start, stop):
            raise ConnectionResetError("reset by peer")

    with pytest.raises(ConnectionResetError):
        read_regions(FailingFile(to_netcdf(raster)), LAKES)
