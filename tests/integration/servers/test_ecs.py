"""The daemon launches a run on moto's ECS. Moto starts no container, so the test runs the task's command."""

import json
import os
from contextlib import ExitStack
from datetime import date

import boto3
import pytest
from moto.server import ThreadedMotoServer

from cove.demo.loopback import LoopbackServer, ServerResponse
from tests.support.compose_stack import PASSWORD, ComposeStack
from tests.support.programs import DEPLOY_DIRECTORY, LOOPBACK, wait_until
from tests.support.relay import run_relay
from tests.support.seaweed import BUCKET

pytestmark = pytest.mark.servers

MAX_OVERRIDES_LENGTH = 8192  # ECS's limit, which moto does not enforce


class TaskMetadataServer(LoopbackServer):
    """A mock of Fargate's task metadata endpoint."""

    def __init__(self, task):
        self.task = task

    def handle_request(self, request):
        task = {"Cluster": self.task["clusterArn"], "TaskARN": self.task["taskArn"]}
        return ServerResponse(200, json.dumps(task if request.path == "/task" else {"Name": "cove"}).encode())


def render_template(name):
    text = (DEPLOY_DIRECTORY / "ecs" / name).read_text()
    return json.loads(text.replace("YOUR-BUCKET", BUCKET).replace("YOUR-ACCOUNT", "123456789012"))


def start_daemon_task(ecs, ec2, definition):
    vpc = ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
    ec2.modify_vpc_attribute(VpcId=vpc, EnableDnsHostnames={"Value": True})
    subnet = ec2.create_subnet(VpcId=vpc, CidrBlock="10.0.0.0/24")["Subnet"]["SubnetId"]
    group = ec2.create_security_group(VpcId=vpc, GroupName="cove", Description="Cove")["GroupId"]
    ecs.create_cluster(clusterName="cove")
    ecs.register_task_definition(**definition)
    network = {"awsvpcConfiguration": {"subnets": [subnet], "securityGroups": [group]}}
    return ecs.run_task(
        cluster="cove",
        taskDefinition=definition["family"],
        launchType="FARGATE",
        networkConfiguration=network,
    )["tasks"][0]


def get_subnet_id(task):
    return next(
        detail["value"] for detail in task["attachments"][0]["details"] if detail["name"] == "subnetId"
    )


def test_run_launches_fargate_task_and_uploads_logs_to_s3(s3, sources, tmp_path):
    definition = render_template("task-definition.json")
    [daemon] = definition["containerDefinitions"]
    with ExitStack() as servers:
        moto = ThreadedMotoServer(LOOPBACK, 0, verbose=False)
        moto.start()
        servers.callback(moto.stop)
        port = moto.get_host_and_port()[1]
        os.environ.update(s3.build_environment())
        ecs, ec2 = (boto3.client(name, endpoint_url=f"http://{LOOPBACK}:{port}") for name in ("ecs", "ec2"))
        daemon_task = start_daemon_task(ecs, ec2, definition)

        relay = servers.enter_context(run_relay(port))
        settings = {variable["name"]: variable["value"] for variable in daemon["environment"]} | {
            "AWS_ENDPOINT_URL": relay.url,
            "AWS_ENDPOINT_URL_S3": s3.build_environment()["AWS_ENDPOINT_URL"],
            "ECS_CONTAINER_METADATA_URI_V4": servers.enter_context(TaskMetadataServer(daemon_task)).origin,
            "COVE_MLB_AUTOMATIC": "false",
        }
        stack = servers.enter_context(
            ComposeStack(tmp_path / "ecs", sources | s3.build_environment() | settings)
        )
        assert stack.services["daemon"]["command"] == daemon["command"]
        stack.services["mlb"]["environment"]["DAGSTER_CURRENT_IMAGE"] = "cove-mlb:2"
        ui = stack.start_services("mlb", "webserver", "daemon").webserver
        backfill_id = ui.launch_backfill("mlb", [date(2025, 6, 7)])

        [run] = wait_until(
            lambda: [run for run in ui.list_runs() if "ecs/task_arn" in run["tags"]], "the run's task"
        )
        [task] = ecs.describe_tasks(cluster="cove", tasks=[run["tags"]["ecs/task_arn"]])["tasks"]
        assert (task["launchType"], get_subnet_id(task)) == ("FARGATE", get_subnet_id(daemon_task))
        assert (task["overrides"]["cpu"], task["overrides"]["memory"]) == ("2048", "4096")
        assert len(json.dumps(task["overrides"])) < MAX_OVERRIDES_LENGTH

        run_definition = ecs.describe_task_definition(taskDefinition=task["taskDefinitionArn"])[
            "taskDefinition"
        ]
        [container] = run_definition["containerDefinitions"]
        assert container["image"] == "cove-mlb:2"
        assert all(
            run_definition[key] == definition[key] for key in ("volumes", "taskRoleArn", "executionRoleArn")
        )
        assert all(container[key] == daemon[key] for key in ("mountPoints", "secrets"))
        assert all(variable in container["environment"] for variable in daemon["environment"])
        assert PASSWORD not in str([run_definition, task])

        # The task's filesystem is private and ephemeral, so the webserver can read the log only from S3.
        (task_directory := tmp_path / "task").mkdir()
        stack.services["mlb"]["environment"]["TMPDIR"] = str(task_directory)
        stack.execute_command("mlb", *task["overrides"]["containerOverrides"][0]["command"])
        ui.wait_for_backfill(backfill_id)
        assert "STEP_SUCCESS" in ui.read_stderr(run)
        assert s3.create_client().head_object(Bucket=BUCKET, Key="cove/store/mlb/ledger.json.gz")
        logs = s3.create_client().list_objects_v2(
            Bucket=BUCKET, Prefix=f"cove/dagster-logs/storage/{run['id']}/"
        )
        assert any(log["Key"].endswith(".err") for log in logs["Contents"])

        called_actions = {f"ecs:{name}" for name in relay.find_matches(rb"X-Amz-Target: \w+\.(\w+)")}
        called_actions |= {f"ec2:{name}" for name in relay.find_matches(rb"Action=(\w+)")}
        allowed_actions = {
            action
            for statement in render_template("iam-policy.json")["Statement"]
            for action in statement["Action"]
        }
        assert {"ecs:RunTask", "ec2:DescribeNetworkInterfaces"} <= called_actions <= allowed_actions
