"""Benchmarks a season and a month of full-size boxscores, at 50 ms latency and 8 concurrent requests."""

from collections.abc import Iterator
from datetime import date
from pathlib import Path

from benchmarks.replay_mlb import serve_recording
from benchmarks.slow_bucket import pop_counts
from benchmarks.timing import ProcessResult, format_row, run_module, select_median_run
from cove.demo.mlb.league import League

SEASON = date(2025, 3, 27), date(2025, 9, 28)
MONTH = date(2025, 6, 1), date(2025, 6, 30)


def build_range_options(days: tuple[date, date]) -> list[object]:
    return ["--from", days[0], "--to", days[1]]


def run_benchmarks(work_directory: Path) -> Iterator[str]:
    game_count = League().write_directory(work_directory / "api", *SEASON)
    with serve_recording(work_directory / "api") as origin:

        def run_cove(home: str, *arguments: object) -> ProcessResult:
            return run_module(
                "cove", "mlb", *arguments, COVE_HOME=work_directory / home, COVE_MLB_API=f"{origin}/api"
            )

        def measure_baseline(days: tuple[date, date]) -> tuple[str, float]:
            return "bare script", select_median_run(
                lambda _: run_module("benchmarks.mlb_peer", f"{origin}/api", *days)
            ).seconds

        baseline, sync = measure_baseline(SEASON), ["sync", *build_range_options(SEASON)]
        stored = select_median_run(lambda n: run_cove(f"stored{n}", *sync, "--no-warehouse"))
        yield format_row(
            f"MLB season ({game_count:,} games), `--no-warehouse`", stored.seconds, *baseline, 1.3
        )
        yield format_row("Peak memory", stored.peak_mb, "limit", 600, 1, "MB")
        yield format_row(
            "With the dbt build",
            select_median_run(lambda n: run_cove(f"built{n}", *sync)).seconds,
            *baseline,
            2,
        )
        pop_counts(origin)
        repeated = select_median_run(lambda _: run_cove("built0", *sync))
        assert "boxscore" not in pop_counts(origin) and "warehouse: up to date" in repeated.output
        yield format_row("The same season again", repeated.seconds, *baseline, 0.25)

        baseline, report = measure_baseline(MONTH), ["report", "twins", *build_range_options(MONTH)]
        yield format_row(
            "A team's month, from an empty home",
            select_median_run(lambda n: run_cove(f"month{n}", *report)).seconds,
            *baseline,
            2,
        )
        yield format_row(
            "The same, once stored",
            select_median_run(lambda _: run_cove("month0", *report)).seconds,
            *baseline,
            1,
        )
