"""Runs jobs in threads with timeouts, and fails the pending ones when the source is down."""

import logging
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence

from platform_core.errors import CoveError, ErrorCode, LoginError, TransientError, UnreachableError
from platform_core.partitions.outcome import Outcome
from platform_core.source import Job
from platform_core.transfer_clock import get_transfer_seconds

BATCH_SECONDS = 0.25  # finished days are yielded in batches, so that they share one ledger write

logger = logging.getLogger(__name__)


def _fail_job(job: Job, error: BaseException) -> list[Outcome]:
    return [Outcome.from_error(dataset, job.day, error) for dataset in job.datasets]


class TaskPool:
    """The threads never wait for the consumer, so requests go on while it commits and reports.

    They are daemons, unlike a ThreadPoolExecutor's, so that a hung day cannot keep the process alive.
    Timeouts exclude the time spent downloading, so that a slow link is not taken for a hang.
    """

    def __init__(
        self,
        jobs: Sequence[Job],
        *,
        max_concurrency: int,
        timeout_seconds: float,
        probe: Callable[[], object],
    ):
        self._pending = deque(jobs)
        self._remaining_count = len(jobs)
        self._timeout_seconds, self._probe = timeout_seconds, probe
        self._running: dict[threading.Thread, tuple[Job, float]] = {}
        self._finished: queue.SimpleQueue[Sequence[Outcome]] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._stopped = False
        self._initial_transfer_seconds = get_transfer_seconds()
        for _ in range(min(max_concurrency, len(jobs))):
            self._start_thread()

    def iter_batches(self, deadline: float) -> Iterator[list[Outcome]]:
        """Yield all outcomes in batches.

        Jobs unfinished at `deadline` (monotonic) plus download time fail.
        """
        while self._remaining_count:
            if batch := self._collect_batch():
                yield batch
            self._fail_timed_out(deadline)

    def stop(self) -> None:
        with self._lock:
            self._pending.clear()
            self._stopped = True

    def _read_clock(self) -> float:
        """The monotonic clock, less the time spent downloading since these jobs started."""
        return time.monotonic() - (get_transfer_seconds() - self._initial_transfer_seconds)

    def _collect_batch(self) -> list[Outcome]:
        batch: list[Outcome] = []
        batch_deadline = time.monotonic() + BATCH_SECONDS
        while self._remaining_count:
            try:
                batch += self._finished.get(timeout=max(0, batch_deadline - time.monotonic()))
            except queue.Empty:
                break
            self._remaining_count -= 1
        return batch

    def _start_thread(self) -> None:
        threading.Thread(target=self._run_worker, name="cove-day", daemon=True).start()

    def _run_worker(self) -> None:
        thread = threading.current_thread()
        while True:
            with self._lock:
                if not self._pending:
                    return
                job = self._pending.popleft()
                self._running[thread] = (job, self._read_clock())
            outcomes = self._run_job(job)
            with self._lock:
                if not self._running.pop(thread, None):
                    return  # abandoned: whatever it staged is never committed
                self._finished.put(outcomes)

    def _run_job(self, job: Job) -> Sequence[Outcome]:
        try:
            return job.run()
        except Exception as error:
            # After Ctrl-C, jobs raise because the interpreter is shutting down.
            if not (isinstance(error, CoveError) or self._stopped):
                logger.exception("Unexpected error on %s", job.day)
            if self._is_source_down(error):
                self._fail_pending(error)
            return _fail_job(job, error)

    def _is_source_down(self, error: Exception) -> bool:
        if isinstance(error, UnreachableError | LoginError):
            return True
        if isinstance(error, TransientError) and self._pending:
            try:
                self._probe()
            except Exception:
                return True
        return False

    def _fail_pending(self, error: Exception) -> None:
        with self._lock:
            while self._pending:
                self._finished.put(_fail_job(self._pending.popleft(), error))

    def _fail_timed_out(self, deadline: float) -> None:
        now = self._read_clock()
        error: CoveError = TransientError(
            f"The partition exceeded timeouts.day ({self._timeout_seconds:g} s)", code=ErrorCode.DAY_TIMEOUT
        )
        if now > deadline:
            error = CoveError("The run timed out (timeouts.run)", code=ErrorCode.RUN_TIMEOUT)
            self._fail_pending(error)
        with self._lock:
            for thread, (job, started_at) in list(self._running.items()):
                if now > min(deadline, started_at + self._timeout_seconds):
                    del self._running[thread]
                    self._finished.put(_fail_job(job, error))
                    self._start_thread()
