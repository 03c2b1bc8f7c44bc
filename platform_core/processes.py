"""Identifies a process so that another with the same hostname can tell whether it has exited.

A PID is meaningful only within one boot and one PID namespace, and two containers may share a hostname. So on
Linux a process also holds a file lock under COVE_HOME, which the kernel releases when the process exits.
"""

import atexit
import json
import os
import socket
import sys
import uuid
from functools import cache
from pathlib import Path

import psutil

from platform_core.config.locations import get_home


def identify_process() -> str:
    """Return this process's identity as JSON, for `has_process_exited`."""
    process, namespace = psutil.Process(), _get_pid_namespace()
    identity = {"host": socket.gethostname(), "pid": process.pid, "born": round(_get_start_time(process), 2)}
    if namespace:
        identity |= {"namespace": namespace, "lock": _acquire_lock(get_home() / "processes", process.pid)}
    return json.dumps(identity)


def has_process_exited(identity_json: str) -> bool:
    """Return True only if the process `identity_json` is known to have exited.

    The result is always False for a process on another host.
    """
    identity = json.loads(identity_json)
    if identity["host"] != socket.gethostname():
        return False
    if "namespace" in identity and identity["namespace"] != _get_pid_namespace():
        return _is_lock_released(identity["lock"])
    try:
        process = psutil.Process(identity["pid"])
        is_pid_reused = bool(abs(_get_start_time(process) - identity["born"]) > 2)
        return is_pid_reused or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
    except psutil.AccessDenied:
        return False


def _get_start_time(process: psutil.Process) -> float:
    """Return seconds since boot, which setting the wall clock does not change."""
    return process.create_time() - psutil.boot_time()


def _get_pid_namespace() -> str | None:
    """Return the boot id and the PID namespace, or None on a system without them."""
    try:
        boot_id = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{boot_id} {Path('/proc/self/ns/pid').readlink()}"
    except OSError:
        return None


@cache
def _acquire_lock(directory: Path, pid: int) -> str:
    """Lock a new file in `directory` until process `pid`, the caller, exits. Return the file's path."""
    directory.mkdir(parents=True, exist_ok=True)
    path = directory / f"{pid}-{uuid.uuid4().hex}.lock"
    _lock_file(os.open(path, os.O_RDWR | os.O_CREAT, 0o644), exclusive=True)
    atexit.register(path.unlink, missing_ok=True)
    return str(path)


def _is_lock_released(path: str) -> bool:
    """An absent file proves nothing: the holder may have a volume of its own."""
    try:
        with Path(path).open("rb") as file:
            _lock_file(file.fileno(), exclusive=False)
    except OSError:
        return False
    return True


def _lock_file(descriptor: int, *, exclusive: bool) -> None:
    """Raise BlockingIOError if the lock is held. Unlike `filelock`, this creates and deletes no file."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(descriptor, (fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH) | fcntl.LOCK_NB)
