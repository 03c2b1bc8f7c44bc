"""The result of `no_sudden_jump` depends on the stored days alone."""

import os
from itertools import permutations

import dagster as dg

from cove.cli.store import reindex_store
from cove.cli.sync import update_days
from cove.defs.instance import open_instance
from sst_platform.ingestion.checks import NO_SUDDEN_JUMP
from sst_platform.source import SstSource
from tests.support.sst_sync import (
    DAY,
    DAYS,
    rewrite_granule,
    sync_days,
)


def get_results():
    """Return each stored day's result: True if passed, False if failed, None if not evaluated."""
    entries = SstSource.from_settings().ledgers()["sst/great_lakes"]
    return [
        None
        if NO_SUDDEN_JUMP.name in entry.skipped_checks
        else NO_SUDDEN_JUMP.name not in entry.failed_checks
        for _, entry in sorted(entries.items())
    ]


def test_result_does_not_depend_on_load_order(granule_directory, tmp_path):
    rewrite_granule(granule_directory, DAYS[2], analysed_sst=lambda stored: stored + 9000)
    versions = set()
    for index, batches in enumerate([[DAYS], *permutations([day] for day in DAYS)]):
        os.environ["COVE_STORE"] = str(tmp_path / f"store{index}")
        outcomes = {key: outcome for days in batches for key, outcome in sync_days(days).items()}
        assert get_results() == [None, True, False]
        versions.add(outcomes["great_lakes", DAYS[2]].record.version)
    assert len(versions) == 1


def test_replacing_a_day_evaluates_its_successor_and_reindex_keeps_the_result(granule_directory, home):
    sync_days()
    rewrite_granule(granule_directory, sea_ice_fraction=lambda _: 100)
    sync_days([DAY])
    assert get_results() == [None, None, None]
    rewrite_granule(granule_directory, analysed_sst=lambda stored: stored + 9000)
    sync_days([DAY])
    assert get_results() == [None, False, False]

    (home / "store/sst/great_lakes/ledger.json.gz").unlink()
    reindex_store()
    assert get_results() == [None, False, False]


def test_dagster_shows_the_result_once_the_preceding_day_is_loaded(granule_directory):
    def get_statuses():
        key = dg.AssetCheckKey(dg.AssetKey(["sst", "statistics"]), NO_SUDDEN_JUMP.name)
        with open_instance() as instance:
            infos = instance.event_log_storage.get_asset_check_partition_info([key])
        statuses = {info.partition_key: info.latest_execution_status.value for info in infos}
        return {day: status for day, status in statuses.items() if status in ("SUCCEEDED", "FAILED")}

    rewrite_granule(granule_directory, DAYS[2], analysed_sst=lambda stored: stored + 9000)
    assert update_days(SstSource.from_settings(), DAYS[2:])
    assert get_statuses() == {}
    assert update_days(SstSource.from_settings(), DAYS[:2])
    assert get_statuses() == {"2025-02-02": "SUCCEEDED", "2025-02-03": "FAILED"}
