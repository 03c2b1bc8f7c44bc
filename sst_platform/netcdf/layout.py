"""What both granule backends read from a file, and the rules that they share."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

import h5py
import numpy as np

from sst_platform.netcdf.raster import MASK, Array, Attributes, PackedArray

MAX_AXIS_SIZE = 1_000_000
NETCDF3_SIGNATURE = b"CDF"

FILE_ATTRIBUTES = (
    *("id", "title", "product_version", "date_created", "institution", "license", "acknowledgment"),
    *("source_granule", "source_product", "region", "ice_threshold"),
)
_PACKING_ATTRIBUTES = ("scale_factor", "add_offset", "_FillValue")
_RANGE_ATTRIBUTES = ("valid_min", "valid_max", "valid_range")


class UnsupportedLayoutError(Exception):
    """The file may be a valid granule, but `Hdf5Backend` does not read its format or encoding."""


@dataclass(frozen=True)
class Field:
    """A variable's packed type and attributes. Values outside `valid_range` are missing."""

    dtype: np.dtype[Any]
    attrs: Attributes
    valid_range: tuple[float, float]

    def fill_invalid_values(self, values: Array) -> None:
        """Replace the elements of `values` that are outside `valid_range` with the fill value, in place."""
        fill_value = PackedArray(values, self.attrs).fill
        low, high = self.valid_range
        if low > -math.inf:
            np.copyto(values, fill_value, where=values < low)
        if high < math.inf:
            np.copyto(values, fill_value, where=values > high)


@dataclass(frozen=True)
class Header:
    """A granule's metadata, with `lat` and `lon` in the file's order."""

    time: datetime
    attrs: Attributes
    lat: Array
    lon: Array
    fields: dict[str, Field]


class ReadRequest(NamedTuple):
    """Copy the rows and columns `box` of the variable `name` into `out`."""

    name: str
    box: tuple[slice, slice]
    out: Array


def read_attributes(source: Mapping[Any, Any], names: Sequence[str]) -> Attributes:
    """Return those of `names` that `source` has, with text decoded and one-element arrays as scalars."""
    attributes = {}
    for name in names:
        if name not in source or isinstance(value := source[name], h5py.Empty):
            continue
        if isinstance(value, np.ndarray) and value.size == 1:
            value = value.flat[0]
        if isinstance(value, bytes):
            value = value.decode(errors="replace")
        elif isinstance(value, str):
            value = value.encode(errors="replace").decode()  # h5py escapes invalid bytes as surrogates
        attributes[name] = value
    return attributes


def validate_axis_shape(name: str, shape: tuple[int, ...]) -> None:
    if len(shape) != 1 or not 0 < shape[0] <= MAX_AXIS_SIZE:
        raise ValueError(f"{name} is not a list of 1 to {MAX_AXIS_SIZE:,} coordinates")


def read_field(name: str, dtype: np.dtype[Any], source: Mapping[Any, Any]) -> Field:
    """Describe the variable `name` from its attributes, `source`. Raise ValueError if they are unusable."""
    if dtype.kind not in "iuf":
        raise ValueError(f"{name} has type {dtype}, which is not numeric")
    dtype = dtype.newbyteorder("=")
    attrs = read_attributes(source, ("standard_name", "units", *_PACKING_ATTRIBUTES))
    for key in _PACKING_ATTRIBUTES:
        try:
            float(str(attrs.get(key, 0)))
        except ValueError:
            raise ValueError(f"{name}:{key} is {attrs[key]!r}, not a number") from None
    packed = PackedArray(np.empty(0, dtype), attrs)
    if not (packed.scale and math.isfinite(packed.scale) and math.isfinite(packed.offset)):
        raise ValueError(f"{name} has scale_factor {packed.scale:g} and add_offset {packed.offset:g}")
    if "_FillValue" in attrs:
        attrs["_FillValue"] = packed.fill
    # The mask's bits combine beyond its declared range: GAMSSA declares a valid_max of 8.
    bounds = {} if name == MASK else read_attributes(source, _RANGE_ATTRIBUTES)
    low, high = _get_valid_range(packed, bounds)
    if low > -math.inf or high < math.inf:
        attrs["_FillValue"] = packed.fill
    return Field(dtype, attrs, (low, high))


def _get_valid_range(packed: PackedArray, bounds: Attributes) -> tuple[float, float]:
    """Return the packed limits, infinite where none applies. xarray does not decode these attributes."""
    low, high = bounds.get("valid_min"), bounds.get("valid_max")
    if np.shape(bounds.get("valid_range", ())) == (2,):
        low, high = bounds["valid_range"]

    def get_interpretations(bound: Any) -> list[float]:
        if not isinstance(bound, np.integer | np.floating):
            return []
        # CF requires the packed type. Producers that write a float mean packed or unpacked units.
        if isinstance(bound, np.floating) and packed.stored.dtype.kind != "f":
            return [bound.item(), round((float(str(bound)) - packed.offset) / packed.scale, 6)]
        return [bound.item()]

    low, high = (
        min(get_interpretations(low), default=-math.inf),
        max(get_interpretations(high), default=math.inf),
    )
    return (low, high) if low <= high else (-math.inf, math.inf)
