"""Reads regional subsets of a GHRSST L4 granule."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

import deflate
import numpy as np

from platform_core.errors import CoveError
from sst_platform.netcdf.hdf5_backend import Hdf5Backend
from sst_platform.netcdf.layout import Header, ReadRequest, UnsupportedLayoutError
from sst_platform.netcdf.range_cache import FetchError, RangeFile
from sst_platform.netcdf.raster import ERROR, ICE, MASK, SST, PackedArray, Raster
from sst_platform.regions.windows import Window


class UnreadableGranuleError(CoveError):
    """The file was fetched, but is not a valid GHRSST L4 granule."""


class Backend(Protocol):
    header: Header

    def read_values(self, requests: Sequence[ReadRequest]) -> None: ...

    def close(self) -> None: ...


class GranuleReader:
    """Reads the variables `fields` of `file`. The constructor reads only the header and the grid.

    An invalid file raises UnreadableGranuleError. A failed fetch raises the source's exception.
    """

    def __init__(self, file: RangeFile, fields: Sequence[str] = (SST, ERROR, MASK, ICE)) -> None:
        with _translate_read_errors():
            self._backend = _open_backend(file, fields)
        header = self._backend.header
        self.time, self.attrs, self.lon = header.time, header.attrs, header.lon
        try:
            with _translate_read_errors():
                self._is_north_first = header.lat[0] > header.lat[-1]
                self.lat = header.lat[::-1] if self._is_north_first else header.lat
                for name, axis, limit in (("latitudes", self.lat, 90.001), ("longitudes", self.lon, 720)):
                    if not ((np.abs(axis) <= limit).all() and (axis[1:] > axis[:-1]).all()):
                        raise ValueError(f"its {name} are out of order or out of range")
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._backend.close()

    def read_windows(self, windows: Sequence[Window]) -> list[Raster]:
        """Return a raster for each of `windows`, reading the file in one pass."""
        rasters, requests = [], []
        for window in windows:
            rows = window.rows
            if self._is_north_first:
                rows = slice(self.lat.size - rows.stop, self.lat.size - rows.start)
            fields = {}
            for name, field in self._backend.header.fields.items():
                out = np.empty((window.lat.size, window.lon.size), field.dtype)
                target = out[::-1] if self._is_north_first else out
                edges = np.cumsum([cols.stop - cols.start for cols in window.cols])[:-1]
                for cols, part in zip(window.cols, np.hsplit(target, edges), strict=True):
                    requests.append(ReadRequest(name, (rows, cols), part))
                fields[name] = PackedArray(out, field.attrs)
            rasters.append(Raster(self.time, window.lat, window.lon, fields, self.attrs))
        with _translate_read_errors():
            self._backend.read_values(requests)
            for name, _, values in requests:
                self._backend.header.fields[name].fill_invalid_values(values)
        return rasters


def _open_backend(file: RangeFile, field_names: Sequence[str]) -> Backend:
    try:
        return Hdf5Backend(file, field_names)
    except UnsupportedLayoutError:
        from sst_platform.netcdf.xarray_backend import XarrayBackend  # slow to import

        return XarrayBackend(file, field_names)


@contextmanager
def _translate_read_errors() -> Iterator[None]:
    """Raise UnreadableGranuleError for an invalid file, and the source's exception for a failed fetch."""
    try:
        yield
    except FetchError as error:
        raise error.cause from error.cause.__cause__
    except (
        OSError,
        RuntimeError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,  # netCDF4 raises it for a corrupt attribute
        OverflowError,
        deflate.DeflateError,
    ) as error:
        raise UnreadableGranuleError(str(error)) from error
