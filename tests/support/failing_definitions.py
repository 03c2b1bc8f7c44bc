"""A code location with a job that hangs, a job that crashes and a sensor that raises."""

import os
import signal
import time

import dagster as dg

from platform_core.defs.watchdog import build_watchdog_sensor

RUNNING = dg.DefaultSensorStatus.RUNNING


@dg.op
def sleep_past_timeout():
    time.sleep(600)


@dg.op
def kill_process():
    os.kill(os.getpid(), signal.SIGKILL)


@dg.job(tags={"dagster/max_runtime": 1})
def hanging_job():
    sleep_past_timeout()


@dg.job
def crashing_job():
    kill_process()


@dg.sensor(jobs=[hanging_job, crashing_job], default_status=RUNNING)
def launch_jobs():
    return [dg.RunRequest(run_key=name, job_name=name) for name in ("hanging_job", "crashing_job")]


@dg.sensor(default_status=RUNNING, minimum_interval_seconds=5)
def raise_error():
    raise ValueError("no such bucket")


defs = dg.Definitions(
    jobs=[hanging_job, crashing_job],
    sensors=[launch_jobs, raise_error, build_watchdog_sensor("mlb")],
    executor=dg.in_process_executor,
)
