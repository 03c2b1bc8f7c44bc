"""The local and S3 archives: finding granules, reading ranges and detecting changes."""

import os
from datetime import UTC, datetime
from itertools import count

import pytest

from cove.demo.loopback import LoopbackServer, ServerResponse
from platform_core.errors import (
    CoveError,
    HttpStatusError,
    LoginError,
    TransientError,
    UnreachableError,
    UsageError,
)
from sst_platform.archives import FileChangedError, polling
from sst_platform.archives.granules import Granule
from tests.support.earthdata import DAYS, get_granule_content, get_granule_name, open_test_archive

DAY = DAYS[3]
AWS_CREDENTIALS = {"AWS_ACCESS_KEY_ID": "store", "AWS_SECRET_ACCESS_KEY": "store-secret"}
bucket_names = (f"granules-{number}" for number in count())


@pytest.fixture(scope="module")
def s3_endpoint():
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    server.stop()


@pytest.fixture(params=["local", "s3"])
def write_source_file(request, tmp_path):
    """Configure an empty source, and return a function that writes a file to it."""
    if request.param == "local":
        root = tmp_path / "my granules"
        root.mkdir()
        os.environ["COVE_SST_SOURCE"] = str(root)

        def write_local_file(key, content):
            (root / key).parent.mkdir(parents=True, exist_ok=True)
            (root / key).write_bytes(content)

        return write_local_file

    import botocore.session

    bucket = next(bucket_names)
    os.environ.update(AWS_CREDENTIALS, AWS_ENDPOINT_URL=request.getfixturevalue("s3_endpoint"))
    os.environ["COVE_SST_SOURCE"] = f"s3://{bucket}/my granules+/"
    client = botocore.session.Session().create_client("s3", "us-east-1")
    client.create_bucket(Bucket=bucket)
    client.put_object(Bucket=bucket, Key=f"my granules+2/{get_granule_name(DAYS[0])}", Body=b"another prefix")
    return lambda key, content: client.put_object(Bucket=bucket, Key=f"my granules+/{key}", Body=content)


def test_granules_are_found_by_name_at_any_depth_and_read_by_range(write_source_file):
    with pytest.raises(UsageError, match="contains no file named like"):
        open_test_archive().probe()
    for day, prefix in zip(DAYS[1:5], ["", "", "2024/004/", "été & co/"], strict=True):
        write_source_file(prefix + get_granule_name(day), get_granule_content(day))
    for unrelated_name in (
        f"{get_granule_name(DAYS[0])}.md5",
        f"._{get_granule_name(DAYS[0])}",
        "20241301" + get_granule_name(DAY)[8:],
        "notes",
    ):
        write_source_file(unrelated_name, b"no granule")

    archive = open_test_archive()
    granules = archive.find_granules(DAYS)
    assert sorted(granules) == DAYS[1:5]
    for day, granule in granules.items():
        assert archive.find_granules([day]) == {day: granule}
        file = archive.open(granule)
        assert file.read(0, 7) + file.read(7, 10**9) + file.read(file.size, 10**9) == get_granule_content(day)
    assert "contains granules" in archive.probe()


def test_source_with_only_ignored_files_reports_names_and_reasons(write_source_file):
    assert open_test_archive().find_granules(DAYS) == {}
    for name in (
        f"{get_granule_name(DAYS[0])}.gz",
        f"1/{get_granule_name(DAYS[1])}.bz2",
        "sst.nc",
        ".DS_Store",
    ):
        write_source_file(name, b"bytes")
    for call in (open_test_archive().probe, lambda: open_test_archive().find_granules(DAYS[5:])):
        with pytest.raises(UsageError, match="contains no usable granule") as exc_info:
            call()
        assert f"2 files, such as '{get_granule_name(DAYS[1])}.bz2'" in str(exc_info.value)
        assert "(compressed; decompress first); 1 file, such as 'sst.nc' (not named like" in str(
            exc_info.value
        )


def test_ignored_file_fails_only_its_day(write_source_file):
    odyssea_name = "20240101-IFR-L4_GHRSST-SSTfnd-ODYSSEA-NWE_002-v2.0-fv1.0.nc"
    names = (odyssea_name, f"{odyssea_name}.gz", f"{get_granule_name(DAYS[1])}.gz", "mur_2024-01-03.nc")
    for name in (*names, f"{get_granule_name(DAYS[3])}.md5", f"{get_granule_name(DAYS[4])}.part"):
        write_source_file(name, b"bytes")
    archive = open_test_archive()
    granules = archive.find_granules(DAYS)
    assert sorted(granules) == DAYS[:3]
    assert archive.open(granules[DAYS[0]]).read(0, 5) == b"bytes"
    for day, expected in ((DAYS[1], r"\.nc\.gz' .*compressed"), (DAYS[2], r"01-03\.nc' .*not named like")):
        with pytest.raises(CoveError, match=expected):
            archive.open(archive.find_granules([day])[day])


def test_broken_symbolic_link_is_reported(tmp_path):
    (tmp_path / get_granule_name(DAY)).symlink_to(tmp_path / "unmounted")
    with pytest.raises(UsageError, match="a broken symbolic link"):
        open_test_archive(COVE_SST_SOURCE=str(tmp_path)).find_granules([DAY])


def test_replaced_file_changes_revision_and_fails_open_reader(write_source_file):
    write_source_file(get_granule_name(DAY), get_granule_content(DAY, "first"))
    archive = open_test_archive()
    original = archive.find_granules([DAY])[DAY]
    file = archive.open(original)
    assert file.read(11, 16) == b"first"
    write_source_file(get_granule_name(DAY), get_granule_content(DAY, "final"))
    with pytest.raises(FileChangedError):
        file.read(11, 16)
    assert archive.find_granules([DAY])[DAY].revision != original.revision


def test_highest_version_is_selected_and_two_products_fail_only_their_day(write_source_file):
    for name in (
        get_granule_name(DAY),
        get_granule_name(DAY, version="04.2"),
        get_granule_name(DAYS[4]),
        get_granule_name(DAYS[4], "MUR25"),
    ):
        write_source_file(name, b"bytes")
    archive = open_test_archive()
    granules = archive.find_granules(DAYS)
    assert (granules[DAY].name, granules[DAY].problem) == (get_granule_name(DAY, version="04.2"), None)
    with pytest.raises(CoveError, match=r"2024-01-05 has files of .*MUR-GLOB and .*MUR25-GLOB"):
        archive.open(granules[DAYS[4]])


def test_find_changes_reports_replaced_and_new_granules_once(write_source_file, monkeypatch):
    monkeypatch.setattr(polling, "NEWEST_FILE_COUNT", 2)
    monkeypatch.setattr(polling, "FILES_PER_TICK", 3)
    monkeypatch.setattr("sst_platform.archives.s3.FILES_PER_TICK", 3)
    for day in DAYS[:9]:
        write_source_file(f"{day.day // 3}/{get_granule_name(day)}", get_granule_content(day))
    archive, now = open_test_archive(), datetime.now(UTC)
    granules, cursor = archive.find_changes(None, now)
    assert granules == []

    for day in (DAYS[6], DAYS[9]):
        write_source_file(f"{day.day // 3}/{get_granule_name(day)}", get_granule_content(day, "replaced"))
    reported = []
    for _ in range(8):
        granules, cursor = archive.find_changes(cursor, now)
        reported.append([granule.day for granule in granules])
    assert reported == [[DAYS[9]], [], [DAYS[6]], [], [], [], [], []]


def test_changed_source_starts_no_backfill(write_source_file, tmp_path):
    write_source_file(get_granule_name(DAY), b"bytes")
    archive, now = open_test_archive(), datetime.now(UTC)
    _, cursor = open_test_archive(COVE_SST_SOURCE=str(tmp_path / "home")).find_changes(None, now)
    assert archive.find_changes(cursor, now)[0] == archive.find_changes("not a cursor", now)[0] == []


def test_invalid_source_error_names_the_cause(s3_endpoint, tmp_path):
    with pytest.raises(UsageError, match=r"Cannot list .*absent \(sst.source\): No such"):
        open_test_archive(COVE_SST_SOURCE=str(tmp_path / "absent")).find_granules(DAYS)
    with pytest.raises(UsageError, match="must be earthdata, a directory or s3://"):
        open_test_archive(COVE_SST_SOURCE="gs://bucket")
    with pytest.raises(LoginError, match=r"Unable to locate credentials.*\[sst.s3\]"):
        open_test_archive(COVE_SST_SOURCE="s3://absent", AWS_ENDPOINT_URL=s3_endpoint).find_granules(DAYS)
    with pytest.raises(UsageError, match="There is no bucket absent"):
        open_test_archive(**AWS_CREDENTIALS).find_granules(DAYS)


EMPTY_LISTING = ServerResponse(200, b"<ListBucketResult><IsTruncated>false</IsTruncated></ListBucketResult>")


class UsWest2Bucket(LoopbackServer):
    def handle_request(self, request):
        header = request.headers.get("Authorization", "").partition("Credential=")[2]
        self.credential = request.query.get("X-Amz-Credential") or header or None
        if self.credential and "/us-west-2/" not in self.credential:
            code = "AuthorizationHeaderMalformed" if header else "AuthorizationQueryParametersError"
            return ServerResponse(
                400, f"<Error><Code>{code}</Code><Region>us-west-2</Region></Error>".encode()
            )
        if "Range" in request.headers:
            return ServerResponse(206, b"x", (("Content-Range", "bytes 0-0/1"), ("ETag", '"etag"')))
        return EMPTY_LISTING


def test_s3_source_uses_its_credentials_and_detects_bucket_region():
    with UsWest2Bucket() as bucket:
        os.environ.update(
            AWS_CREDENTIALS, COVE_SST_SOURCE="s3://granules", COVE_SST_S3__ENDPOINT_URL=bucket.origin
        )
        assert open_test_archive(COVE_SST_S3__ANONYMOUS="true").find_granules(DAYS) == {}
        assert bucket.credential is None
        open_test_archive(
            COVE_SST_S3__ACCESS_KEY_ID="own", COVE_SST_S3__SECRET_ACCESS_KEY="own-secret"
        ).find_granules(DAYS)
        assert bucket.credential.startswith("own/")
        assert "/us-west-2/" in bucket.credential

        bucket.credential = None
        granule = Granule(DAY, get_granule_name(DAY), "s3://granules/key", 1, "etag")
        assert open_test_archive().open(granule).read(0, 1) == b"x"
        assert bucket.credential.startswith("own/")
        assert "/us-west-2/" in bucket.credential


class ScriptedBucket(LoopbackServer):
    """Sends `responses` in order, and then repeats the last one."""

    def __init__(self, *responses):
        self.responses, self.queries = responses, []

    def handle_request(self, request):
        self.queries.append(request.query)
        return self.responses[min(len(self.queries), len(self.responses)) - 1]

    def open_archive(self):
        return open_test_archive(
            **AWS_CREDENTIALS,
            COVE_SST_SOURCE="s3://granules",
            COVE_SST_S3__ENDPOINT_URL=self.origin,
            COVE_SST_RETRIES__REQUEST__DELAYS="[0, 0]",
        )


@pytest.mark.parametrize(
    ("response", "error_type", "message", "request_count"),
    [
        (ServerResponse(200, EMPTY_LISTING.body[:-5]), TransientError, "truncated or not an S3 listing", 3),
        (ServerResponse(200, b"<html><p>Sign in</p></html>"), TransientError, "not an S3 listing", 3),
        (ServerResponse(200), TransientError, "not an S3 listing", 3),
        (ServerResponse(503, b"<Error><Code>SlowDown</Code></Error>"), TransientError, "returned 503", 3),
        (ServerResponse(429, headers=(("Retry-After", "999"),)), TransientError, "returned 429", 1),
        (ServerResponse(403, b"<Error><Code>AccessDenied</Code></Error>"), CoveError, r"Denied.*sst.s3", 1),
        (ServerResponse(403, b"Forbidden"), CoveError, r"rejected \(403\)", 1),
        (ServerResponse(405), HttpStatusError, "returned 405", 1),
    ],
)
def test_failed_listing_is_retried_only_if_transient(response, error_type, message, request_count):
    with ScriptedBucket(response) as bucket, pytest.raises(CoveError, match=message) as exc_info:
        bucket.open_archive().find_granules(DAYS)
    assert (exc_info.type, len(bucket.queries)) == (error_type, request_count)


def test_stopped_endpoint_is_unreachable():
    with ScriptedBucket() as bucket:
        archive = bucket.open_archive()
    with pytest.raises(UnreachableError, match="Cannot reach s3://granules"):
        archive.find_granules(DAYS)


def test_listing_starts_at_first_day_survives_dropped_connections_and_stops_after_last_day():
    def build_page(day):
        body = (
            f"<ListBucketResult><IsTruncated>true</IsTruncated><NextContinuationToken>{day}"
            f"</NextContinuationToken><Contents><Key>{get_granule_name(day)}</Key><Size>1</Size>"
            "<ETag>etag</ETag><LastModified>2024-02-01T00:00:00Z</LastModified></Contents></ListBucketResult>"
        )
        return ServerResponse(200, body.encode())

    with ScriptedBucket(None, None, *map(build_page, DAYS[3:6]), EMPTY_LISTING) as bucket:
        assert list(bucket.open_archive().find_granules([DAY])) == [DAY]
    first_query, second_query = bucket.queries[2:]
    assert (first_query["start-after"], first_query["max-keys"]) == (f"{DAY:%Y%m%d}", "10")
    assert second_query["continuation-token"] == str(DAY)
