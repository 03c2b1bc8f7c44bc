"""GeoJSON polygons that cross the antimeridian."""

import json

import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from sst_platform.regions.geojson import read_region
from sst_platform.regions.region import RegionError


def read_polygon_region(directory, *rings):
    path = directory / "region.json"
    path.write_text(json.dumps({"type": "Polygon", "coordinates": [[*ring, ring[0]] for ring in rings]}))
    return read_region("region", path)


def make_rectangle(west, east, south=-20, north=-15):
    return [(west, south), (east, south), (east, north), (west, north)]


@given(
    west=st.integers(136, 179),
    east=st.integers(181, 225),
    first_index=st.integers(0, 3),
    direction=st.sampled_from([1, -1]),
)
def test_unsplit_polygon_crosses_antimeridian(tmp_path_factory, west, east, first_index, direction):
    ring = make_rectangle(west, east - 360)[::direction]
    region = read_polygon_region(tmp_path_factory.mktemp("ring"), ring[first_index:] + ring[:first_index])
    assert (region.west, region.east) == (west, east)
    assert shapely.from_wkt(region.outline).equals(shapely.box(west, -20, east, -15))


@pytest.mark.parametrize("hole_lon", [(177, 178), (179, -179), (-179.5, -179)])
def test_unsplit_polygon_retains_hole(tmp_path, hole_lon):
    region = read_polygon_region(tmp_path, make_rectangle(176, -178), make_rectangle(*hole_lon, -18, -17))
    hole = shapely.box(hole_lon[0] % 360, -18, hole_lon[1] % 360, -17)
    assert shapely.from_wkt(region.outline).equals(shapely.box(176, -20, 182, -15) - hole)


@pytest.mark.parametrize(
    ("southern_longitudes", "expected"),
    [
        ([-180, 180], (-180, 180)),
        ([0, 360], (0, 360)),
        ([100, 300], (100, 300)),
        ([-170, 0, 170], (-170, 170)),
        ([176, 180, -178], (176, 182)),
        ([176, 180, -180, -178], (176, 182)),
    ],
)
def test_long_edges_run_in_the_intended_direction(tmp_path, southern_longitudes, expected):
    ring = [(lon, -20) for lon in southern_longitudes] + [(lon, -15) for lon in southern_longitudes[::-1]]
    region = read_polygon_region(tmp_path, ring)
    assert shapely.from_wkt(region.outline).equals(shapely.box(expected[0], -20, expected[1], -15))


@pytest.mark.parametrize(
    ("ring", "message"),
    [
        (make_rectangle(120, -70), "120 to -70 can run east or west.* 0..360"),
        (make_rectangle(-179.9, 179.9), "can run east or west"),
        (make_rectangle(350, 10), "350 to 10 can run east or west.* -180..180"),
        ([(-170, 70), (-60, 72), (60, 71), (170, 70)], "circle a pole"),
        ([(0, 0), (1, 0), (1, float("nan"))], "in degrees"),
    ],
)
@pytest.mark.filterwarnings("ignore:invalid value:RuntimeWarning")
def test_ambiguous_polygon_is_rejected(tmp_path, ring, message):
    with pytest.raises(RegionError, match=message):
        read_polygon_region(tmp_path, ring)
