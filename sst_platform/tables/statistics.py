"""A slice's daily statistics, for the region and for each of its parts."""

from typing import Any

import numpy as np

from sst_platform.ingestion.slices import Slice
from sst_platform.netcdf.raster import ERROR, SST, Array, PackedArray
from sst_platform.regions.region import Region
from sst_platform.regions.windows import find_cells_within

Box = tuple[slice, slice]
_MEASURES = ("mean_degc", "min_degc", "max_degc", "std_degc", "error_degc")


def compute_statistics(region_slice: Slice, region: Region) -> list[dict[str, Any]]:
    """Return the row of `region` from `region_slice`, then a row for each part that has water cells."""
    rows = [_build_row(region_slice, region.name, (slice(None), slice(None)), region_slice.water)]
    for name, outline in region.parts:
        box, is_inside = find_cells_within(outline, region_slice.raster.lat, region_slice.raster.lon)
        if (water := region_slice.water[box] & is_inside).any():
            rows.append(_build_row(region_slice, name, box, water))
    return rows


def _build_row(region_slice: Slice, name: str, box: Box, water: Array) -> dict[str, Any]:
    is_open_water = water & region_slice.is_open_water[box]
    water_cells, kept_cells = int(np.count_nonzero(water)), int(np.count_nonzero(is_open_water))
    lat = region_slice.raster.lat[box[0]]
    weights = _AreaWeights(lat, is_open_water)
    row: dict[str, Any] = {
        "region": name,
        "date": region_slice.raster.time.date(),
        **dict.fromkeys(_MEASURES),
        "water_cells": water_cells,
        "kept_cells": kept_cells,
        "ice_share": 1 - weights.area / _AreaWeights(lat, water).area if water_cells else None,
        "product": region_slice.raster.attrs["source_product"],
        "is_final": region_slice.raster.is_final,
        "granule": region_slice.raster.attrs["source_granule"],
    }
    if not kept_cells:
        return row

    # Aggregate the packed values, and unpack only the results.
    sst = region_slice.raster.fields[SST]
    stored = sst.stored[box][is_open_water]
    mean = weights.compute_weighted_sum(stored) / weights.area
    deviations = np.subtract(stored, mean, dtype="f8")
    variance = weights.compute_weighted_sum(np.square(deviations, out=deviations)) / weights.area
    low, high = sorted(round(sst.to_celsius(float(extreme)), 6) for extreme in (stored.min(), stored.max()))
    row |= {
        "mean_degc": round(sst.to_celsius(mean), 6),
        "min_degc": low,
        "max_degc": high,
        "std_degc": round(abs(sst.scale) * variance**0.5, 6),
    }
    if error := region_slice.raster.fields.get(ERROR):
        errors = PackedArray(error.stored[box][is_open_water], error.attrs)
        if (has_error_value := errors.is_present()).all():
            mean_error = weights.compute_weighted_sum(errors.stored) / weights.area
        elif has_error_value.any():
            mean_error = weights.compute_weighted_sum(
                np.where(has_error_value, errors.stored, 0)
            ) / weights.compute_weighted_sum(has_error_value)
        else:
            return row
        row["error_degc"] = round(mean_error * error.scale + error.offset, 6)
    return row


class _AreaWeights:
    """Computes area-weighted sums of selected cells by grid row, since a row's cells have equal area."""

    def __init__(self, lat: Array, is_selected: Array) -> None:
        counts = np.bitwise_count(np.packbits(is_selected, axis=1)).sum(axis=1, dtype=np.intp)
        has_cells = counts > 0
        self._starts = (counts.cumsum() - counts)[has_cells]
        self._cell_area = np.cos(np.deg2rad(lat[has_cells], dtype="f8"))
        self.area = float((self._cell_area * counts[has_cells]).sum())

    def compute_weighted_sum(self, values: Array) -> float:
        return float((np.add.reduceat(values, self._starts, dtype="f8") * self._cell_area).sum())
