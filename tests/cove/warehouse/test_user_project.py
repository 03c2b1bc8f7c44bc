"""The user's own dbt project, through the commands and Dagster. Each build serves many assertions."""

import os
import re
from dataclasses import replace
from datetime import date

import dagster as dg
import duckdb
import pytest
import yaml

from cove.cli.warehouse import update_warehouse
from cove.defs.instance import open_instance
from cove.defs.warehouse.assets import DbtConfig
from cove.defs.warehouse.launch import run_build
from cove.defs.warehouse.location import load_project_and_definitions, load_warehouse_definitions
from cove.sources import load_source_types, load_sources
from cove.warehouse.dbt import load_project
from cove.warehouse.project import ProjectFiles
from cove.warehouse.settings import WarehouseSettings
from platform_core.storage import open_store
from tests.support.fake_source import COUNTS, FakeSettings, FakeSource
from tests.support.warehouse import make_game, put_mlb, put_partition, query_rows, read_status

MAY_1, MAY_2, MAY_3 = (date(2025, 5, day) for day in (1, 2, 3))
PROJECT = {
    "seeds/mine/nicknames.csv": "team_id,nickname\n20,Twenty\n",
    "macros/double.sql": "{% macro double(value) %}2 * {{ value }}{% endmacro %}",
    "models/mine/home_games.sql": """{{ config(materialized='ephemeral') }}
        select game_id, home_team_id as team_id, home_score from {{ ref('games') }}""",
    "models/mine/named_games.sql": """
        {{ config(post_hook="create or replace table mine.audit as select count(*) as n from {{ this }}") }}
        select game_id, nickname, {{ double('home_score') }} as doubled
        from {{ ref('home_games') }} join {{ ref('nicknames') }} using (team_id)""",
    "models/mine/game_log.sql": """{{ config(materialized='incremental') }}
        select game_id, {{ is_incremental() }} as is_increment from {{ ref('games') }}
        {% if is_incremental() %} where game_id not in (select game_id from {{ this }}) {% endif %}""",
    "models/mine/total.sql": f"select sum(n) as n from {{{{ source('{FakeSource.name}', 'counts') }}}}",
    "snapshots/history/scores.sql": """{% snapshot scores %}
        {{ config(unique_key='game_id', strategy='check', check_cols=['home_score']) }}
        select game_id, home_score from {{ ref('games') }} {% endsnapshot %}""",
    "tests/no_game_is_lost.sql": "from {{ ref('games') }} anti join {{ ref('game_log') }} using (game_id)",
    "models/mine/properties.yml": """
        models:
          - name: named_games
            description: Home games by nickname.
            data_tests: [{unique_key: {name: named_games_key, arguments: {columns: [game_id]}}}]
        sources:
          - name: raw
            schema: raw_mlb
            tables:
              - name: games
                columns:
                  - name: attendance
                    data_tests: [{not_null: {name: has_attendance, config: {severity: warn}}}]
        unit_tests:
          - name: total_is_wrong_on_purpose
            model: total
            given: [{input: "source('SOURCE', 'counts')", rows: [{n: 1}, {n: 2}]}]
            expect: {rows: [{n: 4}]}
    """.replace("\n        ", "\n").replace("SOURCE", FakeSource.name),
}


def get_key(*path):
    return dg.AssetKey(["warehouse", *path])


def write_files(settings, files):
    for path, content in files.items():
        (settings.project_directory / path).parent.mkdir(parents=True, exist_ok=True)
        (settings.project_directory / path).write_text(content)


@pytest.fixture
def third_source(monkeypatch, tmp_path):
    source = FakeSource(FakeSettings(directory=tmp_path), open_store())
    source_types = [*load_source_types(), FakeSource]
    for module in ("cove.warehouse.project", "cove.defs.warehouse.translator"):
        monkeypatch.setattr(f"{module}.load_source_types", lambda: source_types)
    for module in ("cove.sources", "cove.defs.warehouse.assets", "tests.support.warehouse"):
        monkeypatch.setattr(f"{module}.load_sources", lambda: [*load_sources(), source])
    return source


def test_user_nodes_build_update_and_are_dropped(settings, third_source, capsys):
    write_files(settings, PROJECT)
    put_mlb(MAY_1, games=[make_game(1, 10, 1, 20, 2)])
    put_partition(third_source.name, MAY_1, {COUNTS.file: COUNTS.to_parquet([{"n": 3}, {"n": 4}])})
    assert update_warehouse(), capsys.readouterr().err
    assert "Warning: Test has_attendance found 1 row." in capsys.readouterr().err
    assert query_rows("from mine.named_games") == [(1, "Twenty", 4)]
    assert query_rows("from mine.audit, mine.total") == [(1, 7)]
    comment_query = "select comment from duckdb_tables() where table_name = ?"
    assert query_rows(comment_query, "named_games") == [("Home games by nickname.",)]
    assert read_status().is_current

    [assets] = load_warehouse_definitions().assets
    assert assets.asset_deps[get_key("mine", "named_games")] == {
        get_key("mlb", "games"),
        get_key("mine", "nicknames"),
    }
    assert assets.asset_deps[get_key("mine", "total")] == {dg.AssetKey([third_source.name, "counts"])}
    assert {"named_games_key", "no_game_is_lost", "has_attendance"} <= {key.name for key in assets.check_keys}

    put_mlb(MAY_1, games=[make_game(1, 10, 1, 20, 5)])
    put_mlb(MAY_2, games=[make_game(2, 10, 1, 20, 3)])
    assert update_warehouse(), capsys.readouterr().err
    assert "Warning: Test has_attendance found 2 rows." in capsys.readouterr().err
    assert query_rows("from mine.game_log order by game_id") == [(1, False), (2, True)]
    history_query = "select game_id, home_score, dbt_valid_to is null from history.scores order by all"
    history = [(1, 2, False), (1, 5, True), (2, 3, True)]
    assert query_rows(history_query) == history
    with open_instance() as instance:
        latest_run_id = instance.get_runs(limit=1)[0].run_id
        assert instance.get_latest_materialization_event(get_key("history", "scores")).run_id == latest_run_id
        assert instance.get_latest_materialization_event(get_key("mine", "total")).run_id != latest_run_id

    report = run_build(settings, DbtConfig(select="total,test_type:unit"))
    assert "Test total_is_wrong_on_purpose failed" in report.failure

    for path in PROJECT:
        (settings.project_directory / path).unlink()
    assert not read_status().is_current
    assert update_warehouse(), capsys.readouterr().err
    assert query_rows("select table_name from duckdb_tables() where schema_name = 'mine'") == [("audit",)]
    assert query_rows(history_query) == history
    assert "No longer updated" in query_rows(comment_query, "scores")[0][0]
    assert read_status().is_current


def test_broken_user_project_fails_the_run_but_not_coves_tables(settings, tmp_path, capsys):
    os.environ["COVE_WAREHOUSE_MOTHERDUCK"] = str(tmp_path / "cloud.duckdb")
    model = "select game_id from {{ ref('games') }}"
    test = "from {{ ref('ids') }} where game_id = 2"
    write_files(settings, {"models/mine/ids.sql": model, "tests/id_is_not_two.sql": test})
    put_mlb(MAY_1, games=[make_game(1, 10, 1, 20, 2)])
    assert update_warehouse(), capsys.readouterr().err

    def assert_update_fails(game_count, *expected_texts):
        assert not update_warehouse()
        error_text = " ".join(capsys.readouterr().err.split())
        assert all(text in error_text for text in expected_texts), error_text
        assert query_rows("select count(*) from mlb.games") == [(game_count,)]
        assert query_rows("from mine.ids") == [(1,)]
        assert read_status().has_failed_build
        with duckdb.connect(tmp_path / "cloud.duckdb") as cloud:
            assert cloud.execute("select count(*) from mlb.games").fetchall() == [(game_count,)]

    write_files(settings, {"models/mine/invalid.sql": "select absent_column"})
    put_mlb(MAY_2, games=[make_game(2, 10, 1, 20, 2)])
    assert_update_fails(2, "Test id_is_not_two on mine.ids found 1 row.", "Model mine.invalid failed")

    write_files(settings, {"models/mine/invalid.sql": "from {{ ref('gmes') }}"})
    put_mlb(MAY_3, games=[make_game(3, 10, 1, 20, 2)])
    assert_update_fails(3, "models/mine/invalid.sql", "gmes")
    with open_instance() as instance:
        assert instance.get_runs_count(dg.RunsFilter(statuses=[dg.DagsterRunStatus.FAILURE])) == 2

    for path in ("models/mine/invalid.sql", "tests/id_is_not_two.sql"):
        (settings.project_directory / path).unlink()
    assert run_build(WarehouseSettings.load(), DbtConfig(retry_failed=True)).failure is None
    assert query_rows("from mine.ids order by all") == [(1,), (2,), (3,)]
    assert read_status().is_current


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (
            {"models/a.sql": "from {{ ref('b') }}", "models/b.sql": "from {{ ref('a') }}"},
            "cycle: model.user.[ab] -> ",
        ),
        ({"models/a.sql": "{{ config(alias='a/b c') }} select 1"}, "Dagster"),
        ({"seeds/raw_mlb/games.csv": "game_id\n1\n"}, "seeds/raw_mlb/games.csv is in the schema raw_mlb"),
    ],
)
def test_location_loads_without_an_invalid_user_project(settings, files, cause):
    write_files(settings, files)
    project, definitions = load_project_and_definitions(settings)
    assert re.search(cause, project.user_error), project.user_error
    dg.Definitions.validate_loadable(definitions)
    assert get_key("mlb", "games") in definitions.assets[0].keys


def test_every_selected_node_runs_or_fails_the_build(settings, monkeypatch, capsys):
    monkeypatch.setenv("DBT_EMPTY", "true")
    write_files(
        settings, {"models/mine/old reports, [2024]/ids.sql": "select game_id from {{ ref('games') }}"}
    )
    put_mlb(MAY_1, games=[make_game(1, 10, 1, 20, 2)])
    assert update_warehouse(), capsys.readouterr().err
    assert query_rows("from mine.ids") == [(1,)]
    assert read_status().is_current

    monkeypatch.setenv("DBT_RESOURCE_TYPES", "model")
    report = run_build(settings, DbtConfig(select="games"))
    assert "on mlb.games failed: dbt did not run it." in report.failure


def test_missing_project_directory_is_an_error_only_if_configured(settings, tmp_path):
    assert load_project(settings).user_error is None
    os.environ["COVE_WAREHOUSE_PROJECT"] = str(tmp_path / "unmounted")
    assert "warehouse.project" in load_project(WarehouseSettings.load()).user_error


def test_source_table_listed_in_sources_yml_is_not_declared_again(settings, third_source):
    files, path = ProjectFiles.read(settings), "models/sources.yml"
    entry = f"\n  - name: {third_source.name}\n    tables:\n      - name: counts\n"
    files = replace(files, cove={**files.cove, path: files.cove[path] + entry.encode()})
    generated = yaml.safe_load(files.assemble_project(include_user=False)["models/_generated_sources.yml"])
    assert generated["sources"][-1]["tables"] == [{"name": "days"}]
