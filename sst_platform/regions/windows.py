"""Maps a region to the rows and columns of a grid."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import shapely

from sst_platform.netcdf.raster import Array
from sst_platform.regions.region import Region, RegionError

# Above float32's rounding of 360, and about two metres: an edge of 41.1 includes the cell at 41.1.
EDGE_TOLERANCE = 2e-5


@dataclass(frozen=True)
class Window:
    """A region's cells. Longitudes increase monotonically, so they exceed 180 across the antimeridian."""

    rows: slice
    cols: tuple[slice, ...]
    lat: Array
    lon: Array


def find_window(region: Region, lat: Array, lon: Array) -> Window:
    """Return the cells of `region` on the ascending axes `lat` and `lon`.

    Raises RegionError if the grid does not cover `region`, or if the window exceeds MAX_CELLS.
    """
    rows = _find_index_range(lat, region.south, region.north)
    column_ranges = {
        lon_offset: _find_index_range(lon, region.west + lon_offset, region.east + lon_offset)
        for lon_offset in (360, 0, -360)
    }
    # A 360-degree region overlaps itself: include the shared meridian once.
    if (
        column_ranges[360].start < column_ranges[0].stop
        and column_ranges[360].stop > column_ranges[360].start
    ):
        column_ranges[360] = slice(column_ranges[0].stop, column_ranges[360].stop)
    if column_ranges[-360].stop > column_ranges[0].start and column_ranges[0].stop > column_ranges[0].start:
        column_ranges[-360] = slice(column_ranges[-360].start, column_ranges[0].start)
    column_ranges = {
        lon_offset: columns for lon_offset, columns in column_ranges.items() if columns.stop > columns.start
    }
    if not column_ranges or rows.stop == rows.start:
        cause = "which lies outside it or between its cells' centres"
        raise RegionError(
            f"the granule has no cell in region {region.name}, {cause}: {_format_extent(lat, lon)}"
        )
    window_lon = np.concatenate([lon[columns] - lon_offset for lon_offset, columns in column_ranges.items()])
    if not (
        _is_covered(lat, lat[rows], region.south, region.north)
        and _is_covered(lon, window_lon, region.west, region.east)
    ):
        raise RegionError(f"the granule covers only part of region {region.name}: {_format_extent(lat, lon)}")
    region.validate_cell_count(lat[rows].size * window_lon.size)
    return Window(rows, tuple(column_ranges.values()), lat[rows], window_lon)


def find_cells_within(outline: str, lat: Array, lon: Array) -> tuple[tuple[slice, slice], Array]:
    """Return the bounding rows and columns of the WKT `outline` on the axes `lat` and `lon`, and a mask.

    The mask selects the cells of that box whose centre is inside or on `outline`.
    """
    return _rasterize_outline(outline, lat.astype("f8").tobytes(), lon.astype("f8").tobytes())


@lru_cache(maxsize=64)
def _rasterize_outline(outline: str, lat_bytes: bytes, lon_bytes: bytes) -> tuple[tuple[slice, slice], Array]:
    lat, lon = np.frombuffer(lat_bytes), np.frombuffer(lon_bytes)
    shape = shapely.from_wkt(outline).buffer(EDGE_TOLERANCE, join_style="mitre")
    west, south, east, north = shape.bounds
    rows, cols = _find_index_range(lat, south, north), _find_index_range(lon, west, east)
    # Intersect by row: testing a million points individually takes a second.
    is_inside = np.zeros((lat[rows].size, lon[cols].size), bool)
    parallels = shapely.linestrings([[(west, y), (east, y)] for y in lat[rows]] or np.empty((0, 2, 2)))
    segments, segment_rows = shapely.get_parts(shapely.intersection(parallels, shape), return_index=True)
    for row, (left, _, right, _) in zip(segment_rows, shapely.bounds(segments), strict=True):
        is_inside[row] |= (left <= lon[cols]) & (lon[cols] <= right)
    return (rows, cols), is_inside


def _find_index_range(axis: Array, low: float, high: float) -> slice:
    start, stop = np.searchsorted(axis, np.array([low - EDGE_TOLERANCE, high + EDGE_TOLERANCE]))
    return slice(int(start), int(stop))


def _is_covered(axis: Array, selected_coordinates: Array, low: float, high: float) -> bool:
    """Return whether no gap, at either edge or between selected cells, is wider than a cell of `axis`."""
    cell_size = np.diff(axis).max(initial=0)
    return bool(
        np.diff(selected_coordinates, prepend=low, append=high).max() <= cell_size + 4 * EDGE_TOLERANCE
    )


def _format_extent(lat: Array, lon: Array) -> str:
    return f"its {lat.size} by {lon.size} cells span lat {lat[0]:g}..{lat[-1]:g}, lon {lon[0]:g}..{lon[-1]:g}"
