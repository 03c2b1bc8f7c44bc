"""Write full-size synthetic MUR v4.1 granules, with the real grid, packing and chunking.

Only the chunks over the Great Lakes hold data. The others have a real chunk's size but are holes
in a sparse file, so a 750 MB granule takes a few MB of disk and no other region can be decoded.
Every day holds the same field.

    python -m benchmarks.full_granule DIRECTORY FIRST_DAY [DAYS=1] [classic|big|current]
"""

import sys
import zlib
from datetime import datetime, timedelta
from pathlib import Path

import h5netcdf
import h5py
import numpy as np

LAYOUTS = {  # chunk shapes of the int16 and of the int8 variables
    "classic": ((1023, 2047), (1447, 2895)),
    "big": ((3600, 7200), (4500, 9000)),
    "current": ((1023, 2047), (1023, 2047)),
}
LAT = (np.arange(-8999, 9000) / 100).astype("f4")
LON = (np.arange(-17999, 18001) / 100).astype("f4")
LAKES = [  # ellipses: center_lat, center_lon, radius_lat, radius_lon
    (47.6, -87.6, 0.9, 3.6),
    (44.0, -87.0, 2.2, 0.8),
    (44.8, -82.3, 1.4, 1.3),
    (42.2, -81.2, 0.55, 2.1),
    (43.6, -77.8, 0.4, 1.6),
]
VARIABLES = {  # name: dtype, attributes
    "analysed_sst": (
        "i2",
        {
            "units": "kelvin",
            "scale_factor": 0.001,
            "add_offset": 298.15,
            "standard_name": "sea_surface_foundation_temperature",
        },
    ),
    "analysis_error": ("i2", {"units": "kelvin", "scale_factor": 0.01, "add_offset": 0.0}),
    "mask": (
        "i1",
        {
            "flag_masks": np.array([1, 2, 4, 8, 16], "i1"),
            "flag_meanings": "open_sea land open_lake open_sea_with_ice open_lake_with_ice",
        },
    ),
    "sea_ice_fraction": ("i1", {"scale_factor": 0.01, "add_offset": 0.0}),
    "sst_anomaly": ("i2", {"units": "kelvin", "scale_factor": 0.001, "add_offset": 0.0}),
}


def generate_field(
    name: str, lat: np.ndarray, lon: np.ndarray, rng: np.random.Generator, ocean: bool = False
) -> np.ndarray:
    y, x = lat[:, None], lon[None, :]
    lake = np.zeros((lat.size, lon.size), bool)
    for center_lat, center_lon, radius_lat, radius_lon in LAKES:
        in_latitude_range = abs(lat - center_lat) <= radius_lat
        lake[in_latitude_range] |= ((y[in_latitude_range] - center_lat) / radius_lat) ** 2 + (
            (x - center_lon) / radius_lon
        ) ** 2 < 1
    water = lake | ocean | (y < 30) | (y > 56) | (y < 40.5 + (x + 74) * 0.5)
    ice = np.broadcast_to(np.clip((y - 47.0) * 60, 0, 100).astype("i1"), lake.shape)
    if name == "sea_ice_fraction":
        return np.where(lake & (ice > 0), ice, -128).astype("i1")
    if name == "mask":
        return np.where(lake, np.where(ice > 0, 13, 5), np.where(water, 1, 2)).astype("i1")
    if name == "analysis_error":
        return np.where(water, 38, -32768).astype("i2")
    base_temperature = (-14000 - 900 * (y % 12) + 900 * np.sin(x) * np.cos(3 * y)).astype("i2")
    return np.where(water, base_temperature + rng.integers(-90, 90, lake.shape, dtype="i2"), -32768).astype(
        "i2"
    )


def compress_chunk(values: np.ndarray) -> bytes:
    return zlib.compress(values.view("u1").reshape(-1, values.itemsize).T.tobytes(), 4)


def write_template(path: Path, layout: str) -> None:
    rng = np.random.default_rng(0)
    compression = {"compression": "gzip", "compression_opts": 7, "shuffle": True}
    chunk_shapes = dict(zip(("i2", "i1"), LAYOUTS[layout], strict=True))
    with h5netcdf.File(path, "w") as nc:
        nc.attrs.update(
            Conventions="CF-1.7",
            title="Daily MUR SST, Final product",
            product_version="04.1",
            id="MUR-JPL-L4-GLOB-v04.1",
        )
        nc.dimensions = {"time": 1, "lat": LAT.size, "lon": LON.size}
        nc.create_variable("time", ("time",), data=np.zeros(1, "i4")).attrs["units"] = (
            "seconds since 1981-01-01 00:00:00 UTC"
        )
        for axis, size, units in (("lat", LAT.size, "degrees_north"), ("lon", LON.size, "degrees_east")):
            nc.create_variable(axis, (axis,), "f4", chunks=(size,), **compression).attrs["units"] = units
        for name, (dtype, attrs) in VARIABLES.items():
            variable = nc.create_variable(
                name,
                ("time", "lat", "lon"),
                dtype,
                chunks=(1, *chunk_shapes[dtype]),
                fillvalue=np.iinfo(dtype).min,
                **compression,
            )
            variable.attrs.update(attrs)
    with h5py.File(path, "r+") as h5:
        for name, (dtype, _) in VARIABLES.items():
            rows, cols = chunk_shapes[dtype]
            ocean = compress_chunk(
                generate_field(
                    name,
                    np.arange(rows, dtype="f4") / 100 - 60,
                    np.arange(cols, dtype="f4") / 100,
                    rng,
                    ocean=True,
                )
            )
            land = compress_chunk(np.full((rows, cols), 2 if name == "mask" else np.iinfo(dtype).min, dtype))
            for chunk_index, (row, col) in enumerate(
                (r, c) for r in range(0, LAT.size, rows) for c in range(0, LON.size, cols)
            ):
                if row <= 13899 and row + rows > 13099 and col <= 10399 and col + cols > 8699:
                    lat = (np.arange(row, row + rows, dtype="f4") - 8999) / 100
                    lon = (np.arange(col, col + cols, dtype="f4") - 17999) / 100
                    chunk = compress_chunk(generate_field(name, lat, lon, rng))
                else:
                    chunk = bytes(len(ocean if chunk_index % 2 else land))
                h5[name].id.write_direct_chunk((0, row, col), chunk)
        h5["lat"][:], h5["lon"][:] = LAT, LON


def read_nonzero_blocks(path: Path, size: int = 1 << 15) -> dict[int, bytes]:
    with path.open("rb") as file:
        zero_block = bytes(size)
        blocks = enumerate(iter(lambda: file.read(size), b""))
        return {index * size: block for index, block in blocks if block != zero_block}


def write(output_directory: Path, first_day: str, day_count: int = 1, layout: str = "current") -> None:
    """Write `day_count` granules from the ISO date `first_day`, chunked as `LAYOUTS[layout]`."""
    output_directory.mkdir(parents=True, exist_ok=True)
    template = output_directory / "template"
    write_template(template, layout)
    blocks = read_nonzero_blocks(template)
    for day_offset in range(day_count):
        timestamp = datetime.fromisoformat(first_day) + timedelta(days=day_offset, hours=9)
        path = output_directory / f"{timestamp:%Y%m%d%H%M%S}-JPL-L4_GHRSST-SSTfnd-MUR-GLOB-v02.0-fv04.1.nc"
        with path.open("wb") as file:
            file.truncate(template.stat().st_size)
            for byte_offset, block in blocks.items():
                file.seek(byte_offset)
                file.write(block)
        with h5py.File(path, "r+") as h5:
            h5["time"][0] = (timestamp - datetime(1981, 1, 1)).total_seconds()
    template.unlink()


if __name__ == "__main__":
    write(Path(sys.argv[1]), sys.argv[2], *map(int, sys.argv[3:4]), *sys.argv[4:5])
