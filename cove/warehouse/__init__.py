"""The DuckDB warehouse. `connect()` reads it; `cove.warehouse.build` writes it."""

from cove.warehouse.reading import connect

__all__ = ["connect"]
