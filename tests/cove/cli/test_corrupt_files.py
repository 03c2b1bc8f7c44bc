"""Each corrupt file or failed write gets one line with the file and the fix, and `cove doctor` finds it."""

import os
import subprocess
import sys
from datetime import date

import dagster as dg
import duckdb
import pytest

from cove.dagster_storage import SHARED_DATABASES
from cove.defs.instance import open_instance
from cove.demo.loopback import ServerResponse
from cove.demo.sst.granules import GREAT_LAKES_EXTENT, write_granules
from cove.doctor import run_probes
from platform_core.errors import CoveError
from platform_core.storage import open_store

ONE_DAY = ["mlb", "sync", "--from", "2025-06-01", "--to", "2025-06-01", "--no-warehouse"]


@pytest.fixture
def sources(mlb, home):
    write_granules(home / "granules", [date(2025, 6, 1)], extent=GREAT_LAKES_EXTENT)
    os.environ["COVE_SST_SOURCE"] = str(home / "granules")


def get_failures():
    return [f"{result.detail} {result.remediation}" for result in run_probes() if not result.healthy]


def test_doctor_deletes_only_what_it_wrote(sources, home):
    open_store().write({"doctor/notes.txt": b"mine"})
    assert get_failures() == []
    assert open_store().read("doctor/notes.txt") == b"mine"
    assert [path.name for path in (home / "store").glob("doctor*")] == ["doctor"]


@pytest.mark.parametrize(
    ("key", "named_key", "fix"),
    [
        ("format.json", None, "Restore it"),
        ("mlb/automation.json", None, "Delete it"),
        ("sst/automation.json", None, "Delete it"),
        ("mlb/corrections.json", None, "delete it"),
        ("mlb/ledger.json.gz", None, "cove store reindex"),
        ("mlb/dt=2025-06-01/file", "mlb/ledger.json.gz", "cove store reindex"),
        ("alerts/journal.json", None, "Restore it"),
    ],
)
def test_doctor_names_a_corrupt_store_file_and_only_its_fix(sources, home, key, named_key, fix):
    open_store().write({key: b'{"si'})
    failures = get_failures()
    assert failures
    for failure in failures:
        assert str(home / "store" / (named_key or key)) in failure and fix.lower() in failure.lower()
        assert "network" not in failure and "warehouse build" not in failure


@pytest.mark.parametrize("key", ["format.json", "mlb/automation.json"])
def test_status_names_a_truncated_file(cove, home, key):
    open_store().write({key: b'{"si'})
    [line] = cove("status", status=1).stderr.splitlines()
    assert str(home / "store" / key) in line


@pytest.mark.parametrize("status", [403, 406])
def test_doctor_adds_no_remediation_to_mlb_rejection(sources, mlb, monkeypatch, status):
    monkeypatch.setattr(mlb, "handle_request", lambda request: ServerResponse(status))
    [result] = [result for result in run_probes() if not result.healthy]
    assert (result.subject, result.remediation) == ("mlb", "") and str(status) in result.detail


@pytest.mark.parametrize("name", SHARED_DATABASES)
def test_truncated_dagster_database_is_named_and_its_fix_works(sources, home, name):
    with open_instance():
        path = home / "dagster" / name
    os.truncate(path, path.stat().st_size // 2)
    with pytest.raises(CoveError, match=name), open_instance():
        pass
    [failure] = get_failures()
    assert str(path) in failure
    for file in path.parent.glob(f"{path.name}*"):
        file.unlink()
    with open_instance() as instance:
        instance.report_run_canceled(instance.create_run_for_job(dg.GraphDefinition("idle").to_job()))
    assert get_failures() == []


def test_corrupt_run_log_is_named_when_it_is_read(sources, home):
    with open_instance() as instance:
        run = instance.create_run_for_job(dg.GraphDefinition("idle").to_job())
        instance.report_run_canceled(run)
    os.truncate(home / f"dagster/history/runs/{run.run_id}.db", 5000)
    with pytest.raises(CoveError, match=run.run_id), open_instance() as instance:
        instance.all_logs(run.run_id)
    [failure] = get_failures()
    assert run.run_id in failure


def test_commands_name_a_truncated_runs_database(cove, sources, home):
    with open_instance():
        path = home / "dagster/history/runs.db"
    os.truncate(path, 100)
    stderr = cove(*ONE_DAY, status=1).stderr
    assert "Traceback" not in stderr and f"{path}. Stop Cove" in stderr.splitlines()[-1]
    assert str(path) in cove("doctor", status=1).stdout


@pytest.mark.skipif(sys.platform != "linux", reason="/dev/full")
@pytest.mark.parametrize(
    ("output_format", "row_count"), [("table", 1), ("table", 500), ("csv", 1), ("json", 9999)]
)
def test_sql_reports_a_failed_write(home, output_format, row_count):
    duckdb.connect(home / "warehouse.duckdb").close()
    query = f"select repeat('x', 50) from range({row_count})"
    reader, closed_pipe = os.pipe()
    os.close(reader)
    full_disk = os.open("/dev/full", os.O_WRONLY)
    for descriptor, cause in ((full_disk, "(/dev/full): No space left"), (closed_pipe, "Broken pipe")):
        command = [sys.executable, "-m", "cove", "sql", query, "--format", output_format]
        result = subprocess.run(command, stdout=descriptor, stderr=subprocess.PIPE, text=True)
        os.close(descriptor)
        [line] = result.stderr.splitlines()
        assert result.returncode == 1 and cause in line
