"""`cove demo`."""

from typing import Annotated

import typer

from cove.cli.dev import Port, require_free_port, run_dagster


def run_demo(
    ui: Annotated[bool, typer.Option("--ui", help="Then open Dagster on the result.")] = False,
    faults: Annotated[
        bool, typer.Option("--faults", help="Also show retries, a quarantine, an alert and the recovery.")
    ] = False,
    history: Annotated[
        bool, typer.Option("--history", help="Load temperatures from 2022 on, enough to find heatwaves.")
    ] = False,
    port: Port = 3000,
) -> None:
    """Run the complete platform on simulated sources, in $COVE_HOME/demo. Needs no network or account."""
    from cove.cli import demo_tour
    from cove.demo.sandbox import create_sandbox

    if ui:
        require_free_port(port)
    demo_tour.print_introduction()
    with create_sandbox(history=history) as sandbox:
        demo_tour.sync_sources(sandbox)
        if faults:
            demo_tour.inject_faults(sandbox)
        demo_tour.print_results()
        demo_tour.print_next_steps(sandbox, ui=ui)
        if ui:
            raise typer.Exit(run_dagster(port))
