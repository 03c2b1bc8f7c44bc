import os
import shutil

import pytest

from cove.warehouse.settings import WarehouseSettings


@pytest.fixture(scope="session")
def warehouse_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("it's a warehouse")


@pytest.fixture(autouse=True)
def settings(home, warehouse_folder):
    """Settings with no warehouse file, in a directory where dbt's parse is cached across tests."""
    os.environ["COVE_WAREHOUSE_PATH"] = str(warehouse_folder / "warehouse.duckdb")
    warehouse_settings = WarehouseSettings.load()
    warehouse_settings.file.unlink(missing_ok=True)
    (warehouse_settings.state_directory / "published").unlink(missing_ok=True)
    shutil.rmtree(warehouse_settings.draft_file.parent, ignore_errors=True)
    return warehouse_settings
