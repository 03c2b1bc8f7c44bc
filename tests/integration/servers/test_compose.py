"""The Compose topology on real Postgres and S3, with SST days sliced on a two-worker Dask cluster."""

import os
import shutil
import sys
from collections import Counter, defaultdict
from contextlib import ExitStack, contextmanager
from datetime import date
from pathlib import Path

import pytest
from distributed import Client

from cove.demo.loopback import LoopbackServer, ServerResponse
from cove.demo.sst.granules import GREAT_LAKES_EXTENT, write_granules
from cove.sources import load_sources
from cove.warehouse import connect
from cove.warehouse.settings import WarehouseSettings
from cove.warehouse.status import WarehouseStatus
from platform_core.days import list_days
from tests.support.compose_stack import ComposeStack
from tests.support.programs import (
    LOOPBACK,
    REPOSITORY_ROOT,
    find_free_ports,
    is_listening,
    run_server,
    wait_until,
)

pytestmark = pytest.mark.servers

DAYS = list_days(date(2025, 7, 9), date(2025, 7, 14))  # with a doubleheader, and a day without games
LATER_DAY = date(2025, 7, 18)
LOCATIONS = {"mlb", "sst", "warehouse"}
# These columns record when and where a day was written, so they differ between runs.
RUN_SPECIFIC_COLUMNS = ("version", "folder", "fetched_at", "written_at")


class AlertReceiver(LoopbackServer):
    def __init__(self):
        self.bodies_by_path = defaultdict(list)

    def handle_request(self, request):
        self.bodies_by_path[request.path].append(request.body.decode())
        return ServerResponse(200)


@contextmanager
def run_dask_cluster(directory):
    port, dashboard = find_free_ports(2)
    scheduler_url, dask = f"tcp://{LOOPBACK}:{port}", [sys.executable, "-m", "dask"]
    options = {"log_file": directory / "dask.log", "cwd": directory}
    scheduler = [
        "scheduler",
        "--host",
        LOOPBACK,
        "--port",
        port,
        "--dashboard-address",
        f"{LOOPBACK}:{dashboard}",
    ]
    worker = [
        "worker",
        scheduler_url,
        "--host",
        LOOPBACK,
        "--dashboard-address",
        f"{LOOPBACK}:0",
        "--no-nanny",
    ]
    with ExitStack() as cluster:
        cluster.enter_context(run_server([*dask, *scheduler], ready=lambda: is_listening(port), **options))
        for _ in range(2):
            cluster.enter_context(run_server([*dask, *worker, "--nthreads", 2], **options))
        client = cluster.enter_context(Client(scheduler_url, set_as_default=False, timeout=120))
        client.wait_for_workers(2, timeout=300)
        yield client


def read_marts(file):
    with connect(file) as warehouse:
        names = "select schema || '.' || name from (show all tables) where schema in ('mlb', 'sst')"
        columns = f"columns(lambda name: name not in {RUN_SPECIFIC_COLUMNS})"
        return {
            table: Counter(map(repr, warehouse.sql(f"select {columns} from {table}").fetchall()))
            for (table,) in warehouse.sql(names).fetchall()
        }


def wait_for_warehouse(ui, file):
    """Wait until the warehouse is current, assert that the sensor launched each build, return the last ID."""
    settings = WarehouseSettings(path=str(file))
    wait_until(
        lambda: WarehouseStatus.read(settings, load_sources()).is_current, "the warehouse to become current"
    )
    wait_until(
        lambda: all(run["status"] in ("SUCCESS", "FAILURE") for run in ui.list_runs()), "the runs to end"
    )
    assert {run["status"] for run in ui.list_runs()} == {"SUCCESS"}
    builds = [run for run in ui.list_runs() if run["jobName"] == "warehouse_build"]
    assert {run["tags"]["dagster/sensor_name"] for run in builds} == {"warehouse_update"}
    return builds[0]["id"]


def test_backfill_matches_local_sync_and_location_failure_is_isolated(
    cove, home, tmp_path, sources, s3_settings
):
    write_granules(Path(sources["COVE_SST_SOURCE"]), DAYS, preliminary_count=2, extent=GREAT_LAKES_EXTENT)
    days = ["--from", DAYS[0], "--to", DAYS[-1]]
    cove("mlb", "sync", *days, "--no-warehouse", **sources)
    cove("sst", "sync", *days, **sources)
    local_marts = read_marts(home / "warehouse.duckdb")
    assert local_marts["mlb.games"].total() > 50 and local_marts["sst.daily"].total() == 6 * len(DAYS)

    os.environ.update(s3_settings)
    with ExitStack() as servers:
        dask = servers.enter_context(run_dask_cluster(tmp_path))
        receiver = servers.enter_context(AlertReceiver())
        settings = {
            "COVE_SST_CUT_ON": dask.scheduler.address,
            "COVE_ALERTS_URLS": receiver.origin.replace("http", "json") + "/failures",
            "COVE_ALERTS_ROUTES__SUCCESSES__URLS": receiver.origin.replace("http", "json") + "/successes",
            "COVE_ALERTS_ROUTES__SUCCESSES__EVENTS": '["succeeded"]',
            "COVE_ALERTS_EVERY": 10,
            # Otherwise the sensors would also fetch yesterday.
            "COVE_MLB_AUTOMATIC": "false",
            "COVE_SST_AUTOMATIC": "false",
        }
        stack = servers.enter_context(ComposeStack(tmp_path / "compose", sources | s3_settings | settings))
        package_copy = shutil.copytree(
            REPOSITORY_ROOT / "sst_platform", stack.get_working_directory("sst") / "sst_platform"
        )
        # Start the locations first; otherwise the daemon takes a minute to discover them.
        ui = stack.start_services(*LOCATIONS, *stack.services).webserver
        wait_until(lambda: ui.get_loaded_locations() == LOCATIONS, "the code locations")

        for backfill_id in [ui.launch_backfill(source, DAYS) for source in ("mlb", "sst")]:
            ui.wait_for_backfill(backfill_id)
        shared_warehouse = Path(stack.resolve_path("webserver", "/var/lib/cove/warehouse.duckdb"))
        build_run_id = wait_for_warehouse(ui, shared_warehouse)
        assert all("STEP_SUCCESS" in ui.read_stderr(run) for run in ui.list_runs())
        task_counts = dask.run(lambda dask_worker: dask_worker.state.executed_count)
        assert sum(task_counts.values()) >= len(DAYS) and min(task_counts.values()) > 0

        assert read_marts(shared_warehouse) == local_marts
        assert not (shared_warehouse.parent / "store").exists()
        wait_until(
            lambda: build_run_id in str(receiver.bodies_by_path["/successes"]), "the build notification"
        )
        assert not receiver.bodies_by_path["/failures"]

        versions = {name: entry["versionKey"] for name, entry in ui.get_locations().items()}
        definitions = package_copy / "definitions.py"
        original_source = definitions.read_text()
        definitions.write_text("import missing_dependency\n")
        ui.reload_location("sst")
        assert ui.get_loaded_locations() == {"mlb", "warehouse"}
        assert "missing_dependency" in str(ui.get_locations()["sst"])

        ui.wait_for_backfill(ui.launch_backfill("mlb", [LATER_DAY]))
        assert wait_for_warehouse(ui, shared_warehouse) != build_run_id
        latest_date_csv = stack.execute_command(
            "mlb", "cove", "sql", "select max(game_date) from mlb.games", "--format", "csv"
        )
        assert str(LATER_DAY) in latest_date_csv

        definitions.write_text(original_source)
        ui.reload_location("sst")
        assert ui.get_loaded_locations() == LOCATIONS
        new_versions = {name: entry["versionKey"] for name, entry in ui.get_locations().items()}
        assert {name for name in LOCATIONS if new_versions[name] != versions[name]} == {"sst"}
        ui.wait_for_backfill(ui.launch_backfill("sst", DAYS[:1]))
