"""The files in deploy/ are consistent with each other and with the local configuration."""

import pytest
import yaml

from cove.environment import NO_TELEMETRY, PACKAGE_DIRECTORY
from tests.support.compose_stack import get_option, load_compose_config, read_image_variables
from tests.support.programs import DEPLOY_DIRECTORY

pytestmark = pytest.mark.servers

DEPLOYMENT_SPECIFIC_KEYS = {"storage", "event_log_storage", "compute_logs", "run_launcher", "python_logs"}


def read_yaml(path):
    return yaml.safe_load(path.read_text())


def read_common_settings(path):
    return {key: value for key, value in read_yaml(path).items() if key not in DEPLOYMENT_SPECIFIC_KEYS}


def test_deployed_dagster_settings_match_local_settings():
    local_config = read_common_settings(PACKAGE_DIRECTORY / "dagster.yaml")
    assert read_common_settings(DEPLOY_DIRECTORY / "dagster.yaml") == local_config
    local_config["run_monitoring"]["start_timeout_seconds"] = 600
    assert read_common_settings(DEPLOY_DIRECTORY / "ecs/dagster.yaml") == local_config
    assert NO_TELEMETRY.items() <= read_image_variables().items()


def test_compose_serves_each_code_location_and_publishes_only_the_ui_on_loopback(tmp_path):
    services = load_compose_config(tmp_path, {"POSTGRES_PASSWORD": "made-up", "UI_PORT": 3100})["services"]
    published = {
        (name, port["host_ip"], port["published"], str(port["target"]))
        for name, service in services.items()
        for port in service.get("ports", [])
    }
    assert published == {
        ("webserver", "127.0.0.1", "3100", get_option(services["webserver"]["command"], "--port"))
    }
    assert services["warehouse"]["environment"]["COVE_UI_URL"] == "http://127.0.0.1:3100"

    local_config = [
        entry["python_module"] for entry in read_yaml(PACKAGE_DIRECTORY / "workspace.yaml")["load_from"]
    ]
    servers = [entry["grpc_server"] for entry in read_yaml(DEPLOY_DIRECTORY / "workspace.yaml")["load_from"]]
    assert local_config == [
        {
            "location_name": server["location_name"],
            "module_name": get_option(services[server["host"]]["command"], "--module-name"),
        }
        for server in servers
    ]
    assert all(services[server["host"]]["hostname"] == server["host"] for server in servers)


def test_ecs_task_names_each_port_for_service_connect():
    [container] = read_yaml(DEPLOY_DIRECTORY / "ecs/task-definition.json")["containerDefinitions"]
    ports = {mapping["name"]: mapping["containerPort"] for mapping in container["portMappings"]}
    webserver = read_yaml(DEPLOY_DIRECTORY / "compose.yaml")["services"]["webserver"]["command"].split()
    assert {
        entry["grpc_server"]["port"] for entry in read_yaml(DEPLOY_DIRECTORY / "workspace.yaml")["load_from"]
    } == {ports["grpc"]}
    assert ports["http"] == int(get_option(webserver, "--port"))


def test_compose_has_no_default_password(tmp_path):
    with pytest.raises(AssertionError, match=r"POSTGRES_PASSWORD.*put one in deploy/\.env"):
        load_compose_config(tmp_path, {})
