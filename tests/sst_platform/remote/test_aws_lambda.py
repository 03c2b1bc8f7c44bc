"""Slicing in the real Lambda runtime client, compared with slicing in process."""

import json
import os

import pytest

from cove.demo.loopback import ServerResponse
from cove.demo.sst.earthdata import TOKEN
from tests.support.earthdata import DAYS, read_daily_rows, sync_days
from tests.support.lambda_service import LambdaService


@pytest.mark.servers
def test_lambda_handles_warm_invocations_many_regions_and_faults(
    earthdata_server, local_rows, tmp_path, home, cove
):
    from cove.defs.instance import open_instance

    region_tables = (
        f"[sst.regions.box{n}]\nlat = [46.5, 49]\nlon = [-92, {-86 + n / 4}]\n" for n in range(8)
    )
    (home / "cove.toml").write_text("".join(region_tables))
    command = ("sst", "sync", "--from", DAYS[0], "--to", DAYS[2], "--no-warehouse")
    # The function has only the Earthdata token; all other settings come with each invocation.
    blank_variables = dict.fromkeys(
        (name for name in earthdata_server.environment if name.startswith("COVE_")), ""
    )
    with LambdaService(
        tmp_path / "lambda.log", COVE_HOME=str(tmp_path / "nowhere"), **blank_variables
    ) as service:
        os.environ.update(
            COVE_SST_CUT_ON="lambda:cove-sst",
            AWS_ENDPOINT_URL_LAMBDA=service.origin,
            AWS_DEFAULT_REGION="us-west-2",
            AWS_ACCESS_KEY_ID="orchestrator",
            AWS_SECRET_ACCESS_KEY="orchestrator-secret",
            COVE_SST_S3__ACCESS_KEY_ID="source",
            COVE_SST_S3__SECRET_ACCESS_KEY="source-secret",
        )
        throttled = ServerResponse(429, b"{}", (("x-amzn-ErrorType", "TooManyRequestsException"),))
        timed_out = ServerResponse(
            200, b'{"errorMessage": "Task timed out"}', (("X-Amz-Function-Error", "Unhandled"),)
        )
        service.faults = [throttled, timed_out]
        result = cove(*command, COVE_RETRIES_STEP__COUNT=1)
        assert "REPORT" not in result.stdout
        assert read_daily_rows() == {day: local_rows[day] for day in DAYS[:3]}
        assert list(read_daily_rows("sst/box7")) == DAYS[:3]
        assert sorted(event["day"] for event in service.events) == list(map(str, DAYS[:3]))
        assert not any(secret in json.dumps(service.events) for secret in (TOKEN, "-secret"))
        with open_instance() as instance:
            messages = [entry.user_message for entry in instance.all_logs(instance.get_runs()[0].run_id)]
        assert sum("in Lambda request" in message for message in messages) == 3

        assert (
            "Function not found"
            in cove(*command, "--refresh", COVE_SST_CUT_ON="lambda:typo", status=1).stderr
        )
        assert "only from a Dagster run" in sync_days(DAYS[5:6])[DAYS[5]].problem
