"""Synthetic GHRSST L4 granules, named and packed like MUR's 0.25 degree product."""

from collections.abc import Iterable
from datetime import date, datetime, time
from functools import cache
from pathlib import Path

import numpy as np
import shapely

from sst_platform.netcdf.raster import ERROR, ICE, MASK, SST, ZERO_CELSIUS, Array, PackedArray, Raster
from sst_platform.netcdf.writer import to_netcdf

Extent = tuple[float, float, float, float]  # south, north, west, east
GLOBE: Extent = (-90, 90, -180, 180)
GREAT_LAKES_EXTENT: Extent = (38, 52, -96, -72)

SEA, LAND, LAKE, ICE_FLAG = 1, 2, 5, 8
FREEZING_DEGC = -1.8

# Vertices as WKT longitude-latitude pairs.
_LAKES = (
    "-92.1 46.7,-90.5 46.6,-88.2 47.3,-88.4 46.8,-86.8 46.5,-85 46.7,-84.5 46.5,-84.9 47.9,-85.9 48,"
    "-86.4 48.7,-88.1 48.9,-89.6 48,-91.2 47.4,-92.1 46.7",
    "-87.3 41.6,-86.5 42,-86.2 42.8,-86.5 43.8,-86 44.9,-85 45.4,-84.8 45.9,-85.5 46.1,-87 45.7,"
    "-88 44.6,-87.4 44.7,-87.9 43.2,-87.8 42.2,-87.3 41.6",
    "-84.7 45.8,-83.4 45.2,-83.3 44.3,-83.9 43.7,-82.8 44,-82.4 43,-81.7 43.4,-81.3 44.7,-80 44.5,"
    "-79.9 45,-80.8 45.9,-84 46.2,-84.7 45.8",
    "-83.4 41.7,-82.5 41.4,-81.6 41.5,-79.8 42.2,-78.9 42.9,-81.2 42.7,-82.5 42,-83.2 42,-83.4 41.7",
    "-79.8 43.3,-77 43.2,-76.2 43.5,-76.3 44.2,-79 43.9,-79.8 43.3",
)
_CONTINENTS = (
    "-166 68,-95 71,-62 58,-56 51,-70 43,-76 35,-81 26,-84 30,-97 28,-95 18,-78 8,-105 20,-124 40,"
    "-126 50,-146 61,-163 58,-166 68",
    "-78 8,-62 10,-35 -6,-41 -22,-68 -54,-75 -50,-71 -18,-81 -5,-78 8",
    "-17 15,-6 35,32 31,43 11,51 11,39 -6,34 -26,19 -35,9 4,-8 4,-17 15",
    "-9 37,-1 46,9 54,6 62,25 71,105 77,178 69,140 55,121 38,121 28,105 9,90 22,77 8,66 25,44 13,"
    "35 37,5 43,-9 37",
    "114 -22,131 -12,143 -12,153 -27,148 -38,131 -31,115 -34,114 -22",
    "-180 -90,180 -90,180 -72,-180 -72,-180 -90",
)


def format_granule_name(day: date) -> str:
    return f"{day:%Y%m%d}090000-JPL-L4_GHRSST-SSTfnd-MUR25-GLOB-v02.0-fv04.2.nc"


def write_granules(
    output_directory: Path, days: Iterable[date], *, preliminary_count: int = 0, extent: Extent = GLOBE
) -> list[Path]:
    """Write a granule of `extent` for each of `days` to `output_directory`, and return the paths by date.

    The last `preliminary_count` granules are marked near-real-time.
    """
    output_directory.mkdir(parents=True, exist_ok=True)
    sorted_days = sorted(days)
    paths = [output_directory / format_granule_name(day) for day in sorted_days]
    for index, (day, path) in enumerate(zip(sorted_days, paths, strict=True)):
        path.write_bytes(
            to_netcdf(
                simulate_raster(day, is_final=index < len(sorted_days) - preliminary_count, extent=extent)
            )
        )
    return paths


def simulate_raster(day: date, *, is_final: bool = True, extent: Extent = GLOBE) -> Raster:
    """Return deterministic fields for `day` over `extent`, marked near-real-time unless `is_final`."""
    lat, lon, surface = _build_geography(extent)
    season = np.cos(2 * np.pi * (day.timetuple().tm_yday - 228) / 365.25)
    # Sinusoids of unrelated periods simulate weather, so that some weeks are heatwaves.
    weather = sum(
        amplitude * np.sin(day.toordinal() / time_scale_days)
        for amplitude, time_scale_days in ((0.3, 1.7), (0.7, 8.3), (0.8, 37))
    )
    weather += 0 if is_final else 0.15

    zonal_degc = 32 * np.cos(np.deg2rad(lat)) ** 2 - 4 + 4 * season * np.sin(np.deg2rad(lat)) + weather / 3
    stored = _pack_temperature(zonal_degc)[:, None] + (
        600 * np.sin(np.deg2rad(5 * lon) + day.toordinal() / 20)
    ).astype("i2")
    ice = np.full(surface.shape, -128, "i1")
    ice[zonal_degc < -1] = np.clip(-60 * (zonal_degc[zonal_degc < -1, None] + 1), 1, 100)

    rows, cols = lakes = np.nonzero(surface == LAKE)
    spatial_variation = np.sin(2.1 * lon[cols]) * np.cos(2.7 * lat[rows])
    lake_degc = (
        9.3 - 0.75 * (lat[rows] - 45) + (10.5 - 0.4 * (lat[rows] - 45)) * season + spatial_variation + weather
    )
    stored[lakes] = _pack_temperature(np.maximum(lake_degc, 0))
    ice[lakes] = np.where(lake_degc < -0.8, np.clip(-35 * (lake_degc + 0.8), 1, 100), -128)

    land = surface == LAND
    np.maximum(stored, _pack_temperature(np.array(FREEZING_DEGC)), out=stored)
    stored[land], ice[land] = -32768, -128
    error = np.where(land, np.int16(-32768), np.int16(38 if is_final else 45))
    int16_attrs = {"units": "kelvin", "_FillValue": np.int16(-32768)}
    int8_attrs = {"_FillValue": np.int8(-128)}
    flags = {
        "flag_masks": np.array([1, 2, 4, 8, 16], "i1"),
        "flag_meanings": "water land optional_lake_surface sea_ice optional_river_surface",
    }
    fields = {
        SST: PackedArray(stored, int16_attrs | {"scale_factor": 0.001, "add_offset": ZERO_CELSIUS + 25}),
        ERROR: PackedArray(error, int16_attrs | {"scale_factor": 0.01, "add_offset": 0.0}),
        MASK: PackedArray(surface | (ice > 0) * np.int8(ICE_FLAG), int8_attrs | flags),
        ICE: PackedArray(ice, int8_attrs | {"scale_factor": 0.01, "add_offset": 0.0}),
    }
    attrs = {
        "Conventions": "CF-1.7",
        "id": "MUR25-SIMULATED-L4-GLOB-v04.2",
        "title": f"Simulated daily SST, {'Final' if is_final else 'Interim near-real-time (nrt)'} product",
        "product_version": "04.2" if is_final else "04.2nrt",
        "acknowledgment": "Made up by Cove's demo. These are not observations.",
    }
    return Raster(datetime.combine(day, time(9)), lat, lon, fields, attrs)


def _pack_temperature(celsius: Array) -> Array:
    return np.round((celsius - 25) * 1000).astype("i2")


@cache
def _build_geography(extent: Extent) -> tuple[Array, Array, Array]:
    south, north, west, east = extent
    lat, lon = (
        np.arange(low + 0.125, high, 0.25, dtype="f4") for low, high in ((south, north), (west, east))
    )
    surface = np.full((lat.size, lon.size), SEA, "i1")
    for surface_flag, outlines in ((LAND, _CONTINENTS), (LAKE, _LAKES)):
        for outline in outlines:
            shape = shapely.from_wkt(f"POLYGON(({outline}))")
            left, bottom, right, top = shape.bounds
            rows, cols = slice(*lat.searchsorted([bottom, top])), slice(*lon.searchsorted([left, right]))
            surface[rows, cols][shapely.contains_xy(shape, lon[None, cols], lat[rows, None])] = surface_flag
    return lat, lon, surface
