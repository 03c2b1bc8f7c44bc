"""Fixtures for the archive tests."""

import os

import pytest

from tests.support.earthdata import (
    DAYS,
    FaultyEarthdata,
    write_fake_granule,
)


@pytest.fixture
def earthdata_server(tmp_path):
    for day in DAYS:
        write_fake_granule(tmp_path / "granules", day)
    with FaultyEarthdata(tmp_path / "granules") as server:
        os.environ.update(server.environment)
        yield server
