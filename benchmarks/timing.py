"""Measures the duration and memory of processes, and formats the results."""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import psutil

REPEAT_COUNT = 3


@dataclass(frozen=True)
class ProcessResult:
    seconds: float
    peak_mb: float
    output: str


def run_module(module: str, *arguments: object, **variables: object) -> ProcessResult:
    """Run `python -m module` with `variables` in its environment. Raises RuntimeError if it fails."""
    command = [sys.executable, "-m", module, *map(str, arguments)]
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start_time = time.perf_counter()
        process = psutil.Popen(command, stdout=output, stderr=errors, env=environment)
        # RSS is sampled, because a child process inherits its parent's `ru_maxrss`.
        peak_bytes = 0
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak_bytes = max(peak_bytes, process.memory_info().rss)
            time.sleep(0.02)
        seconds = time.perf_counter() - start_time
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise RuntimeError(f"{' '.join(command)} failed:\n{errors.read()}")
        return ProcessResult(seconds, peak_bytes / 1e6, output.read())


def select_median_run(
    run_once: Callable[[int], ProcessResult], repeat_count: int = REPEAT_COUNT
) -> ProcessResult:
    """Return the result of median duration. `run_once` receives the run's index, to name a new COVE_HOME."""
    return sorted(map(run_once, range(repeat_count)), key=lambda result: result.seconds)[repeat_count // 2]


def measure_median_seconds(function: Callable[[], object], repeat_count: int = 9) -> float:
    """Return the median duration of `repeat_count` calls of `function`."""

    def time_call() -> float:
        start_time = time.perf_counter()
        function()
        return time.perf_counter() - start_time

    return statistics.median(time_call() for _ in range(repeat_count))


def format_row(
    label: str,
    value: float,
    baseline_name: str = "",
    baseline: float = 0,
    max_ratio: float = 0,
    unit: str = "s",
) -> str:
    """Return a Markdown table row. `max_ratio` is the target for `value / baseline`; 0 means no target."""

    def format_value(amount: float) -> str:
        return f"{amount * 1e3:.3g} ms" if unit == "s" and amount < 0.1 else f"{amount:.3g} {unit}"

    if not baseline:
        return f"| {label} | {format_value(value)} | | | |"
    verdict = f"≤ {max_ratio:g}: {'met' if value / baseline <= max_ratio else 'missed'}" if max_ratio else ""
    comparison = f"{baseline_name} {format_value(baseline)}"
    return f"| {label} | {format_value(value)} | {comparison} | {value / baseline:.2f} | {verdict} |"
