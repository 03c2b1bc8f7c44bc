"""Slices as the IOOS compliance-checker and GDAL read them."""

import socket
from dataclasses import replace
from importlib.resources import files
from unittest.mock import patch

import pytest
import rasterio
import shapely
from compliance_checker.runner import CheckSuite, ComplianceChecker

from sst_platform.netcdf.raster import SST
from sst_platform.netcdf.writer import to_netcdf
from sst_platform.regions.region import Region
from tests.support.synthetic_granules import REGION, make_variables, slice_granule, write_granule

GREAT_LAKES = Region.from_box("lakes", (41, 49), (-93, -76))
FIJI = Region.from_box("fiji", (-20, -15), (176, -178))


@pytest.fixture
def assert_cf_compliant(tmp_path, monkeypatch):
    """Run every CF-1.8 check, at the strictest level, with the checker's packaged standard-name table."""
    table = files("compliance_checker") / "data/cf-standard-name-table.xml"
    monkeypatch.setenv("CF_STANDARD_NAME_TABLE", str(table))
    CheckSuite.load_all_available_checkers()

    def run_checker(region_slice):
        path, report = tmp_path / "slice.nc", tmp_path / "report.txt"
        path.write_bytes(to_netcdf(region_slice.raster))
        with patch.object(socket, "getaddrinfo", side_effect=OSError("offline")) as resolve_host:
            has_passed, has_errors = ComplianceChecker.run_checker(
                str(path), ["cf:1.8"], 0, "strict", output_filename=str(report)
            )
        assert has_passed and not has_errors, report.read_text()
        resolve_host.assert_not_called()

    return run_checker


@pytest.mark.parametrize(
    ("pattern", "region"),
    [
        ("mur25/*", GREAT_LAKES),
        ("mur25/*", FIJI),
        ("gamssa/20241011*", GREAT_LAKES),
        ("gamssa/20241012*", FIJI),
        ("cutouts/empty_mur.nc4", None),
        ("cutouts/not_empty_mur.nc4", None),
        ("cutouts/partial_empty_mur.nc4", None),
    ],
)
def test_slices_of_real_granules_are_cf_compliant(recordings, assert_cf_compliant, pattern, region):
    [path] = (recordings / "sst/granules").glob(pattern)
    assert_cf_compliant(slice_granule(path.read_bytes(), region))


def test_slice_of_an_outline_in_celsius_is_cf_compliant(tmp_path, assert_cf_compliant):
    variables = make_variables()
    variables[SST][1].update(units="degrees C", add_offset=0.0, standard_name="sea surface temperature")
    region = replace(REGION, outline=shapely.box(-38, 42, -33, 47).wkt)
    region_slice = slice_granule(write_granule(tmp_path / "granule.nc", variables), region)
    assert region_slice.raster.fields[SST].attrs["units"] == "degree_Celsius"
    assert_cf_compliant(region_slice)


def test_gdal_finds_the_crs_and_the_cell_positions(tmp_path):
    variables = make_variables()
    variables[SST][0][1, 7] = 1234
    path = tmp_path / "slice.nc"
    path.write_bytes(to_netcdf(slice_granule(write_granule(tmp_path / "granule.nc", variables)).raster))
    with rasterio.open(f'NETCDF:"{path}":{SST}') as raster:
        assert raster.crs.to_epsg() == 4326
        assert tuple(raster.bounds) == (-40, 40, -30, 50)
        assert raster.read(1)[raster.index(-32.5, 41.5)] == 1234
