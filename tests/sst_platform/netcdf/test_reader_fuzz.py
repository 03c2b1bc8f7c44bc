"""Corrupt granules give correct values or a clear error, with no crash or endless loop."""

import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from sst_platform.netcdf.reader import UnreadableGranuleError
from tests.support.granule_fuzzer import write_layouts
from tests.support.synthetic_granules import slice_granule

SEED_COUNT = 300


def run_python(*arguments):
    """Return the standard output of a separate process, so that a crash or a loop in C fails one test."""
    result = subprocess.run(
        [sys.executable, *arguments],
        cwd=Path(__file__).parents[3],
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert result.returncode == 0, result.stdout[-300:] + result.stderr
    return result.stdout


def test_mutated_granules_are_read_correctly_or_rejected():
    lines = run_python("-m", "tests.support.granule_fuzzer", "0", str(SEED_COUNT)).splitlines()
    outcomes = Counter(line.split()[3] for line in lines)
    assert outcomes.total() == SEED_COUNT
    assert outcomes["correct"] > 50 and outcomes["rejected"] > 50


@pytest.mark.parametrize("layout", ["checksums_and_strings", "other_axes"])
def test_zeroed_global_heap_is_rejected(layout):
    content = bytearray(write_layouts()[layout])
    first_object = content.index(b"GCOL") + 16
    content[first_object : first_object + 16] = bytes(16)
    with pytest.raises(UnreadableGranuleError, match="global heap is corrupt"):
        slice_granule(bytes(content))


@pytest.mark.parametrize("layout", ["netcdf4", "other_axes", "slice"])
def test_chunk_lost_from_the_index_is_not_read_as_fill_values(layout):
    content = bytearray(write_layouts()[layout])
    # The node's header, then the first key's chunk size and filter mask, precede its time index.
    content[content.index(b"TREE\x01") + 24 + 8] = 9
    with pytest.raises(UnreadableGranuleError, match="chunk index of /analysed_sst is corrupt"):
        slice_granule(bytes(content))
