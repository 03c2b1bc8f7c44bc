"""The demo's steps. Each prints a real command line and runs it."""

import shlex
import shutil
import sys
from datetime import timedelta
from pathlib import Path

from cove.cli.console import stderr, stdout
from cove.demo.sandbox import FIRST_DAY, LAST_DAY, UNMATERIALIZED_DAY_COUNT, Sandbox
from platform_core.errors import CoveError

STANDINGS_QUERY = (
    "select team_name, wins, losses, games_back, run_differential, is_complete from mlb.standings "
    "where is_latest and division_name = 'American League Central' order by division_rank"
)
LAKES_QUERY = (
    "select region, round(mean_degc, 1) as mean_degc, water_cells, is_final from sst.daily "
    f"where date = '{LAST_DAY}' order by region"
)


def print_introduction() -> None:
    stderr.print("Cove's demo. Every score, player and temperature here is made up.", style="bold yellow")
    stderr.print("The real clients, checks and assets run against simulated sources on this machine.")


def sync_sources(sandbox: Sandbox) -> None:
    _run_command(f"sst sync --from {sandbox.sst_days[0]} --to {LAST_DAY} --no-warehouse")
    _run_command(f"mlb sync --from {FIRST_DAY} --to {LAST_DAY} --no-warehouse")
    _print_note("An official scorer changes a finished game. The same command fetches only that boxscore.")
    sandbox.mlb.league.apply_correction(sandbox.mlb.league.get_game_ids(FIRST_DAY)[0])
    _run_command(f"mlb sync --from {FIRST_DAY} --to {LAST_DAY}")


def inject_faults(sandbox: Sandbox) -> None:
    first, last = LAST_DAY + timedelta(1), LAST_DAY + timedelta(3)
    game_id = sandbox.mlb.league.get_game_ids(last)[0]
    _print_note(f"Now one request in five fails, and game {game_id} has a run that nobody scored.")
    sandbox.mlb.fault_rate = 0.2
    sandbox.mlb.league.corrupt_boxscore(game_id)
    _run_command(f"mlb sync --from {first} --to {last} --no-warehouse", expected_status=1)
    _print_note(f"{sandbox.mlb.counts['faults']} requests failed and were retried. One day is quarantined.")
    _evaluate_alerts()
    _print_note(
        "The source corrects the game. Self-repair would soon refetch it; the alert's command does so now."
    )
    sandbox.mlb.fault_rate = 0
    sandbox.mlb.league.restore_boxscore(game_id)
    _run_command(f"mlb sync --from {last} --to {last}")
    _evaluate_alerts()


def print_results() -> None:
    _run_command(f"mlb report twins --from {FIRST_DAY} --to {LAST_DAY}")
    _print_note(
        "The demo loaded only part of the season, so is_complete is false. `sync --season` loads all of it."
    )
    for query in (STANDINGS_QUERY, LAKES_QUERY):
        _run_command(f'sql "{query}"')
    _run_command("report")


def print_next_steps(sandbox: Sandbox, *, ui: bool) -> None:
    executable = "cove" if shutil.which("cove") else shlex.quote(str(Path(sys.executable).with_name("cove")))
    prefix = f"COVE_HOME={shlex.quote(str(sandbox.home))} {executable}"
    stdout.print("\nAll of that was synthetic data. Try next:", style="bold")
    stdout.print(f'  {prefix} sql "from mlb.revisions"')
    if sandbox.sst_days[0] < FIRST_DAY:
        stdout.print(f'  {prefix} sql "select region, start_date, end_date, category from sst.heatwaves"')
    stdout.print(f"  {prefix} status")
    if ui:
        stdout.print(
            "  In Dagster, materialize mlb/raw for any day, "
            f"or sst/slice for one of the last {UNMATERIALIZED_DAY_COUNT}."
        )
    else:
        stdout.print(f"  {executable} demo --ui      the same in Dagster's UI (also --faults and --history)")
        stdout.print(
            f"  {executable} mlb sync --from 2025-05-17 --to 2025-05-25      real games, with no account"
        )


def _run_command(arguments: str, *, expected_status: int = 0) -> None:
    # In this process, so that Dagster is imported once.
    from cove.cli.main import app

    stderr.print(f"\n$ cove {arguments}", style="bold cyan")
    if (app(shlex.split(arguments), prog_name="cove", standalone_mode=False) or 0) != expected_status:
        raise CoveError(
            f"The demo stopped, because `cove {arguments}` did not exit with status {expected_status}."
        )


def _print_note(text: str) -> None:
    stderr.print(f"\n{text}", style="yellow")


def _evaluate_alerts() -> None:
    from cove.defs.alerts.sensor import evaluate_alerts
    from cove.defs.instance import open_instance

    _print_note("With `cove dev` running, this alert would now go to the log and to every route:")
    with open_instance() as instance:
        evaluate_alerts(instance)
