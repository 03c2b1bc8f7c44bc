"""A region's slice: its cells of a granule, with land, ice and what is outside its outline masked."""

from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from sst_platform.netcdf.cf_attributes import set_cf_attributes
from sst_platform.netcdf.range_cache import InMemoryFile
from sst_platform.netcdf.raster import (
    ERROR,
    ICE,
    ICE_BIT,
    IN_REGION,
    IS_ICE,
    LAKE_BIT,
    LAND_BIT,
    MASK,
    RIVER_BIT,
    SST,
    Array,
    PackedArray,
    Raster,
)
from sst_platform.netcdf.reader import GranuleReader
from sst_platform.regions.region import Region
from sst_platform.regions.windows import Window, find_cells_within

# MUR stores no ice fraction over open water, nor along frozen coasts, where it reports about -1.8 °C.
FREEZING_DEGC = -1.7


@dataclass(frozen=True)
class Slice:
    raster: Raster
    water: Array
    """The region's cells that are open water or ice."""
    is_open_water: Array
    """The open-water cells, which are the only ones with a temperature."""

    @classmethod
    def from_raster(cls, raster: Raster) -> "Slice":
        """Classify the cells of a granule's subset or of a stored slice, and mask all but open water."""
        fields = dict(raster.fields)
        flags = _get_mask_flags(raster)
        # Masking removes the temperatures that `_detect_ice` reads, so a slice records its result.
        is_ice = fields[IS_ICE].stored == 1 if IS_ICE in fields else _detect_ice(raster, flags)
        # The bits are independent: some products set the land bit on inland water too.
        is_land = flags & (LAND_BIT | LAKE_BIT | RIVER_BIT) == LAND_BIT
        water = (fields[SST].is_present() | is_ice) & ~is_land
        if IN_REGION in fields:
            water &= fields[IN_REGION].stored == 1
        is_open_water = water & ~is_ice
        if IS_ICE not in fields:
            fields |= {
                name: fields[name].mask_outside(is_open_water) for name in (SST, ERROR) if name in fields
            }
            fields[IS_ICE] = PackedArray((water & is_ice).view(np.int8), {})
        fields = {name: set_cf_attributes(name, field) for name, field in fields.items()}
        return cls(replace(raster, fields=fields), water, is_open_water)


def _get_mask_flags(raster: Raster) -> Array:
    """Return each cell's GHRSST mask bits, or 0 where the mask has no value."""
    flags = np.zeros(raster.fields[SST].stored.shape, np.int8)
    if mask := raster.fields.get(MASK):
        np.copyto(flags, mask.stored, where=mask.is_present(), casting="unsafe")
    return flags


def _detect_ice(raster: Raster, flags: Array) -> Array:
    """Classify cells by ice fraction or, where it is missing, by the ice bit of `flags` or temperature."""
    is_ice: Array = (flags & ICE_BIT != 0) | raster.fields[SST].is_at_most_degc(FREEZING_DEGC)
    if fraction := raster.fields.get(ICE):
        # A cell with neither value was not analysed, whatever its flag: GAMSSA has 299.
        is_ice &= ~fraction.is_present() & raster.fields[SST].is_present()
        is_ice |= fraction.is_at_least(raster.attrs["ice_threshold"])
    return is_ice


def make_slice(subset: Raster, region: Region, ice_threshold: float, granule_name: str) -> Slice:
    """Return the slice of `region` from `subset`, a window of the granule `granule_name`.

    Cells with an ice fraction of at least `ice_threshold` are masked.
    """
    fields = dict(subset.fields)
    if region.outline:
        in_region = np.zeros(fields[SST].stored.shape, np.int8)
        box, cells = find_cells_within(region.outline, subset.lat, subset.lon)
        in_region[box] = cells
        fields[IN_REGION] = PackedArray(in_region, {})
    attrs = {
        "title": "Sea surface temperature",
        **subset.attrs,
        "Conventions": "CF-1.8",
        "source_granule": granule_name,
        # A granule's name is its time, a hyphen, and the product.
        "source_product": str(subset.attrs.get("id") or granule_name.partition("-")[2].rpartition(".")[0]),
        "region": region.name,
        "ice_threshold": ice_threshold,
        "history": (
            f"Cut by Cove. Cells with an ice fraction of {ice_threshold:g} or more are masked, as are cells "
            f"with no ice fraction that the mask flags as ice or that are at or below {FREEZING_DEGC:g} degC."
        ),
    }
    attrs.pop("id", None)  # it identifies the product, not this file
    return Slice.from_raster(replace(subset, fields=fields, attrs=attrs))


def load_slice(content: bytes) -> Slice:
    """Parse the NetCDF `content` of a stored slice. Raise UnreadableGranuleError if it is invalid."""
    with closing(GranuleReader(InMemoryFile(content), (SST, ERROR, MASK, ICE, IN_REGION, IS_ICE))) as reader:
        lat, lon = reader.lat, reader.lon
        [raster] = reader.read_windows([Window(slice(0, lat.size), (slice(0, lon.size),), lat, lon)])
    return Slice.from_raster(raster)
