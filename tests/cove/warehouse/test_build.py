import subprocess
import sys
import time
from contextlib import suppress
from datetime import date
from pathlib import Path

import duckdb
import psutil
import pytest

from cove.warehouse import connect
from cove.warehouse.dbt import load_project
from cove.warehouse.draft import create_draft
from cove.warehouse.project import PROJECT_DIRECTORY
from cove.warehouse.settings import WarehouseSettings
from cove.warehouse.state import BuildMetadata, is_being_built
from platform_core.errors import CoveError, UsageError
from tests.support.warehouse import build_models, make_game, put_mlb, put_sst, query_rows, read_status

MAY_1, MAY_2 = date(2025, 5, 1), date(2025, 5, 2)


def list_dbt_builds(process):
    with suppress(psutil.NoSuchProcess):  # `dbt parse` has just exited
        return [child for child in process.children() if "build" in child.cmdline()]
    return []


def get_outdated_models(settings):
    project, status = load_project(settings), read_status()
    node_ids = project.find_outdated(status.built, status.inputs.compute_fingerprints())
    return {project.nodes[model_id].name for model_id in project.get_model_ids(node_ids)}


def test_empty_store_builds_and_changes_outdate_only_dependent_models(settings, monkeypatch):
    project_paths = sorted(PROJECT_DIRECTORY.rglob("*"))
    assert {result.status for result in build_models().values()} == {"success", "pass"}
    assert read_status().is_current
    assert sorted(PROJECT_DIRECTORY.rglob("*")) == project_paths
    assert (
        query_rows("select count(*) from mlb.games")
        == query_rows("select count(*) from sst.heatwaves")
        == [(0,)]
    )
    undescribed = """select table_name, column_name from duckdb_columns()
        where comment is null and schema_name in ('mlb', 'sst', 'cove')"""
    assert query_rows(undescribed) == []
    [(tags,)] = query_rows("select tags from duckdb_databases() where database_name = 'warehouse'")
    assert tags["storage_version"].startswith("v1.0.0")

    with monkeypatch.context() as patch:
        patch.setenv("COVE_WAREHOUSE_BASELINE", "[2004, 2020]")
        assert get_outdated_models(settings) == {
            "baselines",
            "climatology",
            "anomalies",
            "heatwaves",
            "cold_spells",
        }

    put_sst(MAY_1, [{"mean_degc": 4.0}])
    affected = get_outdated_models(settings)
    assert {"daily", "heatwaves", "lakeside_games"} <= affected
    assert not {"games", "standings"} & affected

    # Neither a model built on an outdated parent, nor a partial build, makes the warehouse current.
    build_models(*affected - {"daily"})
    assert not read_status().is_current
    build_models("daily")
    assert {"heatwaves", "lakeside_games"} <= get_outdated_models(settings)
    build_models(*get_outdated_models(settings))
    assert read_status().is_current


def test_failed_test_preserves_warehouse_and_open_connections(settings):
    models = ("stg_mlb__games", "games", "seasons")
    put_mlb(MAY_1, games=[make_game(1, 10, 1, 20, 2), make_game(2, 10, 1, 20, 2)])
    assert "games_key" in build_models("seasons")  # its parents were never built, so they are built too
    reader, valid_content = connect(), settings.file.read_bytes()

    put_mlb(MAY_2, games=[make_game(3, 10, 1, 20, 2)] * 2)
    results = build_models(*models)
    assert (results["games_key"].status, results["seasons"].status) == ("fail", "skipped")
    assert "2025-05-02" in results["games_key"].sample
    assert settings.file.read_bytes() == valid_content

    retry_results = build_models(*models, retry_failed=True)
    assert retry_results["games"] == results["games"]  # kept, not run again
    assert retry_results["games_key"].status == "fail"

    # A narrower retry must not swap in the rows that failed.
    assert build_models("stg_mlb__venues", retry_failed=True)["games_key"].status == "fail"
    assert settings.file.read_bytes() == valid_content

    put_mlb(MAY_1, games=[])
    put_mlb(MAY_2, games=[make_game(1, 10, 1, 20, 2)])
    Path(f"{settings.file}.wal").write_bytes(b"left by a writer that was killed")
    fixed_results = build_models(*models, retry_failed=True)
    assert query_rows("select game_id, game_date from mlb.games") == [(1, MAY_2)]
    assert reader.execute("select count(*) from mlb.games").fetchall() == [(2,)]
    assert fixed_results["seasons_game_count_does_not_fall"].status == "warn"
    assert query_rows("select games, games_at_last_build from mlb.seasons") == [(1, 2)]
    assert list(read_status().built.warnings.values()) == [1]


def test_killed_build_releases_lock_and_corrupt_file_is_rebuilt(settings):
    put_mlb(MAY_1, games=[make_game(1, 10, 1, 20, 2)])
    settings.file.write_bytes(b"not a database" * 1000)
    with pytest.raises(CoveError, match="Cannot open the warehouse"):
        connect()
    script = "from tests.support.warehouse import build_models; build_models()"
    with subprocess.Popen([sys.executable, "-c", script], cwd=PROJECT_DIRECTORY.parent) as builder:
        process, wal_file = psutil.Process(builder.pid), Path(f"{settings.draft_file}.wal")
        while not (list_dbt_builds(process) and wal_file.exists()):
            assert builder.poll() is None
            time.sleep(0.01)
        assert is_being_built(settings)
        [dbt_process] = list_dbt_builds(process)
        builder.kill()
    assert not is_being_built(settings)

    build_models("games", retry_failed=True)
    assert not dbt_process.is_running() or dbt_process.status() == psutil.STATUS_ZOMBIE
    assert query_rows("select game_id from mlb.games") == [(1,)]
    with connect() as warehouse, pytest.raises(duckdb.Error, match="read-only"):
        warehouse.execute("delete from mlb.games")


def test_build_succeeds_while_file_is_open_for_writing(settings):
    put_mlb(MAY_1, games=[make_game(1, 10, 1, 20, 2)])
    build_models("seasons")
    script = (
        "import duckdb, sys; connection = duckdb.connect(sys.argv[1]); print(flush=True); sys.stdin.read()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, settings.file], **pipes) as user:
        user.stdout.readline()
        put_mlb(MAY_2, games=[make_game(2, 10, 1, 20, 2)])
        build_models("games", "seasons")
    assert query_rows("select games, games_at_last_build from mlb.seasons") == [(2, 1)]


def test_metadata_of_the_released_format_is_read_and_its_tables_are_kept(settings):
    content = '{"inputs": "0f", "stamps": {"model.cove.games": "1e"}, "warnings": {}}'
    with duckdb.connect(settings.file) as warehouse:
        warehouse.execute("create schema raw_cove")
        warehouse.execute("create table raw_cove.built as select ? as content", [content])
    settings.state_directory.mkdir(exist_ok=True)
    create_draft(settings)
    assert BuildMetadata.read(settings.draft_file).data_versions == {"model.cove.games": "1e"}
    assert not read_status().is_built
    assert "games" in get_outdated_models(settings)


def test_foreign_database_is_not_replaced(settings):
    with duckdb.connect(settings.file) as foreign_database:
        foreign_database.execute("create table notes as select 1")
    with pytest.raises(UsageError, match="not Cove's warehouse"):
        build_models()
    assert query_rows("from notes") == [(1,)]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("baseline = [2020, 2003]", "first year and then the last"),
        ("path = 's3://bucket/warehouse.duckdb'", "must be a file"),
        ("motherduck = 'md:cove?motherduck_token=hunter2'", "MOTHERDUCK_TOKEN"),
        ("snowflake = {account = 'a', user = 'u'}", "password or private_key_file"),
    ],
)
def test_invalid_setting_names_its_cause(home, monkeypatch, line, cause):
    monkeypatch.delenv("COVE_WAREHOUSE_PATH")
    (home / "cove.toml").write_text(f"[warehouse]\n{line}")
    with pytest.raises(UsageError, match=cause) as raised:
        WarehouseSettings.load()
    assert "hunter2" not in str(raised.value)
