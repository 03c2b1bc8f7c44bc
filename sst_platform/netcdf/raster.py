"""A day's fields on a latitude-longitude grid, in the granule's packed representation."""

import math
import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Attributes = dict[str, Any]

SST, ERROR, MASK, ICE = "analysed_sst", "analysis_error", "mask", "sea_ice_fraction"
IN_REGION, IS_ICE = "in_region", "is_ice"
LAND_BIT, LAKE_BIT, ICE_BIT, RIVER_BIT = 2, 4, 8, 16
ZERO_CELSIUS = 273.15

# Not `history`: MUR's final files mention the near-real-time run there too.
_PRELIMINARY_PATTERN = re.compile(r"nrt\b|near.real.time|interim|preliminary", re.IGNORECASE)


@dataclass(frozen=True)
class PackedArray:
    """One variable, with the CF attributes that unpack its stored values."""

    stored: Array
    attrs: Attributes

    @property
    def fill(self) -> Any:
        dtype = self.stored.dtype
        if "_FillValue" in self.attrs or dtype.kind == "f":
            return dtype.type(self.attrs.get("_FillValue", np.nan))
        return dtype.type(np.iinfo(dtype).max if dtype.kind == "u" else np.iinfo(dtype).min)

    # Both go through str so that a float32 0.01 is 0.01, not 0.00999999978.
    @property
    def scale(self) -> float:
        return float(str(self.attrs.get("scale_factor", 1)))

    @property
    def offset(self) -> float:
        return float(str(self.attrs.get("add_offset", 0)))

    def is_present(self) -> Array:
        present: Array = self.stored != self.fill
        return present & ~np.isnan(self.stored) if self.stored.dtype.kind == "f" else present

    def is_at_least(self, value: float) -> Array:
        return self._compare_packed((value - self.offset) / self.scale, is_lower_bound=self.scale > 0)

    def is_at_most_degc(self, limit_degc: float) -> Array:
        return self._compare_packed(
            (limit_degc - self.to_celsius(0)) / self.scale, is_lower_bound=self.scale < 0
        )

    def _compare_packed(self, bound: float, *, is_lower_bound: bool) -> Array:
        """Return where a value is present and within `bound`. Unpacking could turn 15 into 0.14999999."""
        bound = round(bound, 6)
        if self.stored.dtype.kind != "f" and math.isfinite(bound):
            bound = math.ceil(bound) if is_lower_bound else math.floor(bound)
        return self.is_present() & (self.stored >= bound if is_lower_bound else self.stored <= bound)

    @property
    def is_celsius(self) -> bool:
        """GHRSST specifies kelvin, but some copies are in Celsius."""
        return str(self.attrs.get("units", "")).strip().lower().endswith(("celsius", "c"))

    def to_celsius(self, stored: Any) -> Any:
        """Unpack temperatures to degrees Celsius."""
        return stored * self.scale + self.offset - (0 if self.is_celsius else ZERO_CELSIUS)

    def mask_outside(self, is_selected: Array) -> "PackedArray":
        stored = np.full_like(self.stored, self.fill)
        np.copyto(stored, self.stored, where=is_selected)
        return PackedArray(stored, {**self.attrs, "_FillValue": self.fill})


@dataclass(frozen=True)
class Raster:
    time: datetime
    lat: Array
    lon: Array
    fields: dict[str, PackedArray]
    attrs: Attributes

    @property
    def is_final(self) -> bool:
        return not _PRELIMINARY_PATTERN.search(
            f"{self.attrs.get('product_version', '')} {self.attrs.get('title', '')}"
        )
