"""Regional records of sea surface temperature, subset from GHRSST L4 granules."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sst_platform.timeseries import open_slices

__all__ = ["open_slices"]


def __getattr__(name: str) -> Any:
    # Lazy, because `cove status` imports this package and xarray takes a second to import.
    if name == "open_slices":
        from sst_platform.timeseries import open_slices

        return open_slices
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
