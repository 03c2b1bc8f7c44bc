"""Reads mutated and truncated granules under limits on memory and CPU time.

    python -m tests.support.granule_fuzzer FIRST_SEED STOP_SEED

Prints a line for each seed: its layout, its mutation, and `correct`, `accepted` or `rejected`. Any other
outcome ends the process. `accepted` is for changes to bytes that have no checksum, which no reader detects.
"""

import random
import re
import resource
import signal
import sys
import tempfile
import warnings
from contextlib import closing
from pathlib import Path

import netCDF4
import numpy as np

from sst_platform.ingestion.slices import make_slice
from sst_platform.netcdf.range_cache import InMemoryFile
from sst_platform.netcdf.reader import GranuleReader, UnreadableGranuleError
from sst_platform.netcdf.writer import to_netcdf
from sst_platform.regions.region import RegionError
from sst_platform.regions.windows import Window, find_window
from sst_platform.tables.statistics import compute_statistics
from tests.support.synthetic_granules import REGION, make_variables, slice_granule, write_granule

MAX_DATA_BYTES = 2 * 1024**3
MAX_CPU_SECONDS_PER_FILE = 20
METADATA_SIGNATURE = re.compile(rb"CDF|HDF|TREE|OHDR|OCHK|GCOL|FRHP|FHDB|BTHD|BTLF|_FillValue")


def write_layouts():
    """Return the content of a valid granule for each layout's name."""
    variables = make_variables()
    variables["analysed_sst"][0].flat = range(1000, 1100)
    variables["sea_ice_fraction"][0][:3] = 90
    deflated = {"compression": "zlib", "chunksizes": (1, 4, 5)}
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "granule.nc"
        layouts = {
            "netcdf4": write_granule(path, variables, **deflated),
            "other_axes": write_granule(path, variables, axis_names=("latitude", "longitude"), **deflated),
            "netcdf3": write_granule(path, variables, file_format="NETCDF3_CLASSIC"),
        }
        write_granule(path, variables, fletcher32=True, **deflated)
        with netCDF4.Dataset(path, "a") as granule:
            granule.setncattr_string("title", "A variable-length attribute, which is in the global heap")
        layouts["checksums_and_strings"] = path.read_bytes()
    return layouts | {"slice": to_netcdf(slice_granule(layouts["netcdf4"]).raster)}


def mutate_content(content, rng):
    """Return the mutation's name and the mutated bytes. Half of the mutations are in metadata."""
    mutated = bytearray(content)
    start = rng.randrange(len(content))
    if rng.random() < 0.5:
        signature = rng.choice(list(METADATA_SIGNATURE.finditer(content)))
        start = min(signature.start() + rng.randrange(120), len(content) - 1)
    size = min(rng.choice([1, 1, 2, 4, 8, 64]), len(content) - start)
    mutation = rng.choice(["truncate", "flip_bit", "zeros", "ones", "random"])
    if mutation == "truncate":
        del mutated[start:]
    elif mutation == "flip_bit":
        mutated[start] ^= 1 << rng.randrange(8)
    else:
        replacements = {"zeros": bytes(size), "ones": b"\xff" * size, "random": rng.randbytes(size)}
        mutated[start : start + size] = replacements[mutation]
    return f"{mutation}@{start}+{size}", bytes(mutated)


def read_fields(content):
    """Return each field's unpacked values, after running every step that a sync runs on the granule."""
    with closing(GranuleReader(InMemoryFile(content))) as reader:
        lat, lon = reader.lat, reader.lon
        grid = Window(slice(0, lat.size), (slice(0, lon.size),), lat, lon)
        raster, subset = reader.read_windows([grid, find_window(REGION, lat, lon)])
    region_slice = make_slice(subset, REGION, 0.15, "granule.nc")
    compute_statistics(region_slice, REGION)
    to_netcdf(region_slice.raster)
    return {
        name: np.where(field.is_present(), field.stored * field.scale + field.offset, -999).tolist()
        for name, field in raster.fields.items()
    }


def run_seeds(seeds):
    warnings.simplefilter("ignore")
    layouts = write_layouts()
    expected = {name: read_fields(content) for name, content in layouts.items()}
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_DATA_BYTES, MAX_DATA_BYTES))
    for seed in seeds:
        rng = random.Random(seed)
        layout = rng.choice(list(layouts))
        mutation, content = mutate_content(layouts[layout], rng)
        print(seed, layout, mutation, end=" ", flush=True)
        signal.setitimer(signal.ITIMER_PROF, MAX_CPU_SECONDS_PER_FILE)  # SIGPROF also ends a loop in C
        try:
            is_correct = read_fields(content) == expected[layout]
        except (UnreadableGranuleError, RegionError) as error:
            assert str(error)
            print("rejected", ascii(str(error)))
            continue
        assert is_correct or (layout == "netcdf3" and not mutation.startswith("truncate")), "wrong values"
        print("correct" if is_correct else "accepted")


if __name__ == "__main__":
    run_seeds(range(int(sys.argv[1]), int(sys.argv[2])))
