"""Benchmarks every command and sensor on ten seasons and 24 years of days, against a tenth of that."""

import json
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.mlb import build_range_options
from benchmarks.replay_mlb import serve_recording
from benchmarks.timing import ProcessResult, format_row, measure_median_seconds, run_module, select_median_run
from cove.demo.mlb.league import League
from cove.demo.sst.granules import GREAT_LAKES_EXTENT, write_granules
from platform_core.days import list_days
from sst_platform.heatwaves import detect

LAST_DAY = date(2026, 9, 20)
FIRST_DAYS = {  # history size: (MLB, SST)
    "long": (date(2017, 3, 27), date(2002, 9, 20)),
    "short": (date(2026, 3, 27), date(2024, 4, 27)),
}


def run_benchmarks(work_directory: Path) -> Iterator[str]:
    update_days = [LAST_DAY + timedelta(n + 1) for n in range(3)]
    League(seed=7).write_directory(work_directory / "api", FIRST_DAYS["long"][0], update_days[-1])
    for size, (_, first_day) in FIRST_DAYS.items():
        write_granules(
            work_directory / size / "granules",
            list_days(first_day, update_days[-1]),
            extent=GREAT_LAKES_EXTENT,
        )

    with serve_recording(work_directory / "api", latency_ms=0) as origin:

        def run_in_home(size: str, *arguments: object) -> ProcessResult:
            sources = {"COVE_MLB_API": f"{origin}/api", "COVE_SST_SOURCE": work_directory / size / "granules"}
            return run_module(*arguments, COVE_HOME=work_directory / size, **sources)

        def compare_histories(label: str, arguments: list[list[object]], max_ratio: float = 0) -> str:
            long, short = (
                select_median_run(
                    lambda n, size=size: run_in_home(size, "cove", *arguments[n]), len(arguments)
                )
                for size in FIRST_DAYS
            )
            return format_row(label, long.seconds, "a tenth", short.seconds, max_ratio)

        for index, (source, span) in enumerate((("mlb", "ten seasons"), ("sst", "24 years"))):
            long, short = (
                run_in_home(
                    size,
                    "cove",
                    source,
                    "sync",
                    *build_range_options((first_days[index], LAST_DAY)),
                    "--no-warehouse",
                )
                for size, first_days in FIRST_DAYS.items()
            )
            yield format_row(f"Loading {span}, with no latency", long.seconds, "a tenth", short.seconds)
            yield format_row("Peak memory", long.peak_mb, "a tenth", short.peak_mb, 1.5, "MB")
        yield compare_histories("First `warehouse build` of both", [["warehouse", "build"]])
        for source in ("mlb", "sst"):
            updates = [[source, "sync", *build_range_options((day, day))] for day in update_days]
            yield compare_histories(f"One more day of `{source}`, warehouse included", updates, 1.5)
        for command in (
            ["--help"],
            ["status"],
            ["sql", "from mlb.standings where is_latest"],
            ["report"],
            ["doctor"],
        ):
            yield compare_histories(f"`cove {command[0]}`", [command] * 3)
        long, short = (json.loads(run_in_home(size, "benchmarks.ticks").output) for size in FIRST_DAYS)
        for label, seconds in long.items():
            yield format_row(label, seconds, "a tenth", short[label], 1.5 if "tick" in label else 0)

    days = pd.date_range("1982-01-01", "2022-12-31")
    series = pd.Series(np.random.default_rng(0).normal(size=days.size), days).rolling(9, min_periods=1).mean()
    yield format_row("`heatwaves.detect` on 41 years", measure_median_seconds(lambda: detect(series)))
