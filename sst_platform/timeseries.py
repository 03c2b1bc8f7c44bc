"""Opens a region's published slices as one lazy xarray Dataset."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from xarray.backends import BackendArray
from xarray.core import indexing

from platform_core.days import format_days, parse_day
from platform_core.errors import UsageError
from platform_core.ledger import Entries, Ledger
from platform_core.partitions.commit_record import CommitRecord
from platform_core.partitions.reader import read_file, read_record
from platform_core.storage import open_store
from platform_core.storage.base import Store
from sst_platform.ingestion.fingerprints import mark_outdated, parse_definition
from sst_platform.ingestion.slices import load_slice
from sst_platform.netcdf.raster import IN_REGION, IS_ICE, MASK, SST, ZERO_CELSIUS, Array, Raster
from sst_platform.netcdf.writer import AXES
from sst_platform.settings import SstSettings
from sst_platform.tables.schemas import SLICE_FILE, get_dataset_name

CELSIUS = "sst_degc"
_PACKING = ("scale_factor", "add_offset", "_FillValue")
_FLAGS = (MASK, IN_REGION, IS_ICE)
_DAILY_ATTRIBUTES = ("title", "product_version", "date_created", "source_granule")


def open_slices(
    region: str = "great_lakes",
    first: date | str | None = None,
    last: date | str | None = None,
    *,
    store: str | None = None,
) -> xr.Dataset:
    """Return the published days of `region` from `first` to `last` inclusive, as a lazily read Dataset.

    A bound of None is open. `store` is a directory or `s3://` URL, and defaults to the `store` setting.
    Raises UsageError if the range has no slices, or spans several products, grids or region definitions.
    """
    data_store = open_store(store)
    start, end = _parse_day(first or date.min), _parse_day(last or date.max)
    if not (entries := Ledger(data_store, get_dataset_name(region)).read()):
        raise UsageError(f"{data_store.root} has no region {region}. {_describe_regions(data_store)}")
    entries = _mark_outdated(entries, region)
    published = {day: entry.folder for day, entry in sorted(entries.items()) if entry.folder}
    prefixes = {day: prefix for day, prefix in published.items() if start <= day <= end}
    if not prefixes:
        hint = f"it has {format_days(published)}" if published else "`cove sst sync` fetches them"
        raise UsageError(f"{data_store.root} has no slices of {region} in the requested range; {hint}.")
    with ThreadPoolExecutor(data_store.read_concurrency) as pool:
        records = list(pool.map(partial(read_record, data_store), prefixes.values()))
    _validate_single_grid(region, list(prefixes), records)

    latest_raster = _read_raster(data_store, records[-1])
    attributes_by_name = {CELSIUS: {"long_name": "temperature of open water", "units": "degree_Celsius"}} | {
        name: {key: value for key, value in field.attrs.items() if key not in _PACKING}
        for name, field in latest_raster.fields.items()
    }
    # `_LazyVariable` converts the days that are stored in Celsius.
    attributes_by_name[SST]["units"] = "kelvin"
    shape = (len(records), latest_raster.lat.size, latest_raster.lon.size)
    variables = {
        name: (
            tuple(AXES),
            indexing.LazilyIndexedArray(_LazyVariable(data_store, records, name, shape)),
            attrs,
        )
        for name, attrs in attributes_by_name.items()
    }
    coords = {
        "time": pd.to_datetime(list(prefixes)),
        "lat": ("lat", latest_raster.lat, AXES["lat"]),
        "lon": ("lon", latest_raster.lon, AXES["lon"]),
        "is_final": ("time", [record.details["is_final"] for record in records]),
        "is_outdated": ("time", [entries[day].outdated_definition is not None for day in prefixes]),
    }
    return xr.Dataset(
        variables,
        coords,
        {key: value for key, value in latest_raster.attrs.items() if key not in _DAILY_ATTRIBUTES},
    )


def _mark_outdated(entries: Entries, region_name: str) -> Entries:
    """Return `entries` unchanged if the settings do not define `region_name`."""
    settings = SstSettings.load()
    region = next((candidate for candidate in settings.active_regions if candidate.name == region_name), None)
    return mark_outdated(entries, region, settings.ice_threshold) if region else entries


def _parse_day(value: date | str) -> date:
    if isinstance(value, str):
        return parse_day(value, datetime.now(UTC).date())
    return date(value.year, value.month, value.day)  # it may be a datetime or a Timestamp


def _describe_regions(store: Store) -> str:
    if names := store.list_directories("sst"):
        return f"It has {', '.join(names)}. A single lake's cells are in the slices of great_lakes."
    return "`cove sst sync` fetches its days."


class _LazyVariable(BackendArray):
    """One variable across days, each unpacked by its own file's attributes."""

    def __init__(
        self, store: Store, records: Sequence[CommitRecord], name: str, shape: tuple[int, int, int]
    ) -> None:
        self.store, self.records, self.name = store, records, name
        self.shape = shape
        # int16 holds the signed and the unsigned bytes in which products store flags.
        self.dtype = np.dtype("i2" if name in _FLAGS else "f8" if name in (SST, CELSIUS) else "f4")

    def __getitem__(self, key: indexing.ExplicitIndexer) -> Any:
        support = indexing.IndexingSupport.OUTER_1VECTOR
        return indexing.explicit_indexing_adapter(key, self.shape, support, self._read_values)

    def _read_values(self, key: tuple[Any, ...]) -> Array:
        days, rows, cols = (np.arange(size)[index] for size, index in zip(self.shape, key, strict=True))
        out = np.full((days.size, rows.size, cols.size), 0 if self.name in _FLAGS else np.nan, self.dtype)

        def read_day(day_index: int, day_values: Array) -> None:
            fields = _read_raster(self.store, self.records[day_index]).fields
            if field := fields.get(SST if self.name == CELSIUS else self.name):
                cells = np.ix_(rows.ravel(), cols.ravel())
                stored = field.stored[cells].astype("f8")
                values = stored * field.scale + field.offset
                if self.name == CELSIUS:
                    values = field.to_celsius(stored)
                elif self.name == SST and field.is_celsius:
                    values += ZERO_CELSIUS
                np.copyto(day_values, values, where=field.is_present()[cells], casting="unsafe")

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(read_day, days.ravel(), out))
        return out.reshape(days.shape + rows.shape + cols.shape)


def _read_raster(store: Store, record: CommitRecord) -> Raster:
    return load_slice(read_file(store, record, SLICE_FILE)).raster


def _validate_single_grid(region: str, days: Sequence[date], records: Sequence[CommitRecord]) -> None:
    groups: dict[tuple[str, str, str], list[date]] = {}
    for day, record in zip(days, records, strict=True):
        grid_key = (record.details["product"], record.details["_grid"], parse_definition(record.fingerprint))
        groups.setdefault(grid_key, []).append(day)
    if len(groups) > 1:
        description = "; ".join(
            f"{product} on {format_days(group_days)}" for (product, *_), group_days in groups.items()
        )
        option = " with --refresh" if len({product for product, *_ in groups}) > 1 else ""
        raise UsageError(
            f"{region} has more than one product, box or ice_threshold in that range ({description}). "
            f"Sync the range{option} to give its days one definition, or open a narrower range."
        )
