"""Table declarations, from which the parquet schema, the generic rules and the docs are derived."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    import pyarrow as pa

Row = Mapping[str, Any]

MAX_INT = 2**63 - 1  # parquet's INT64


@dataclass(frozen=True)
class Column:
    name: str
    type: Literal["int", "float", "text", "bool", "date", "timestamp"]  # timestamps are UTC
    description: str
    nullable: bool = False
    low: float | None = None
    high: float | None = None

    def is_in_range(self, value: float) -> bool:
        if self.type == "int" and abs(value) > MAX_INT:
            return False
        return (self.low is None or value >= self.low) and (self.high is None or value <= self.high)


@dataclass(frozen=True)
class Table:
    name: str
    description: str
    key: tuple[str, ...]
    columns: tuple[Column, ...]

    @property
    def file(self) -> str:
        return f"{self.name}.parquet"

    @cached_property
    def schema(self) -> pa.Schema:
        import pyarrow as pa

        types = {
            "int": pa.int64(),
            "float": pa.float64(),
            "text": pa.string(),
            "bool": pa.bool_(),
            "date": pa.date32(),
            "timestamp": pa.timestamp("us", "UTC"),
        }
        return pa.schema([(column.name, types[column.type]) for column in self.columns])

    def rules(self, rows: Sequence[Row], *, allow_empty: bool = False) -> dict[str, list[str]]:
        """Return the problems in `rows` by generic rule name, for `Check.result`.

        Empty `rows` are a problem unless `allow_empty`.
        """
        nulls, outliers = [], []
        for column in self.columns:
            is_bounded = column.type == "int" or column.low is not None or column.high is not None
            for row in rows:
                value = row.get(column.name)
                if value is None:
                    if not column.nullable:
                        nulls.append(f"{self._format_key(row)} has no {column.name}")
                elif is_bounded and not column.is_in_range(value):
                    outliers.append(
                        f"{self._format_key(row)} has {column.name} {value}, which is out of range"
                    )
        key_counts = Counter(map(self._format_key, rows))
        return {
            f"{self.name}_not_empty": [] if rows or allow_empty else [f"{self.name} has no rows"],
            f"{self.name}_not_null": nulls,
            f"{self.name}_unique_key": [
                f"{key} appears {count} times" for key, count in key_counts.items() if count > 1
            ],
            f"{self.name}_in_range": outliers,
        }

    def to_parquet(self, rows: Sequence[Row]) -> bytes:
        """Serialize `rows` as parquet with this table's schema."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        table, sink = pa.Table.from_pylist(rows, self.schema), pa.BufferOutputStream()
        # A day's file is read in full, so statistics and dictionaries would only add size and time.
        pq.write_table(table, sink, compression="zstd", use_dictionary=False, write_statistics=False)
        return bytes(sink.getvalue())

    def from_parquet(self, content: bytes) -> pa.Table:
        import pyarrow as pa
        import pyarrow.parquet as pq

        return pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False)

    def read_rows(self, content: bytes, max_rows: int | None = None) -> list[Row]:
        """Return the first `max_rows` rows of the parquet `content`, or all if None.

        Timestamps are naive UTC, since pyarrow imports pandas for aware ones.
        """
        import pyarrow as pa

        table = self.from_parquet(content)[:max_rows]
        naive_fields = (
            field.with_type(pa.timestamp("us")) if pa.types.is_timestamp(field.type) else field
            for field in table.schema
        )
        return list(table.cast(pa.schema(naive_fields)).to_pylist())

    def _format_key(self, row: Row) -> str:
        return f"{self.name} row " + " ".join(f"{name}={row.get(name)}" for name in self.key)
