"""Fixtures for the remote slicing tests."""

import os

import pytest

from tests.support.earthdata import DAYS, read_daily_rows, serve_simulated_granules, sync_days


@pytest.fixture
def earthdata_server(tmp_path):
    with serve_simulated_granules(tmp_path, DAYS) as server:
        yield server


@pytest.fixture
def local_rows(earthdata_server, tmp_path):
    os.environ["COVE_STORE"] = str(tmp_path / "local")
    sync_days(DAYS)
    rows = read_daily_rows()
    del os.environ["COVE_STORE"]
    assert list(rows) == DAYS
    return rows
