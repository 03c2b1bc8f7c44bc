"""The main paths through Dagster's UI, in a real browser on `cove dev`."""

import os
import sys
from datetime import date

import dagster as dg
import pytest
from playwright.sync_api import expect

from cove.defs.instance import open_instance
from tests.support.browser import DESKTOP_VIEWPORT, browser  # noqa: F401
from tests.support.programs import LOOPBACK, find_free_ports, is_listening, run_server, wait_until

pytestmark = pytest.mark.servers

TIMEOUT_MS = 40_000


@pytest.fixture
def page(browser, mlb, home):  # noqa: F811
    os.environ.update({f"COVE_{section}_AUTOMATIC": "false" for section in ("MLB", "SST", "WAREHOUSE")})
    [port] = find_free_ports(1)
    command = [sys.executable, "-m", "cove", "dev", "--port", port]
    with run_server(command, home / "dev.log", ready=lambda: is_listening(port), cwd=home):
        new_page = browser.new_page(base_url=f"http://{LOOPBACK}:{port}", viewport=DESKTOP_VIEWPORT)
        new_page.set_default_timeout(TIMEOUT_MS)
        yield new_page


def expect_count(locator, expected_count=1):
    expect(locator).to_have_count(expected_count, timeout=TIMEOUT_MS)


def materialize_partitions(page, days):
    page.goto("/assets/mlb/raw?view=partitions")
    page.get_by_role("button", name="Materialize…").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_role("button", name="Show all partitions").click()
    dialog.get_by_role("textbox").first.fill(days)
    dialog.get_by_role("textbox").first.press("Enter")
    dialog.get_by_role("button", name="Launch").click()


def wait_for_run(instance, job, expected_count):
    def get_finished_run():
        runs = [
            run for run in instance.get_runs() if (run.job_name == "warehouse_build") == (job == "warehouse")
        ]
        return len(runs) == expected_count and runs[0].is_finished and runs[0]

    return wait_until(get_finished_run, f"run {expected_count} of {job}")


def test_ui_supports_materialization_backfill_check_history_reexecution_and_sensors(page, mlb, cove):
    page.goto("/deployment/locations")
    expect_count(page.get_by_text("Loaded", exact=True), 3)

    with open_instance() as instance:
        materialize_partitions(page, "2025-06-01")
        assert wait_for_run(instance, "mlb", 1).is_success
        page.goto("/assets/mlb/games?view=partitions&partition=2025-06-01")
        page.get_by_text("[Show Markdown]").click()
        expect_count(page.get_by_role("dialog").get_by_text("home_score"))

        game_id = mlb.league.get_game_ids(date(2025, 6, 3))[0]
        mlb.league.corrupt_boxscore(game_id)
        materialize_partitions(page, "[2025-06-02...2025-06-04]")
        failed_run = wait_for_run(instance, "mlb", 2)
        page.goto("/assets/mlb/raw?view=partitions")
        expect_count(page.get_by_text("Materialized (3)"))
        expect_count(page.get_by_text("Failed (1)"))

        page.goto("/assets/mlb/games?view=checks")
        page.get_by_role("tab", name="Execution history").click()
        row = page.get_by_role("row").filter(has_text="2025-06-03")
        expect(row).to_contain_text(f"game {game_id}", timeout=TIMEOUT_MS)

        mlb.league.restore_boxscore(game_id)
        mlb.counts.clear()
        page.goto(f"/runs/{failed_run.run_id}")
        page.get_by_role("button", name="Re-execute all").locator("xpath=following::button[1]").click()
        page.get_by_role("menuitem", name="From failure").click()
        assert wait_for_run(instance, "mlb", 3).status == dg.DagsterRunStatus.SUCCESS
        assert mlb.counts["boxscore"] == len(mlb.league.get_game_ids(date(2025, 6, 3)))
        page.goto("/assets/mlb/raw?view=partitions")
        expect_count(page.get_by_text("Materialized (4)"))

        page.goto("/locations/warehouse/sensors/warehouse_update")
        page.get_by_role("row", name="Running").locator("label").click()
        assert wait_for_run(instance, "warehouse", 1).is_success

    game_count = len(mlb.league.get_game_ids(date(2025, 6, 1), date(2025, 6, 4)))
    assert cove("sql", "select count(*) as n from mlb.games", "--format", "csv").stdout.split() == [
        "n",
        str(game_count),
    ]
