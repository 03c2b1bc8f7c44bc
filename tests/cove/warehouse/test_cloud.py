import os
from contextlib import nullcontext
from datetime import date
from unittest.mock import Mock

import duckdb
import fakesnow
import pytest
import snowflake.connector
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import (
    BestAvailableEncryption,
    Encoding,
    NoEncryption,
    PrivateFormat,
)

from cove.warehouse.cloud.export import export_marts
from cove.warehouse.cloud.motherduck import export_to_motherduck
from cove.warehouse.cloud.snowflake import export_to_snowflake
from cove.warehouse.dbt import load_project
from cove.warehouse.settings import WarehouseSettings
from platform_core.errors import CoveError, UsageError
from tests.support.warehouse import NOW, build_models, make_game, put_mlb, read_status

MAY_1 = date(2025, 5, 1)
GAMES = "select game_id, game_date, starts_at, home_team_name, attendance, is_doubleheader from {}mlb.games"
EXPECTED = [(1, MAY_1, NOW, "O'Hare; --", None, False)]


@pytest.fixture(scope="module")
def snowflake_login():
    with fakesnow.server() as login:  # callable once: it imports a submodule of the same name
        yield login


def run_export(marts):
    with duckdb.connect() as session:
        return export_marts(WarehouseSettings.load(), session, marts)


def test_export_replaces_tested_marts_atomically(settings, tmp_path, snowflake_login):
    put_mlb(MAY_1, games=[make_game(1, 10, 1, 20, 2, starts_at=NOW, home_team_name="O'Hare; --")])
    build_models()
    marts = [node.relation for node in load_project(settings).marts]

    for name in ("MOTHERDUCK_TOKEN", "motherduck_token"):
        os.environ.pop(name, None)
    os.environ["COVE_WAREHOUSE_MOTHERDUCK"] = "md:cove"
    with pytest.raises(UsageError, match="MOTHERDUCK_TOKEN"):
        run_export(marts)

    second = tmp_path / "second.duckdb"
    os.environ["COVE_WAREHOUSE_MOTHERDUCK"] = str(second)
    with duckdb.connect(second) as file:
        file.execute("create schema mlb; create table mlb.games as select 'old' as state")
    with pytest.raises(CoveError, match="Cannot publish"):
        run_export(["mlb.games", "mlb.absent"])
    with duckdb.connect(second) as file:
        assert file.execute("from mlb.games").fetchall() == [("old",)]
    assert not read_status().is_current
    assert run_export(marts)
    assert read_status().is_current
    with duckdb.connect(second) as file:
        assert file.execute(GAMES.format("")).fetchall() == EXPECTED
        assert len(file.execute("from duckdb_tables()").fetchall()) == len(marts)

    login = snowflake_login
    with snowflake.connector.connect(**login) as connection:
        values = {name: login[name] for name in ("account", "user", "password")}
        values["url"] = f"http://{login['host']}:{login['port']}"
        os.environ.update({f"COVE_WAREHOUSE_SNOWFLAKE__{name.upper()}": values[name] for name in values})
        assert not read_status().is_current
        assert run_export(marts)
        assert run_export(["mlb.games"])
        assert connection.cursor().execute(GAMES.format("cove.")).fetchall() == EXPECTED

    del os.environ["COVE_WAREHOUSE_MOTHERDUCK"]
    put_mlb(MAY_1, games=[])
    build_models("stg_mlb__games")
    assert not run_export(marts)


@pytest.mark.parametrize(
    ("key_passphrase", "given_passphrase", "error"),
    [
        (None, "", None),
        ("s3cret", "s3cret", None),
        ("s3cret", "", "is encrypted; set COVE_"),
        ("s3cret", "wrong", "cannot be decrypted"),
        (None, "s3cret", "is not encrypted"),
    ],
)
def test_snowflake_key_pair_login(tmp_path, snowflake_login, key_passphrase, given_passphrase, error):
    encryption = BestAvailableEncryption(key_passphrase.encode()) if key_passphrase else NoEncryption()
    key, key_file = rsa.generate_private_key(65537, 2048), tmp_path / "cove.p8"
    key_file.write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, encryption))
    login = snowflake_login
    with (
        snowflake.connector.connect(**login) as connection,
        duckdb.connect() as session,
    ):
        values = {
            "ACCOUNT": login["account"],
            "USER": login["user"],
            "URL": f"http://{login['host']}:{login['port']}",
            "PRIVATE_KEY_FILE": str(key_file),
            "PRIVATE_KEY_PASSPHRASE": given_passphrase,
        }
        os.environ.update({f"COVE_WAREHOUSE_SNOWFLAKE__{name}": value for name, value in values.items()})
        session.execute("attach ':memory:' as tested; create schema tested.keys")
        session.execute("create table tested.keys.numbers as select 7 as number")
        with pytest.raises(UsageError, match=error) if error else nullcontext():
            export_to_snowflake(session, WarehouseSettings.load().snowflake, ["keys.numbers"])
            assert connection.cursor().execute("select * from cove.keys.numbers").fetchall() == [(7,)]


@pytest.mark.parametrize(
    ("message", "is_version_error"),
    [
        ("Your DuckDB version (v2.0.1) is not yet supported by MotherDuck.", True),
        ('Failed to download extension "motherduck" at URL "..." (HTTP 404)', True),
        ("Your request is not authenticated.", False),
    ],
)
def test_motherduck_version_rejection_names_the_extra(message, is_version_error):
    os.environ["MOTHERDUCK_TOKEN"] = "made-up-token"
    session = Mock(execute=Mock(side_effect=duckdb.InvalidInputException(message)))
    with pytest.raises(CoveError) as raised:
        export_to_motherduck(session, "md:cove", ["mlb.games"])
    assert ('pip install ".[motherduck]"' in str(raised.value)) == is_version_error
