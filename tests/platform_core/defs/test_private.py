"""Private Dagster names are confined to one package, and behave as Cove requires."""

import re
import threading
from pathlib import Path

import dagster as dg

from cove.defs.instance import open_instance
from platform_core.defs.private.event_log import PooledSqliteEventLog
from platform_core.defs.private.execution import execute_job_in_process

ROOT = Path(__file__).parents[3]


@dg.op
def log_message(context):
    context.log.info("hello")


@dg.job(executor_def=dg.in_process_executor)
def logging_job():
    log_message()


def test_private_imports_are_confined_to_one_package():
    files = [
        path
        for package in ("cove", "*_platform", "platform_core")
        for path in ROOT.glob(f"{package}/**/*.py")
    ]
    importing_packages = [
        path.parent.name for path in files if re.search(r"(from|import) dagster\w*\._", path.read_text())
    ]
    assert set(importing_packages) == {"private"}


def test_pooled_event_log_streams_to_watcher_and_opens_in_stock_dagster(home):
    message_received = threading.Event()
    with open_instance() as writer, open_instance() as watcher:
        assert isinstance(writer.event_log_storage, PooledSqliteEventLog)
        for _ in range(PooledSqliteEventLog.MAX_OPEN_SHARDS + 1):
            list(execute_job_in_process(logging_job, writer, location="somewhere"))
        events = execute_job_in_process(logging_job, writer, location="somewhere")
        next(events)
        run = writer.get_runs(limit=1)[0]
        watcher.watch_event_logs(
            run.run_id, None, lambda entry, _: entry.user_message == "hello" and message_received.set()
        )
        list(events)
        assert message_received.wait(30)
    assert run.remote_job_origin.location_name == "somewhere"

    (home / "dagster" / "dagster.yaml").write_text("telemetry: {enabled: false}")
    with open_instance() as stock_instance:
        assert "hello" in [entry.user_message for entry in stock_instance.all_logs(run.run_id)]
