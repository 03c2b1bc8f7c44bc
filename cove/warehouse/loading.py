"""Updates a draft's raw tables, `raw_<source>.<table>`, reading only the units that changed."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import date
from functools import partial

import pyarrow as pa
from duckdb import DuckDBPyConnection

from cove.warehouse.inputs import BuildInputs, TableGroup
from platform_core.days import format_days
from platform_core.errors import CoveError, ErrorCode, format_error
from platform_core.partitions.reader import CorruptPartitionError, read_file, read_record
from platform_core.tables import Table

UNITS_PER_BATCH = 200  # bounds memory on a first load of many years

METADATA_TABLES = """
create schema if not exists raw_cove;
create table if not exists raw_cove.units (feed text, unit text, version text, shape text, problem text);
create or replace table raw_cove.outdated (unit text, outdated_definition text);
"""
DAYS_VIEW = """
create or replace view "raw_{source}".days as
select split_part(unit, '/dt=', 1) as dataset, try_cast(split_part(unit, '/dt=', 2) as date) as day,
    version, outdated_definition
from raw_cove.units left join raw_cove.outdated using (unit)
where feed = '{source}' and version is not null
"""

logger = logging.getLogger(__name__)


@dataclass
class LoadResult:
    """`versions` has the version of each unit in the draft, by table group and unit."""

    versions: dict[str, dict[str, str]] = field(default_factory=dict)
    units_read: int = 0


@dataclass(frozen=True)
class _Unit:
    name: str
    version: str | None
    tables: dict[str, pa.Table]
    problem: str | None = None


def load_raw_tables(
    draft: DuckDBPyConnection, inputs: BuildInputs, *, full_refresh: bool = False
) -> LoadResult:
    """Load the changed units of `inputs` into `draft`, or every unit with `full_refresh`.

    Raises CoveError if the store lacks a day that `draft` has, unless `full_refresh` is set.
    """
    loaded = LoadResult()
    draft.execute(METADATA_TABLES)
    draft.begin()
    draft.execute(
        "create or replace table raw_cove.settings as select ? as baseline_start, ? as baseline_end",
        inputs.settings.baseline,
    )
    for group in inputs.table_groups:
        loaded.units_read += _load_table_group(draft, group, full_refresh)
        query = "select unit, version from raw_cove.units where feed = ? and version is not null"
        loaded.versions[group.name] = dict(draft.execute(query, [group.name]).fetchall())
    draft.commit()
    return loaded


def _load_table_group(draft: DuckDBPyConnection, group: TableGroup, full_refresh: bool) -> int:
    query = "select unit, version, shape, problem from raw_cove.units where feed = ?"
    rows = draft.execute(query, [group.name]).fetchall()
    loaded_versions = {unit: version for unit, version, _, _ in rows}
    if not (full_refresh or group.prefix):
        _reject_dropped_days(
            group, [unit for unit in loaded_versions.keys() - group.units.keys() if loaded_versions[unit]]
        )
    if not rows or any(shape != group.schema_fingerprint for _, _, shape, _ in rows):
        _create_tables(draft, group)
        full_refresh = True
    if not group.prefix:
        draft.execute(DAYS_VIEW.format(source=group.source))
        outdated = [list(group.outdated), list(group.outdated.values())]
        draft.execute("insert into raw_cove.outdated select unnest(?::text[]), unnest(?::text[])", outdated)
    reload_units = group.units.keys() if full_refresh else {unit for unit, _, _, problem in rows if problem}
    changed_units = sorted(
        unit
        for unit, version in group.units.items()
        if loaded_versions.get(unit) != version or unit in reload_units
    )
    if removed_units := sorted(loaded_versions.keys() - group.units.keys()):
        _delete_units(draft, group, row_units=removed_units, entry_units=removed_units)
    with ThreadPoolExecutor(group.store.read_concurrency) as pool:
        for start in range(0, len(changed_units), UNITS_PER_BATCH):
            units = pool.map(
                partial(_read_unit, group, loaded_versions), changed_units[start : start + UNITS_PER_BATCH]
            )
            _replace_units(draft, group, list(units))
    return len(changed_units)


def _reject_dropped_days(group: TableGroup, dropped_units: Iterable[str]) -> None:
    """No run removes a day from a ledger, so the cause is a missing mount, an old ledger or a typo."""
    days_by_dataset = defaultdict(list)
    for unit in sorted(dropped_units):
        dataset, _, day = unit.partition("/dt=")
        days_by_dataset[dataset].append(date.fromisoformat(day))
    for dataset, days in days_by_dataset.items():
        if dataset in group.datasets:
            raise CoveError(
                f"The store {group.store.root} lacks {format_days(days)} of {dataset}, which the warehouse "
                "has. Check the setting `store`, run `cove store reindex`, or sync those days. "
                "To drop them, run `cove warehouse build --full-refresh`.",
                code=ErrorCode.NOT_STORED,
            )
        logger.warning("Dropping %s from the warehouse, since the settings no longer enable it.", dataset)


def _create_tables(draft: DuckDBPyConnection, group: TableGroup) -> None:
    """Create the tables with the current columns, keeping the rows, since a day's files may be unreadable."""
    schema = f"raw_{group.source}"
    draft.execute(f'create schema if not exists "{schema}"')
    columns_query = "select column_name from duckdb_columns() where schema_name = ? and table_name = ?"
    for table in group.tables:
        empty = _add_unit_column(table.schema.empty_table(), "")
        existing = {name for (name,) in draft.execute(columns_query, [schema, table.name]).fetchall()}
        draft.register("incoming", empty)
        columns = ", ".join(
            f'try_cast("{name}" as {column_type})' if name in existing else "null"
            for name, column_type in zip(empty.column_names, draft.table("incoming").types, strict=True)
        )
        draft.execute("create or replace temporary table migrated as from incoming")
        if existing:
            draft.execute(f"insert into migrated select {columns} from {_format_raw_name(group, table)}")
        draft.execute(f"create or replace table {_format_raw_name(group, table)} as from migrated")


def _read_unit(group: TableGroup, loaded_versions: dict[str, str | None], unit: str) -> _Unit:
    """Return the rows of `unit`. An unreadable unit keeps its loaded version, and gets a `problem`."""
    version = group.units[unit]
    try:
        if group.prefix:
            files = {table.file: group.store.read(unit) for table in group.tables}
        else:
            record = read_record(group.store, version)
            names = (table.file for table in group.tables if table.file in record.files)
            files = {name: read_file(group.store, record, name) for name in names}
        tables = {t.name: _read_rows(t, files[t.file]) for t in group.tables if t.file in files}
    except (CorruptPartitionError, FileNotFoundError, pa.ArrowException) as error:
        return _Unit(unit, loaded_versions.get(unit), {}, format_error(error))
    return _Unit(unit, version, tables)


def _read_rows(table: Table, content: bytes) -> pa.Table:
    """A file written before a column was added or dropped still loads."""
    rows = table.from_parquet(content)
    return rows.select([name for name in rows.column_names if name in table.schema.names])


def _replace_units(draft: DuckDBPyConnection, group: TableGroup, units: Sequence[_Unit]) -> None:
    readable_units = [unit for unit in units if not unit.problem]
    _delete_units(
        draft,
        group,
        row_units=[unit.name for unit in readable_units],
        entry_units=[unit.name for unit in units],
    )
    for table in group.tables:
        if parts := [
            _add_unit_column(u.tables[table.name], u.name) for u in readable_units if table.name in u.tables
        ]:
            rows = pa.concat_tables(parts, promote_options="permissive").combine_chunks()
            draft.register("incoming", rows)
            draft.execute(f"insert into {_format_raw_name(group, table)} by name from incoming")
    entries = [{"unit": unit.name, "version": unit.version, "problem": unit.problem} for unit in units]
    draft.register("incoming", pa.Table.from_pylist(entries))
    insert = "insert into raw_cove.units by name select ? as feed, ? as shape, * from incoming"
    draft.execute(insert, [group.name, group.schema_fingerprint])


def _delete_units(
    draft: DuckDBPyConnection, group: TableGroup, row_units: list[str], entry_units: list[str]
) -> None:
    in_units = "in (select unnest(?::text[]))"
    for table in group.tables:
        draft.execute(f"delete from {_format_raw_name(group, table)} where _unit {in_units}", [row_units])
    draft.execute(f"delete from raw_cove.units where feed = ? and unit {in_units}", [group.name, entry_units])


def _add_unit_column(rows: pa.Table, unit: str) -> pa.Table:
    return rows.append_column("_unit", pa.repeat(unit, len(rows)))


def _format_raw_name(group: TableGroup, table: Table) -> str:
    return f'"raw_{group.source}"."{table.name}"'
