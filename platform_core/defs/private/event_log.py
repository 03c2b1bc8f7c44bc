"""The `event_log_storage` of Cove's dagster.yaml."""

import sqlite3
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import sqlalchemy
from dagster._core.storage.event_log.polling_event_watcher import SqlPollingEventWatcher
from dagster._core.storage.event_log.sqlite.sqlite_event_log import SqliteEventLogStorage


class PooledSqliteEventLog(SqliteEventLogStorage):
    """Dagster's SQLite event log, on the same files, with pooled connections.

    The stock class builds an engine, compiles each statement, reads the schema and checkpoints the file for
    every event, which is three quarters of an event's cost.
    """

    MAX_OPEN_SHARDS = 4

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> "PooledSqliteEventLog":
        """`base_dir` is Dagster's home, under which the files are where the stock class keeps them."""
        return cls(f"{config_value['base_dir']}/history/runs", inst_data)

    @contextmanager
    def _connect(self, shard: str) -> Iterator[sqlalchemy.Connection]:
        with self._db_lock, self._get_engine(shard).begin() as connection:
            yield connection

    def _get_engine(self, shard: str) -> sqlalchemy.Engine:
        if shard not in self._engines:
            engine = sqlalchemy.create_engine(
                self.conn_string_for_shard(shard),
                poolclass=sqlalchemy.StaticPool,
                connect_args={"timeout": 30, "check_same_thread": False},
            )
            sqlalchemy.event.listen(engine, "connect", _set_synchronous_normal)
            if shard not in self._initialized_dbs:
                self._initdb(engine)
                self._initialized_dbs.add(shard)
            self._engines[shard] = engine
            if len(self._engines) > self.MAX_OPEN_SHARDS:
                self._engines.popitem(last=False)[1].dispose()
        self._engines.move_to_end(shard)
        return self._engines[shard]

    @cached_property
    def _engines(self) -> OrderedDict[str, sqlalchemy.Engine]:
        return OrderedDict()

    @cached_property
    def _schema_cache(self) -> set[str]:
        return set()  # caches only presence: a migration adds tables and columns, and drops none

    def has_table(self, table_name: str) -> bool:
        if table_name not in self._schema_cache and super().has_table(table_name):
            self._schema_cache.add(table_name)
        return table_name in self._schema_cache

    def _has_asset_key_col_on_connection(self, conn: sqlalchemy.Connection, column_name: str) -> bool:
        qualified_name = f"asset_keys.{column_name}"
        if qualified_name not in self._schema_cache and super()._has_asset_key_col_on_connection(
            conn, column_name
        ):
            self._schema_cache.add(qualified_name)
        return qualified_name in self._schema_cache

    # The stock class watches a run's file, which now changes only at checkpoints; poll, as on Postgres.
    @cached_property
    def _poller(self) -> SqlPollingEventWatcher:
        return SqlPollingEventWatcher(self)

    def watch(self, run_id: str, cursor: str | None, callback: Any) -> None:
        self._poller.watch_run(run_id, cursor, callback)

    def end_watch(self, run_id: str, handler: Any) -> None:
        self._poller.unwatch_run(run_id, handler)

    def wipe(self) -> None:
        self._dispose_engines()
        super().wipe()
        self._dispose_engines()

    def dispose(self) -> None:
        self._poller.close()
        self._dispose_engines()

    def _dispose_engines(self) -> None:
        with self._db_lock:
            while self._engines:
                self._engines.popitem()[1].dispose()


def _set_synchronous_normal(connection: sqlite3.Connection, _: object) -> None:
    # In WAL mode a power failure may then lose the last events, which a sync re-emits, but not the file.
    connection.execute("PRAGMA synchronous=NORMAL")
