import dataclasses
import os
import tempfile
from datetime import date, timedelta
from pathlib import Path

import boto3
import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from moto.server import ThreadedMotoServer

from cove.warehouse.inputs import BuildInputs
from cove.warehouse.loading import load_raw_tables
from cove.warehouse.settings import WarehouseSettings
from platform_core.errors import CoveError
from platform_core.ledger import Ledger
from platform_core.storage import open_store
from platform_core.tables import Column
from tests.support.fake_source import COUNTS, FakeSettings, FakeSource
from tests.support.warehouse import put_partition

DAYS = [date(2024, 1, 1) + timedelta(n) for n in range(4)]


class LoadedSource(FakeSource):
    """A third source, for which the warehouse has no specific code."""

    def __init__(self, store_url):
        super().__init__(FakeSettings(directory=Path()), open_store(str(store_url)))
        self.draft = duckdb.connect()

    def put_counts(self, day, counts):
        files = {COUNTS.file: COUNTS.to_parquet([{"n": n} for n in counts])} if counts else {}
        return put_partition("fake", day, files, self.store)

    def load_tables(self, **options):
        return load_raw_tables(
            self.draft, BuildInputs.read([self], WarehouseSettings()), **options
        ).units_read

    def read_counts(self):
        return sorted(n for (n,) in self.draft.execute("select n from raw_fake.counts").fetchall())

    def read_problems(self):
        return dict(
            self.draft.execute("select unit, problem from raw_cove.units where problem != ''").fetchall()
        )


@settings(max_examples=8)
@given(st.lists(st.dictionaries(st.sampled_from(DAYS), st.lists(st.integers(0, 9), max_size=3)), max_size=4))
def test_load_keeps_current_rows_and_reads_only_changed_units(change_sets):
    with tempfile.TemporaryDirectory() as directory:
        source, current = LoadedSource(directory), {}
        for changes in [{}, *change_sets]:
            for day, counts in changes.items():
                source.put_counts(day, counts)
            current |= changes
            assert source.load_tables() == len(changes)
            assert source.read_counts() == sorted(n for counts in current.values() for n in counts)


def test_unreadable_file_keeps_old_rows_and_other_days_load(tmp_path):
    source = LoadedSource(tmp_path)
    source.put_counts(DAYS[0], [1])
    source.load_tables()
    replaced, new = (
        tmp_path / source.put_counts(day, [n]) / COUNTS.file for day, n in zip(DAYS, (2, 3), strict=False)
    )
    source.put_counts(DAYS[2], [4])
    content = new.read_bytes()
    replaced.write_bytes(b"truncated")
    new.unlink()

    source.load_tables()
    assert source.read_counts() == [1, 4]
    assert source.read_problems().keys() == {"fake/dt=2024-01-01", "fake/dt=2024-01-02"}

    new.write_bytes(content)
    source.put_counts(DAYS[0], [2])
    assert source.load_tables() == 2
    assert (source.read_counts(), source.read_problems()) == ([2, 3, 4], {})


def test_new_column_is_null_in_old_days_and_missing_dataset_needs_full_refresh(tmp_path):
    source = LoadedSource(tmp_path)
    source.put_counts(DAYS[0], [1])
    source.load_tables()
    wider = dataclasses.replace(COUNTS, columns=(*COUNTS.columns, Column("note", "text", "New.", True)))
    source.tables = (wider,)
    put_partition("fake", DAYS[1], {wider.file: wider.to_parquet([{"n": 2, "note": "x"}])}, source.store)
    source.load_tables()
    assert source.draft.execute("select n, note from raw_fake.counts order by n").fetchall() == [
        (1, None),
        (2, "x"),
    ]
    assert (source.load_tables(), source.load_tables(full_refresh=True), source.read_counts()) == (
        0,
        2,
        [1, 2],
    )

    source.store.delete("fake")
    with pytest.raises(CoveError, match="lacks 2024-01-01 to 2024-01-02 of fake"):
        source.load_tables()
    source.draft.rollback()
    assert source.read_counts() == [1, 2]
    source.load_tables(full_refresh=True)
    assert source.read_counts() == []


def test_older_ledger_drops_no_day(tmp_path):
    source = LoadedSource(tmp_path)
    source.put_counts(DAYS[0], [1])
    key = Ledger(source.store, "fake").key
    backup = source.store.read(key)
    source.put_counts(DAYS[1], [2])
    source.load_tables()
    source.store.write({key: backup})
    with pytest.raises(CoveError, match="lacks 2024-01-02 of fake"):
        source.load_tables()


def test_schema_change_keeps_the_rows_of_an_unreadable_day(tmp_path):
    source = LoadedSource(tmp_path)
    prefix = source.put_counts(DAYS[0], [1])
    source.load_tables()
    source.store.delete(f"{prefix}/{COUNTS.file}")
    note = Column("note", "text", "New.", nullable=True)
    source.tables = (dataclasses.replace(COUNTS, columns=(note, *COUNTS.columns)),)
    source.load_tables()
    assert source.draft.execute("select n, note from raw_fake.counts").fetchall() == [(1, None)]
    assert source.read_problems().keys() == {"fake/dt=2024-01-01"}


def test_days_and_loose_files_load_from_s3(monkeypatch):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    try:
        endpoint = "http://{}:{}".format(*server.get_host_and_port())
        os.environ.update(AWS_ENDPOINT_URL=endpoint, AWS_ACCESS_KEY_ID="a", AWS_SECRET_ACCESS_KEY="b")
        boto3.client("s3", region_name="us-east-1").create_bucket(Bucket="warehouse")
        notes = dataclasses.replace(COUNTS, name="notes")
        monkeypatch.setattr(
            "tests.support.fake_source.FakeSource.unpartitioned_tables", {"fake/notes": notes}
        )
        source = LoadedSource("s3://warehouse/a prefix")
        assert source.load_tables() == 0
        source.put_counts(DAYS[0], [1, 2])
        for n, units_read in ((5, 2), (6, 1), (6, 0)):
            source.store.write({"fake/notes/a.parquet": notes.to_parquet([{"n": n}])})
            assert source.load_tables() == units_read
            assert source.draft.execute("select n from raw_fake.notes").fetchall() == [(n,)]
        assert source.read_counts() == [1, 2]
    finally:
        server.stop()
