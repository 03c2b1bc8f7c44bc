"""The store on a real S3 server: error handling, the IAM policy, and request counts."""

import os
import socket
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from cove.demo.sst.granules import GREAT_LAKES_EXTENT, write_granules
from cove.warehouse import connect
from platform_core.days import list_days
from platform_core.ledger import Entry, Ledger, State
from platform_core.staging import Draft, stage
from platform_core.storage import open_store
from platform_core.storage.base import StoreError
from sst_platform.tables.schemas import DAILY
from tests.support.programs import LOOPBACK
from tests.support.relay import run_relay
from tests.support.seaweed import ACTIONS, BUCKET, get_restricted_user

pytestmark = [pytest.mark.servers, pytest.mark.usefixtures("on_s3")]

DAY = date(2025, 6, 7)
LAKES_DATASET = "sst/great_lakes"


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("wrong secret", "signature"),
        ("unknown key", "access key"),
        ("no key", "credentials"),
        ("missing bucket", "bucket does not exist"),
        ("unreachable endpoint", "could not connect"),
    ],
)
def test_unusable_store_reports_single_line_error(cove, s3, sources, home, fault, cause):
    with socket.socket() as unlistening_socket:
        unlistening_socket.bind((LOOPBACK, 0))
        overrides = {
            "wrong secret": {"AWS_SECRET_ACCESS_KEY": "mistyped-secret"},
            "unknown key": {"AWS_ACCESS_KEY_ID": "unknown-user"},
            "no key": {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""},
            "missing bucket": s3.build_environment("admin") | {"COVE_STORE": "s3://absent/cove"},
            "unreachable endpoint": {
                "AWS_ENDPOINT_URL": f"http://{LOOPBACK}:{unlistening_socket.getsockname()[1]}"
            },
        }[fault]
        # Reading must fail too: if the store were treated as empty, a build would empty the warehouse.
        for command in (["status"], ["mlb", "sync", "--from", DAY, "--to", DAY]):
            stderr_lines = cove(*command, status=1, **sources, **overrides).stderr.splitlines()
            [line] = [line for line in stderr_lines if not line.endswith("(1 day)")]
            assert line.startswith("Cannot read the store s3://")
            assert cause in line.lower()
            assert "mistyped-secret" not in line
    assert not (home / "dagster").exists()


def test_read_makes_one_request(s3):
    with run_relay(s3.port) as relay:
        os.environ["AWS_ENDPOINT_URL"] = relay.url
        store = open_store()
        store.write({"a": b"1"})
        before = len(relay.requests)
        assert (store.read("a"), store.read_if_present("b")) == (b"1", None)
        assert len(relay.requests) == before + 2


def exercise_store(store):
    store.write({"prefix/a": b"1"})
    assert store.read("prefix/a") == b"1"
    assert store.list_sizes("prefix") == {"a": 1}
    store.delete("prefix")
    assert store.list_sizes("prefix") == {}


@pytest.mark.parametrize("action", ACTIONS)
def test_every_policy_action_is_required(s3, action):
    exercise_store(open_store())
    os.environ.update(s3.build_environment(get_restricted_user(action)))
    with pytest.raises(StoreError, match="Denied"):
        exercise_store(open_store())


def test_policy_denies_access_outside_store_prefix():
    with pytest.raises(StoreError, match="Denied"):
        open_store(f"s3://{BUCKET}/private").read("note")


def add_history(days):
    """Publish `days` through `stage`: empty partitions for MLB, and copies of DAY's statistics for SST."""
    store, now = open_store(), datetime.now(UTC)
    lakes = pq.read_table(
        pa.py_buffer(store.read(f"{Ledger(store, LAKES_DATASET).read()[DAY].folder}/{DAILY.file}"))
    )
    rows = lakes.to_pylist()

    def build_statistics_files(day):
        return {DAILY.file: DAILY.to_parquet([row | {"date": day} for row in rows])}

    def add_partitions(dataset, state, build_files):
        def stage_day(day):
            record = stage(store, Draft(dataset, day, state, "old", "old", build_files(day), []), None).record
            return day, Entry(state, now, record.folder, "old")

        with ThreadPoolExecutor(store.read_concurrency) as pool:
            entries = dict(pool.map(stage_day, days))
        Ledger(store, dataset).update(lambda _: entries)

    add_partitions("mlb", State.EMPTY, lambda _: {})
    add_partitions(LAKES_DATASET, State.COMPLETE, build_statistics_files)


def test_daily_update_request_count_is_independent_of_history_length(cove, s3, sources):
    os.environ.update(sources)
    write_granules(
        Path(sources["COVE_SST_SOURCE"]), list_days(DAY, DAY + timedelta(2)), extent=GREAT_LAKES_EXTENT
    )

    def sync_day(day, *options):
        cove("mlb", "sync", "--from", day, "--to", day, "--no-warehouse")
        cove("sst", "sync", "--from", day, "--to", day, *options)

    def count_sync_requests(day):
        with run_relay(s3.port) as relay, pytest.MonkeyPatch.context() as patch:
            patch.setenv("AWS_ENDPOINT_URL", relay.url)
            sync_day(day)
        return Counter(request.split()[0] for request in relay.requests)

    sync_day(DAY, "--no-warehouse")
    history, request_counts = [DAY - timedelta(offset) for offset in range(1, 3653)], []
    for number, days in enumerate((history[:365], history[365:]), 1):
        add_history(days)
        cove("warehouse", "build")
        request_counts.append(count_sync_requests(DAY + timedelta(number)))
    print("Requests with one year, and with ten:", *request_counts)

    assert 0 < request_counts[1].total() <= request_counts[0].total() + 4 < 120
    with connect() as warehouse:
        assert warehouse.execute("select count(distinct date) from sst.daily").fetchone() == (3652 + 3,)
        assert warehouse.execute("select count(distinct game_date) from mlb.games").fetchone() == (3,)
