"""The limit on requests in flight, across clients and processes."""

import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from cove.demo.loopback import LoopbackServer, ServerResponse
from platform_core.errors import CoveError
from platform_core.http.client import Http
from platform_core.retries import RetryPolicy, Timeouts

SLOT_COUNT = 3
ENDLESS_CLIENT = f"""
import pathlib, sys, threading
from platform_core.http import Http
from platform_core.retries import RetryPolicy, Timeouts
http = Http(RetryPolicy(), Timeouts(), {SLOT_COUNT}, lock_directory=pathlib.Path(sys.argv[2]))
def send_requests():
    while True:
        http.get(sys.argv[1], id)
for _ in range(12):
    threading.Thread(target=send_requests).start()
"""


class CountingServer(LoopbackServer):
    def __init__(self):
        self.paths, self.in_flight, self.peak_in_flight = [], 0, 0
        self.lock, self.saturated, self.unblocked = threading.Lock(), threading.Event(), threading.Event()

    def handle_request(self, request):
        with self.lock:
            self.paths.append(request.path)
            self.in_flight += 1
            self.peak_in_flight = max(self.peak_in_flight, self.in_flight)
            if self.in_flight == SLOT_COUNT:
                self.saturated.set()
        if request.path == "/blocked":
            self.unblocked.wait()
        time.sleep(0.02)
        with self.lock:
            self.in_flight -= 1
        return ServerResponse(200)


@contextmanager
def saturate_from_subprocess(server, path, lock_directory):
    command = [sys.executable, "-c", ENDLESS_CLIENT, server.origin + path, lock_directory]
    with subprocess.Popen(command) as process:
        try:
            assert server.saturated.wait(120)
            yield
        finally:
            process.kill()


def send_requests(url, lock_directory, request_count):
    http = Http(RetryPolicy(), Timeouts(), SLOT_COUNT, lock_directory=lock_directory)
    with ThreadPoolExecutor(12) as pool:
        return list(pool.map(lambda _: http.get(url, lambda response: response.status), range(request_count)))


def test_two_processes_share_the_limit_and_neither_starves(tmp_path):
    with CountingServer() as server, saturate_from_subprocess(server, "/other", tmp_path / "locks"):
        assert send_requests(f"{server.origin}/local", tmp_path / "locks", 40) == [200] * 40
    assert server.peak_in_flight == SLOT_COUNT
    local_indexes = [index for index, path in enumerate(server.paths) if path == "/local"]
    assert 10 <= server.paths[local_indexes[0] : local_indexes[-1]].count("/other") <= 160


def test_slots_of_a_killed_process_are_released(tmp_path):
    with CountingServer() as server:
        with saturate_from_subprocess(server, "/blocked", tmp_path):
            assert server.paths == ["/blocked"] * SLOT_COUNT
        assert send_requests(server.origin, tmp_path, 6) == [200] * 6
        server.unblocked.set()


def test_unusable_lock_directory_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(CoveError, match=r"Cannot lock .*file/locks"):
        send_requests("http://127.0.0.1:9", tmp_path / "file/locks", 1)
