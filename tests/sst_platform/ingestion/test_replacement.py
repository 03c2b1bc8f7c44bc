"""Replacement of stored days, and tracking of outdated days and late final granules."""

import os
import shutil
import zipfile
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import h5py
import pytest

from cove.demo.sst.granules import GREAT_LAKES_EXTENT, format_granule_name, write_granules
from cove.warehouse.inputs import BuildInputs
from cove.warehouse.settings import WarehouseSettings
from platform_core.errors import UsageError
from platform_core.partitions.commit_record import RECORD_FILE
from platform_core.source import Mode
from platform_core.sync.publisher import publish_days
from sst_platform import open_slices
from sst_platform.ingestion import drafts, fingerprints
from sst_platform.source import SstSource
from sst_platform.tables.schemas import DAILY, SLICE_FILE
from tests.support.sst_sync import (
    DAY,
    DAYS,
    SUPERIOR_TOML,
    get_due_days,
    list_changed,
    read_rows,
    rewrite_granule,
    sync_days,
)

pytestmark = pytest.mark.usefixtures("granule_directory")
OTHER_PRODUCT_GRANULE_NAME = f"{DAY:%Y%m%d}120000-ABOM-L4_GHRSST-SSTfnd-GAMSSA_28km-GLOB-v02.0-fv01.0.nc"


def get_granule_directory():
    return Path(os.environ["COVE_SST_SOURCE"])


def get_entries(region="great_lakes"):
    return SstSource.from_settings().ledgers()[f"sst/{region}"]


def write_near_real_time_granule():
    return write_granules(get_granule_directory(), [DAY], preliminary_count=1, extent=GREAT_LAKES_EXTENT)[
        0
    ].name


def write_other_product_granule():
    path = (get_granule_directory() / format_granule_name(DAY)).rename(
        get_granule_directory() / OTHER_PRODUCT_GRANULE_NAME
    )
    with h5py.File(path, "r+") as granule:
        granule.attrs["id"] = "GAMSSA"
    return OTHER_PRODUCT_GRANULE_NAME


@pytest.mark.parametrize("write_granule", [write_near_real_time_granule, write_other_product_granule])
@pytest.mark.parametrize(
    ("settings_text", "corrupt_files"),
    [
        ("", []),
        ("[sst]\nice_threshold = 0.5", []),
        ("", [RECORD_FILE, SLICE_FILE]),
        ("", [RECORD_FILE, DAILY.file]),
    ],
)
def test_only_refresh_downgrades_a_stored_day(home, caplog, write_granule, settings_text, corrupt_files):
    prefix = sync_days([DAY])["great_lakes", DAY].record.folder
    (home / "cove.toml").write_text(settings_text)
    for name in corrupt_files:
        (home / "store" / prefix / name).write_text("corrupt")
    new_name = write_granule()

    for _ in range(2):  # the second attempt starts from a failed entry
        problem = sync_days([DAY])["great_lakes", DAY].problem
        assert new_name in problem.partition("would replace")[0]
        assert format_granule_name(DAY) in problem.partition("would replace")[2]
        assert (get_entries()[DAY].state, get_entries()[DAY].folder) == ("failed", prefix)

    assert list_changed(sync_days([DAY], Mode.REFRESH)) == [("great_lakes", DAY)]
    assert "would replace" in caplog.text


def test_reissue_with_more_ice_is_not_a_loss():
    sync_days([DAY])
    rewrite_granule(get_granule_directory(), sea_ice_fraction=lambda _: 100)
    assert list_changed(sync_days([DAY])) == [("great_lakes", DAY)]


def test_outdated_days_stay_until_replaced(home):
    def get_outdated_flags():
        [table_group] = BuildInputs.read([SstSource.from_settings()], WarehouseSettings()).table_groups
        return [unit in table_group.outdated for unit in sorted(table_group.units) if "superior" in unit]

    (home / "cove.toml").write_text(SUPERIOR_TOML)
    sync_days()
    (home / "cove.toml").write_text(SUPERIOR_TOML.replace("-84.5", "-88"))
    assert get_outdated_flags() == open_slices("superior").is_outdated.values.tolist() == [True] * 3
    assert get_due_days() == DAYS
    assert {region for region, _ in sync_days(mode=Mode.REBUILD)} == {"great_lakes"}

    (get_granule_directory() / format_granule_name(DAYS[0])).unlink()
    sync_days(DAYS[:2])
    assert get_outdated_flags() == [True, False, True]
    assert get_due_days() == DAYS[2:]  # the first day waits for its granule, with a backoff
    with pytest.raises(UsageError, match="Sync the range to"):
        open_slices("superior")

    (home / "cove.toml").write_text(SUPERIOR_TOML)
    assert sync_days()["superior", DAYS[0]].state == "complete"  # restored from its slice
    assert get_outdated_flags() == [False] * 3


@pytest.mark.parametrize("archive_state", ["unchanged", "empty", "unreachable"])
def test_outdated_statistics_are_recomputed_from_slices(monkeypatch, archive_state):
    compute_statistics = drafts.compute_statistics
    with monkeypatch.context() as patch:
        patch.setattr(fingerprints, "DAILY_SCHEMA_VERSION", 1)
        patch.setattr(
            drafts,
            "compute_statistics",
            lambda *args: [row | {"ice_share": 1.0} for row in compute_statistics(*args)],
        )
        sync_days()
    assert get_due_days() == DAYS

    monkeypatch.setattr(drafts, "slice_day", lambda *_: pytest.fail("A granule was read"))
    if archive_state != "unchanged":
        shutil.rmtree(get_granule_directory())
    if archive_state == "empty":
        get_granule_directory().mkdir()
    next_day = DAYS[-1] + timedelta(1)
    outcomes = sync_days([*DAYS, next_day])

    assert list_changed(outcomes) == [("great_lakes", day) for day in DAYS]
    assert 0 < read_rows(outcomes["great_lakes", DAY])["great_lakes"]["ice_share"] < 1
    assert outcomes["great_lakes", next_day].state == (
        "failed" if archive_state == "unreachable" else "waiting"
    )
    assert get_due_days(timedelta(hours=1)) == [next_day]


def test_format_1_days_with_equal_statistics_keep_their_version(home):
    with zipfile.ZipFile(Path(__file__).parents[2] / "fixtures/store-format-1.zip") as fixture:
        fixture.extractall(home / "store")
    days = [date(2025, 6, 1), date(2025, 6, 2)]
    assert open_slices().is_outdated.all()
    outcomes = sync_days(days)
    assert [outcomes["great_lakes", day].state for day in days] == ["complete", "provisional"]
    assert not list_changed(outcomes) and not open_slices().is_outdated.any()


def test_day_with_no_final_is_not_requested_after_50_days():
    write_near_real_time_granule()
    source = SstSource.from_settings()
    for age_days, expected in ((50, [DAY]), (51, [])):
        list(
            publish_days(
                source, [DAY], Mode.UPDATE, datetime(2025, 2, 2, 12, tzinfo=UTC) + timedelta(age_days)
            )
        )
        assert (get_due_days(), get_entries()[DAY].state) == (expected, "provisional")

    _, cursor = source.changes(None, datetime.now(UTC))
    write_granules(get_granule_directory(), [DAY], extent=GREAT_LAKES_EXTENT)
    assert source.changes(cursor, datetime.now(UTC))[0] == [DAY]


def test_ignored_file_fails_a_new_day_but_not_a_stored_one():
    sync_days([DAY])
    for day in DAYS[1:]:
        path = get_granule_directory() / format_granule_name(day)
        path.rename(f"{path}.gz")
    outcomes = sync_days(DAYS[1:])
    assert [outcomes["great_lakes", day].state for day in DAYS[1:]] == ["complete", "failed"]
    assert f"{format_granule_name(DAYS[2])}.gz" in outcomes["great_lakes", DAYS[2]].problem
