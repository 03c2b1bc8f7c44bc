"""The `cove` command: its subcommands and its exit status."""

import atexit
import gc
import sys

import typer
from rich.markup import escape

from cove.cli import alerts, demo, dev, doctor, mlb_report, report, sql, status, store, warehouse
from cove.cli.console import stderr
from cove.cli.sync import create_sync_command, sync_mlb
from cove.sources import SOURCES, find_plugin_errors, list_plugin_names
from platform_core.errors import CoveError, UsageError, format_error

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def validate_settings(context: typer.Context) -> None:
    """Ingests and validates MLB boxscores and NASA's sea surface temperature.

    Exit status is 0 on success, 1 on failure, or 2 for an invalid argument or setting.
    """
    # `demo` writes its own settings, `doctor` reports invalid ones, and `sql` needs only [warehouse].
    if context.invoked_subcommand not in ("demo", "doctor", "sql") and "--help" not in sys.argv:
        from cove.settings import check_settings

        check_settings()
        for error in find_plugin_errors():
            # A plug-in's own command raises the error instead.
            if error.name != context.invoked_subcommand or error.name not in list_plugin_names():
                stderr.print(format_error(error), style="yellow")


def add_group(name: str, description: str) -> typer.Typer:
    """Add the command group `name` to `app`, with `description` as its help, and return it."""
    commands = typer.Typer(no_args_is_help=True)
    app.add_typer(commands, name=name, help=description)
    return commands


app.command("demo")(demo.run_demo)
app.command("dev")(dev.run_dev)
app.command("doctor")(doctor.run_doctor)
app.command("status")(status.print_status)
app.command("report")(report.run_report)
app.command("sql")(sql.run_query)

source_groups = {name: add_group(name, escape(source.description)) for name, source in SOURCES.items()}
for name, commands in source_groups.items():
    commands.command("sync")(sync_mlb if name == "mlb" else create_sync_command(name))
source_groups["mlb"].command("report")(mlb_report.print_team_report)

add_group("warehouse", "The DuckDB file that dbt builds from the store.").command("build")(
    warehouse.build_warehouse
)
add_group("alerts", "Alert delivery routes.").command("test")(alerts.send_test_alerts)
add_group("store", "The directory or S3 prefix that stores all partitions.").command("reindex")(
    store.reindex_store
)


def main() -> None:
    # Dagster and dbt allocate a million long-lived objects, which the cyclic GC would scan repeatedly.
    gc.set_threshold(200_000, 20, 20)
    atexit.register(gc.freeze)
    try:
        app(prog_name="cove")
    except CoveError as error:
        stderr.print(format_error(error), style="red")
        sys.exit(2 if isinstance(error, UsageError) else 1)
