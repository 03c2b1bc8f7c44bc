"""The statistics and report of a team analysis."""

import base64
import re
from datetime import date
from io import BytesIO

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.image import imread

from cove.demo.mlb.league import League
from mlb_platform.analysis import report
from mlb_platform.analysis.team import Analysis, TeamGame, analyse
from mlb_platform.api.boxscore import Team
from mlb_platform.clubs import match_team
from platform_core.errors import CoveError

TEAMS = msgspec.convert(League().get_teams(2025)["teams"], list[Team])
TWINS = match_team("142", TEAMS)
FIRST, LAST = date(2025, 5, 6), date(2025, 5, 11)


@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(st.none() | st.integers(100, 104) | st.integers(0, 500), st.integers(0, 30)), max_size=9
    )
)
def test_statistics_match_numpy_and_report_escapes_names(pairs):
    games = [
        TeamGame(n, FIRST, "<b>|x", True, margin, 0, margin, duration)
        for n, (duration, margin) in enumerate(pairs)
    ]
    analysis = Analysis(TWINS, FIRST, LAST, "regular", games)
    summary = analysis.summary()
    duration_margin_pairs = np.array([pair for pair in pairs if pair[0] is not None]).reshape(-1, 2)
    for name, values in (
        ("duration_minutes", duration_margin_pairs[:, 0]),
        ("margin", [margin for _, margin in pairs]),
    ):
        expected = [
            statistic(values) if len(values) else None for statistic in (np.min, np.max, np.mean, np.median)
        ]
        assert list(summary[name].values()) == pytest.approx(expected)
    has_variance = len(duration_margin_pairs) > 1 and duration_margin_pairs.std(axis=0).all()
    assert summary["correlation"] == (
        pytest.approx(np.corrcoef(duration_margin_pairs.T)[0, 1], abs=1e-9) if has_variance else None
    )
    text = report.render_markdown(analysis)
    charts = [imread(BytesIO(base64.b64decode(data))) for data in re.findall(r"png;base64,(.*)\)", text)]
    assert [chart.shape[:2] for chart in charts] == ([(360, 640)] if len(duration_margin_pairs) else [])
    if charts:
        lines = report.plot_games(analysis).axes[0].lines
        points = [(line.get_label(), *point) for line in lines for point in line.get_xydata().tolist()]
        assert sorted(points) == sorted(
            ("won" if margin else "tied", duration, margin) for duration, margin in duration_margin_pairs
        )
    assert "<b>" not in text


def test_analyse_filters_game_types_and_rejects_missing_days(platform, mlb):
    mlb.league.replace_day(
        FIRST, [row | {"gameType": "S"} for _, row in mlb.league.get_schedule_rows(FIRST, FIRST)]
    )
    last = date(2025, 5, 7)
    platform.sync_days(FIRST, last)
    game_types = ("regular", "spring", "postseason", "all")
    assert [
        len(analyse(platform.source, TWINS, FIRST, last, game_type).games) for game_type in game_types
    ] == [1, 1, 0, 2]
    with pytest.raises(CoveError, match="failed or missing: 2025-05-08 to 2025-05-11"):
        analyse(platform.source, TWINS, FIRST, LAST)
