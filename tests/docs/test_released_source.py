"""The source in the first release's adding-a-source.md publishes, and its code location runs."""

import os
import re
import sys

from tests.support.plugins import SimulatedTideGauge, write_distribution, write_files
from tests.support.programs import REPOSITORY_ROOT, run_program

PAGE = (
    (REPOSITORY_ROOT / "tests/fixtures/released-examples.md")
    .read_text()
    .partition("## adding-a-source.md")[2]
)
SOURCE, DEFINITIONS, *_ = re.findall(r"^```\w+\n(.*?)^```", PAGE, re.M | re.S)


def test_released_source_publishes_and_rebuilds(tmp_path, home, cove):
    site_directory = tmp_path / "site"
    files = {"__init__.py": "", "source.py": SOURCE, "definitions.py": DEFINITIONS}
    write_files(site_directory / "tides_platform", files)
    write_distribution(site_directory, "tides", {"tides": "tides_platform.source:TidesSource"})
    os.environ["PYTHONPATH"] = str(site_directory)

    def materialize(selection, day):
        options = ["--module-name", "tides_platform.definitions", "--select", selection, "--partition", day]
        run_program([sys.executable, "-m", "dagster", "asset", "materialize", *options], cwd=tmp_path)

    with SimulatedTideGauge() as gauge:
        os.environ["COVE_TIDES_API"] = gauge.origin
        materialize("tides/raw,tides/levels", "2025-05-17")
        materialize("tides/levels", "2025-05-17")  # a rebuild, which makes no request
        result = cove("tides", "sync", "--from", "2025-05-17", "--to", "2025-05-18", "--no-warehouse")
    assert "2 complete (1 day written)" in result.stdout
    assert gauge.requested_days == ["2025-05-17", "2025-05-18"]
    assert len(list((home / "store/tides").rglob("levels.parquet"))) == 2
