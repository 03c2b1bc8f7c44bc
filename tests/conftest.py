"""Gives every test its own COVE_HOME, with no settings or secrets from the machine and no telemetry."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from cove.demo.mlb.server import SimulatedMlb
from tests.support.fake_source import FakeSource

settings.register_profile(
    "cove", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("cove")

RECORDINGS = os.environ.get("COVE_TEST_RECORDINGS")
CLOSED_PORT_URL = "http://127.0.0.1:9"

for name in list(os.environ):
    if name.startswith(("COVE_", "AWS_", "EARTHDATA_", "DAGSTER_")) and not name.startswith("COVE_TEST_"):
        del os.environ[name]
os.environ.update(
    AWS_EC2_METADATA_DISABLED="true",
    AWS_CONFIG_FILE=os.devnull,
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
    DAGSTER_DISABLE_TELEMETRY="1",
    DBT_SEND_ANONYMOUS_USAGE_STATS="false",
    DO_NOT_TRACK="1",
    NETRC=os.devnull,
    SNOWFLAKE_DISABLE_PLATFORM_DETECTION="true",
    COVE_ENV_FILE=os.devnull,
    # A test that forgets to name its source must not reach the real one.
    COVE_MLB_API=f"{CLOSED_PORT_URL}/api",
    COVE_SST_SOURCE="/no/such/directory",
)


@pytest.fixture(autouse=True)
def home(tmp_path):
    """An empty COVE_HOME. Whatever the test or Cove puts in the environment is undone afterwards."""
    original_environment = dict(os.environ)
    directory = tmp_path / "home"
    directory.mkdir()
    os.environ["COVE_HOME"] = str(directory)
    yield directory
    os.environ.clear()
    os.environ.update(original_environment)


@pytest.fixture
def mlb():
    with SimulatedMlb() as server:
        os.environ["COVE_MLB_API"] = server.url
        yield server


@pytest.fixture(scope="session")
def recordings():
    """The directory of real recordings, which may not be copied into the project."""
    if not RECORDINGS:
        pytest.skip("COVE_TEST_RECORDINGS does not name the directory of real recordings")
    assert Path(RECORDINGS).is_dir(), f"COVE_TEST_RECORDINGS: {RECORDINGS} is not a directory"
    return Path(RECORDINGS)


@pytest.fixture(scope="session")
def cove():
    """Run the real command in a new process: `cove("mlb", "sync", ..., status=1)`."""

    def run_command(*arguments, status=0, **variables):
        command = [sys.executable, "-m", "cove", *map(str, arguments)]
        environment = os.environ | {name: str(value) for name, value in variables.items()}
        process = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=900)
        assert process.returncode == status, process.stdout + process.stderr
        return process

    return run_command


@pytest.fixture
def make_source(tmp_path):
    """Return a FakeSource factory that takes settings by variable suffix: `make_source(TIMEOUTS__DAY=1)`."""

    def create_source(**settings):
        (tmp_path / "fake").mkdir(exist_ok=True)
        settings = {"DIRECTORY": tmp_path / "fake", "RETRIES__STEP__DELAY": 0} | settings
        os.environ.update({f"COVE_FAKE_{name}": str(value) for name, value in settings.items()})
        return FakeSource.from_settings()

    return create_source
