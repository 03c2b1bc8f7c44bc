"""Installs the package in docs/adding-a-source.md as a plug-in, and uses it through the command line."""

import json
import os
import sys
from datetime import date

import pytest
import yaml

from cove.warehouse import connect
from tests.support.plugins import (
    SimulatedTideGauge,
    install_documented_plugin,
    read_documented_files,
    write_distribution,
    write_files,
)
from tests.support.programs import run_program
from tests.support.report_page import Page

DAYS = ("--from", "2025-05-17", "--to", "2025-05-19")
MODEL_PATH = "dbt/models/tides/levels.sql"


@pytest.fixture
def site_directory(tmp_path):
    install_documented_plugin(tmp_path / "site")
    os.environ["PYTHONPATH"] = str(tmp_path / "site")
    return tmp_path / "site"


@pytest.fixture
def gauge():
    with SimulatedTideGauge() as server:
        os.environ["COVE_TIDES_API"] = server.origin
        yield server


def count_rows(table):
    with connect() as warehouse:
        return warehouse.execute(f"select count(*) from {table}").fetchone()[0]


def test_help_lists_plugins_without_importing_any_source(site_directory, cove):
    write_distribution(site_directory, "other", {"waves": "absent:Source"}, summary="Heights [/m]")
    result = cove("--help", PYTHONVERBOSE=1)
    assert "Tide levels." in result.stdout and "Heights [/m]" in result.stdout
    assert "import 'cove.sources'" in result.stderr
    for module in ("tides_platform", "mlb_platform.source", "sst_platform.source", "dagster"):
        assert f"import '{module}'" not in result.stderr


def test_plugin_syncs_and_keeps_its_tables_once_broken(site_directory, gauge, mlb, cove, home):
    write_files(home, {MODEL_PATH: read_documented_files()[MODEL_PATH]})
    cove("tides", "sync", *DAYS)
    assert sorted(gauge.requested_days) == ["2025-05-17", "2025-05-18", "2025-05-19"]
    assert count_rows("raw_tides.levels") == count_rows("tides.levels") == 72
    assert json.loads(cove("status", "--json").stdout)["tides"]["days"]["complete"] == 3
    # The exit status is 1 because COVE_SST_SOURCE does not exist.
    assert f"ok    tides      {gauge.origin} answers" in cove("doctor", status=1).stdout
    cove("report")
    page = Page((home / "reports/report.html").read_text())
    assert "Tide levels: data to 19 May 2025" in page["summary"] and "levels_are_possible" in page["checks"]

    (site_directory / "tides_platform/__init__.py").write_text("import absent_library")
    [line] = cove("tides", "sync", *DAYS, status=2).stderr.splitlines()
    assert "'tides'" in line and "absent_library" in line
    day = date(2025, 6, 7)
    # The exit status is 1 because the user's model selects from the plug-in.
    assert cove("mlb", "sync", "--from", day, "--to", day, status=1).stderr.splitlines().count(line) == 1
    assert count_rows("mlb.games") == len(mlb.league.get_game_ids(day))
    assert count_rows("raw_tides.levels") == count_rows("tides.levels") == 72
    (home / MODEL_PATH).unlink()
    cove("warehouse", "build", "--full-refresh")
    assert count_rows("raw_tides.levels") == 72


def test_generated_workspace_is_as_documented_and_loads(site_directory, home):
    code = "from cove.cli.dev import Path, write_plugin_workspace; print(write_plugin_workspace(Path.cwd()))"
    path = run_program([sys.executable, "-c", code], cwd=home).strip()
    documented = yaml.safe_load(read_documented_files()["workspace.yaml"])
    assert yaml.safe_load((home / path).read_text()) == {"load_from": documented}
    jobs = run_program([sys.executable, "-m", "dagster", "job", "list", "--workspace", path])
    assert "Job: tides_days" in jobs
