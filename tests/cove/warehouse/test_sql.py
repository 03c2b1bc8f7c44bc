import csv
import io
import json

import duckdb
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cove.cli.sql import OutputFormat, run_query
from cove.warehouse.formats import write_csv
from platform_core.errors import CoveError, UsageError

MEMORY = duckdb.connect()


@pytest.fixture
def warehouse(settings):
    with duckdb.connect(settings.file) as file:
        file.execute("create schema mlb; create table mlb.games as select '=1+1' as name, -2 as runs")


def test_sql_imports_neither_dagster_nor_dbt(warehouse, cove):
    process = cove("sql", "from mlb.games", PYTHONPROFILEIMPORTTIME=1)
    assert "=1+1" in process.stdout
    assert not {"dagster", "dbt"} & {line.split("|")[-1].strip() for line in process.stderr.splitlines()}


def test_json_preserves_types_and_csv_escapes_formulas(warehouse, capsys):
    query = """select *, runs, null as "@none", 1.50 as price, 'nan'::double as nan, date '2025-05-17' as day,
        timestamptz '2025-05-17 12:00:00+02' as moment from mlb.games"""
    run_query(query, OutputFormat.JSON)
    [row] = json.loads(capsys.readouterr().out)
    assert list(row.values()) == ["=1+1", -2, -2, None, 1.5, None, "2025-05-17", "2025-05-17T10:00:00Z"]
    run_query(query, OutputFormat.CSV)
    header, row = csv.reader(io.StringIO(capsys.readouterr().out))
    assert (header[3], row[:4]) == ("'@none", ["'=1+1", "-2", "-2", ""])
    run_query("from range(0)", OutputFormat.JSON)
    assert json.loads(capsys.readouterr().out) == []


@given(st.text(' =+-@\t\r\n",aé', min_size=1))
def test_csv_preserves_text_and_emits_no_formula(text):
    stream = io.StringIO(newline="")
    write_csv(MEMORY.sql("select ? as text", params=[text]), stream)
    stream.seek(0)
    _, [cell] = csv.reader(stream)
    assert cell in (text, f"'{text}")
    assert not cell.lstrip().startswith(tuple("=+-@"))


@pytest.mark.parametrize("output", OutputFormat)
@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("selec 1", "syntax error"),
        ("from mlb.gmes", "games"),
        ("select name::int from mlb.games", "Could not convert"),
        ("", "not a query"),
        ("drop table mlb.games", "read-only"),
        ("copy mlb.games to '{home}/games.csv'", "reads only the warehouse"),
    ],
)
def test_invalid_query_names_its_cause_and_writes_nothing(warehouse, home, capsys, output, query, cause):
    with pytest.raises(UsageError, match=cause):
        run_query(query.format(home=home), output)
    assert (capsys.readouterr().out, list(home.iterdir())) == ("", [])


def test_missing_warehouse_names_build_command():
    with pytest.raises(CoveError, match="cove warehouse build"):
        run_query("select 1")
