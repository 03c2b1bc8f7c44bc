"""The SST baseline: xarray on s3fs, with the fastest block size measured (1 MiB). It checks nothing.

Prints the median seconds per day for the Great Lakes, excluding imports.

    python -m benchmarks.sst_peer ENDPOINT BUCKET/PREFIX PROCESSES
"""

import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import s3fs
import xarray as xr

filesystem = s3fs.S3FileSystem(key="x", secret="x", endpoint_url=sys.argv[1])


def measure_subset(key: str) -> float:
    start_time = time.perf_counter()
    file = filesystem.open(key, cache_type="blockcache", block_size=1 << 20)
    with xr.open_dataset(file, engine="h5netcdf") as dataset:
        subset = dataset.sel(lat=slice(41, 49), lon=slice(-93, -76))
        water = subset["analysed_sst"].where(~(subset["sea_ice_fraction"] >= 0.15))
    with tempfile.TemporaryDirectory() as output_directory:
        water.to_netcdf(f"{output_directory}/slice.nc", engine="h5netcdf")
    water.weighted(np.cos(np.deg2rad(water["lat"].astype("f8")))).mean()
    return time.perf_counter() - start_time


if __name__ == "__main__":
    keys, process_count = filesystem.ls(sys.argv[2]), int(sys.argv[3])
    if process_count == 1:
        print(statistics.median(map(measure_subset, keys)))
    else:
        with ProcessPoolExecutor(process_count, mp_context=get_context("spawn")) as pool:
            print(statistics.median(pool.map(measure_subset, keys)))
