import os
import uuid

import pytest

from cove.demo.mlb.server import SimulatedMlb
from tests.support.seaweed import BUCKET, run_seaweed


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    with run_seaweed(tmp_path_factory.mktemp("seaweed")) as server:
        yield server


@pytest.fixture
def s3_settings(s3):
    """The variables for an empty store on S3, with a key that has only deploy/iam-policy.json."""
    return s3.build_environment() | {"COVE_STORE": f"s3://{BUCKET}/cove/{uuid.uuid4().hex}"}


@pytest.fixture
def on_s3(home, s3_settings):
    os.environ.update(s3_settings)


@pytest.fixture
def sources(tmp_path):
    """The variables for a simulated MLB, and for an initially empty granule directory."""
    (tmp_path / "granules").mkdir()
    with SimulatedMlb() as mlb:
        yield {"COVE_MLB_API": mlb.url, "COVE_SST_SOURCE": str(tmp_path / "granules")}
