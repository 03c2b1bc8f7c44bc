"""The store's writes are durable, and each update is applied exactly once."""

import os
import sys
from datetime import UTC, date, datetime
from pathlib import Path

import boto3
import pytest
from moto.server import ThreadedMotoServer

from platform_core.errors import CoveError
from platform_core.source import Mode
from platform_core.storage import open_store
from platform_core.storage.files import replace_file
from platform_core.sync.publisher import publish_days


@pytest.fixture
def s3_store():
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    endpoint = "http://{}:{}".format(*server.get_host_and_port())
    os.environ.update(AWS_ENDPOINT_URL=endpoint, AWS_ACCESS_KEY_ID="a", AWS_SECRET_ACCESS_KEY="b")
    boto3.client("s3", region_name="us-east-1").create_bucket(Bucket="updates")
    store = open_store("s3://updates/store")
    yield store
    store.delete("log")
    server.stop()


@pytest.mark.parametrize("initial", [None, b"0"])
@pytest.mark.parametrize("is_overtaken", [False, True])
def test_s3_update_with_a_lost_response_is_applied_once(s3_store, monkeypatch, initial, is_overtaken):
    s3_store.write({"log": initial} if initial else {"other": b""})
    call_s3 = s3_store.filesystem.call_s3

    def resend_first_put(operation, **parameters):
        if operation == "put_object":
            monkeypatch.setattr(s3_store.filesystem, "call_s3", call_s3)
            call_s3(operation, **parameters)
            if is_overtaken:
                open_store(s3_store.root).update("log", lambda content: content + b"B")
        return call_s3(operation, **parameters)

    monkeypatch.setattr(s3_store.filesystem, "call_s3", resend_first_put)
    s3_store.update("log", lambda content: (content or b"") + b"A")
    assert s3_store.read("log") == (initial or b"") + b"A" + b"B" * is_overtaken


def test_files_and_directories_are_fsynced_before_the_ledger_names_them(make_source, monkeypatch):
    source, day, fsynced_inodes = make_source(), date(2024, 3, 1), []
    source.put_counts(day, [1])
    monkeypatch.setattr(os, "fsync", lambda descriptor: fsynced_inodes.append(os.fstat(descriptor).st_ino))
    [[outcome]] = publish_days(source, [day], Mode.UPDATE, datetime.now(UTC))
    version = Path(source.store.url(outcome.record.folder))
    ledger_index = fsynced_inodes.index(Path(source.store.url("fake/ledger.json.gz")).stat().st_ino)
    paths = [*version.iterdir(), version, version.parent, version.parent.parent]
    assert len(paths) == 6
    assert {path.stat().st_ino for path in paths} <= set(fsynced_inodes[:ledger_index])


@pytest.mark.parametrize("content", [b"", b'{"form', b"[]", b'{"x": ' + b"[" * 200_000], ids=len)
def test_corrupt_format_file_is_named(make_source, content):
    make_source().store.write({"format.json": content})
    with pytest.raises(CoveError, match=r'format\.json is corrupt.*\{"format": 1\}'):
        make_source().ledgers()


def test_replace_is_retried_only_on_windows(tmp_path, monkeypatch):
    replace, errors = Path.replace, [PermissionError(13, "Access is denied")] * 3
    (tmp_path / "new").write_text("new")

    def deny_replace(source, destination):
        if errors:
            raise errors.pop()
        replace(source, destination)

    monkeypatch.setattr(Path, "replace", deny_replace)
    with pytest.raises(PermissionError):
        replace_file(tmp_path / "new", tmp_path / "old")
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        replace_file(tmp_path / "new", tmp_path / "old")
    assert (tmp_path / "old").read_text() == "new"
