"""The plug-in of docs/adding-a-source.md, a simulator of its API, and a minimal package installer."""

import json
import re
import tomllib

from cove.demo.loopback import LoopbackServer, ServerResponse
from tests.support.programs import REPOSITORY_ROOT


class SimulatedTideGauge(LoopbackServer):
    """Responds with 24 readings for any day, where `level_m` is `hour` / 4."""

    def __init__(self):
        self.requested_days = []

    def handle_request(self, request):
        self.requested_days.append(request.query["day"])
        readings = [{"hour": hour, "level_m": hour / 4} for hour in range(24)]
        return ServerResponse(200, json.dumps(readings).encode(), (("Content-Type", "application/json"),))


def read_documented_files():
    """Return the content of each code block in docs/adding-a-source.md that has a title, by title."""
    page = (REPOSITORY_ROOT / "docs/adding-a-source.md").read_text()
    return dict(re.findall(r'^```\w+ title="(.*?)"\n(.*?)^```', page, re.M | re.S))


def write_files(directory, files):
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(content)


def write_documented_package(directory):
    files = read_documented_files()
    names = ("pyproject.toml", "tides_platform/source.py")
    write_files(directory, {"tides_platform/__init__.py": ""} | {name: files[name] for name in names})


def write_distribution(directory, name, entry_points, summary=""):
    """Write the metadata that makes `entry_points` discoverable when `directory` is on sys.path."""
    lines = ["[cove.sources]", *(f"{key} = {value}" for key, value in entry_points.items())]
    write_files(
        directory / f"{name.replace('-', '_')}-1.0.dist-info",
        {
            "METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\nSummary: {summary}\n",
            "entry_points.txt": "\n".join(lines),
        },
    )


def install_documented_plugin(directory):
    write_documented_package(directory)
    project = tomllib.loads((directory / "pyproject.toml").read_text())["project"]
    write_distribution(
        directory, project["name"], project["entry-points"]["cove.sources"], project["description"]
    )
