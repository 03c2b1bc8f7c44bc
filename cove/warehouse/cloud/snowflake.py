"""Copies the marts to Snowflake."""

import tempfile
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import duckdb
from pydantic import SecretStr

from cove.warehouse.reading import format_sql_literal, list_schemas
from cove.warehouse.settings import SnowflakeSettings
from platform_core.config.locations import resolve_location
from platform_core.errors import (
    CoveError,
    ErrorCode,
    TransientError,
    UsageError,
    build_missing_extra_error,
    format_error,
)

SNOWFLAKE_TYPES = {"TIMESTAMP WITH TIME ZONE": "TIMESTAMP_TZ"}  # the marts' other types have the same names


def export_to_snowflake(
    session: duckdb.DuckDBPyConnection, account: SnowflakeSettings, marts: Sequence[str]
) -> None:
    """Replace each of `marts` in `account` from `session`'s `tested` catalog."""
    try:
        from snowflake import connector
    except ImportError:
        raise build_missing_extra_error("Publishing to Snowflake", "snowflake") from None

    try:
        with (
            closing(connector.connect(**_build_connection_parameters(account))) as connection,
            tempfile.TemporaryDirectory() as directory,
        ):
            cursor = connection.cursor()
            for schema in list_schemas(marts):
                cursor.execute(f"create schema if not exists {account.database}.{schema}")
            for mart in marts:
                file = Path(directory, f"{mart}.parquet")
                for statement in _build_replace_statements(
                    session.sql(f"from tested.{mart}"), file, f"{account.database}.{mart}"
                ):
                    cursor.execute(statement)
    except (connector.Error, OSError) as error:
        reason = format_error(error)
        if account.password:
            reason = reason.replace(account.password.get_secret_value(), "***")
        error_type = TransientError if isinstance(error, connector.OperationalError) else CoveError
        raise error_type(f"Cannot publish to Snowflake: {reason}", code=ErrorCode.CLOUD_EXPORT) from None


def _build_replace_statements(rows: duckdb.DuckDBPyRelation, file: Path, table: str) -> list[str]:
    """Write the rows to `file`, and return the statements that stage it and then replace `table`."""
    rows.write_parquet(str(file))
    types = (SNOWFLAKE_TYPES.get(str(column_type), str(column_type)) for column_type in rows.types)
    columns = ", ".join(
        f'"{name.upper()}" {column_type}' for name, column_type in zip(rows.columns, types, strict=True)
    )
    incoming, stage = f"{table}__incoming", f"{table}__files"
    return [
        f"create or replace table {incoming} ({columns})",
        f"create or replace temporary stage {stage}",
        f"put {format_sql_literal('file://' + file.as_posix())} @{stage} auto_compress = false",
        f"copy into {incoming} from @{stage} file_format = (type = parquet use_logical_type = true) "
        "match_by_column_name = case_insensitive",
        f"create or replace table {table} copy grants as select * from {incoming}",
        f"drop table {incoming}",
    ]


def _build_connection_parameters(account: SnowflakeSettings) -> dict[str, Any]:
    parameters = account.model_dump(
        exclude={"url", "password", "private_key_file", "private_key_passphrase"}, exclude_none=True
    )
    if account.password:
        parameters["password"] = account.password.get_secret_value()
    if account.private_key_file:
        path = Path(resolve_location(account.private_key_file, "COVE_WAREHOUSE_SNOWFLAKE__PRIVATE_KEY_FILE"))
        parameters["private_key"] = _load_private_key(path, account.private_key_passphrase)
    if account.url:
        url = urlsplit(account.url)
        parameters |= {"protocol": url.scheme, "host": url.hostname, "port": url.port or 443}
    return parameters | {
        "login_timeout": 30,
        "platform_detection_timeout_seconds": 0.0,  # disables the requests to cloud metadata addresses
        "session_parameters": {"CLIENT_OUT_OF_BAND_TELEMETRY_ENABLED": False},
    }


def _load_private_key(path: Path, passphrase: SecretStr | None) -> bytes:
    """Load the key here, since the connector raises a bare TypeError or ValueError for each mistake."""
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.serialization import (
        Encoding,
        NoEncryption,
        PrivateFormat,
        load_pem_private_key,
    )

    variable, pem = "COVE_WAREHOUSE_SNOWFLAKE__PRIVATE_KEY_PASSPHRASE", path.read_bytes()
    password = passphrase.get_secret_value().encode() if passphrase else None
    try:
        key = load_pem_private_key(pem, password)
    except TypeError:
        problem = f"is not encrypted; unset {variable}" if password else f"is encrypted; set {variable}"
    except (ValueError, UnsupportedAlgorithm):
        problem = (
            f"cannot be decrypted; correct {variable}"
            if b"ENCRYPTED" in pem
            else "is not a PEM private key; give the .p8 file"
        )
    else:
        return key.private_bytes(Encoding.DER, PrivateFormat.PKCS8, NoEncryption())
    raise UsageError(f"The Snowflake key {path} (warehouse.snowflake.private_key_file) {problem}.")
