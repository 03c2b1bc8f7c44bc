"""The conventions of the dbt project, and its unit tests."""

import pytest

from mlb_platform.tables.schemas import ANALYSES, DAILY_TABLES
from sst_platform.tables.schemas import DAILY
from tests.support.warehouse import read_manifest, run_unit_tests


@pytest.fixture
def manifest(settings):
    return read_manifest()


def list_nodes(manifest, resource_type):
    nodes = [node for node in manifest["nodes"].values() if node["resource_type"] == resource_type]
    assert nodes
    return nodes


def test_every_data_test_has_a_description(manifest):
    assert [test["name"] for test in list_nodes(manifest, "test") if not test["description"].strip()] == []


def test_every_model_states_its_grain(manifest):
    models = list_nodes(manifest, "model")
    assert [model["name"] for model in models if not model["description"].startswith("One row per ")] == []


def test_only_staging_models_read_source_tables(manifest):
    marts = [model for model in list_nodes(manifest, "model") if model["schema"] != "staging"]
    # Python models read the build's settings, which are a source with one row.
    assert {tuple(source) for mart in marts for source in mart["sources"]} == {("cove", "settings")}


def test_staging_models_name_every_declared_column(manifest):
    """A column that is added to a source's table must be added to its staging model too."""
    tables = {f"stg_mlb__{table.name}": table for table in (*DAILY_TABLES, ANALYSES)}
    tables["stg_sst__daily"] = DAILY
    for model_name, table in tables.items():
        sql = manifest["nodes"][f"model.cove.{model_name}"]["raw_code"]
        selected_names = {line.strip(" ,").removeprefix("daily.") for line in sql.splitlines()}
        assert {column.name for column in table.columns} - selected_names == set(), model_name


def test_dbt_unit_tests_pass(manifest):
    results = run_unit_tests()
    assert results
    assert results.keys() == {test["name"] for test in manifest["unit_tests"].values()}
    assert {name: result.message for name, result in results.items() if result.status != "pass"} == {}
