"""The demo's isolated COVE_HOME, with settings that refer only to simulated sources."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from cove.demo.mlb.server import SimulatedMlb
from cove.demo.sst.earthdata import SimulatedEarthdata
from cove.demo.sst.granules import GLOBE, GREAT_LAKES_EXTENT, write_granules
from cove.sources import list_plugin_names
from platform_core.config.locations import get_home
from platform_core.days import list_days
from platform_core.errors import UsageError

FIRST_DAY, LAST_DAY = date(2025, 6, 1), date(2025, 6, 21)
# Granules after LAST_DAY, and up to today, for the user to materialize.
UNMATERIALIZED_DAY_COUNT = 9
HISTORY_YEARS = (2022, 2024)  # the baseline: three years, the fewest that give a climatology
# Identifies existing demo directories, so the text must not change.
MARKER_COMMENT = "# Written by `cove demo`, which deletes this folder each time it starts."

_SETTINGS_TEMPLATE = """{marker}
[mlb]
api = "{api}"
first_day = 2025-03-01
automatic = false

[sst]
source = "granules"
first_day = {sst_first_day}
automatic = false

[warehouse]
baseline = {baseline}
"""


@dataclass(frozen=True)
class Sandbox:
    home: Path
    mlb: SimulatedMlb
    sst_days: list[date]


@contextmanager
def create_sandbox(*, history: bool) -> Iterator[Sandbox]:
    """Start the simulated sources, and configure this process and its children to use them in a new home.

    `history` adds granules from HISTORY_YEARS on. Raises UsageError if the directory contains other files.
    """
    directory = _clear_directory(get_home() / "demo")
    # The demo must not inherit the user's store, alert routes or credentials.
    for name in [name for name in os.environ if name.startswith(("COVE_", "EARTHDATA_", "DAGSTER_HOME"))]:
        del os.environ[name]
    os.environ.update(COVE_HOME=str(directory), COVE_ENV_FILE=os.devnull)
    os.chdir(directory)  # Dagster reads the working directory's .env for itself

    first = date(HISTORY_YEARS[0], 1, 1) if history else FIRST_DAY
    with SimulatedMlb(latency=0.02) as mlb, SimulatedEarthdata(directory / "granules") as earthdata:
        values = {"api": mlb.url, "sst_first_day": first, "baseline": list(HISTORY_YEARS)}
        settings = _SETTINGS_TEMPLATE.format(marker=MARKER_COMMENT, **values)
        # A plug-in has no simulator, so its schedule would contact the real source.
        settings += "".join(f"\n[{name}]\nautomatic = false\n" for name in list_plugin_names())
        (directory / "cove.toml").write_text(settings)
        write_granules(
            earthdata.directory, list_days(first, FIRST_DAY - timedelta(1)), extent=GREAT_LAKES_EXTENT
        )
        recent = list_days(FIRST_DAY, LAST_DAY + timedelta(UNMATERIALIZED_DAY_COUNT))
        write_granules(
            earthdata.directory, recent, preliminary_count=UNMATERIALIZED_DAY_COUNT + 2, extent=GLOBE
        )
        today = datetime.now(UTC).date()
        latest = list_days(today - timedelta(UNMATERIALIZED_DAY_COUNT - 1), today)
        write_granules(
            earthdata.directory, latest, preliminary_count=UNMATERIALIZED_DAY_COUNT, extent=GREAT_LAKES_EXTENT
        )
        os.environ.update(earthdata.environment)
        yield Sandbox(directory, mlb, list_days(first, LAST_DAY))


def _clear_directory(directory: Path) -> Path:
    if directory.exists() and any(directory.iterdir()):
        settings = directory / "cove.toml"
        if not (settings.is_file() and settings.read_bytes().startswith(MARKER_COMMENT.encode())):
            raise UsageError(
                f"{directory} contains files that the demo did not write; move them, or set COVE_HOME."
            )
        shutil.rmtree(directory)
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "cove.toml").write_text(MARKER_COMMENT)
    return directory
