"""Writes a raster as compressed NetCDF-4."""

import io
import pickle
from datetime import datetime
from functools import lru_cache

import h5py
import numpy as np
from isal import isal_zlib

from sst_platform.netcdf.raster import Array, Attributes, Raster

EPOCH = datetime(1981, 1, 1)
# Tiling lets a reader decompress only the area that it requests.
MAX_TILE_SHAPE = (1024, 1024)
COMPRESSION_LEVEL = 1

AXES = {
    "time": {"standard_name": "time", "axis": "T", "units": f"seconds since {EPOCH}", "calendar": "standard"},
    "lat": {"standard_name": "latitude", "axis": "Y", "units": "degrees_north"},
    "lon": {"standard_name": "longitude", "axis": "X", "units": "degrees_east"},
}
# GHRSST grids are on WGS 84. CF tools read the parameters; GDAL and PROJ read the EPSG code from the WKT.
CRS_VARIABLE = "crs"
CRS_ATTRIBUTES = {
    "grid_mapping_name": "latitude_longitude",
    "semi_major_axis": 6378137.0,
    "inverse_flattening": 298.257223563,
    "longitude_of_prime_meridian": 0.0,
    "crs_wkt": (
        'GEOGCS["WGS 84",DATUM["WGS_1984",SPHEROID["WGS 84",6378137,298.257223563]],PRIMEM["Greenwich",0],'
        'UNIT["degree",0.0174532925199433],AXIS["Latitude",NORTH],AXIS["Longitude",EAST],'
        'AUTHORITY["EPSG","4326"]]'
    ),
}


def to_netcdf(raster: Raster) -> bytes:
    """Return `raster` as NetCDF-4. The output is deterministic.

    Tiles are compressed here, by ISA-L: on a mostly masked slice it is nine times as fast as libdeflate,
    and HDF5 would use the still slower zlib, under h5py's global lock.
    """
    height, width = (
        _get_tile_size(raster.lat.size, MAX_TILE_SHAPE[0]),
        _get_tile_size(raster.lon.size, MAX_TILE_SHAPE[1]),
    )
    tiles = {
        name: {
            (0, row, col): _compress_tile(
                field.stored[row : row + height, col : col + width], (height, width)
            )
            for row in range(0, raster.lat.size, height)
            for col in range(0, raster.lon.size, width)
        }
        for name, field in raster.fields.items()
    }
    variables = {name: (field.fill, field.attrs) for name, field in raster.fields.items()}
    buffer = io.BytesIO(_build_template(pickle.dumps((raster.lat, raster.lon, (height, width), variables))))
    with h5py.File(buffer, "r+") as file:
        _write_attributes(file, raster.attrs)
        file["time"][0] = (raster.time - EPOCH).total_seconds()
        for name, chunks in tiles.items():
            variable = h5py.h5d.open(file.id, name.encode())
            for origin, chunk in chunks.items():
                variable.write_direct_chunk(origin, chunk)
    return buffer.getvalue()


@lru_cache(maxsize=16)
def _build_template(layout: bytes) -> bytes:
    """Return a file with no data, which a region's days share and which is most of the cost of a write.

    `layout` is pickled so that it is a hashable cache key.
    """
    lat, lon, tile, variables = pickle.loads(layout)
    buffer = io.BytesIO()
    with h5py.File(buffer, "w", track_order=True) as file:
        for name, values in zip(AXES, ([0.0], lat, lon), strict=True):
            axis = file.create_dataset(name, data=values, track_order=True)
            axis.make_scale(name)
            _write_attributes(axis, AXES[name])
        _write_attributes(
            file.create_dataset(CRS_VARIABLE, data=np.int32(0), track_order=True), CRS_ATTRIBUTES
        )
        for name, (fill, attrs) in variables.items():
            variable = file.create_dataset(
                name,
                (1, lat.size, lon.size),
                fill.dtype.newbyteorder("<"),
                chunks=(1, *tile),
                shuffle=True,
                compression="gzip",
                compression_opts=COMPRESSION_LEVEL,
                fillvalue=fill,
                track_order=True,
            )
            _write_attributes(variable, attrs | {"grid_mapping": CRS_VARIABLE})
            for dimension, axis_name in zip(variable.dims, AXES, strict=True):
                dimension.attach_scale(file[axis_name])
    return buffer.getvalue()


def _compress_tile(values: Array, shape: tuple[int, int]) -> bytes:
    """HDF5's shuffle and deflate filters. A chunk at the grid's edge is padded to the full shape."""
    planes = np.zeros((values.itemsize, *shape), np.uint8)
    data_planes = planes[:, : values.shape[0], : values.shape[1]]
    # Casting and shifting are vectorised, and strided byte access is not.
    data_planes[0] = bits = values.view(f"u{values.itemsize}")
    for index in range(1, values.itemsize):
        np.right_shift(bits, 8 * index, out=data_planes[index], casting="unsafe")
    return isal_zlib.compress(planes.data, COMPRESSION_LEVEL)


def _get_tile_size(size: int, max_size: int) -> int:
    return -(-size // -(-size // max_size))


def _write_attributes(target: h5py.HLObject, attrs: Attributes) -> None:
    # Fixed-length text is NetCDF's classic attribute type, which every tool reads.
    stored = target.attrs
    for name, value in attrs.items():
        stored[name] = np.bytes_(value.encode()) if isinstance(value, str) else np.atleast_1d(value)
