"""`cove alerts`."""

from datetime import UTC, datetime

import typer

from cove.cli.console import stderr, stdout
from platform_core.errors import CoveError, UsageError, format_error


def send_test_alerts() -> None:
    """Send a test message to every destination, and fetch the heartbeat URL."""
    from functools import partial

    from cove.alerts.routes import check_routes, list_destinations, send_heartbeat
    from cove.alerts.settings import AlertSettings
    from cove.alerts.state import Message

    settings, probes = AlertSettings.load(), {}
    for description, destination in zip(check_routes(settings), list_destinations(settings), strict=True):
        message = Message("Cove: test message", f"Test message for {description}.", "info", datetime.now(UTC))
        probes[f"Sent to {description}"] = partial(destination.send_message, message)
    if settings.heartbeat_url:
        probes["Fetched alerts.heartbeat_url"] = partial(send_heartbeat, settings.heartbeat_url)
    if not probes:
        raise UsageError("Alerts go only to the log; set COVE_ALERTS_URLS, or a route in cove.toml.")
    exit_code = 0
    for success_message, send_probe in probes.items():
        try:
            send_probe()
            stdout.print(success_message)
        except CoveError as error:
            stderr.print(format_error(error), style="red")
            exit_code = 1
    raise typer.Exit(exit_code)
