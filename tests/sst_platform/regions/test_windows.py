"""Selection of a region's cells on a grid."""

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.full_granule import LAT, LON
from sst_platform.regions.region import Region, RegionError
from sst_platform.regions.windows import find_cells_within, find_window


@given(south=st.integers(-8999, 8900), west=st.integers(-17999, 35999), cells=st.integers(0, 99))
def test_window_includes_edges_on_mur_float32_grid(south, west, cells):
    east = west + cells if west + cells <= 36000 else west + cells - 36000
    box = Region.from_box("box", (south / 100, (south + cells) / 100), (west / 100, east / 100))
    window = find_window(box, LAT, LON)
    assert window.lat.size == window.lon.size == cells + 1
    assert window.lat[0] == np.float32(south / 100)


def test_tenth_of_degree_selects_eleven_rows():
    assert find_window(Region.from_box("box", (41.1, 41.2), (-87, -86)), LAT, LON).lat.size == 11


@pytest.mark.parametrize("lon", [(179, -179), (179, 181)])
def test_longitudes_increase_across_antimeridian(lon):
    window = find_window(Region.from_box("box", (0, 1), lon), LAT, LON)
    assert window.lon == pytest.approx(np.arange(17900, 18101) / 100)


@pytest.mark.parametrize("lon", [(-180, 180), (0, 360)])
@pytest.mark.parametrize("grid", [LON, np.arange(-180, 180, dtype="f4"), np.arange(360, dtype="f4")])
def test_360_degree_region_selects_each_meridian_once(lon, grid):
    window = find_window(Region.from_box("ring", (89, 90), lon), LAT, grid)
    assert sorted(np.concatenate([grid[cols] for cols in window.cols])) == sorted(grid)


@pytest.mark.parametrize(
    ("lat", "lon", "message"),
    [((30, 45), (-90, -80), "only part"), ((42, 45), (-80, 270), "only part"), ((0, 1), (0, 1), "no cell")],
)
def test_grid_must_cover_region(lat, lon, message):
    with pytest.raises(RegionError, match=message):
        find_window(Region.from_box("box", lat, lon), LAT[13000:14000], LON[8000:11000])


@given(st.lists(st.tuples(st.integers(-12, 12), st.integers(-12, 12)), min_size=3, max_size=8, unique=True))
def test_cells_within_outline_match_shapely(corners):
    shape = shapely.MultiPoint(corners).convex_hull.difference(shapely.box(-2, -2, 2, 3))
    if shape.area:
        axis = np.arange(-10, 10.5, 0.5, dtype="f4")
        actual = np.zeros((axis.size, axis.size), bool)
        box, inside = find_cells_within(shape.wkt, axis, axis)
        actual[box] = inside
        assert np.array_equal(actual, shapely.dwithin(shape, shapely.points(*np.meshgrid(axis, axis)), 1e-6))
