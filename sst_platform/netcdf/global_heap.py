"""Checks an HDF5 global heap before HDF5 parses it.

The heap holds variable-length attributes and has no checksum. Given an object of size zero, HDF5 (1.14 and
2.0) loops forever while it holds h5py's lock, so no timeout could end the read.
"""

import struct
from collections.abc import Callable

_SIGNATURE = b"GCOL\x01\x00\x00\x00"
# The heap's header and each object's are 16 bytes, and end with a size. An object's starts with its index.
_HEADER = struct.Struct("<H6xQ")
_MAX_HEAP_BYTES = 64 * 1024**2


def validate_global_heap(
    block: memoryview, read_from_block_start: Callable[[int], bytes | memoryview]
) -> None:
    """Raise ValueError if `block` starts a heap whose objects do not fit in it. Other blocks pass."""
    if len(block) < _HEADER.size or block[: len(_SIGNATURE)] != _SIGNATURE:
        return
    _, heap_size = _HEADER.unpack_from(block)
    heap = read_from_block_start(min(heap_size, _MAX_HEAP_BYTES))
    offset = _HEADER.size
    while offset + _HEADER.size <= len(heap):
        index, size = _HEADER.unpack_from(heap, offset)
        # Object 0 is the free space, whose size includes its header. The others are padded to 8 bytes.
        step = _HEADER.size + (size + 7) // 8 * 8 if index else size
        if not step:
            break
        offset += step
    if len(heap) != heap_size or not 0 <= heap_size - offset < _HEADER.size:
        raise ValueError("its HDF5 global heap is corrupt")
