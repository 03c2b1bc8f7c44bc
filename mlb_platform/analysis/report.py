"""Formats a team analysis as text, tables and a chart."""

import base64
from dataclasses import astuple
from io import BytesIO
from typing import TYPE_CHECKING, Any

from mlb_platform.analysis.team import Analysis
from platform_core.days import format_days
from platform_core.text import escape_markdown, format_markdown_table, pluralize

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Grid = list[list[str]]  # a header, then rows

_MEASURES = {"duration_minutes": "Length, minutes", "margin": "Margin, runs"}
_RESULT_STYLES: dict[str, dict[str, Any]] = {
    "W": {"label": "won", "color": "#1f77b4", "marker": "o"},
    "L": {"label": "lost", "color": "#e8710a", "marker": "v"},
    "T": {"label": "tied", "color": "#777777", "marker": "s"},
}


def format_title(analysis: Analysis) -> str:
    return f"{analysis.team.name}, {analysis.first_day} to {analysis.last_day}"


def format_findings(analysis: Analysis) -> list[str]:
    """Return the record, correlation and caveats of `analysis`, one sentence per item."""
    summary, correlation = analysis.summary(), analysis.correlation
    ties = f", {summary['ties']} tied" if summary["ties"] else ""
    lines = [
        f"{pluralize(summary['games'], 'game')} ({analysis.game_types}): "
        f"{summary['wins']} won, {summary['losses']} lost{ties}.",
        f"Correlation of length and margin: {'undefined' if correlation is None else f'{correlation:+.3f}'}.",
    ]
    if untimed_count := len(analysis.games) - len(analysis.duration_margin_pairs):
        lines.append(
            f"Excluded from the length statistics (no duration from MLB): {pluralize(untimed_count, 'game')}."
        )
    if analysis.provisional_days:
        lines.append(f"Unfinished games are not counted, on {format_days(analysis.provisional_days)}.")
    return lines


def build_statistics_grid(analysis: Analysis) -> Grid:
    rows = (
        [_MEASURES[name], *map(_format_number, astuple(statistics))]
        for name, statistics in analysis.statistics_by_measure.items()
    )
    return [["Measure", "Minimum", "Maximum", "Mean", "Median"], *rows]


def build_games_grid(analysis: Analysis) -> Grid:
    rows = (
        [
            str(game.game_date),
            f"{'vs' if game.at_home else 'at'} {game.opponent}",
            f"{game.result} {game.runs_for}-{game.runs_against}",
            _format_number(game.duration_minutes),
            str(game.game_id),
        ]
        for game in analysis.games
    )
    return [["Date", "Opponent", "Result", "Minutes", "Game"], *rows]


def render_markdown(analysis: Analysis) -> str:
    """Render `analysis` as Markdown, with a chart if any game has a duration."""
    statistics_by_measure, games = (
        format_markdown_table(grid[0], grid[1:])
        for grid in (build_statistics_grid(analysis), build_games_grid(analysis))
    )
    parts = [
        f"## {escape_markdown(format_title(analysis))}",
        *map(escape_markdown, format_findings(analysis)),
        statistics_by_measure,
    ]
    if analysis.duration_margin_pairs:
        png = BytesIO()
        plot_games(analysis).savefig(png, format="png")
        image = base64.b64encode(png.getvalue()).decode()
        parts.append(f"![Margin against length of game](data:image/png;base64,{image})")
    return "\n\n".join([*parts, games])


def plot_games(analysis: Analysis) -> "Figure":
    """Plot margin against duration for the games of `analysis` that have a duration."""
    # Imported lazily, since matplotlib is slow to import and the text report does not need it.
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    figure = Figure(figsize=(6.4, 3.6), dpi=100, layout="constrained")
    axes = figure.add_subplot(
        xlabel=_MEASURES["duration_minutes"], ylabel=_MEASURES["margin"], axisbelow=True
    )
    for result, style in _RESULT_STYLES.items():
        games = [
            game for game in analysis.games if game.result == result and game.duration_minutes is not None
        ]
        if games:
            durations, margins = zip(*((game.duration_minutes, game.margin) for game in games), strict=True)
            axes.plot(durations, margins, linestyle="none", alpha=0.75, clip_on=False, **style)
    axes.set_ylim(0, max(margin for _, margin in analysis.duration_margin_pairs) + 1)
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(axis="y", color="#e3e3e3")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper right", ncols=len(_RESULT_STYLES), frameon=False)
    return figure


def _format_number(value: float | None) -> str:
    return "" if value is None else f"{round(value, 2):g}"
