"""Writes small granules with netCDF4, and slices them in process."""

from contextlib import closing
from datetime import datetime

import netCDF4
import numpy as np

from sst_platform.ingestion.slices import make_slice
from sst_platform.netcdf.range_cache import InMemoryFile
from sst_platform.netcdf.reader import GranuleReader
from sst_platform.regions.region import Region
from sst_platform.regions.windows import find_window

LAT, LON = np.arange(40.5, 50), np.arange(-39.5, -30)
REGION = Region.from_box("test", (40, 50), (-40, -30))
TIME = datetime(2020, 1, 1, 12)


def make_variables(lat=LAT, lon=LON):
    """Return packed values and attributes by name, for ice-free sea at 10 degC with an error of 0.4."""
    shape = (lat.size, lon.size)
    kelvin = {"units": "kelvin", "scale_factor": 0.01}
    return {
        "analysed_sst": (np.full(shape, 1000, "i2"), kelvin | {"add_offset": 273.15}),
        "analysis_error": (np.full(shape, 40, "i2"), dict(kelvin)),
        "sea_ice_fraction": (np.zeros(shape, "i1"), {"scale_factor": 0.01}),
        "mask": (np.ones(shape, "i1"), {}),
    }


def write_granule(
    path,
    variables,
    *,
    lat=LAT,
    lon=LON,
    file_format="NETCDF4",
    axis_names=("lat", "lon"),
    dimensions=None,
    time_units="seconds since 1981-01-01 00:00:00",
    **storage,
):
    """Write a granule for TIME and return its bytes. `dimensions` defaults to time and `axis_names`."""
    dimensions = dimensions or ("time", *axis_names)
    is_transposed = dimensions[-1] == axis_names[0]
    with netCDF4.Dataset(path, "w", format=file_format) as granule:
        granule.createDimension("depth", 1)
        for name, values, dtype, units in (
            ("time", [netCDF4.date2num(TIME, time_units)], "f8", time_units),
            (axis_names[0], lat, "f4", "degrees_north"),
            (axis_names[1], lon, "f4", "degrees_east"),
        ):
            granule.createDimension(name, len(values))
            granule.createVariable(name, dtype, (name,))[:] = values
            granule[name].units = units
        for name, (values, attributes) in variables.items():
            attributes = dict(attributes)
            fill_value = attributes.pop("_FillValue", np.iinfo(values.dtype).min)
            variable = granule.createVariable(
                name, values.dtype, dimensions, fill_value=fill_value, **storage
            )
            variable.set_auto_maskandscale(False)
            variable.setncatts(attributes)
            variable[:] = (values.T if is_transposed else values).reshape(variable.shape)
    return path.read_bytes()


def slice_granule(content, region=REGION):
    """Return the slice of `region`, or of the complete grid if it is None."""
    with closing(GranuleReader(InMemoryFile(content))) as reader:
        region = region or Region.from_box("grid", reader.lat[[0, -1]].tolist(), reader.lon[[0, -1]].tolist())
        [raster] = reader.read_windows([find_window(region, reader.lat, reader.lon)])
    return make_slice(raster, region, 0.15, "granule.nc")
