"""Commits synthetic days to the store, builds the warehouse and queries it."""

from datetime import UTC, date, datetime

from cove.sources import load_sources
from cove.warehouse import connect
from cove.warehouse.build import run_build_in_draft
from cove.warehouse.dbt import create_dbt_resource, load_project
from cove.warehouse.draft import create_draft_resource
from cove.warehouse.settings import WarehouseSettings
from cove.warehouse.status import WarehouseStatus
from mlb_platform.tables.schemas import DAILY_TABLES
from platform_core.hashing import digest
from platform_core.ledger import Entry, Ledger, State
from platform_core.staging import Draft, stage
from platform_core.storage import open_store
from sst_platform.tables.schemas import DAILY

NOW = datetime(2025, 10, 1, tzinfo=UTC)
DEFAULT_VALUES = {
    "int": 0,
    "float": 0.0,
    "text": "",
    "bool": False,
    "date": date(2025, 1, 1),
    "timestamp": NOW,
}


def build_parquet(table, rows):
    defaults = {column.name: DEFAULT_VALUES[column.type] for column in table.columns if not column.nullable}
    return table.to_parquet([defaults | row for row in rows])


def put_partition(dataset, day, files, store=None):
    """Commit a day with no checks, and return its prefix."""
    store = store or open_store()
    version = digest(files)
    record = stage(store, Draft(dataset, day, State.COMPLETE, version, version, files, []), None).record
    Ledger(store, dataset).update(lambda _: {day: Entry(State.COMPLETE, NOW, record.folder, version)})
    return record.folder


def put_mlb(day, **tables):
    common = {"game_date": day, "listed_date": day, "season": day.year, "game_type": "R"}
    selected_tables = (table for table in DAILY_TABLES if table.name in tables)
    return put_partition(
        "mlb",
        day,
        {t.file: build_parquet(t, [common | row for row in tables[t.name]]) for t in selected_tables},
    )


def put_sst(day, rows):
    common = {"region": "great_lakes", "date": day, "product": "MUR", "is_final": True}
    return put_partition(
        "sst/great_lakes", day, {DAILY.file: build_parquet(DAILY, [common | row for row in rows])}
    )


def make_game(game_id, away, away_score, home, home_score, **columns):
    scores = {"away_score": away_score, "home_score": home_score, "margin": abs(away_score - home_score)}
    return {"game_id": game_id, "away_team_id": away, "home_team_id": home, **scores, **columns}


def read_status():
    return WarehouseStatus.read(WarehouseSettings.load(), load_sources())


def read_manifest():
    return load_project(WarehouseSettings.load()).manifest


def build_models(*names, **options):
    """Build the models in `names` with their tests, or everything. Returns the results by node name."""
    project = load_project(WarehouseSettings.load())
    node_ids = [
        node_id
        for node_id in project.default_ids
        if not names or ((model := project.get_model(node_id)) and model.name in names)
    ]
    return _build_nodes(project, node_ids, **options)


def run_unit_tests():
    """Run every dbt unit test, and any ancestor that was never built. Returns the tests' results by name."""
    project = load_project(WarehouseSettings.load())
    tests = [node for node in project.nodes.values() if node.is_unit_test]
    results = _build_nodes(project, [test.id for test in tests])
    return {test.name: results[test.name] for test in tests}


def _build_nodes(project, node_ids, **options):
    settings = WarehouseSettings.load()
    resources = {"dbt": create_dbt_resource(settings), "database": create_draft_resource(settings)}
    outcome = run_build_in_draft(settings, load_sources(), project, node_ids, **resources, **options)
    return {
        project.nodes[result.id].name if result.id in project.nodes else result.id: result
        for result in outcome.results
    }


def query_rows(query, *parameters):
    with connect() as warehouse:
        return warehouse.execute(query, parameters).fetchall()
