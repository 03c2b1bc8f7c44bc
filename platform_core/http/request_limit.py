"""A limit on requests in flight that holds across the processes that share a directory."""

import logging
import os
import sys
import threading
import time
import weakref
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from platform_core.errors import CoveError, ErrorCode

if sys.platform == "win32":
    import msvcrt

    def _set_lock(descriptor: int, is_locked: bool) -> None:
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK if is_locked else msvcrt.LK_UNLCK, 1)
        except PermissionError:
            raise BlockingIOError from None
else:
    import fcntl

    def _set_lock(descriptor: int, is_locked: bool) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if is_locked else fcntl.LOCK_UN)


POLL_SECONDS = 0.002
WARNING_SECONDS = 30

logger = logging.getLogger(__name__)


class _LockFile:
    """Stays open between uses. `filelock` reopens the file each time, which costs 0.5 ms a request."""

    def __init__(self, path: Path) -> None:
        self._path = path

    @cached_property
    def _descriptor(self) -> int:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o666)
        finalizer: Any = weakref.finalize(self, os.close, descriptor)
        finalizer.atexit = False  # daemon threads may still use the descriptor
        return descriptor

    def try_acquire(self) -> bool:
        try:
            _set_lock(self._descriptor, True)
        except BlockingIOError:
            return False
        except OSError as error:
            raise CoveError(
                f"Cannot lock {self._path}: {error.strerror}. Make COVE_HOME writable.", code=ErrorCode.USAGE
            ) from None
        return True

    def release(self) -> None:
        _set_lock(self._descriptor, False)


class RequestLimit:
    """A semaphore of `slot_count` file locks. The operating system releases those of a killed process.

    File locks have no queue, so two more make one. Only the holder of `head.lock` may take a slot, and only
    the holder of `next.lock` may take `head.lock`: a process cannot overtake the one that waits behind it.
    """

    def __init__(self, directory: Path, slot_count: int) -> None:
        self._directory = directory
        self._next_lock = _LockFile(directory / "next.lock")
        self._head_lock = _LockFile(directory / "head.lock")
        self._idle_slots = deque(_LockFile(directory / f"slot-{index}.lock") for index in range(slot_count))
        self._idle_slot_count = threading.Semaphore(slot_count)
        self._queue_mutex = threading.Lock()  # one thread at a time represents this process in the queue

    @contextmanager
    def hold_slot(self) -> Iterator[None]:
        """Block until a slot is free, and hold it for the duration of the `with` block."""
        with self._idle_slot_count:
            slot = self._acquire_slot()
            try:
                yield
            finally:
                slot.release()
                self._idle_slots.append(slot)

    def _acquire_slot(self) -> _LockFile:
        with self._queue_mutex:
            self._acquire_any(deque([self._next_lock]))
            try:
                self._acquire_any(deque([self._head_lock]))
            finally:
                self._next_lock.release()
            try:
                return self._acquire_any(self._idle_slots)
            finally:
                self._head_lock.release()

    def _acquire_any(self, locks: deque[_LockFile]) -> _LockFile:
        """Wait until one of `locks` is free, then acquire it and remove it from `locks`."""
        warn_at = time.monotonic() + WARNING_SECONDS
        while True:
            for _ in range(len(locks)):
                if locks[0].try_acquire():
                    return locks.popleft()
                locks.rotate(-1)
            if time.monotonic() > warn_at:
                logger.warning("Waiting for another Cove process to release a lock in %s", self._directory)
                warn_at += 10 * WARNING_SECONDS
            time.sleep(POLL_SECONDS)
