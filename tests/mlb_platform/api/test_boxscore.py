"""Parsing of boxscore notes."""

from hypothesis import given
from hypothesis import strategies as st

from mlb_platform.api.boxscore import Boxscore, Note


@given(st.integers(0, 600), st.integers(0, 600), st.text(max_size=30))
def test_parse_conditions_separates_duration_from_delay_and_accepts_any_note(duration, delay, text):
    delayed = f" ({delay // 60 or ''}:{delay % 60:02} delay)" if delay else ""
    time = Note("T", f"{duration // 60}:{duration % 60:02}{delayed}.")
    conditions = Boxscore(
        None, [time, *(Note(label, text) for label in ("Att", "Weather", "Wind"))]
    ).parse_conditions()
    assert (conditions["duration_minutes"], conditions["delay_minutes"]) == (duration, delay)
