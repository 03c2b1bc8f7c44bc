"""Publishing simulated, real and full-size granules to the store."""

import io
import os
import shutil
import subprocess
import sys
from datetime import UTC, date, datetime

import h5py
import msgspec
import numpy as np
import pytest
import shapely
import xarray as xr
from matplotlib.image import imread

from benchmarks import full_granule
from benchmarks.slow_bucket import pop_counts, serve_slow_bucket
from cove.demo.sst.granules import GREAT_LAKES_EXTENT, format_granule_name, write_granules
from platform_core.partitions.outcome import Outcome
from platform_core.source import Mode
from sst_platform import open_slices
from sst_platform.ingestion.drafts import slice_day
from sst_platform.ingestion.subset_request import SubsetRequest
from sst_platform.maps import draw_map
from sst_platform.source import SstSource
from sst_platform.tables.schemas import DAILY
from tests.support.sst_sync import (
    DAY,
    DAYS,
    SUPERIOR_TOML,
    list_changed,
    read_rows,
    read_stored_file,
    rewrite_granule,
    sync_days,
)

GREAT_LAKES_BOX = {"lat": slice(41, 49), "lon": slice(-93, -76)}


def assert_equals_plain_xarray(outcome, granule, tmp_path, box=GREAT_LAKES_BOX):
    (tmp_path / "slice.nc").write_bytes(read_stored_file(outcome))
    with xr.open_dataset(granule, engine="h5netcdf") as dataset:
        expected = dataset[["analysed_sst", "mask", "sea_ice_fraction"]].sel(box).load()
    is_frozen = expected.sea_ice_fraction.isnull() & (expected.analysed_sst < 271.4505)
    expected["analysed_sst"] = expected.analysed_sst.where(~((expected.sea_ice_fraction > 0.145) | is_frozen))
    for engine in ("netcdf4", "h5netcdf"):
        actual = xr.load_dataset(tmp_path / "slice.nc", engine=engine)
        xr.testing.assert_equal(actual[list(expected)], expected)
        assert actual.attrs["source_granule"] == granule.name


def test_sync_publishes_lake_rows_and_is_idempotent(granule_directory, tmp_path):
    first_outcomes = sync_days()
    outcome = first_outcomes["great_lakes", DAY]
    assert_equals_plain_xarray(outcome, granule_directory / format_granule_name(DAY), tmp_path)
    region_row, *lakes = read_rows(outcome).values()
    assert [lake["region"] for lake in lakes] == [
        f"lake_{name}" for name in ("superior", "michigan", "huron", "erie", "ontario")
    ]
    assert sum(lake["water_cells"] for lake in lakes) == pytest.approx(region_row["water_cells"], rel=0.02)
    assert lakes[0]["ice_share"] > region_row["ice_share"] > lakes[3]["ice_share"]

    second_outcomes = sync_days()
    assert not list_changed(second_outcomes) and all(
        outcome.state == "complete" for outcome in second_outcomes.values()
    )
    (granule_directory / format_granule_name(DAY)).touch()
    assert not list_changed(sync_days()) and not list_changed(sync_days(mode=Mode.REFRESH))


def test_final_granule_replaces_provisional_day(granule_directory):
    write_granules(granule_directory, DAYS, preliminary_count=1, extent=GREAT_LAKES_EXTENT)
    before = sync_days()["great_lakes", DAYS[2]]
    assert before.state == "provisional" and not read_rows(before)["great_lakes"]["is_final"]
    source = SstSource.from_settings()
    _, cursor = source.changes(None, datetime.now(UTC))

    write_granules(granule_directory, DAYS[2:], extent=GREAT_LAKES_EXTENT)
    assert source.changes(cursor, datetime.now(UTC))[0] == DAYS[2:]
    outcomes = sync_days()
    after = outcomes["great_lakes", DAYS[2]]
    assert list_changed(outcomes) == [("great_lakes", DAYS[2])]
    assert after.state == "complete" and read_rows(after)["great_lakes"]["is_final"]
    assert read_rows(after)["lake_erie"]["mean_degc"] != read_rows(before)["lake_erie"]["mean_degc"]
    assert source.changes(cursor, datetime.now(UTC))[0] == []


@pytest.mark.parametrize(
    ("corrupt_granule", "message"),
    [
        (lambda path: path.write_text("<html>Earthdata Login</html>" * 400), "not a readable GHRSST L4"),
        (lambda path: path.write_bytes(b""), "not a readable GHRSST L4"),
        (lambda path: path.write_bytes(path.read_bytes()[:-500]), "truncated"),
        (lambda path: h5py.File(path, "w").close(), "it has no analysed_sst"),
        (
            lambda path: shutil.copy(path.with_name(format_granule_name(DAYS[0])), path),
            "contains 2025-02-01, not",
        ),
        (lambda path: write_granules(path.parent, [DAY], extent=(44, 52, -96, -72)), "only part of region"),
        (lambda path: rewrite_granule(path.parent, analysed_sst=lambda _: 30000), "55.00 °C"),
        (lambda path: rewrite_granule(path.parent, mask=lambda _: 2), "region great_lakes has no water"),
    ],
)
def test_invalid_granule_fails_and_retries_only_its_day(granule_directory, home, corrupt_granule, message):
    corrupt_granule(granule_directory / format_granule_name(DAY))
    outcomes = sync_days()
    failed_outcome = outcomes["great_lakes", DAY]
    assert (
        failed_outcome.state == "failed"
        and message in failed_outcome.problem
        and not failed_outcome.transient
    )
    assert (home / "store" / failed_outcome.quarantine / "reason.json").is_file()
    assert list_changed(outcomes) == [("great_lakes", DAYS[0]), ("great_lakes", DAYS[2])]
    assert open_slices().time.size == 2

    rewrite_granule(granule_directory)
    assert list_changed(sync_days()) == [("great_lakes", DAY)]


def test_missing_granule_marks_new_day_waiting_and_retains_published_day(granule_directory):
    sync_days()
    (granule_directory / format_granule_name(DAY)).unlink()
    outcomes = sync_days([DAY, date(2025, 2, 4)], Mode.REFRESH)
    assert {day.day: outcome.state for (_, day), outcome in outcomes.items()} == {2: "complete", 4: "waiting"}


def test_frozen_region_is_complete_with_null_mean(granule_directory):
    rewrite_granule(granule_directory, sea_ice_fraction=lambda _: 15)
    day = sync_days()["great_lakes", DAY]
    row = read_rows(day)["great_lakes"]
    assert (day.state, row["mean_degc"], row["kept_cells"], row["ice_share"]) == ("complete", None, 0, 1)
    assert imread(io.BytesIO(draw_map(read_stored_file(day)))).shape[1] > 600


def test_regions_are_processed_independently(granule_directory, home):
    sync_days([DAY])
    land_region_toml = "[sst.regions.iowa]\nlat = [41, 43]\nlon = [-95, -92]\n"
    (home / "cove.toml").write_text(SUPERIOR_TOML + land_region_toml)
    outcomes = sync_days([DAY])
    assert list_changed(outcomes) == [("superior", DAY)]
    assert (
        outcomes["iowa", DAY].problem
        == "region iowa has no water cells (lat 41..43, lon -95..-92; west is negative)"
    )

    (home / "cove.toml").write_text(SUPERIOR_TOML.replace("46.5", "47"))
    assert list_changed(sync_days([DAY])) == [("superior", DAY)]
    (home / "cove.toml").write_text("[sst]\nice_threshold = 0.5")
    assert list_changed(sync_days([DAY])) == [("great_lakes", DAY)]


def test_polygon_region_masks_outside_cells(granule_directory, home):
    triangle = shapely.Polygon([(-88, 41.5), (-85, 41.5), (-88, 46)])
    (home / "bay.json").write_text(shapely.to_geojson(triangle))
    (home / "cove.toml").write_text('[sst.regions.bay]\ngeojson = "bay.json"')
    day = sync_days([DAY])["bay", DAY]
    actual = open_slices("bay").analysed_sst[0]
    unmasked = open_slices().analysed_sst[0].sel(lat=actual.lat, lon=actual.lon)
    expected = unmasked.where(shapely.intersects_xy(triangle, *np.meshgrid(actual.lon, actual.lat)))
    xr.testing.assert_equal(actual, expected)
    assert 0 < read_rows(day)["bay"]["kept_cells"] == expected.count() < unmasked.count()
    assert draw_map(read_stored_file(day)).startswith(b"\x89PNG")


def test_rebuild_recomputes_statistics_without_archive(granule_directory, home):
    before = sync_days()["great_lakes", DAY]
    table = read_stored_file(before, DAILY.file)
    (home / "store" / before.record.folder / DAILY.file).unlink()
    shutil.rmtree(granule_directory)
    outcomes = sync_days([*DAYS, date(2025, 2, 4)], Mode.REBUILD)
    after = outcomes["great_lakes", DAY]
    assert list_changed(outcomes) == [("great_lakes", DAY)]
    assert (read_stored_file(after, DAILY.file), after.fingerprint) == (table, before.fingerprint)
    assert ("great_lakes", date(2025, 2, 4)) not in outcomes


def test_subset_request_and_outcomes_round_trip_through_json(granule_directory):
    source = SstSource.from_settings()
    request = SubsetRequest(source.archive.find_granules([DAY])[DAY], list(source.regions.values()), 0.15, {})
    decoded_request = msgspec.json.decode(msgspec.json.encode(request), type=SubsetRequest)
    expected = sync_days([DAY])["great_lakes", DAY]
    encoded_outcomes = msgspec.json.encode(slice_day(decoded_request, source.archive, source.store))
    [outcome] = msgspec.json.decode(encoded_outcomes, type=list[Outcome])
    assert outcome.fingerprint == expected.fingerprint


def test_source_imports_neither_numpy_nor_dagster():
    script = "import sys, sst_platform.source as s; s.SstSource.from_settings(); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "dagster"} & set(modules)


@pytest.mark.parametrize(
    ("product", "day", "water_cells", "kept_cells", "mean"),
    [
        ("mur25", date(2018, 12, 31), 531, 530, 3.513112),
        ("gamssa", date(2024, 10, 11), 255, 255, 15.385127),
        ("gamssa", date(2024, 10, 12), 255, 255, 15.372561),
    ],
)
def test_real_granules_match_xarray(recordings, home, tmp_path, product, day, water_cells, kept_cells, mean):
    product_directory = recordings / "sst/granules" / product
    os.environ["COVE_SST_SOURCE"] = str(product_directory)
    (home / "cove.toml").write_text("[sst.regions.globe]\nlat = [-90, 90]\nlon = [-180, 180]")
    outcomes = sync_days([day])
    row = read_rows(outcomes["great_lakes", day])["great_lakes"]
    assert (row["water_cells"], row["kept_cells"], row["is_final"]) == (water_cells, kept_cells, True)
    assert row["mean_degc"] == pytest.approx(mean, abs=1e-6)
    [granule] = product_directory.glob(f"{day:%Y%m%d}*")
    assert_equals_plain_xarray(outcomes["great_lakes", day], granule, tmp_path)
    assert_equals_plain_xarray(outcomes["globe", day], granule, tmp_path, box={})


@pytest.mark.parametrize("name", ["not_empty", "partial_empty", "empty"])
def test_real_mur_subsets_match_xarray(recordings, home, tmp_path, name):
    granule = tmp_path / "20160101090000-JPL-L4_GHRSST-SSTfnd-MUR-GLOB-v02.0-fv04.1.nc"
    granule.symlink_to(recordings / f"sst/granules/cutouts/{name}_mur.nc4")
    with xr.open_dataset(granule) as dataset:
        lat, lon = (f"[{axis[0]:.2f}, {axis[-1]:.2f}]" for axis in (dataset.lat.values, dataset.lon.values))
    os.environ["COVE_SST_SOURCE"] = str(tmp_path)
    (home / "cove.toml").write_text(f"[sst.regions.cutout]\nlat = {lat}\nlon = {lon}")
    outcome = sync_days([date(2016, 1, 1)])["cutout", date(2016, 1, 1)]
    if name == "empty":
        bounds = "lat -89.99..-89.49, lon -179.99..-179.49; west is negative"
        assert outcome.problem == f"region cutout has no water cells ({bounds})"
    else:
        assert_equals_plain_xarray(outcome, granule, tmp_path, box={})


@pytest.mark.parametrize("layout", full_granule.LAYOUTS)
def test_full_size_granule_transfer_is_close_to_chunk_size(home, tmp_path, layout):
    day = date(2024, 1, 8)
    full_granule.write(tmp_path / "s3/bucket/mur", str(day), layout=layout)
    [granule] = (tmp_path / "s3/bucket/mur").iterdir()
    chunk_bytes = 0
    with h5py.File(granule) as file:
        for name in ("analysed_sst", "analysis_error", "mask", "sea_ice_fraction"):
            _, height, width = file[name].chunks
            origins = {(0, r - r % height, c - c % width) for r in (13099, 13899) for c in (8699, 10399)}
            chunk_bytes += sum(file[name].id.get_chunk_info_by_coord(origin).size for origin in origins)

    (home / "cove.toml").write_text(
        SUPERIOR_TOML + "[sst.regions.pacific]\nlat = [-60, 60]\nlon = [120, -70]"
    )
    with serve_slow_bucket(tmp_path / "s3", latency_ms=0, mb_per_s=1e4) as url:
        os.environ.update(COVE_SST_SOURCE="s3://bucket/mur", AWS_ENDPOINT_URL=url)
        os.environ.update(AWS_ACCESS_KEY_ID="test", AWS_SECRET_ACCESS_KEY="test")
        outcomes = sync_days([day])
        counts = pop_counts(url)
    assert chunk_bytes < counts["bytes"] <= chunk_bytes + 500_000 and counts["requests"] <= 25
    assert "limit is 25,100,000" in outcomes["pacific", day].problem
    assert outcomes["superior", day].state == "complete"
    assert_equals_plain_xarray(outcomes["great_lakes", day], granule, tmp_path)
    mean = read_rows(outcomes["great_lakes", day])["great_lakes"]["mean_degc"]
    assert mean == pytest.approx(3.580126, abs=1e-4 if layout == "big" else 1e-6)
