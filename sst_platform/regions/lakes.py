"""The default region, and the outlines of its five lakes."""

from dataclasses import replace

from sst_platform.regions.region import Region

GREAT_LAKES = "great_lakes"
LAT, LON = (41.0, 49.0), (-93.0, -76.0)

# The outlines run over land, since the granule's mask defines the shore. They exclude Nipigon, Winnebago,
# St. Clair and Simcoe. Michigan and Huron divide at the Mackinac Bridge, and Huron includes Georgian Bay.
LAKES = {
    "lake_superior": (
        "POLYGON((-92.4 46.5,-87.5 46.3,-85 46.3,-84.35 46.45,-84.3 47,-84.7 48.1,-86.3 48.95,-87.5 49,"
        "-88.4 49,-89.4 48.6,-89.8 48.1,-92.4 46.9,-92.4 46.5))"
    ),
    "lake_michigan": (
        "POLYGON((-88.15 41.5,-86.6 41.5,-86 42.5,-86 44.3,-85.3 44.65,-85.2 45.2,-84.85 45.35,"
        "-84.735 45.72,-84.735 45.9,-85 46.2,-87.2 46,-88.15 44.95,-88.15 41.5))"
    ),
    "lake_huron": (
        "POLYGON((-84.734 45.72,-84.734 46.1,-84.1 46.38,-81.5 46.2,-80.5 46,-79.6 45,-79.6 44.7,-80 44.4,"
        "-81.3 44.1,-81.6 43.2,-82.45 42.95,-82.8 43.6,-84.05 43.5,-84 44.1,-83.55 44.5,-83.6 45.15,"
        "-84.4 45.58,-84.734 45.72))"
    ),
    "lake_erie": (
        "POLYGON((-83.6 41.6,-82.6 41.25,-81.5 41.4,-79.9 42.1,-78.75 42.7,-78.85 42.93,-80.3 42.9,"
        "-81.4 42.75,-82.5 42.15,-83.25 42.1,-83.6 41.6))"
    ),
    "lake_ontario": (
        "POLYGON((-79.95 43.25,-79.3 43.1,-77 43.15,-76 43.4,-76 44.05,-76.35 44.25,-77.2 44.25,-79 43.95,"
        "-79.6 43.7,-79.95 43.25))"
    ),
}


def add_lakes(region: Region) -> Region:
    """Return `region` with the lakes as its parts, or unchanged if it does not cover the default box.

    Statistics of a partial lake must not be reported under the lake's name.
    """
    covers_default_box = (
        region.south <= LAT[0] and region.north >= LAT[1] and region.west <= LON[0] and region.east >= LON[1]
    )
    return (
        replace(region, parts=tuple(LAKES.items())) if covers_default_box and not region.outline else region
    )
