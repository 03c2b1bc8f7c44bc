"""Cove as users install it: by plain pip, unconstrained, outside the checkout. These need pip's index."""

import json
import os
import signal
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path

import pytest
from packaging.specifiers import SpecifierSet

from cove.demo.sst.granules import GREAT_LAKES_EXTENT, write_granules
from tests.support.plugins import (
    SimulatedTideGauge,
    read_documented_files,
    write_documented_package,
    write_files,
)
from tests.support.programs import (
    REPOSITORY_ROOT,
    find_free_ports,
    find_program,
    is_listening,
    run_program,
    run_server,
    wait_until,
)
from tests.support.webserver import WebserverClient

pytestmark = pytest.mark.servers

DAY = date(2025, 6, 7)
PROJECT = tomllib.loads((REPOSITORY_ROOT / "pyproject.toml").read_text())["project"]
MIN_PYTHON, *_, MAX_PYTHON = SpecifierSet(PROJECT["requires-python"]).filter(
    f"3.{minor}" for minor in range(30)
)
USER_PROJECT = {
    "seeds/mine/limits.csv": "name,level_m\nflood,5\n",
    "models/mine/floods.sql": """
        {{ config(materialized='ephemeral') }}
        select date, hour from {{ source('tides', 'levels') }}
        where level_m >= (select level_m from {{ ref('limits') }} where name = 'flood')
    """,
    # `day_count` is that of the build that inserted the row, so it shows whether the row was rebuilt.
    "models/mine/flood_days.sql": """
        {{ config(
            materialized='incremental',
            post_hook="create or replace table mine.hook_result as select count(*) as n from {{ this }}",
        ) }}
        select date, count(*) as flood_hours,
            (select count(distinct date) from {{ ref('floods') }}) as day_count,
            (select count(*) > 0 from {{ ref('games') }}) as has_games
        from {{ ref('floods') }}
        {% if is_incremental() %} where date > (select max(date) from {{ this }}) {% endif %}
        group by date
    """,
}


def find_python(version):
    """Return the interpreter for `version`: from COVE_TEST_PYTHON_3_13 or the like, this process, or PATH."""
    is_current = version == "{}.{}".format(*sys.version_info)
    configured_path = os.environ.get(f"COVE_TEST_PYTHON_{version.replace('.', '_')}")
    return configured_path or (sys.executable if is_current else find_program(f"python{version}"))


def install_cove(directory, version, kind):
    run_program([find_python(version), "-m", "venv", directory / "venv"])
    pip = [directory / "venv/bin/python", "-m", "pip", "--quiet"]
    if kind == "wheel":
        run_program([*pip, "wheel", "--no-deps", "--wheel-dir", directory, REPOSITORY_ROOT], cwd=directory)
        [target] = directory.glob("cove-*.whl")
    else:
        target = f"git+{REPOSITORY_ROOT.as_uri()}"  # the last commit
    write_documented_package(directory / "cove-tides")
    run_program([*pip, "install", target, directory / "cove-tides"], cwd=directory)
    return directory / "venv"


@pytest.fixture(scope="module")
def installs(request, tmp_path_factory):
    """Futures by kind. An install takes minutes, so each kind uses one Python and they run concurrently."""
    selected_params = [
        item.callspec.params for item in request.session.items if item.module is request.module
    ]
    with ThreadPoolExecutor() as pool:
        return {
            params["kind"]: pool.submit(install_cove, tmp_path_factory.mktemp("install"), **params)
            for params in selected_params
        }


def read_modification_times(directory):
    return {path: path.stat().st_mtime_ns for path in directory.rglob("*") if path.is_file()}


def check_plugin_and_user_project(run_cove, environment):
    """Sync two days of the plug-in separately, and assert the results of USER_PROJECT's two builds."""

    def query_rows(query):
        return [tuple(row.values()) for row in json.loads(run_cove("sql", query, "--format", "json"))]

    home, model_path = Path(environment["COVE_HOME"]), "dbt/models/tides/levels.sql"
    write_files(home / "dbt", USER_PROJECT)
    write_files(home, {model_path: read_documented_files()[model_path]})
    with SimulatedTideGauge() as gauge:
        environment["COVE_TIDES_API"] = gauge.origin
        for day in ("2025-05-17", "2025-05-18"):
            run_cove("tides", "sync", "--from", day, "--to", day)
    assert query_rows("select count(*) from tides.levels") == [(48,)]
    assert query_rows("from mine.limits") == [("flood", 5)]
    assert query_rows("from mine.flood_days order by date") == [
        ("2025-05-17", 4, 1, True),
        ("2025-05-18", 4, 2, True),
    ]
    assert query_rows("from mine.hook_result") == [(2,)]
    assert query_rows("from information_schema.tables where table_name = 'floods'") == []


@pytest.mark.parametrize(("kind", "version"), [("wheel", MIN_PYTHON), ("git", MAX_PYTHON)])
def test_installed_package_runs_without_modifying_site_packages(installs, sources, tmp_path, kind, version):
    venv = installs[kind].result()
    before = read_modification_times(venv / f"lib/python{version}/site-packages")
    assert any(path.name == "dbt_project.yml" for path in before)
    # The environment is not activated, so neither dbt nor Dagster is on PATH.
    base_environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "VIRTUAL"))
    }
    options = {"cwd": tmp_path, "env": base_environment | sources | {"PATH": os.defpath}}

    def run_cove(*arguments):
        return run_program([venv / "bin/cove", *arguments], **options)

    run_cove("demo")
    assert (Path(os.environ["COVE_HOME"]) / "demo/warehouse.duckdb").is_file()

    write_granules(Path(sources["COVE_SST_SOURCE"]), [DAY], extent=GREAT_LAKES_EXTENT)
    run_cove("mlb", "sync", "--from", DAY, "--to", DAY, "--no-warehouse")
    run_cove("sst", "sync", "--from", DAY, "--to", DAY)
    query = "select game_date from mlb.games intersect select date from sst.daily"
    assert run_cove("sql", query, "--format", "csv").split() == ["game_date", str(DAY)]

    check_plugin_and_user_project(run_cove, options["env"])

    [port] = find_free_ports(1)
    options["env"] |= {f"COVE_{name}_AUTOMATIC": "false" for name in ("MLB", "SST", "TIDES")}
    command, ui = [venv / "bin/cove", "dev", "--port", port], WebserverClient(port)
    with run_server(command, tmp_path / "dev.log", ready=lambda: is_listening(port), **options) as dev:
        expected_locations = {"mlb", "sst", "tides", "warehouse"}
        wait_until(lambda: ui.get_loaded_locations() == expected_locations, "the code locations")
        job_names = {run["jobName"] for run in ui.list_runs()}
        assert job_names == {"mlb_days", "sst_days", "tides_days", "warehouse_build"}
        nodes = ui.execute_query("{ assetNodes { assetKey { path } } }")
        expected_keys = {"warehouse/mlb/games", "warehouse/mine/flood_days", "tides/levels"}
        assert expected_keys <= {"/".join(node["assetKey"]["path"]) for node in nodes}
        dev.send_signal(signal.SIGINT)
        assert dev.wait(120) == 0

    after = read_modification_times(venv / f"lib/python{version}/site-packages")
    assert after.items() ^ before.items() == set()
