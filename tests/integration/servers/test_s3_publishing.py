"""Every publishing test, kills and races included, with the store on a real S3 server."""

import pytest

from platform_core.storage.s3 import S3Store
from tests.platform_core.sync.test_publisher import *  # noqa: F403

pytestmark = [pytest.mark.servers, pytest.mark.usefixtures("on_s3")]


def test_source_fixture_uses_s3_store(make_source):
    assert isinstance(make_source().store, S3Store)
