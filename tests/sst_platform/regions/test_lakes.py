"""The outlines of the five Great Lakes."""

import itertools

import shapely

from sst_platform.regions.lakes import LAKES


def test_lake_outlines_are_disjoint_and_contain_expected_points():
    outlines = {name: shapely.from_wkt(outline) for name, outline in LAKES.items()}
    assert not any(first.intersects(second) for first, second in itertools.combinations(outlines.values(), 2))
    points_by_lake = {
        "lake_superior": [(-92.0, 46.8), (-84.7, 46.6), (-89.1, 48.4)],  # Duluth, Whitefish and Thunder Bays
        "lake_michigan": [(-87.5, 41.9), (-87.9, 44.6), (-85.55, 44.85)],  # Chicago, Green and Traverse Bays
        "lake_huron": [(-83.8, 43.75), (-80.1, 44.6), (-82.8, 46.1)],  # Saginaw, Georgian, North Channel
        "lake_erie": [(-83.3, 41.75), (-78.95, 42.85)],  # Toledo, Buffalo
        "lake_ontario": [(-79.75, 43.3), (-76.25, 43.7)],  # Hamilton, the eastern shore
        None: [(-88.4, 44.0), (-82.7, 42.4), (-79.4, 44.4), (-79.8, 46.3)],  # Winnebago, St. Clair, and so on
    }
    for lake, points in points_by_lake.items():
        for point in points:
            assert (
                next((name for name, shape in outlines.items() if shapely.contains_xy(shape, *point)), None)
                == lake
            )
