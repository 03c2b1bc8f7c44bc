"""Lets h5py read a remote file without waiting on the network while it holds its global lock."""

import io
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, Protocol, TypeVar

from sst_platform.netcdf.global_heap import validate_global_heap

T = TypeVar("T")
Span = tuple[int, int]

# Request latency outweighs transfers of these sizes, so small reads are extended and nearby ones coalesced.
MIN_REQUEST_BYTES = 8 * 1024
MAX_GAP_BYTES = 40 * 1024
# MUR's largest chunk inflates to 52 MB.
MAX_READ_BYTES = 512 * 1024**2

# Threads are created on demand and reused. The source's connection pool is what limits requests.
_FETCH_POOL = ThreadPoolExecutor(256, "sst-fetch")


class RangeFile(Protocol):
    @property
    def size(self) -> int: ...

    def read(self, start: int, stop: int) -> bytes: ...


class InMemoryFile:
    def __init__(self, content: bytes) -> None:
        self._content, self.size = content, len(content)

    def read(self, start: int, stop: int) -> bytes:
        return self._content[start:stop]


class FetchError(Exception):
    """Wraps the source's exception, so that handlers for HDF5 errors do not catch it."""

    def __init__(self, cause: Exception) -> None:
        self.cause = cause


def read_range(file: RangeFile, start: int, stop: int) -> bytes:
    """Return the bytes from `start` to `stop`. The source's exceptions are wrapped in FetchError."""
    try:
        body = file.read(start, stop)
    except Exception as error:
        raise FetchError(error) from error
    if len(body) != stop - start:
        raise ValueError(f"it is shorter than the {file.size:,} bytes that the source lists")
    return body


class RangeCache(io.RawIOBase):
    """A file object for h5py that serves cached byte ranges, and raises on a cache miss.

    `run_steps` fetches the missed ranges and retries. HDF5 therefore traverses the headers and chunk indexes
    itself, and each level costs one round trip for all variables.
    """

    def __init__(self, file: RangeFile) -> None:
        self._file = file
        self._blocks: list[tuple[int, bytes]] = []
        self._missed_spans: list[Span] = []
        self._position = 0

    def run_steps(self, steps: Sequence[Callable[[], T]]) -> list[T]:
        """Return the result of each of `steps`, retrying a step until it completes with no cache miss."""
        results: dict[int, T] = {}
        while len(results) < len(steps):
            missing_spans: list[Span] = []
            for index, step in enumerate(steps):
                if index in results:
                    continue
                self._missed_spans = []
                try:
                    result = step()
                except Exception:
                    if not self._missed_spans:
                        raise
                # h5py reports some failed reads as "no such name", so check for cache misses too.
                if not self._missed_spans:
                    results[index] = result
                missing_spans += self._missed_spans
            self.fetch_spans(missing_spans)
        return [results[index] for index in range(len(steps))]

    def fetch_spans(self, spans: Iterable[Span]) -> None:
        """Fetch the (start, stop) byte ranges `spans` concurrently into the cache, coalescing nearby ones."""
        requests: list[Span] = []
        for start, stop in sorted(spans):
            start, stop = max(start, 0), min(max(stop, start + MIN_REQUEST_BYTES), self._file.size)
            if requests and start <= requests[-1][1] + MAX_GAP_BYTES:
                requests[-1] = (requests[-1][0], max(stop, requests[-1][1]))
            elif start < stop:
                requests.append((start, stop))
        self._blocks += _FETCH_POOL.map(self._request_span, requests)

    def _request_span(self, span: Span) -> tuple[int, bytes]:
        return span[0], read_range(self._file, *span)

    def readinto(self, buffer: Any) -> int:
        block = self._get_cached_bytes(self._position, len(buffer))
        validate_global_heap(block, partial(self._get_cached_bytes, self._position))
        memoryview(buffer).cast("B")[: len(block)] = block
        self._position += len(block)
        return len(block)

    def _get_cached_bytes(self, start: int, size: int) -> memoryview:
        stop = min(start + size, self._file.size)
        if start >= stop:
            return memoryview(b"")
        for offset, body in self._blocks:
            if offset <= start and stop <= offset + len(body):
                return memoryview(body)[start - offset : stop - offset]
        if stop - start > MAX_READ_BYTES:
            raise OSError(f"it contains a block of over {MAX_READ_BYTES // 1024**2} MB")
        self._missed_spans.append((start, stop))
        raise BlockingIOError("not fetched yet")

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._file.size)[whence]
        return self._position

    def close(self) -> None:
        self._blocks.clear()
        super().close()
