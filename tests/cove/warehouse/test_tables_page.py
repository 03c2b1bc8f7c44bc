"""docs/tables.md matches the dbt project. `python -m tests.cove.warehouse.test_tables_page` generates it."""

from pathlib import Path

from tests.support.warehouse import read_manifest

PAGE_PATH = Path(__file__).parents[3] / "docs" / "tables.md"
MARKER = "<!-- The rest is generated from dbt_project by tests/cove/warehouse/test_tables_page.py. -->"


def render_page(manifest):
    """Return the page's text up to `MARKER`, followed by an index and one section per mart."""
    nodes = manifest["nodes"].values()
    marts = {
        f"{node['schema']}.{node['alias']}": node
        for node in nodes
        if node["resource_type"] == "model" and node["schema"] != "staging"
    }
    introduction = PAGE_PATH.read_text(encoding="utf-8").split(MARKER)[0]
    lines = [introduction + MARKER, "", "| Table | Grain |", "|---|---|"]
    for relation, mart in sorted(marts.items()):
        grain = mart["description"].split(". ")[0].split(":")[0].rstrip(".")
        lines.append(f"| [`{relation}`](#{relation.replace('.', '')}) | {grain} |")
    for relation, mart in sorted(marts.items()):
        data_tests = [node for node in nodes if node.get("attached_node") == mart["unique_id"]]
        lines += render_section(relation, mart, data_tests)
    return "\n".join(lines) + "\n"


def render_section(relation, mart, data_tests):
    lines = ["", f"## {relation}", "", mart["description"], "", "| Column | Meaning |", "|---|---|"]
    lines += [f"| `{name}` | {column['description']} |" for name, column in mart["columns"].items()]
    lines += ["", "| Test | On failure | Asserts |", "|---|---|---|"]
    for test in sorted(data_tests, key=lambda test: test["name"]):
        effect = "warns" if test["config"]["severity"].lower() == "warn" else "blocks"
        lines.append(f"| `{test['name']}` | {effect} | {test['description']} |")
    return lines


def test_page_lists_every_table_column_and_test(settings):
    assert PAGE_PATH.read_text(encoding="utf-8") == render_page(read_manifest())


if __name__ == "__main__":
    PAGE_PATH.write_text(render_page(read_manifest()), encoding="utf-8")
