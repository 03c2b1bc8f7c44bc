"""Runs the demo, then the examples of the current manual and of the released one on its data."""

import json
import os
import re
import shlex
from datetime import date

import pytest
import typer

from cove.cli.main import app
from cove.demo.mlb.server import SimulatedMlb
from cove.settings import check_settings
from cove.warehouse import connect
from tests.docs.references import DOCS, generate_pages

PAGES = [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]
RELEASED_EXAMPLES = DOCS.parent / "tests/fixtures/released-examples.md"


def extract_code_blocks(language):
    return [
        pytest.param(block, id=f"{page.stem}-{index}")
        for page in (*PAGES, RELEASED_EXAMPLES)
        for index, block in enumerate(
            re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)
        )
    ]


@pytest.fixture(scope="module")
def demo(cove, tmp_path_factory):
    home = tmp_path_factory.mktemp("docs")
    # COVE_STORE is the user's store, which the demo must not write to.
    # The heatwave examples return rows only with --history.
    result = cove("demo", "--faults", "--history", COVE_HOME=home, COVE_STORE=home / "real")
    return home, result


@pytest.fixture(scope="module")
def example_home(demo, cove):
    """The demo's COVE_HOME, plus a day with the player that docs/mlb.md queries by name."""
    home, day = demo[0] / "demo", date(2025, 6, 25)

    def rename_leadoff_batter(boxscore):
        team = boxscore["teams"]["home"]
        team["players"][f"ID{team['batters'][0]}"]["person"]["fullName"] = "José Ramírez"

    with SimulatedMlb() as mlb:
        mlb.league.edit_boxscore(mlb.league.get_game_ids(day)[0], rename_leadoff_batter)
        cove(
            "mlb",
            "sync",
            "--from",
            day,
            "--to",
            day,
            COVE_HOME=home,
            COVE_MLB_API=mlb.url,
            COVE_SST_SOURCE=home / "granules",
        )
    return home


@pytest.fixture
def demo_environment(example_home, tmp_path, monkeypatch):
    os.environ["COVE_HOME"] = str(example_home)
    del os.environ["COVE_SST_SOURCE"]
    monkeypatch.chdir(tmp_path)


def test_demo_labels_data_as_simulated_and_prints_results(demo):
    home, result = demo
    assert [path.name for path in home.iterdir()] == ["demo"]
    assert "made up" in result.stderr
    assert "quarantine/mlb/dt=2025-06-24" in result.stderr
    assert result.stderr.count("Cove mlb: check figures_agree failed") == 2
    assert "Recovered: " in result.stderr
    for expected in ("Minnesota Twins", "games_back", "lake_superior", "report.html", "Try next"):
        assert expected in result.stdout


@pytest.mark.parametrize("query", extract_code_blocks("sql"))
def test_documented_query_returns_rows(demo_environment, query):
    with connect() as warehouse:
        assert warehouse.execute(query).fetchall()


@pytest.mark.parametrize("code", extract_code_blocks("python"))
def test_documented_python_runs(demo_environment, code):
    namespace = {}
    exec(code, namespace)
    assert namespace.keys() - {"__builtins__"}


@pytest.mark.parametrize("text", extract_code_blocks("toml"))
def test_documented_settings_are_accepted(home, text):
    ring = "[[-83, 41], [-79, 41], [-79, 43], [-83, 41]]"
    for name in re.findall(r'geojson = "(.*?)"', text):
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).write_text(f'{{"type": "Polygon", "coordinates": [{ring}]}}')
    (home / "cove.toml").write_text(text)
    assert check_settings() is None


def extract_commands():
    lines = (
        line
        for block in extract_code_blocks("sh")
        for line in block.values[0].replace("\\\n", " ").splitlines()
    )
    return sorted(
        {match[1] for line in lines if (match := re.match(r"(?:\S+=\S+ )*cove (.*?)(?: > .*)?$", line))}
    )


@pytest.mark.parametrize("line", extract_commands())
def test_documented_command_parses_and_runs_if_read_only(demo_environment, cove, line):
    arguments = shlex.split(line, comments=True)
    command, remaining = typer.main.get_command(app), list(arguments)
    while hasattr(command, "commands"):
        command = command.commands[remaining.pop(0)]
    assert not command.make_context("cove", remaining).args
    if arguments[0] in ("sql", "status", "report"):
        assert cove(*arguments).stdout


@pytest.mark.parametrize("line", [line for line in extract_commands() if line.startswith("sql ")])
def test_documented_sql_command_returns_rows(demo_environment, cove, line):
    # The other formats print a header for an empty result. The last --format takes precedence.
    assert json.loads(cove(*shlex.split(line, comments=True), "--format", "json").stdout)


def test_generated_references_are_current():
    assert [path.name for path, text in generate_pages() if path.read_text() != text] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_link_targets_exist(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
