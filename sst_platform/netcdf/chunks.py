"""Reads rectangles of HDF5 variables, fetching and inflating each chunk that they touch once."""

import math
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial

import deflate
import h5py
import numpy as np

from sst_platform.netcdf.range_cache import MAX_READ_BYTES, RangeCache
from sst_platform.netcdf.raster import Array

Box = tuple[slice, slice]

_DEFLATE_FILTERS = [h5py.h5z.FILTER_DEFLATE]
_SHUFFLE_DEFLATE_FILTERS = [h5py.h5z.FILTER_SHUFFLE, h5py.h5z.FILTER_DEFLATE]

# Many days may fetch concurrently, but this pool bounds CPU work: only a few inflated chunks
# (up to 52 MB each) are in memory at a time, and few threads compete for the CPU cache.
COMPUTE_POOL = ThreadPoolExecutor(min(os.cpu_count() or 1, 8), "sst-compute")


class Variable:
    """A (time, lat, lon) variable. Caches the metadata for which h5py would take its global lock."""

    def __init__(self, dataset: h5py.Dataset) -> None:
        self.dataset = dataset
        self.dtype: np.dtype[np.generic] = dataset.dtype
        self.chunks: tuple[int, ...] = dataset.chunks or dataset.shape
        creation_properties = dataset.id.get_create_plist()
        self.filters = [
            creation_properties.get_filter(index)[0] for index in range(creation_properties.get_nfilters())
        ]
        self.chunk_bytes = math.prod(self.chunks) * self.dtype.itemsize
        if self.filters and self.chunk_bytes > MAX_READ_BYTES:
            raise OSError(f"a chunk of {dataset.name} inflates to over {MAX_READ_BYTES // 1024**2} MB")

    def validate_chunk(self, *origin: int) -> None:
        """Raise ValueError if the index entry of the chunk at `origin` is corrupt.

        The index has no checksum, and HDF5 would return fill values or compressed bytes as the data.
        """
        if not self.dataset.chunks:
            return
        try:
            skipped_filters, body = self.dataset.id.read_direct_chunk(origin)
        except (RuntimeError, OSError):
            # A chunk that was never written is absent from an index that is otherwise consistent.
            is_valid = self._indexed_origins is not None and origin not in self._indexed_origins
        except MemoryError:
            if self.dataset.id.get_chunk_info_by_coord(origin).size < MAX_READ_BYTES:
                raise
            is_valid = False
        else:
            # A chunk skips a filter only if it did not compress.
            is_valid = len(body) >= (self.chunk_bytes if skipped_filters or not self.filters else 1)
        if not is_valid:
            raise ValueError(f"the chunk index of {self.dataset.name} is corrupt")

    @cached_property
    def _indexed_origins(self) -> set[tuple[int, ...]] | None:
        """The origins of all chunks in the index, or None if the index is inconsistent."""
        origins: list[tuple[int, ...]] = []
        self.dataset.id.chunk_iter(lambda entry: origins.append(entry.chunk_offset))
        if not origins:
            return None if h5py.h5o.get_info(self.dataset.id).meta_size.obj.index_size else set()
        is_in_bounds = (np.array(origins, "u8") < np.array(self.dataset.shape, "u8")).all()
        return set(origins) if is_in_bounds and len(set(origins)) == len(origins) else None


@dataclass(frozen=True)
class SubsetRead:
    """A request to copy the rows and columns `box` of `variable` into `out`."""

    variable: Variable
    box: Box
    out: Array


def read_subsets(cache: RangeCache, subsets: Sequence[SubsetRead]) -> None:
    """Fill the `out` array of each of `subsets`, reading the file through `cache`."""
    by_chunk: dict[tuple[Variable, int, int], list[SubsetRead]] = defaultdict(list)
    for subset in subsets:
        for row, rows, out_rows in _split_by_chunk(subset.box[0], subset.variable.chunks[1]):
            for col, cols, out_cols in _split_by_chunk(subset.box[1], subset.variable.chunks[2]):
                by_chunk[subset.variable, row, col].append(
                    SubsetRead(subset.variable, (rows, cols), subset.out[out_rows, out_cols])
                )

    compressed_chunks = dict(
        zip(
            by_chunk,
            cache.run_steps([partial(_read_compressed_chunk, *chunk) for chunk in by_chunk]),
            strict=True,
        )
    )
    futures = [
        COMPUTE_POOL.submit(_inflate_chunk, body, *chunk, by_chunk[chunk])
        for chunk, body in compressed_chunks.items()
        if body
    ]
    # Fall back to HDF5 for other filter pipelines, contiguous variables and unwritten chunks.
    fallback_chunks = [chunk for chunk, body in compressed_chunks.items() if not body]
    fallback_subsets = [subset for chunk in fallback_chunks for subset in by_chunk[chunk]]
    cache.run_steps([partial(variable.validate_chunk, 0, row, col) for variable, row, col in fallback_chunks])
    cache.fetch_spans(span for subset in fallback_subsets for span in _get_contiguous_span(subset))
    cache.run_steps([partial(_read_through_hdf5, subset) for subset in fallback_subsets])
    for future in futures:
        future.result()


def _split_by_chunk(requested: slice, chunk_size: int) -> Iterator[tuple[int, slice, slice]]:
    """Yield each chunk's origin along an axis, its requested indexes, and their indexes in the output."""
    for origin in range(requested.start // chunk_size * chunk_size, requested.stop, chunk_size):
        start, stop = max(requested.start, origin), min(requested.stop, origin + chunk_size)
        yield origin, slice(start, stop), slice(start - requested.start, stop - requested.start)


def _read_compressed_chunk(variable: Variable, row: int, col: int) -> bytes | None:
    if variable.filters not in (_DEFLATE_FILTERS, _SHUFFLE_DEFLATE_FILTERS):
        return None
    # This descends the chunk index, where get_chunk_info_by_coord would walk all of it.
    try:
        skipped_filters, body = variable.dataset.id.read_direct_chunk((0, row, col))
    except (RuntimeError, OSError, MemoryError):
        return None
    return None if skipped_filters else bytes(body)


def _inflate_chunk(body: bytes, variable: Variable, row: int, col: int, subsets: list[SubsetRead]) -> None:
    raw = np.frombuffer(deflate.zlib_decompress(body, variable.chunk_bytes), np.uint8)
    item_size = variable.dtype.itemsize
    if variable.filters == _SHUFFLE_DEFLATE_FILTERS:
        planes = raw.reshape(item_size, *variable.chunks)[:, 0]
    else:
        planes = np.moveaxis(raw.reshape(*variable.chunks, item_size)[0], 2, 0)
    if variable.dtype != variable.dtype.newbyteorder("<"):
        planes = planes[::-1]
    for subset in subsets:
        rows, cols = subset.box
        selected_planes = planes[:, rows.start - row : rows.stop - row, cols.start - col : cols.stop - col]
        # Unshuffle only the requested cells, directly into the output, most significant byte first.
        bits = subset.out.view(f"u{item_size}")
        bits[...] = selected_planes[-1]
        for plane in selected_planes[-2::-1]:
            bits <<= 8
            bits |= plane


def _get_contiguous_span(subset: SubsetRead) -> list[tuple[int, int]]:
    """Return the byte range of an unchunked variable's rows, which HDF5 would read in many small requests."""
    if subset.variable.dataset.chunks or (start := subset.variable.dataset.id.get_offset()) is None:
        return []
    row_bytes = subset.variable.chunks[2] * subset.variable.dtype.itemsize
    sieve_buffer_bytes = 64 * 1024  # HDF5 reads this far ahead
    return [
        (start + subset.box[0].start * row_bytes, start + subset.box[0].stop * row_bytes + sieve_buffer_bytes)
    ]


def _read_through_hdf5(subset: SubsetRead) -> None:
    subset.out[...] = subset.variable.dataset[0, subset.box[0], subset.box[1]]
