"""`cove doctor`."""

import typer

from cove.cli.console import stdout


def run_doctor() -> None:
    """Check the settings, store, sources, credentials and alert routes, and print each failure's fix."""
    from cove.doctor import run_probes

    healthy = True
    for result in run_probes():
        stdout.print(
            "ok  " if result.healthy else "FAIL", style="green" if result.healthy else "red", end="  "
        )
        stdout.print(f"{result.subject:<10} {result.detail}")
        if result.remediation:
            stdout.print(f"{'':17}{result.remediation}", style="yellow")
        healthy &= result.healthy
    raise typer.Exit(0 if healthy else 1)
