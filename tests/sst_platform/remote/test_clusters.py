"""Slicing on real Dask workers, compared with slicing in process."""

import inspect
import json
import os
import signal
import socket
import sys
from contextlib import contextmanager

import pytest

from cove.demo.sst.earthdata import PASSWORD, TOKEN, USERNAME
from cove.demo.sst.granules import GREAT_LAKES_EXTENT, format_granule_name, write_granules
from platform_core.errors import UsageError
from platform_core.ledger import State
from platform_core.storage import open_store
from sst_platform.remote.clusters import DaskExecutor, require_usable
from sst_platform.settings import SstSettings
from tests.support.earthdata import DAYS, read_daily_rows, sync_days
from tests.support.throttling_relay import relay_downloads


@contextmanager
def start_dask_cluster(worker_count):
    from distributed import Client, LocalCluster

    loopback_options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=worker_count, threads_per_worker=2, **loopback_options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        os.environ["COVE_SST_CUT_ON"] = cluster.scheduler_address
        yield client


@pytest.mark.servers
def test_dask_recovers_from_killed_worker_and_verifies_results(earthdata_server, local_rows, tmp_path):
    with start_dask_cluster(worker_count=2) as client:
        pids, killed_pids, handle_request = client.run(os.getpid), [], earthdata_server.handle_request

        def kill_worker_reading_fifth_day(request):
            if format_granule_name(DAYS[4]) in request.path and not killed_pids:
                tasks_by_worker = client.processing().items()
                killed_pids.extend(
                    pids[worker]
                    for worker, session_tokens in tasks_by_worker
                    if str(DAYS[4]) in str(session_tokens)
                )
                os.kill(killed_pids[0], signal.SIGKILL)
            return handle_request(request)

        earthdata_server.handle_request = kill_worker_reading_fifth_day
        # Dask nearly always reruns the task. If not, the day times out, and the step's retry reruns it.
        os.environ["COVE_TIMEOUTS_DAY"] = "30"
        sync_days([day for day, outcome in sync_days(DAYS).items() if outcome.transient])
        assert killed_pids
        assert read_daily_rows() == local_rows

        def patch_output_store(store_root):
            from platform_core.storage import open_store
            from sst_platform.ingestion import drafts

            original_slice_day = drafts.slice_day
            drafts.slice_day = lambda request, archive, _: original_slice_day(
                request, archive, open_store(store_root)
            )

        def patch_stale_result():
            from platform_core.partitions.outcome import Outcome
            from platform_core.partitions.reader import read_record
            from sst_platform.ingestion import drafts

            drafts.slice_day = lambda request, _, store: [
                Outcome.from_record(
                    name, request.granule.day, read_record(store, entry.folder), entry.fingerprint, True
                )
                for name, entry in request.previous.items()
            ]

        client.wait_for_workers(2)
        write_granules(earthdata_server.directory, DAYS[:1], preliminary_count=1, extent=GREAT_LAKES_EXTENT)
        client.run(patch_output_store, str(tmp_path / "private disk"))
        assert "verification failed" in sync_days(DAYS[:1])[DAYS[0]].problem
        client.run(patch_stale_result)
        assert "returned an unexpected result" in sync_days(DAYS[:1])[DAYS[0]].problem
        assert read_daily_rows() == local_rows


@pytest.mark.servers
def test_slow_download_on_a_dask_worker_outlasts_the_day_timeout(earthdata_server):
    with start_dask_cluster(worker_count=1):
        assert sync_days(DAYS[:1])[DAYS[0]].record  # imports the worker's modules
        os.environ["COVE_TIMEOUTS_DAY"] = "6"
        size = (earthdata_server.directory / format_granule_name(DAYS[1])).stat().st_size
        with relay_downloads(earthdata_server, bytes_per_second=size / 9) as relay:
            outcome = sync_days(DAYS[1:2])[DAYS[1]]
    assert (outcome.state, outcome.problem) == (State.COMPLETE, None)
    assert relay.sent_bytes / relay.bytes_per_second > 6


@pytest.mark.servers
def test_coiled_calls_match_its_signatures_and_send_token_without_password(earthdata_server, monkeypatch):
    """Coiled requires an account, so a local cluster is substituted."""
    coiled = pytest.importorskip("coiled")
    from distributed import LocalCluster

    real_cluster_class, recorded_arguments = coiled.Cluster, {}

    class Cluster(LocalCluster):
        def __init__(self, **options):
            recorded_arguments.update(
                inspect.signature(real_cluster_class.__init__).bind(self, **options).arguments
            )
            super().__init__(n_workers=1, host="127.0.0.1", dashboard_address="127.0.0.1:0")

        def send_private_envs(self, *arguments, **options):
            recorded_arguments.update(
                inspect.signature(real_cluster_class.send_private_envs)
                .bind(self, *arguments, **options)
                .arguments
            )

    monkeypatch.setattr(coiled, "Cluster", Cluster)
    os.environ.update(EARTHDATA_TOKEN="", EARTHDATA_USERNAME=USERNAME, EARTHDATA_PASSWORD=PASSWORD)
    os.environ.update(COVE_SST_CUT_ON="coiled", COVE_SST_COILED__VM_TYPE="c7g.large")
    executor = DaskExecutor(SstSettings.load())
    assert "truncated" in json.loads(executor.run_task(DAYS[0], b"{"))["error"][1]
    executor.close()
    assert (
        recorded_arguments["region"],
        recorded_arguments["worker_vm_types"],
        recorded_arguments["n_workers"],
    ) == ("us-west-2", ["c7g.large"], 4)
    assert recorded_arguments["env"] == {"EARTHDATA_TOKEN": TOKEN}
    assert recorded_arguments["self"].status.name == "closed"


def test_unreachable_scheduler_fails_all_days_with_one_error(earthdata_server):
    with socket.socket() as bound_socket:
        bound_socket.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{bound_socket.getsockname()[1]}"
        os.environ.update(COVE_SST_CUT_ON=address, COVE_TIMEOUTS_CONNECT="0.3")
        outcomes = sync_days(DAYS).values()
    assert all(outcome.state == State.FAILED and outcome.transient for outcome in outcomes)
    (problem,) = {outcome.problem for outcome in outcomes}
    assert problem.startswith(f"No Dask worker at {address}")


@pytest.mark.parametrize(
    ("cut_on", "missing_module", "message"),
    [
        ("tcp://127.0.0.1:8786", "distributed", r'pip install "\.\[dask\]"'),
        ("coiled", "coiled", r'pip install "\.\[coiled\]"'),
        ("dask", "distributed", "must be process, tcp://HOST:PORT"),
        ("lambda:", "distributed", "must be process, tcp://HOST:PORT"),
    ],
)
def test_invalid_cut_on_or_missing_extra_is_rejected_before_connecting(
    monkeypatch, cut_on, missing_module, message
):
    monkeypatch.setitem(sys.modules, missing_module, None)
    os.environ["COVE_SST_CUT_ON"] = cut_on
    with pytest.raises(UsageError, match=message):
        require_usable(SstSettings.load(), open_store())
