"""Detects a replacement granule that downgrades a published day."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from platform_core.partitions.commit_record import CommitRecord
from platform_core.partitions.reader import CorruptPartitionError, read_record
from platform_core.storage.base import Store
from sst_platform.tables.schemas import DAILY, SLICE_FILE

Provenance = Mapping[str, Any]  # has the keys `granule`, `product` and `is_final`


def find_downgrades(store: Store, published_prefix: str, record: CommitRecord) -> list[str]:
    """Describe a product change or loss of finality from `published_prefix` in `store` to `record`.

    Return an empty list if there is none, or if the published version is unreadable.
    """
    stored, new = _read_provenance(store, published_prefix), record.details
    if stored is None:
        return []
    if stored["product"] != new["product"]:
        return [
            f"{new['granule']} (product {new['product']}) would replace "
            f"the stored {stored['granule']} (product {stored['product']})"
        ]
    if stored["is_final"] and not new["is_final"]:
        return [f"the near-real-time {new['granule']} would replace the stored final {stored['granule']}"]
    return []


def _read_provenance(store: Store, prefix: str) -> Provenance | None:
    """Read the provenance from any of the three files under `prefix`. Return None if none is readable."""
    with suppress(CorruptPartitionError):
        return read_record(store, prefix).details
    import pyarrow as pa

    from sst_platform.ingestion.slices import load_slice
    from sst_platform.netcdf.reader import UnreadableGranuleError

    if content := store.read_if_present(f"{prefix}/{DAILY.file}"):
        with suppress(pa.ArrowException, OSError):
            return DAILY.read_rows(content)[0]
    if content := store.read_if_present(f"{prefix}/{SLICE_FILE}"):
        with suppress(UnreadableGranuleError, KeyError):
            raster = load_slice(content).raster
            granule, product = raster.attrs["source_granule"], raster.attrs["source_product"]
            return {"granule": granule, "product": product, "is_final": raster.is_final}
    return None
