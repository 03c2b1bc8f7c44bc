import os
from datetime import UTC, date, datetime, timedelta
from unittest.mock import Mock

import dagster as dg
import msgspec
import pytest
import typer

from cove.cli.warehouse import DbtCommand, build_warehouse, update_warehouse
from cove.defs.instance import open_instance
from cove.defs.warehouse.assets import CLOUD_KEY
from cove.defs.warehouse.location import JOB_NAME, load_warehouse_definitions
from cove.defs.warehouse.sensor import MAX_WAIT, RETRY_AFTER, UpdateCursor
from cove.warehouse.dbt import load_project
from mlb_platform.source import MlbSource
from platform_core.errors import CoveError, TransientError, UsageError
from tests.support.warehouse import make_game, put_mlb, put_sst, query_rows, read_status

MAY_1, MAY_2 = date(2025, 5, 1), date(2025, 5, 2)
GAMES = dg.AssetKey(["warehouse", "mlb", "games"])


class SensorDriver:
    def __init__(self, instance):
        self.definitions, self.instance, self.cursor = load_warehouse_definitions(), instance, None

    def evaluate_tick(self, elapsed=timedelta()):
        """Return the requested asset keys, or the skip message."""
        if elapsed:
            cursor = msgspec.json.decode(self.cursor, type=UpdateCursor)
            cursor.since = datetime.now(UTC) - elapsed
            self.cursor = msgspec.json.encode(cursor).decode()
        context = dg.build_sensor_context(self.instance, self.cursor, definitions=self.definitions)
        result = self.definitions.resolve_sensor_def("warehouse_update").evaluate_tick(context)
        self.cursor = result.cursor
        return result.skip_message or result.run_requests[0].asset_selection


def run_build_command(capsys, **options):
    with pytest.raises(typer.Exit) as raised:
        build_warehouse(**options)
    return raised.value.exit_code, " ".join(capsys.readouterr())


def test_models_are_assets_and_tests_are_checks_downstream_of_sources(settings):
    project = load_project(settings)
    nodes = [project.nodes[node_id] for node_id in project.default_ids]
    [assets] = load_warehouse_definitions().assets
    assert len(assets.keys) + len(assets.check_keys) == len(nodes)
    assert all(spec.description and spec.owners and spec.code_version for spec in assets.specs)
    assert all(spec.description for spec in assets.check_specs)
    assert project.get_model_ids(node.id for node in nodes if node.is_test) == {
        node.id for node in nodes if node.is_mart
    }
    upstream = {key.to_user_string() for key in assets.dependency_keys - assets.keys}
    parquet = {f"mlb/{asset.name}" for asset in MlbSource.assets if asset.table}
    assert upstream == parquet | {"mlb/analyses", "sst/statistics"}


def test_sensor_waits_for_runs_requests_once_and_stops_after_retries():
    instance = dg.DagsterInstance.ephemeral()
    sensor = SensorDriver(instance)
    instance.add_run(
        dg.DagsterRun("mlb_days", status=dg.DagsterRunStatus.STARTED, tags={"cove/source": "mlb"})
    )
    assert "Waiting" in sensor.evaluate_tick()
    assert GAMES in sensor.evaluate_tick(elapsed=MAX_WAIT)
    instance.wipe()
    for delay in RETRY_AFTER:
        assert "was requested" in sensor.evaluate_tick(elapsed=delay / 2)
        assert GAMES in sensor.evaluate_tick(elapsed=delay)
    assert "did not finish" in sensor.evaluate_tick(elapsed=timedelta(days=9))
    put_mlb(MAY_1)
    assert GAMES in sensor.evaluate_tick()


def test_update_failure_and_reexecution(capsys, tmp_path):
    os.environ["COVE_WAREHOUSE_MOTHERDUCK"] = str(tmp_path / "cloud.duckdb")
    put_mlb(MAY_1, games=[make_game(1, 10, 0, 20, 0)])
    assert update_warehouse()
    output = capsys.readouterr()
    assert "published to" in output.out
    assert "Warning: Test batting_adds_up_to_score on mlb.batting found 2 rows." in output.err

    with open_instance() as instance:
        sensor = SensorDriver(instance)
        assert sensor.evaluate_tick() == "The warehouse is up to date."
        assert update_warehouse()
        assert instance.get_runs_count() == 1
        first = instance.get_latest_materialization_event(GAMES)
        assert first.asset_materialization.metadata["dagster/row_count"].value == 1

        put_mlb(MAY_2, games=[make_game(2, 10, 0, 20, 0)] * 2)
        assert dg.AssetKey(["warehouse", "sst", "daily"]) not in sensor.evaluate_tick()
        assert not update_warehouse()
        output = capsys.readouterr().err
        assert "Test games_key on mlb.games found 2 rows." in output
        assert all(text in output for text in ("2025-05-02", "mlb.standings", "--retry-failed"))
        assert instance.get_latest_materialization_event(GAMES).run_id == first.run_id
        assert "failed on this data" in sensor.evaluate_tick(elapsed=timedelta(days=9))
        assert run_build_command(capsys, retry_failed=True)[0] == 1

        put_mlb(MAY_2, games=[make_game(2, 10, 0, 20, 0)])
        failed = instance.get_runs(limit=1)[0]
        options = dg.ReexecutionOptions.from_failure(failed.run_id, instance)
        with dg.execute_job(dg.reconstructable(load_job), instance, reexecution_options=options) as result:
            assert result.success
        assert query_rows("select count(*) from mlb.games") == [(2,)]
        assert sensor.evaluate_tick() == "The warehouse is up to date."


def load_job():
    return load_warehouse_definitions().resolve_job_def(JOB_NAME)


def test_command_and_selection_choose_nodes(capsys):
    put_sst(MAY_1, [{"mean_degc": 4.0}])
    assert "nothing to retry" in (build_warehouse(retry_failed=True), capsys.readouterr().out)[1]
    with pytest.raises(UsageError, match="no warehouse to test"):
        build_warehouse(command=DbtCommand.TEST)
    with pytest.raises(UsageError, match="No model or test matches"):
        build_warehouse(select=["gmes"])

    status_code, output = run_build_command(
        capsys, select=["+sst.daily"], command=DbtCommand.RUN, full_refresh=True
    )
    assert (status_code, "2 models built, 0 tests passed" in output) == (0, True)
    assert (
        "0 models built, 3 tests passed"
        in run_build_command(capsys, select=["daily"], command=DbtCommand.TEST)[1]
    )
    assert query_rows("select mean_degc from sst.daily") == [(4.0,)]
    assert not read_status().is_current


@pytest.mark.parametrize(
    ("error", "attempt_count"),
    [(TransientError("reset"), 2), (CoveError("denied"), 1), (dg.DagsterExecutionInterruptedError(), 1)],
)
def test_export_retries_only_transient_errors(monkeypatch, error, attempt_count):
    os.environ.update(COVE_WAREHOUSE_MOTHERDUCK="md:cove", COVE_RETRIES_STEP__DELAYS="[0]")
    export_marts = Mock(side_effect=error)
    monkeypatch.setattr("cove.defs.warehouse.assets.export_marts", export_marts)
    export_job = load_warehouse_definitions().resolve_job_def(JOB_NAME)
    assert not export_job.execute_in_process(asset_selection=[CLOUD_KEY], raise_on_error=False).success
    assert export_marts.call_count == attempt_count


def test_sensor_requests_every_asset_after_the_user_project_is_edited(settings):
    definitions = load_warehouse_definitions()
    (settings.project_directory / "models").mkdir(parents=True)
    (settings.project_directory / "models" / "one.sql").write_text("select 1 as one")
    context = dg.build_sensor_context(dg.DagsterInstance.ephemeral(), definitions=definitions)
    [request] = definitions.resolve_sensor_def("warehouse_update").evaluate_tick(context).run_requests
    assert request.asset_selection is None
