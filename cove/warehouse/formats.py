"""Writes a query's rows as CSV or JSON."""

import csv
from typing import TextIO

import msgspec
from duckdb import DuckDBPyRelation

FORMULA_PREFIXES = ("=", "+", "-", "@")
_JSON_ENCODER = msgspec.json.Encoder(decimal_format="number", enc_hook=str)


def write_csv(result: DuckDBPyRelation, stream: TextIO) -> None:
    """Write `result` to `stream` with a header row, escaping text that resembles a formula."""
    rows = result.fetchall()
    writer = csv.writer(stream)
    writer.writerow(map(escape_spreadsheet_cell, result.columns))
    writer.writerows(map(escape_spreadsheet_cell, row) for row in rows)


def write_json(result: DuckDBPyRelation, stream: TextIO) -> None:
    """Write `result` to `stream` as an array with one object per line. NaN and infinity become null."""
    result = result.select("*")  # gives a repeated column name a suffix, so that no value is lost
    rows, names = result.fetchall(), result.columns
    stream.write("[")
    for index, row in enumerate(rows):
        stream.write(
            ("," if index else "") + "\n" + _JSON_ENCODER.encode(dict(zip(names, row, strict=True))).decode()
        )
    stream.write("\n]\n")


def escape_spreadsheet_cell(value: object) -> object:
    """Return `value`, with a leading apostrophe if it is text that a spreadsheet would evaluate."""
    if isinstance(value, str) and (
        value.lstrip().startswith(FORMULA_PREFIXES) or value.startswith(("\t", "\r"))
    ):
        return f"'{value}"
    return value
