"""Fixtures for the SST tests."""

import pytest

from tests.support.sst_sync import (
    create_granule_directory,
)


@pytest.fixture
def granule_directory(tmp_path):
    return create_granule_directory(tmp_path)
