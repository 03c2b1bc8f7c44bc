"""Reads any other granule through xarray, from a complete copy of the file."""

import errno
import io
import itertools
import mmap
import os
import tempfile
import threading
import warnings
from collections.abc import Hashable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import datetime
from typing import IO, Any

import h5netcdf
import h5py
import netCDF4
import numpy as np
import xarray as xr

from sst_platform.netcdf.chunks import Variable
from sst_platform.netcdf.global_heap import validate_global_heap
from sst_platform.netcdf.layout import (
    FILE_ATTRIBUTES,
    NETCDF3_SIGNATURE,
    Field,
    Header,
    ReadRequest,
    read_attributes,
    read_field,
    validate_axis_shape,
)
from sst_platform.netcdf.range_cache import FetchError, RangeFile, read_range
from sst_platform.netcdf.raster import SST, Array, PackedArray

DOWNLOAD_BLOCK_BYTES = 16 * 1024**2

# CF allows a missing_value beside a different _FillValue, and decoding both as missing is correct.
warnings.filterwarnings("ignore", "variable 'values' has multiple fill values", xr.SerializationWarning)

# netCDF-C is not thread-safe, and xarray locks only some of its calls.
_NETCDF_LOCK = threading.Lock()
# A coordinate's names and its CF units.
_LATITUDE = ("lat", "latitude"), ("degrees_north", "degree_north", "degrees_n", "degree_n")
_LONGITUDE = ("lon", "longitude"), ("degrees_east", "degree_east", "degrees_e", "degree_e")


class XarrayBackend:
    def __init__(self, file: RangeFile, field_names: Sequence[str]) -> None:
        with ExitStack() as stack:
            local_file = _download_file(file, stack)
            self._dataset = _open_dataset(local_file, field_names, stack)
            with _call_netcdf():
                self.header = self._read_header(field_names)
            self._resources = stack.pop_all()

    def close(self) -> None:
        self._resources.close()

    def read_values(self, requests: Sequence[ReadRequest]) -> None:
        for name, box, out in requests:
            with _call_netcdf():
                packed = self._variables[name][box].load()
            out[...] = packed.values
            out[np.isnan(_decode_variable(packed))] = PackedArray(out, self.header.fields[name].attrs).fill

    def _read_header(self, field_names: Sequence[str]) -> Header:
        if SST not in self._dataset:
            raise ValueError(f"it has no {SST}")
        (lat_dimension, lat), (lon_dimension, lon) = self._read_axis(*_LATITUDE), self._read_axis(*_LONGITUDE)
        grid = (lat_dimension, lon_dimension)
        self._variables: dict[str, xr.Variable] = {}
        for name in field_names:
            if (variable := self._dataset.variables.get(name)) is None:
                continue
            if not set(grid) <= set(variable.dims) or variable.size != lat.size * lon.size:
                raise ValueError(f"{name} has dimensions {dict(variable.sizes)}, not one day on {grid}")
            indexes = {dimension: 0 for dimension in variable.dims if dimension not in grid}
            self._variables[name] = variable.isel(indexes).transpose(*grid)
        fields = {name: _read_field(name, variable) for name, variable in self._variables.items()}
        return Header(
            self._read_time(), read_attributes(self._dataset.attrs, FILE_ATTRIBUTES), lat, lon, fields
        )

    def _read_axis(self, names: Sequence[str], units: Sequence[str]) -> tuple[Hashable, Array]:
        """Return the dimension and values of the temperature's coordinate with one of `names` or `units`."""
        for name, axis in self._dataset.variables.items():
            is_match = str(name).lower() in names or str(axis.attrs.get("units")).lower() in units
            if is_match and axis.ndim == 1 and axis.dims[0] in self._dataset.variables[SST].dims:
                validate_axis_shape(str(name), axis.shape)
                return axis.dims[0], _decode_variable(axis)
        raise ValueError(f"{SST} has no one-dimensional {names[-1]} coordinate")

    def _read_time(self) -> datetime:
        time = self._dataset.variables.get("time")
        if time is None or time.size != 1:
            raise ValueError(f"it has {0 if time is None else time.size:,} values of time, not 1")
        value = _decode_variable(time).flat[0]
        if not isinstance(value, np.datetime64) or np.isnat(value):
            raise ValueError(
                f"time is not a date in the standard calendar: {value}, {time.attrs.get('units')}"
            )
        return datetime.fromisoformat(np.datetime_as_string(value, "s"))


class _HeapValidatingFile(io.RawIOBase):
    """A file for h5py that fails the read of a corrupt global heap."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        start = self._file.tell()

        def read_from_start(size: int) -> bytes:
            self._file.seek(start)
            return self._file.read(size)

        block = read_from_start(len(buffer))
        validate_global_heap(memoryview(block), read_from_start)
        memoryview(buffer).cast("B")[: len(block)] = block
        self._file.seek(start + len(block))
        return len(block)


@contextmanager
def _call_netcdf() -> Iterator[None]:
    """Hold the lock, and name the cause of netCDF-C's error for a read beyond the end of the file."""
    try:
        with _NETCDF_LOCK:
            yield
    except (OSError, RuntimeError) as error:
        if os.strerror(errno.EPERM) in str(error):
            raise ValueError("it is truncated: its header describes data beyond its end") from error
        raise


def _download_file(file: RangeFile, stack: ExitStack) -> IO[bytes]:
    """Return a temporary copy of `file`, which `stack` deletes."""
    try:
        local_file = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        for start in range(0, file.size, DOWNLOAD_BLOCK_BYTES):
            local_file.write(read_range(file, start, min(start + DOWNLOAD_BLOCK_BYTES, file.size)))
        local_file.seek(0)
    except OSError as error:
        raise FetchError(error) from error  # a full disk is not a fault of the granule
    return local_file


def _open_dataset(local_file: IO[bytes], field_names: Sequence[str], stack: ExitStack) -> xr.Dataset:
    """Return the undecoded content of `copy`, which `stack` closes."""
    store: xr.backends.AbstractDataStore
    if local_file.read(len(NETCDF3_SIGNATURE)) == NETCDF3_SIGNATURE:
        # From a path, netCDF-C would read the missing end of a truncated file as zeros.
        content = mmap.mmap(local_file.fileno(), 0, access=mmap.ACCESS_READ)
        with _call_netcdf():
            netcdf3 = netCDF4.Dataset("granule.nc", memory=content)
        stack.callback(_call_netcdf()(netcdf3.close))
        store = xr.backends.NetCDF4DataStore(netcdf3)  # type: ignore[no-untyped-call]
    else:
        hdf5 = stack.enter_context(h5py.File(_HeapValidatingFile(local_file), "r"))
        for variable in (Variable(hdf5[name]) for name in field_names if name in hdf5):
            sizes = zip(variable.dataset.shape, variable.chunks, strict=True)
            for origin in itertools.product(*(range(0, size, step) for size, step in sizes)):
                variable.validate_chunk(*origin)
        store = xr.backends.H5NetCDFStore(
            stack.enter_context(h5netcdf.File(hdf5, "r", decode_vlen_strings=True))
        )
    with _call_netcdf():
        return xr.open_dataset(store, decode_cf=False, cache=False, create_default_indexes=False)


def _decode_variable(variable: xr.Variable) -> Array:
    values = xr.decode_cf(xr.Dataset({"values": variable}), decode_timedelta=False)["values"].to_numpy()
    return values.astype(values.dtype.newbyteorder("="), copy=False)


def _read_field(name: str, variable: xr.Variable) -> Field:
    """Describe the packed values, which a slice keeps, with one fill value for all that are missing."""
    dtype, attrs = variable.dtype, dict(variable.attrs)
    if "missing_value" in attrs:
        attrs.setdefault("_FillValue", np.ravel(attrs["missing_value"])[0])
    if dtype.kind == "i" and attrs.get("_Unsigned") == "true":
        dtype = np.dtype(f"u{dtype.itemsize}")
        for key, value in attrs.items():
            if isinstance(value, np.ndarray | np.generic) and value.dtype == variable.dtype:
                attrs[key] = value.astype(dtype)
    return read_field(name, dtype, attrs)
