"""Loading and validation of `[sst.regions]` settings and their GeoJSON files."""

import json

import pytest
import shapely

from platform_core.errors import UsageError
from sst_platform.regions.region import Region
from sst_platform.settings import SstSettings

SQUARE = shapely.geometry.mapping(shapely.box(-88, 42, -86, 44))


def load_regions(home, toml):
    (home / "cove.toml").write_text(toml)
    return {region.name: region for region in SstSettings.load().active_regions}


def test_configured_regions_extend_default(home):
    gulf = "[sst.regions.gulf]\nlat = [41, 45]\nlon = [289, 294.5]\n"
    active_regions = load_regions(home, gulf)
    assert active_regions["gulf"] == Region("gulf", 41, 45, -71, -65.5)
    assert len(active_regions["great_lakes"].parts) == 5
    assert list(load_regions(home, f"{gulf}[sst.regions.great_lakes]\nenabled = false")) == ["gulf"]
    assert load_regions(home, "[sst.regions.great_lakes]\nlat = [44, 49]")["great_lakes"].parts == ()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_geojson_accepts_common_encodings_and_crlf(home, encoding):
    features = [{"type": "Feature", "geometry": geometry} for geometry in (SQUARE, None)]
    text = json.dumps({"type": "FeatureCollection", "features": features}, indent=1)
    (home / "bay.json").write_text(text, encoding=encoding, newline="\r\n")
    bay = load_regions(home, '[sst.regions.bay]\ngeojson = "bay.json"')["bay"]
    assert (bay.south, bay.north, bay.west, bay.east) == (42, 44, -88, -86)


def test_geojson_split_at_antimeridian_is_merged(home):
    halves = shapely.MultiPolygon([shapely.box(177, -19, 180, -16), shapely.box(-180, -19, -178, -16)])
    (home / "fiji.json").write_text(shapely.to_geojson(halves))
    fiji = load_regions(home, '[sst.regions.fiji]\ngeojson = "fiji.json"')["fiji"]
    assert (fiji.west, fiji.east) == (177, 182)
    assert shapely.from_wkt(fiji.outline).equals(shapely.box(177, -19, 182, -16))


@pytest.mark.parametrize(
    ("toml", "geojson", "message"),
    [
        ("[sst.regions.a]\nlat = [49, 41]\nlon = [0, 1]", "", r"region a: lat must be \[south, north\]"),
        ("[sst.regions.a]\nlat = [0, 1]\nlon = [0, 400]", "", "lon must be"),
        ("[sst.regions.a]\nlat = [41, 42]\nlon = [-82, -83.5]", "", r"did you mean \[-83.5, -82\]"),
        ("[sst.regions.a]\nlat = [0, 1]", "", "either lat and lon, or geojson"),
        ("[sst.regions.a]\nlats = [0, 1]", "", "did you mean sst.regions.a.lat"),
        ('[sst.regions."../a"]\nlat = [0, 1]\nlon = [0, 1]', "", "lower-case letters"),
        ("[sst.regions.lake_erie]\nlat = [41, 43]\nlon = [-84, -78]", "", "already reported"),
        ("[sst.regions.great_lakes]\nenabled = false", "", "every region is disabled"),
        ("[sst.regions.a]\nlat = [-60, 60]\nlon = [120, -70]", "", "region a has .* limit is 25,100,000"),
        ('[sst.regions.a]\ngeojson = "b.json"', "", "cannot read .*b.json"),
        ('[sst.regions.a]\ngeojson = "a.json"', "<html>", "is not GeoJSON"),
        ('[sst.regions.a]\ngeojson = "a.json"', "", "a.json is empty"),
        ('[sst.regions.a]\ngeojson = "a.json"', "[1]", "is not GeoJSON"),
        ('[sst.regions.a]\ngeojson = "a.json"', shapely.to_geojson(shapely.Point(1, 2)), "no polygon"),
        (
            '[sst.regions.a]\ngeojson = "a.json"',
            shapely.to_geojson(shapely.box(4e5, 4e6, 5e5, 5e6)),
            "degrees",
        ),
    ],
)
def test_invalid_region_raises_single_line_error(home, monkeypatch, toml, geojson, message):
    monkeypatch.setenv("COVE_SST_SOURCE", "earthdata")  # only settings are loaded
    (home / "a.json").write_text(geojson)
    with pytest.raises(UsageError, match=message) as exc_info:
        load_regions(home, toml)
    assert "\n" not in str(exc_info.value)


@pytest.mark.parametrize(
    ("name", "content", "description", "source"),
    [
        ("bay.shp", b"\x00\x00\x27\x0a" + bytes(20) + b"\xe8\x03", "a shapefile", "bay.shp"),
        ("bay.dbf", b"\x03\x7c\x01\x01\xff", "part of a shapefile", "bay.shp"),
        ("bay.zip", b"PK\x03\x04\x14\x00\xff", "a zip archive", "/vsizip/.*bay.zip"),
        ("bay.gpkg", b"SQLite format 3\x00\x10\x00\xff", "a GeoPackage", "bay.gpkg"),
        ("bay.kml", b'<?xml version="1.0"?>\n<kml></kml>', "a KML file", "bay.kml"),
    ],
)
def test_other_gis_formats_are_named_with_a_conversion_command(home, name, content, description, source):
    (home / name).write_bytes(content)
    with pytest.raises(UsageError, match=f"{name} is {description}, not GeoJSON.*ogr2ogr .*{source}"):
        load_regions(home, f'[sst.regions.bay]\ngeojson = "{name}"')
