"""Splits a polygon that crosses the antimeridian into parts, as RFC 7946 recommends."""

import numpy as np
import shapely
from shapely.affinity import translate

from sst_platform.netcdf.raster import Array
from sst_platform.regions.region import RegionError

# An edge from 176 to -178 crosses the antimeridian. One from 120 to -70 may be meant in either direction.
MAX_CROSSING_DEGREES = 90
# A rectangle from -179.9 to 179.9 is more probably a band around the globe than a strip across 180.
MIN_RECTANGLE_DEGREES = 0.5


def split_at_antimeridian(polygon: shapely.Polygon) -> list[shapely.Polygon]:
    """Return the parts of `polygon` within -180..180, or `polygon` itself if no edge wraps around."""
    rings = [shapely.get_coordinates(ring) for ring in shapely.get_rings(polygon)]
    unwrapped_rings = [_unwrap_ring(ring) for ring in rings]
    if all(map(np.array_equal, rings, unwrapped_rings)):
        return [polygon]
    shell, *holes = (_wrap_ring(ring) for ring in unwrapped_rings)
    return list(shapely.get_parts(shell.difference(shapely.union_all(holes))))


def _wrap_ring(ring: Array) -> shapely.Geometry:
    area = shapely.make_valid(shapely.Polygon(ring))
    globe = shapely.box(-180, -90, 180, 90)
    parts = shapely.get_parts([translate(area, shift).intersection(globe) for shift in (-360, 0, 360)])
    return shapely.union_all([part for part in parts if part.area])


def _unwrap_ring(ring: Array) -> Array:
    """Return `ring` with continuous longitudes. Raise RegionError if an edge's direction is ambiguous."""
    lon = ring[:, 0]
    steps = np.diff(lon)
    spans = np.abs(steps).round(8)
    is_0_to_360 = lon.max() > 180
    # In 0..360, a long edge such as 100 to 300 is the documented way to cross the antimeridian.
    is_wrapping = spans > (360 - MAX_CROSSING_DEGREES if is_0_to_360 else 180)
    is_crossing = is_wrapping & (spans < 360)
    turns = np.concatenate([[0], np.cumsum(-np.sign(steps) * is_wrapping)])
    unwrapped = np.column_stack([lon + 360 * turns, ring[:, 1]])
    if not is_crossing.any():
        # An edge from -180 to 180 is the side of a band, unless the ring then overlaps itself.
        is_seam = not turns[-1] and not shapely.Polygon(ring).is_valid and shapely.Polygon(unwrapped).is_valid
        return unwrapped if is_seam else ring

    index = int(np.where(is_crossing, spans, 360).argmin())
    edge = f"the edge from longitude {lon[index]:g} to {lon[index + 1]:g}"
    if turns[-1]:
        raise RegionError(
            f"{edge} makes a ring circle a pole. For a polar cap, close the ring along longitudes 180 and "
            "-180 and the pole; otherwise add vertices so that no edge spans more than 180 degrees"
        )
    is_strip = len(ring) == 5 and np.ptp(unwrapped[:, 0]) < MIN_RECTANGLE_DEGREES
    if is_0_to_360 or is_strip or spans[index] < 360 - MAX_CROSSING_DEGREES:
        meridian, longitudes = (0, "-180..180") if is_0_to_360 else (180, "0..360")
        raise RegionError(
            f"{edge} can run east or west. To cross longitude {meridian}, write the polygon's longitudes in "
            f"{longitudes}; otherwise add vertices so that no edge spans more than 180 degrees"
        )
    return unwrapped
