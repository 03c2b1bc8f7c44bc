"""Finds, starts, waits for and stops the programs that tests need."""

import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
import pytest

REPOSITORY_ROOT = Path(__file__).parents[2]
DEPLOY_DIRECTORY = REPOSITORY_ROOT / "deploy"
LOOPBACK = "127.0.0.1"


def find_program(name):
    return shutil.which(name) or pytest.fail(f"{name} is not on PATH; .ci/run installs it", pytrace=False)


def find_free_ports(count):
    with ExitStack() as sockets:
        return [
            sockets.enter_context(socket.create_server((LOOPBACK, 0))).getsockname()[1] for _ in range(count)
        ]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


def wait_until(condition, description="a condition", timeout_seconds=420):
    """Poll `condition` and return its first truthy result. Fails after `timeout_seconds`."""
    deadline = time.monotonic() + timeout_seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Timed out after {timeout_seconds} s waiting for {description}"
        time.sleep(0.5)
    return result


def run_program(command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=1800, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@contextmanager
def run_server(command, log_file, *, ready=lambda: True, **options):
    """Start `command` and yield its process once `ready()` is true. Kills the process tree on exit."""
    with log_file.open("ab") as file:
        process = psutil.Popen(list(map(str, command)), stdout=file, stderr=subprocess.STDOUT, **options)
    try:
        wait_until(lambda: process.poll() is not None or ready(), f"{command[0]} to start; see {log_file}")
        assert process.poll() is None, log_file.read_text()
        yield process
    except BaseException:
        print(f"--- {log_file}", *log_file.read_text().splitlines()[-30:], sep="\n")
        raise
    finally:
        process_tree = [process, *process.children(recursive=True)] if process.poll() is None else []
        # Suspend all first, so that no process reacts to the exit of another.
        for send_signal in (psutil.Process.suspend, psutil.Process.kill):
            for member in process_tree:
                with suppress(psutil.NoSuchProcess):
                    send_signal(member)
        process.wait()
