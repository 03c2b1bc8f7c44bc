"""The `cove` command end to end: invalid arguments, status, doctor, kills and concurrent syncs."""

import json
import os
import random
import subprocess
import sys
import time
from datetime import date

import pytest
import typer.main

from cove.cli.main import app
from cove.demo.mlb.server import SimulatedMlb
from cove.demo.sst.granules import GREAT_LAKES_EXTENT, write_granules
from mlb_platform.source import MlbSource
from mlb_platform.tables.schemas import BATTING
from platform_core.partitions.reader import read_file, verify_record

WEEK = ["--from", "2025-06-01", "--to", "2025-06-07"]


def test_commands_have_their_released_names():
    commands = typer.main.get_command(app).commands
    assert {name: list(getattr(command, "commands", ())) for name, command in commands.items()} == {
        **{name: [] for name in ("demo", "dev", "doctor", "status", "report", "sql")},
        "mlb": ["sync", "report"],
        "sst": ["sync"],
        "warehouse": ["build"],
        "alerts": ["test"],
        "store": ["reindex"],
    }


def list_written_names(home):
    """The empty lock files of the request limit contain no state."""
    return {path.name for path in home.iterdir()} - {"locks"}


@pytest.mark.parametrize(
    ("arguments", "settings", "status", "cause"),
    [
        (
            ["mlb", "sync", "--from", "05/25/2025", "--to", "May 17 2025"],
            "",
            2,
            "2025-05-25 is after 2025-05-17",
        ),
        (["mlb", "sync", "--from", "soon", "--to", "today"], "", 2, "'soon' is not a date"),
        (["sst", "sync", "--from", "05/06/2025", "--to", "today"], "", 2, "month first or day first"),
        (["sst", "sync", "--from", "2002/05/31", "--to", "today"], "", 2, "before the first day, 2002-06-01"),
        (["mlb", "sync", *WEEK], "", 1, "Cannot reach http://127.0.0.1:9"),
        (["mlb", "sync", *WEEK], "[mbl]", 2, "did you mean mlb?"),
        (["mlb", "sync", *WEEK], "api = 'http://127.0.0.1:9'", 2, "did you mean mlb.api?"),
        (["status"], "[sst.regions.bay]\nlatt = [1, 2]", 2, "did you mean sst.regions.bay.lat?"),
        (["status"], "store = 'gs://bucket'", 2, "must be a directory or s3://"),
    ],
)
def test_invalid_input_prints_one_line_and_writes_nothing(cove, home, arguments, settings, status, cause):
    (home / "cove.toml").write_text(settings)
    result = cove(*arguments, status=status)
    [line] = [line for line in result.stderr.splitlines() if not line.endswith("(7 days)")]
    assert cause in line
    assert (result.stdout, list_written_names(home)) == ("", {"cove.toml"})


@pytest.mark.parametrize(
    ("arguments", "status"), [(["--help"], 0), (["status"], 0), (["sql", "select 1"], 1)]
)
def test_quick_commands_do_not_import_dagster(cove, arguments, status):
    imports = cove(*arguments, status=status, PYTHONPROFILEIMPORTTIME=1).stderr
    assert " typer" in imports
    assert "dagster" not in imports


def test_status_prints_command_that_repairs_each_gap(cove, home):
    with SimulatedMlb() as mlb:
        os.environ["COVE_MLB_API"] = mlb.url
        assert "7 days to do" in cove("mlb", "sync", *WEEK, "--dry-run").stdout
        assert not list_written_names(home)
        game_id = mlb.league.get_game_ids(date(2025, 6, 2))[0]
        mlb.league.corrupt_boxscore(game_id)
        failed = cove("mlb", "sync", *WEEK, "--no-warehouse", status=1)
        assert failed.stdout == "mlb: 6 complete, 1 failed (6 days written)\n"

        [gap] = json.loads(cove("status", "--json").stdout)["mlb"]["gaps"]
        assert str(game_id) in gap["problem"]
        assert gap["command"] in cove("status").stdout
        mlb.league.restore_boxscore(game_id)
        cove(*gap["command"].split()[1:], "--no-warehouse")
    assert json.loads(cove("status", "--json").stdout)["mlb"]["days"]["complete"] == 7


def test_doctor_names_failed_probes_and_passes_once_fixed(cove, home):
    lines = cove(
        "doctor", status=1, COVE_SST_SOURCE="earthdata", COVE_SST_EARTHDATA__CMR="http://127.0.0.1:9"
    )
    assert [line.split()[1] for line in lines.stdout.splitlines() if line.startswith("FAIL")] == [
        "mlb",
        "sst",
    ]
    write_granules(home / "granules", [date(2025, 6, 1)], extent=GREAT_LAKES_EXTENT)
    with SimulatedMlb() as mlb:
        assert (
            cove("doctor", COVE_MLB_API=mlb.url, COVE_SST_SOURCE=home / "granules").stdout.count("ok  ") == 6
        )


def read_batting_rows():
    """Return every batting row visible to a reader, by day. Raises if a partition is incomplete."""
    source = MlbSource.from_settings()
    records = {
        day: verify_record(source.store, entry.folder) for day, entry in source.ledgers()["mlb"].items()
    }
    files = {day: read_file(source.store, record, BATTING.file) for day, record in records.items()}
    return {day: BATTING.from_parquet(content).to_pylist() for day, content in files.items()}


def test_killed_and_concurrent_syncs_match_uninterrupted_sync(cove, tmp_path):
    arguments, rng = (
        ["mlb", "sync", "--from", "2025-06-01", "--to", "2025-06-20", "--no-warehouse"],
        random.Random(5),
    )

    def start_sync():
        return subprocess.Popen([sys.executable, "-m", "cove", *arguments], stdout=subprocess.DEVNULL)

    with SimulatedMlb() as mlb:
        os.environ["COVE_MLB_API"] = mlb.url
        cove(*arguments)
        expected_rows = read_batting_rows()
        os.environ["COVE_HOME"], mlb.latency = str(tmp_path / "interrupted"), 0.1
        for _ in range(3):
            kill_at_request_count = mlb.counts["boxscore"] + rng.randint(20, 70)
            with start_sync() as process:
                while mlb.counts["boxscore"] < kill_at_request_count and process.poll() is None:
                    time.sleep(0.01)
                process.kill()
            assert all(lines == expected_rows[day] for day, lines in read_batting_rows().items())
        assert len(read_batting_rows()) < len(expected_rows)
        assert [process.wait() for process in [start_sync(), start_sync()]] == [0, 0]
    assert read_batting_rows() == expected_rows
