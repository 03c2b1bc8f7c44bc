"""Earthdata Login with a token, a password or .netrc."""

import os
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest

from cove.demo.loopback import ServerResponse
from cove.demo.sst.earthdata import PASSWORD, USERNAME
from platform_core.errors import LoginError, UsageError
from tests.support.earthdata import (
    DAYS,
    open_test_archive,
)

HTML_RESPONSE = ServerResponse(200, b"<html>Down for maintenance</html>", (("Content-Type", "text/html"),))
parametrize_access = pytest.mark.parametrize("access", ["https", "s3"])


def test_missing_credentials_raise_login_error_before_any_request(earthdata_server):
    archive = open_test_archive(EARTHDATA_TOKEN="")
    for call in (
        archive.probe,
        lambda: archive.find_granules(DAYS),
        lambda: archive.find_changes(None, datetime.now(UTC)),
    ):
        with pytest.raises(LoginError, match=r"No Earthdata login\. Register .* EARTHDATA_TOKEN"):
            call()
    assert not earthdata_server.requests


@parametrize_access
@pytest.mark.parametrize("token", ["an-expired-token", "a token\nbadly pasted"])
def test_invalid_token_error_names_the_variable_and_omits_the_token(earthdata_server, access, token):
    with pytest.raises(LoginError, match="EARTHDATA_TOKEN") as exc_info:
        open_test_archive(EARTHDATA_TOKEN=token, COVE_SST_EARTHDATA__ACCESS=access).probe()
    assert token not in str(exc_info.value)
    assert len(earthdata_server.requests) <= 2


def test_password_exchange_retries_transient_faults(earthdata_server):
    earthdata_server.faults = {"find_or_create_token": [ServerResponse(503), HTML_RESPONSE]}
    archive = open_test_archive(EARTHDATA_TOKEN="", EARTHDATA_USERNAME=USERNAME, EARTHDATA_PASSWORD=PASSWORD)
    assert archive.probe() == "MUR25-SIMULATED ends at 2024-01-10; read over https"


@pytest.mark.parametrize("blank_token", ["", " \n"])
def test_blank_token_falls_back_to_password_without_changing_environment(earthdata_server, blank_token):
    archive = open_test_archive(
        EARTHDATA_TOKEN=blank_token, EARTHDATA_USERNAME=USERNAME, EARTHDATA_PASSWORD=PASSWORD
    )
    expected_environment = dict(os.environ)
    assert "ends at 2024-01-10" in archive.probe()
    assert earthdata_server.get_requests("/api/users/find_or_create_token")
    assert dict(os.environ) == expected_environment


def test_wrong_password_is_not_retried(earthdata_server):
    with pytest.raises(LoginError, match="rejected the user name and password"):
        open_test_archive(
            EARTHDATA_TOKEN="", EARTHDATA_USERNAME=USERNAME, EARTHDATA_PASSWORD="wrong"
        ).find_granules(DAYS)
    assert sum("Authorization" in request.headers for request in earthdata_server.requests) == 1


def test_netrc_credentials_are_used_and_parse_errors_are_reported(earthdata_server, tmp_path):
    netrc = tmp_path / "netrc"
    netrc.write_bytes(f"machine 127.0.0.1\r\n login {USERNAME}\r\n password {PASSWORD}\r\n".encode())
    assert "ends at" in open_test_archive(EARTHDATA_TOKEN="", NETRC=str(netrc)).probe()
    netrc.write_text(f"machine 127.0.0.1 user {USERNAME} pasword {PASSWORD}")
    with pytest.raises(LoginError, match="netrc cannot be parsed"):
        open_test_archive().probe()


def test_login_url_must_be_https(earthdata_server):
    with pytest.raises(UsageError, match="must be an https"):
        open_test_archive(COVE_SST_EARTHDATA__LOGIN=earthdata_server.origin.replace("http", "ftp"))


def test_token_login_over_https_skips_slow_imports(earthdata_server):
    script = (
        "import sys;"
        "from tests.support.earthdata import open_test_archive; open_test_archive().probe();"
        "print(*{'earthaccess', 'botocore', 'dagster'} & set(sys.modules))"
    )
    imported = subprocess.check_output(
        [sys.executable, "-c", script], cwd=Path(__file__).parents[3], text=True
    )
    assert imported.split() == []
