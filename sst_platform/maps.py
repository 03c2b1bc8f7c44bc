"""Draws a slice as a map."""

import io
from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from sst_platform.ingestion.slices import load_slice
from sst_platform.netcdf.raster import IN_REGION, SST, Array

LAND_COLOR, ICE_COLOR, OUTSIDE_COLOR = "#d9d4c7", "#ffffff", "#eeece6"
MAX_PIXELS = 1200


def draw_map(slice_file: bytes) -> bytes:
    """Return a PNG map of the NetCDF `slice_file`: open water by temperature, with ice and land."""
    region_slice = load_slice(slice_file)
    raster = region_slice.raster
    step = -(-max(region_slice.is_open_water.shape) // MAX_PIXELS)
    sample_index = np.s_[::step, ::step]
    sst = raster.fields[SST]
    celsius = np.ma.masked_array(
        sst.to_celsius(sst.stored[sample_index].astype("f8")), ~region_slice.is_open_water[sample_index]
    )
    background = region_slice.water[sample_index].astype("u1")
    if IN_REGION in raster.fields:
        background[raster.fields[IN_REGION].stored[sample_index] == 0] = 2

    (west, east), (south, north) = (_get_edges(axis) for axis in (raster.lon, raster.lat))
    aspect_ratio = 1 / max(np.cos(np.deg2rad((south + north) / 2)), 0.2)
    height = np.clip(6.4 * aspect_ratio * (north - south) / (east - west), 1.5, 7) + 0.9
    figure = Figure(figsize=(8, height), dpi=110, layout="compressed")
    axes = figure.subplots()
    image_options: dict[str, Any] = {
        "origin": "lower",
        "extent": (west, east, south, north),
        "interpolation": "nearest",
    }
    axes.imshow(
        background,
        cmap=ListedColormap([LAND_COLOR, ICE_COLOR, OUTSIDE_COLOR]),
        vmin=0,
        vmax=2,
        **image_options,
    )
    if region_slice.is_open_water.any():
        figure.colorbar(
            axes.imshow(celsius, cmap="viridis", **image_options), label="°C", shrink=0.85, pad=0.02
        )
    axes.set_aspect(aspect_ratio)
    axes.xaxis.set_major_formatter(lambda lon, _: _format_degrees((lon + 180) % 360 - 180, "WE"))
    axes.yaxis.set_major_formatter(lambda lat, _: _format_degrees(lat, "SN"))
    title = f"{raster.attrs['region']}, {raster.time.date()}{'' if raster.is_final else ' (preliminary)'}"
    axes.set_title(title, loc="left", parse_math=False)
    axes.set_title(raster.attrs["source_product"][:60], loc="right", size=8, color="0.4", parse_math=False)
    if (region_slice.water & ~region_slice.is_open_water).any():
        axes.legend(handles=[Patch(facecolor=ICE_COLOR, edgecolor="0.5", label="ice")], loc="lower left")
    png = io.BytesIO()
    figure.savefig(png, format="png", bbox_inches="tight")
    return png.getvalue()


def _get_edges(centres: Array) -> tuple[float, float]:
    half_cell = float(np.diff(centres).max(initial=0.01)) / 2
    return float(centres[0]) - half_cell, float(centres[-1]) + half_cell


def _format_degrees(value: float, hemispheres: str) -> str:
    return f"{abs(value):g}°{hemispheres[int(value > 0)] if round(value, 6) % 180 else ''}"
