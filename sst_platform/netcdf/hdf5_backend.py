"""Reads a granule in GHRSST's standard NetCDF-4 layout, transferring little more than the chunks needed."""

import re
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import Any

import h5py
import numpy as np

from sst_platform.netcdf.chunks import SubsetRead, Variable, read_subsets
from sst_platform.netcdf.layout import (
    FILE_ATTRIBUTES,
    NETCDF3_SIGNATURE,
    Field,
    Header,
    ReadRequest,
    UnsupportedLayoutError,
    read_attributes,
    read_field,
    validate_axis_shape,
)
from sst_platform.netcdf.range_cache import RangeCache, RangeFile
from sst_platform.netcdf.raster import SST, Array

# MUR keeps its headers in the first 47 kB and its coordinates in the last 92 kB.
HEAD_BYTES, TAIL_BYTES = 64 * 1024, 112 * 1024

_TIME_UNITS = re.compile(
    r"(days|hours|minutes|seconds) since ((?:19|20)\d\d-\d\d-\d\d(?:[ T]\d\d:\d\d:\d\d)?) ?(?:UTC|Z)?"
)
_CALENDARS = ("standard", "gregorian", "proleptic_gregorian")


class Hdf5Backend:
    """Raises UnsupportedLayoutError for any other layout, and for encodings that need a CF decoder."""

    def __init__(self, file: RangeFile, field_names: Sequence[str]) -> None:
        self._cache = RangeCache(file)
        self._cache.fetch_spans([(0, HEAD_BYTES), (file.size - TAIL_BYTES, file.size)])
        if self._cache.run_steps([self._read_signature]) == [NETCDF3_SIGNATURE]:
            raise UnsupportedLayoutError("NetCDF-3")
        [self._hdf5] = self._cache.run_steps([partial(h5py.File, self._cache, "r")])
        self._variables: dict[str, Variable] = {}
        try:
            self.header = self._read_header(field_names)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._hdf5.close()
        self._cache.close()

    def read_values(self, requests: Sequence[ReadRequest]) -> None:
        read_subsets(
            self._cache, [SubsetRead(self._variables[name], box, out) for name, box, out in requests]
        )

    def _read_signature(self) -> bytes | None:
        self._cache.seek(0)
        return self._cache.read(len(NETCDF3_SIGNATURE))

    def _read_header(self, field_names: Sequence[str]) -> Header:
        steps: list[Callable[[], Any]] = [
            # First, so that a file with no temperatures is rejected before the other backend downloads it.
            *(partial(self._open_field, name) for name in field_names),
            self._read_time,
            lambda: read_attributes(self._hdf5.attrs, FILE_ATTRIBUTES),
            *(partial(self._read_axis, name) for name in ("lat", "lon")),
        ]
        *opened_fields, time, attrs, lat, lon = self._cache.run_steps(steps)
        fields = {}
        for name, opened_field in zip(field_names, opened_fields, strict=True):
            if opened_field:
                self._variables[name], fields[name] = opened_field
                if self._variables[name].dataset.shape != (1, lat.size, lon.size):
                    raise UnsupportedLayoutError(f"the dimensions of {name}")
        if lat.size == lon.size and self._cache.run_steps([self._is_transposed]) == [True]:
            raise UnsupportedLayoutError("lon before lat")
        return Header(time, attrs, lat, lon, fields)

    def _is_transposed(self) -> bool:
        """On a square grid, the shape does not distinguish (time, lon, lat) from (time, lat, lon)."""
        ids = read_attributes(self._variables[SST].dataset.attrs, ["_Netcdf4Coordinates"])
        lon_ids = read_attributes(self._hdf5["lon"].attrs, ["_Netcdf4Dimid"])
        return bool(ids and lon_ids and ids["_Netcdf4Coordinates"][1] == lon_ids["_Netcdf4Dimid"])

    def _open_coordinate(self, name: str) -> h5py.Dataset:
        dataset = self._open_dataset(name)
        if dataset is None or "scale_factor" in dataset.attrs or "add_offset" in dataset.attrs:
            raise UnsupportedLayoutError(f"no unpacked coordinate named {name}")
        return dataset

    def _open_dataset(self, name: str) -> h5py.Dataset | None:
        if name not in self._hdf5:
            return None
        if not isinstance(dataset := self._hdf5[name], h5py.Dataset):
            raise ValueError(f"{name} is not a variable")
        return dataset

    def _read_time(self) -> datetime:
        time = self._open_coordinate("time")
        attrs = read_attributes(time.attrs, ["units", "calendar"])
        units = _TIME_UNITS.fullmatch(str(attrs.get("units")))
        if (
            not units
            or time.shape != (1,)
            or str(attrs.get("calendar", "standard")).lower() not in _CALENDARS
        ):
            raise UnsupportedLayoutError("the encoding of time")
        return datetime.fromisoformat(units[2]) + timedelta(**{units[1]: float(time[0])})

    def _read_axis(self, name: str) -> Array:
        axis = self._open_coordinate(name)
        validate_axis_shape(name, axis.shape)
        return np.asarray(axis[:], axis.dtype.newbyteorder("="))

    def _open_field(self, name: str) -> tuple[Variable, Field] | None:
        if (dataset := self._open_dataset(name)) is None:
            if name == SST:
                raise ValueError(f"it has no {SST}")
            return None
        attrs = dataset.attrs
        field = read_field(name, dataset.dtype, attrs)
        if "_Unsigned" in attrs or (
            "missing_value" in attrs and np.any(attrs["missing_value"] != field.attrs.get("_FillValue"))
        ):
            raise UnsupportedLayoutError(f"the encoding of {name}")
        return Variable(dataset), field
