from datetime import UTC, date, datetime

from hypothesis import given
from hypothesis import strategies as st

from platform_core.tables import Column, Table
from tests.support.fake_source import COUNTS

VALUES = {
    "int": st.integers(-(2**63), 2**63 - 1),
    "float": st.floats(allow_nan=False, allow_infinity=False),
    "text": st.text() | st.sampled_from(["2025-05-17", "null", "12"]),
    "bool": st.booleans(),
    "date": st.dates(date(1800, 1, 1), date(2200, 1, 1)),
    "timestamp": st.datetimes(datetime(1900, 1, 1), datetime(2200, 1, 1), timezones=st.just(UTC)),
}
EVERY_TYPE = Table(
    "t", "", ("int",), tuple(Column(column_type, column_type, "", nullable=True) for column_type in VALUES)
)


@given(
    st.lists(
        st.fixed_dictionaries({column_type: st.none() | values for column_type, values in VALUES.items()})
    )
)
def test_rows_round_trip_through_parquet(rows):
    table = EVERY_TYPE.from_parquet(EVERY_TYPE.to_parquet(rows))
    assert (table.schema, table.to_pylist()) == (EVERY_TYPE.schema, rows)


def test_each_generic_rule_names_the_row():
    table = Table("t", "", ("id",), (Column("id", "int", ""), Column("runs", "int", "", low=0, high=9)))
    assert table.rules([])["t_not_empty"] == ["t has no rows"]
    assert table.rules([{"id": 1, "runs": 0}, {"id": 1, "runs": 10}, {"id": 2, "runs": None}]) == {
        "t_not_empty": [],
        "t_not_null": ["t row id=2 has no runs"],
        "t_unique_key": ["t row id=1 appears 2 times"],
        "t_in_range": ["t row id=1 has runs 10, which is out of range"],
    }


def test_integer_beyond_64_bits_is_out_of_range():
    assert COUNTS.rules([{"n": 10**20}, {"n": 2**63 - 1}])["counts_in_range"] == [
        f"counts row n={10**20} has n {10**20}, which is out of range"
    ]
