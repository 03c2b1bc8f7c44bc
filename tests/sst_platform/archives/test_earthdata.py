"""Range reads over HTTPS and S3, against the simulated Earthdata server."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from cove.demo.loopback import ServerResponse
from cove.demo.sst.earthdata import BUCKET, TOKEN
from platform_core.errors import CoveError, LoginError, TransientError, format_error
from sst_platform.archives import FileChangedError
from tests.support.earthdata import (
    DAYS,
    get_granule_content,
    open_test_archive,
    write_fake_granule,
)

DAY = DAYS[3]
HTML_RESPONSE = ServerResponse(200, b"<html>Down for maintenance</html>", (("Content-Type", "text/html"),))
parametrize_access = pytest.mark.parametrize("access", ["https", "s3"])


def open_granule(access="https", day=DAY):
    archive = open_test_archive(COVE_SST_EARTHDATA__ACCESS=access)
    return archive.open(archive.find_granules([day])[day])


@pytest.mark.parametrize("path", ["/s3/", BUCKET])
def test_404_for_a_catalogued_granule_is_transient(earthdata_server, path):
    earthdata_server.faults = {path: [ServerResponse(404)] * 5}
    with pytest.raises(TransientError, match="404, although the source lists it"):
        open_granule().read(0, 10)
    assert open_granule().read(0, 10) == b"2024-01-04"


@parametrize_access
def test_licence_url_survives_redaction(earthdata_server, access):
    licence_url = "https://urs.example/approve_app?client_id=e2WVk8Pw6weeLUKZYOxvTQ"
    body = {"status_code": 403, "error_description": "EULA Acceptance Failure", "resolution_url": licence_url}
    earthdata_server.faults = {
        path: [ServerResponse(403, json.dumps(body).encode())] for path in (BUCKET, "s3credentials")
    }
    with pytest.raises(LoginError) as exc_info:
        open_granule(access).read(0, 10)
    assert f"Accept it at {licence_url} and" in format_error(exc_info.value)
    assert "secret" not in format_error(CoveError(f"{licence_url}&Signature=secret"))


@parametrize_access
def test_signed_url_is_shared_by_ranges_and_renewed_once_on_expiry(earthdata_server, access):
    os.environ.update(AWS_ACCESS_KEY_ID="store", AWS_SECRET_ACCESS_KEY="store")
    file, signing_path = open_granule(access), "/s3credentials" if access == "s3" else f"/{BUCKET}"
    for expected_signing_count in (1, 2):
        with ThreadPoolExecutor(8) as pool:
            parts = pool.map(lambda start: file.read(start, start + 99), range(0, file.size + 200, 99))
        assert b"".join(parts) == get_granule_content(DAY)
        assert len(earthdata_server.get_requests(signing_path)) == expected_signing_count
        earthdata_server.session_tokens.clear()
    paths_with_token = {
        request.path for request in earthdata_server.requests if TOKEN in str(request.headers)
    }
    assert paths_with_token == {request.path for request in earthdata_server.get_requests(signing_path)}


def test_direct_access_ignores_the_stores_endpoint_and_keys(earthdata_server):
    del os.environ["COVE_SST_S3__ENDPOINT_URL"]
    archive = open_test_archive(
        COVE_SST_EARTHDATA__ACCESS="s3", AWS_ENDPOINT_URL=earthdata_server.origin, AWS_REGION="eu-west-1"
    )
    signed_url = archive._presigner.create_object_signer("s3://bucket/key")(
        None
    ).url  # signed, and never sent
    assert signed_url.startswith("https://bucket.s3.")
    assert "Credential=DEMO%2F" in signed_url
    assert "us-west-2" in signed_url


@parametrize_access
def test_transient_faults_are_retried(earthdata_server, access):
    truncated = ServerResponse(206, b"2024", (("Content-Range", "bytes 0-9/1700"),))
    earthdata_server.faults = {
        "/s3/": [None, truncated],
        "s3credentials": [ServerResponse(500), HTML_RESPONSE],
        BUCKET: [ServerResponse(502)],
    }
    assert open_granule(access).read(0, 10) == b"2024-01-04"


@pytest.mark.parametrize("path", ["/s3/", BUCKET])
def test_html_response_is_rejected(earthdata_server, path):
    earthdata_server.faults = {path: [HTML_RESPONSE] * 9}
    with pytest.raises(TransientError, match=r"text/html\) instead of the requested range"):
        open_granule().read(0, 33)


def test_s3_access_denied_error_names_the_setting_and_omits_secrets(earthdata_server):
    earthdata_server.faults = {"/s3/": [ServerResponse(403, b"<Error><Code>AccessDenied</Code></Error>")] * 9}
    with pytest.raises(LoginError, match=r'AccessDenied.*us-west-2.*access = "https"') as exc_info:
        open_granule("s3").read(0, 10)
    assert "X-Amz" not in str(exc_info.value)


@parametrize_access
@pytest.mark.parametrize("revision", ["FINAL", "a longer one", ""])
def test_file_replaced_between_reads_raises_file_changed_error(earthdata_server, access, revision):
    file = open_granule(access)
    file.read(0, 10)
    write_fake_granule(earthdata_server.directory, DAY, revision)
    with pytest.raises(FileChangedError):
        file.read(1600, 1700)


def test_size_mismatch_with_catalogue_raises_file_changed_error(earthdata_server):
    file = open_granule()
    write_fake_granule(earthdata_server.directory, DAY, "a longer one")
    with pytest.raises(FileChangedError):
        file.read(0, 10)
