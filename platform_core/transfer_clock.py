"""Measures the time that this process spends downloading, which `timeouts.day` and `timeouts.run` exclude."""

import threading
import time


class TransferClock:
    """Runs while any response body arrives. It is process-wide because all days share one network link."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._counted_until = time.monotonic()
        self._lock = threading.Lock()

    def record_progress(self, started_at: float) -> None:
        """Count the time from `started_at`, on the monotonic clock, to now. Overlaps count once."""
        with self._lock:
            now = time.monotonic()
            self.seconds += now - max(started_at, self._counted_until)
            self._counted_until = now


TRANSFER_CLOCK = TransferClock()


def get_transfer_seconds() -> float:
    return TRANSFER_CLOCK.seconds
