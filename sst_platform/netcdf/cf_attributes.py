"""The CF attributes of a slice's variables. A granule's own are not copied: MUR's are not valid CF."""

import numpy as np

from sst_platform.netcdf.raster import ERROR, ICE, IN_REGION, IS_ICE, MASK, SST, PackedArray

_SST_STANDARD_NAMES = (
    "sea_surface_foundation_temperature",
    "sea_surface_skin_temperature",
    "sea_surface_subskin_temperature",
    "sea_water_temperature",
)
_ATTRIBUTES = {
    SST: {
        "long_name": "analysed sea surface temperature",
        "standard_name": "sea_surface_temperature",
        "units": "kelvin",
    },
    ERROR: {"long_name": "estimated error standard deviation of analysed_sst", "units": "kelvin"},
    ICE: {"long_name": "sea ice area fraction", "standard_name": "sea_ice_area_fraction", "units": "1"},
    MASK: {
        "long_name": "sea/land field composite mask",
        "flag_meanings": "water land optional_lake_surface sea_ice optional_river_surface",
    },
    IN_REGION: {"long_name": "1 inside the region's outline, else 0"},
    IS_ICE: {"long_name": "1 where the region's water is masked as ice, else 0"},
}


def set_cf_attributes(name: str, field: PackedArray) -> PackedArray:
    """Return `field` with its own packing and the standard description of the variable `name`."""
    packing = {
        key: field.attrs[key] for key in ("scale_factor", "add_offset", "_FillValue") if key in field.attrs
    }
    attrs = _ATTRIBUTES[name] | packing
    if name == SST and field.is_celsius:
        attrs["units"] = "degree_Celsius"
    if name == SST and (standard_name := str(field.attrs.get("standard_name"))) in _SST_STANDARD_NAMES:
        attrs["standard_name"] = standard_name
    if name == MASK:
        attrs["flag_masks"] = np.array([1, 2, 4, 8, 16], field.stored.dtype)
    return PackedArray(field.stored, attrs)
