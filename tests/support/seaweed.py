"""A real S3 server, whose access keys are restricted by the policies in deploy/."""

import json
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from tests.support.programs import DEPLOY_DIRECTORY, LOOPBACK, find_free_ports, find_program, run_server

BUCKET = "lakeside"
POLICY = (DEPLOY_DIRECTORY / "iam-policy.json").read_text().replace("YOUR-BUCKET", BUCKET)
ACTIONS = [action for statement in json.loads(POLICY)["Statement"] for action in statement["Action"]]


def get_restricted_user(action):
    """Return the name of the user that has every permission of the policy except `action`."""
    return f"no-{action.removeprefix('s3:')}"


@dataclass(frozen=True)
class SeaweedServer:
    port: int

    def build_environment(self, user="cove"):
        return {
            "AWS_ENDPOINT_URL": f"http://{LOOPBACK}:{self.port}",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": user,
            "AWS_SECRET_ACCESS_KEY": _get_secret_key(user),
        }

    def create_client(self, user="admin"):
        return boto3.client(
            "s3",
            "us-east-1",
            endpoint_url=f"http://{LOOPBACK}:{self.port}",
            aws_access_key_id=user,
            aws_secret_access_key=_get_secret_key(user),
            config=Config(retries={"total_max_attempts": 1}),
        )

    def is_writable(self):
        with suppress(BotoCoreError, ClientError):
            self.create_client().create_bucket(Bucket=BUCKET)
        with suppress(BotoCoreError, ClientError):
            return self.create_client().put_object(Bucket=BUCKET, Key="private/note", Body=b"not Cove's")


@contextmanager
def run_seaweed(directory):
    _write_users(directory)
    listeners = [
        f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")
    ]
    ports = dict(zip(listeners, find_free_ports(len(listeners)), strict=True))
    options = ports | {
        "ip": LOOPBACK,
        "ip.bind": LOOPBACK,
        "master.telemetry": "false",
        "master.volumeSizeLimitMB": 256,
        "volume.max": 32,
        "volume.minFreeSpace": "100MiB",
        "dir": ".",
        "filer.localSocket": "filer.sock",
        "s3": "true",
        "s3.config": "users.json",
        "s3.iam.config": "policies.json",
        "s3.localSocket": "s3.sock",
        "s3.port.iceberg": 0,
    }
    command = [find_program("weed"), "server", *(f"-{name}={value}" for name, value in options.items())]
    server = SeaweedServer(ports["s3.port"])
    with run_server(
        command, directory / "weed.log", ready=server.is_writable, cwd=directory, env={"HOME": str(directory)}
    ):
        yield server


def _get_secret_key(user):
    return f"made-up-secret-of-{user}"


def _write_users(directory):
    policies = {"cove": POLICY}
    policies |= {
        get_restricted_user(action): POLICY.replace(f'"{action}"', '"s3:GetBucketCORS"') for action in ACTIONS
    }
    permissions = {"admin": {"actions": ["Admin"]}} | {user: {"policyNames": [user]} for user in policies}
    identities = [
        {"name": user, "credentials": [{"accessKey": user, "secretKey": _get_secret_key(user)}], **granted}
        for user, granted in permissions.items()
    ]
    documents = [{"name": user, "document": json.loads(policy)} for user, policy in policies.items()]
    iam_config = {
        "sts": {"issuer": "tests", "signingKey": "0" * 44, "tokenDuration": "1h", "maxSessionLength": "1h"},
        "policy": {"defaultEffect": "Deny", "storeType": "memory"},
        "policies": documents,
    }
    (directory / "users.json").write_text(json.dumps({"identities": identities}))
    (directory / "policies.json").write_text(json.dumps(iam_config))
