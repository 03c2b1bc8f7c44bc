"""Reads a region from a GeoJSON file."""

import json
import re
import shlex
from pathlib import Path
from typing import Any, NoReturn

import shapely
from shapely.affinity import translate

from sst_platform.regions.antimeridian import split_at_antimeridian
from sst_platform.regions.region import Region, RegionError

MAX_FILE_BYTES = 20_000_000

# Other GIS formats, by a pattern that matches the start of the file.
_OTHER_FORMATS = {
    "a shapefile": rb"\x00\x00\x27\x0a",
    "a zip archive": rb"PK\x03\x04",
    "a GeoPackage": rb"SQLite format 3\x00",
    "a KML file": rb"(?s)(\xef\xbb\xbf)?\s*(?=<).*<kml\b",
}
_SHAPEFILE_SIDECAR_SUFFIXES = (".shx", ".dbf", ".prj", ".cpg")


def read_region(name: str, path: Path) -> Region:
    """Return the union of the polygons in `path` as region `name`. Raise RegionError if it is invalid."""
    polygons = _read_polygons(path)
    west, south, east, north = shapely.total_bounds(polygons)
    # GeoJSON splits a shape at the antimeridian; its parts are contiguous in 0..360.
    shifted = [translate(geometry, 360) if geometry.bounds[2] <= 0 else geometry for geometry in polygons]
    left, _, right, _ = shapely.total_bounds(shifted)
    if right - left < east - west - 1:
        polygons, west, east = shifted, left, right
    box = Region.from_box(name, (south, north), (west, east))
    outline = translate(shapely.union_all(shapely.make_valid(polygons)), round(box.west - west))
    return Region(name, box.south, box.north, box.west, box.east, shapely.to_wkt(outline, 8))


def _read_polygons(path: Path) -> list[shapely.Polygon]:
    """Return the file's polygons, none of which wraps around the antimeridian."""
    content = _read_file(path)
    try:
        shapes = [shapely.geometry.shape(geometry) for geometry in _collect_geometries(json.loads(content))]
    except UnicodeDecodeError:
        raise RegionError(f"{path} is not UTF-8 text; save it as GeoJSON in UTF-8") from None
    except KeyError as error:
        raise RegionError(f"{path} is not GeoJSON: an object has no {error} member") from error
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        OverflowError,
        RecursionError,
        shapely.errors.ShapelyError,
    ) as error:
        raise RegionError(f"{path} is not GeoJSON: {error}") from error
    parts = [part for geometry in shapes for part in shapely.get_parts(shapely.force_2d(geometry))]
    polygons = [part for part in parts if part.geom_type == "Polygon" and not part.is_empty]
    if not all(
        -180 <= lon <= 360 and -90 <= lat <= 90 for lon, lat in shapely.get_coordinates(polygons).tolist()
    ):
        raise RegionError(f"{path} must give longitude, then latitude, in degrees (WGS 84)")
    try:
        polygons = [
            part for geometry in polygons for part in split_at_antimeridian(geometry) if not part.is_empty
        ]
    except RegionError as error:
        raise RegionError(f"{path}: {error}") from None
    if not polygons:
        raise RegionError(f"{path} contains no polygon")
    return polygons


def _read_file(path: Path) -> bytes:
    """Return the file's content. Raise RegionError if it is too large or in another GIS format."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise RegionError(f"cannot read {path}: {error.strerror}") from error
    if path.suffix.lower() in _SHAPEFILE_SIDECAR_SUFFIXES:
        _reject_format(path, "part of a shapefile", str(path.with_suffix(".shp")))
    for description, pattern in _OTHER_FORMATS.items():
        if re.match(pattern, content[:4096]):
            _reject_format(
                path, description, f"/vsizip/{path}" if path.suffix.lower() == ".zip" else str(path)
            )
    if not content.strip():
        raise RegionError(f"{path} is empty")
    if len(content) > MAX_FILE_BYTES:
        raise RegionError(f"{path} is larger than the limit of {MAX_FILE_BYTES:,} bytes; simplify it")
    return content


def _reject_format(path: Path, description: str, gdal_source: str) -> NoReturn:
    command = shlex.join(["ogr2ogr", "-f", "GeoJSON", "-t_srs", "EPSG:4326", "region.geojson", gdal_source])
    raise RegionError(
        f"{path} is {description}, not GeoJSON. Export it as GeoJSON in WGS 84 from QGIS, "
        f"or convert it with GDAL: {command}"
    )


def _collect_geometries(node: dict[str, Any] | None) -> list[dict[str, Any]]:
    if node is None:
        return []
    if node["type"] == "Feature":
        return _collect_geometries(node["geometry"])
    children = node.get("features", node.get("geometries"))
    return (
        [node]
        if children is None
        else [geometry for child in children for geometry in _collect_geometries(child)]
    )
