"""`cove dev`."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from typing import Annotated

import typer

from cove.cli.console import stderr
from cove.sources import list_plugin_names
from platform_core.errors import UsageError

Port = Annotated[int, typer.Option(min=1, max=65535, help="The UI's port on 127.0.0.1.")]


def run_dev(port: Port = 3000) -> None:
    """Open Dagster on the real sources, with schedules and sensors running and persistent run history."""
    raise typer.Exit(run_dagster(port))


def require_free_port(port: int) -> None:
    """Raise a UsageError if `port` is in use on 127.0.0.1."""
    if _is_listening(port):
        raise UsageError(f"Port {port} is in use; choose another with --port.")


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def write_plugin_workspace(dagster_home: Path) -> Path:
    """Write a workspace file with a code location for each plug-in to `dagster_home`, and return its path."""
    locations = [
        {"python_module": {"location_name": name, "module_name": "cove.defs.plugins", "attribute": name}}
        for name in list_plugin_names()
    ]
    path = dagster_home / "plugin-workspace.yaml"
    path.write_text(json.dumps({"load_from": locations}, indent=2))  # JSON is a subset of YAML
    return path


def run_dagster(port: int) -> int:
    """Run the webserver on `port` and the daemon until interrupted, and return the exit code."""
    from cove.dagster_storage import check_database_schemas
    from cove.environment import PACKAGE_DIRECTORY, build_dagster_environment, prepare_dagster_home
    from platform_core.config.locations import get_home

    require_free_port(port)
    dagster_home = prepare_dagster_home()
    check_database_schemas(dagster_home)
    url = f"http://127.0.0.1:{port}"
    environment = {"COVE_UI_URL": url, "PYTHONWARNINGS": "ignore", **os.environ}
    # COVE_HOME is made absolute, since a child process may have another working directory.
    environment |= {**build_dagster_environment(dagster_home), "COVE_HOME": str(get_home())}
    options = [
        "--workspace",
        str(PACKAGE_DIRECTORY / "workspace.yaml"),
        "--workspace",
        str(write_plugin_workspace(dagster_home)),
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
    ]
    stderr.print("Starting Dagster...")
    stop_signals = (signal.SIGINT, signal.SIGTERM)
    # A handler set here also resets the ignored SIGINT that Dagster would inherit from a script's `&`.
    for stop_signal in stop_signals:
        signal.signal(stop_signal, signal.default_int_handler)
    # Dagster's startup warnings are misleading. Alerts are logged as warnings by a code server.
    log_options = ["--log-level", "error", "--code-server-log-level", "warning"]
    command = [sys.executable, "-m", "dagster", "dev", *options, *log_options]
    with subprocess.Popen(command, env=environment) as process:
        try:
            while process.poll() is None and not _is_listening(port):
                time.sleep(0.2)
            if process.returncode is None:
                stderr.print(f"Dagster is ready at {url}. Stop it with Ctrl-C.", style="bold")
            return process.wait()
        except KeyboardInterrupt:
            # Windows cannot send SIGINT, and its console has already sent Ctrl-C to every attached process.
            if sys.platform != "win32":
                process.send_signal(signal.SIGINT)
            process.wait()
            return 0
