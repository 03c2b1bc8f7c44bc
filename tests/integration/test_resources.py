"""Code locations read settings only when loaded, and work through resources that tests can swap."""

import os
import subprocess
import sys
from datetime import date

import dagster as dg
import pytest

from cove.demo.mlb.server import SimulatedMlb
from cove.demo.sst.granules import GREAT_LAKES_EXTENT, write_granules
from cove.sources import load_source
from mlb_platform import definitions as mlb_definitions
from mlb_platform.defs.resources import MlbApiResource
from platform_core.defs.resources import StoreResource
from platform_core.ledger import Ledger
from platform_core.storage import open_store
from sst_platform import definitions as sst_definitions
from sst_platform.defs.resources import ArchiveResource

DAY = date(2025, 6, 10)


def materialize_day(definitions, name, **resources):
    job = definitions.defs().resolve_job_def(f"{name}_days")
    assert job.execute_in_process(partition_key=str(DAY), resources=resources).success


def test_mlb_assets_use_swapped_resources(tmp_path):
    with SimulatedMlb() as server:
        store = StoreResource(url=str(tmp_path / "other"))
        materialize_day(mlb_definitions, "mlb", store=store, mlb_api=MlbApiResource(base_url=server.url))
    assert Ledger(open_store(store.url), "mlb").read()[DAY].state == "complete"
    assert load_source("mlb").ledgers() == {"mlb": {}}


def test_sst_assets_use_swapped_resources(tmp_path):
    write_granules(tmp_path / "granules", [DAY], extent=GREAT_LAKES_EXTENT)
    store = StoreResource(url=str(tmp_path / "other"))
    archive = ArchiveResource(source=str(tmp_path / "granules"), collection="unused")
    materialize_day(sst_definitions, "sst", store=store, archive=archive)
    assert Ledger(open_store(store.url), "sst/great_lakes").read()[DAY].state == "complete"
    assert load_source("sst").ledgers() == {"sst/great_lakes": {}}


@pytest.mark.parametrize("definitions", [mlb_definitions, sst_definitions])
def test_definitions_declare_everything_and_hold_no_secret(definitions):
    os.environ.update(
        COVE_MLB_API="http://user:hunter2@127.0.0.1:9/api",
        COVE_SST_S3__ACCESS_KEY_ID="key",
        COVE_SST_S3__SECRET_ACCESS_KEY="hunter2",
    )
    loaded = definitions.defs()
    dg.Definitions.validate_loadable(loaded)
    assert len(loaded.resources) == 2
    assert "hunter2" not in repr([resource.model_dump() for resource in loaded.resources.values()])
    daily = loaded.assets[0]
    source = load_source(next(iter(daily.keys)).path[0])
    assert {key.path[1] for key in daily.keys} == {asset.name for asset in source.assets}
    assert {key.name for key in daily.check_keys} == {check.name for check in source.all_checks}
    assert all(spec.code_version for assets in loaded.assets for spec in assets.specs)


def test_importing_definitions_reads_no_settings(home):
    (home / "cove.toml").write_text("not TOML")
    script = "import mlb_platform.definitions, sst_platform.definitions, cove.definitions"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
