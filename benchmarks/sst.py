"""Benchmarks slicing the Great Lakes from full-size granules, at 30 ms latency and 90 MB/s."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks import full_granule
from benchmarks.slow_bucket import pop_counts, serve_slow_bucket
from benchmarks.timing import format_row, run_module, select_median_run

LAYOUTS = ("current", "classic", "big")
FIRST_DAY, NINTH_DAY, LAST_DAY, DAY_COUNT = "2025-01-01", "2025-01-09", "2025-04-30", 120


def run_benchmarks(work_directory: Path) -> Iterator[str]:
    for layout in LAYOUTS:
        full_granule.write(work_directory / "s3" / layout / "mur", FIRST_DAY, 9, layout)
    full_granule.write(work_directory / "s3" / "range" / "mur", FIRST_DAY, DAY_COUNT)
    with serve_slow_bucket(work_directory / "s3") as url:

        def build_environment(bucket: str, home: str) -> dict[str, object]:
            aws_variables = {"AWS_ENDPOINT_URL": url, "AWS_ACCESS_KEY_ID": "x", "AWS_SECRET_ACCESS_KEY": "x"}
            return {
                "COVE_HOME": work_directory / home,
                "COVE_SST_SOURCE": f"s3://{bucket}/mur",
                **aws_variables,
            }

        for layout in LAYOUTS:
            baseline_seconds = float(run_module("benchmarks.sst_peer", url, f"{layout}/mur", 1).output)
            seconds = float(
                run_module(
                    "benchmarks.sst_day", FIRST_DAY, NINTH_DAY, **build_environment(layout, layout)
                ).output
            )
            yield format_row(
                f"SST, one day, `{layout}` chunks", seconds, "tuned xarray", baseline_seconds, 0.5
            )

        baseline = select_median_run(lambda _: run_module("benchmarks.sst_peer", url, "range/mur", 8))
        sync = ["sst", "sync", "--from", FIRST_DAY, "--to", LAST_DAY, "--no-warehouse"]
        result = select_median_run(
            lambda n: pop_counts(url) and run_module("cove", *sync, **build_environment("range", f"range{n}"))
        )
        yield format_row(
            f"SST, {DAY_COUNT} days, `--no-warehouse`",
            result.seconds,
            "on 8 processes",
            baseline.seconds,
            0.5,
        )
        yield format_row("Transfer per day", pop_counts(url)["bytes"] / DAY_COUNT / 1e6, "limit", 5, 1, "MB")
