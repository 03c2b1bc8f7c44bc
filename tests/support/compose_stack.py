"""The Compose file's services as plain processes, with its own commands, variables and volumes.

Only what a container engine would supply is replaced: container paths become host directories, and each
service's name and port become a free port on loopback.
"""

import json
import os
import re
import shlex
import shutil
import sys
from contextlib import ExitStack
from pathlib import Path

import yaml

from tests.support.postgres import run_postgres
from tests.support.programs import (
    DEPLOY_DIRECTORY,
    LOOPBACK,
    find_free_ports,
    find_program,
    is_listening,
    run_program,
    run_server,
)
from tests.support.webserver import WebserverClient

PASSWORD = "made-up:p@ss/word"
IMAGE_DEPLOY_DIRECTORY = "/opt/cove/deploy"


def load_compose_config(directory, settings):
    """Copy deploy/ to `directory`, write `settings` to its .env, and return the resolved Compose config."""
    shutil.copytree(DEPLOY_DIRECTORY, directory, ignore=shutil.ignore_patterns(".env"), dirs_exist_ok=True)
    (directory / ".env").write_text("".join(f"{name}='{value}'\n" for name, value in settings.items()))
    command = [find_program("docker-compose"), "config", "--format", "json"]
    return json.loads(run_program(command, cwd=directory, env={"HOME": str(directory)}))


def read_image_variables():
    lines = re.findall(r"^ENV (.+)", (DEPLOY_DIRECTORY / "Dockerfile").read_text(), re.MULTILINE)
    return dict(pair.split("=", 1) for line in lines for pair in shlex.split(line))


def get_option(command, name):
    return command[command.index(name) + 1] if name in command else None


class ComposeStack(ExitStack):
    def __init__(self, directory, settings):
        super().__init__()
        self.directory, self.processes = directory, {}
        self.services = load_compose_config(directory / "deploy", {"POSTGRES_PASSWORD": PASSWORD} | settings)[
            "services"
        ]
        port_options = {
            name: get_option(service["command"] or [], "--port") for name, service in self.services.items()
        }
        self._container_ports = {name: int(port) for name, port in port_options.items() if port} | {
            "postgres": 5432
        }
        self.ports = dict(
            zip(self._container_ports, find_free_ports(len(self._container_ports)), strict=True)
        )
        self.webserver = WebserverClient(self.ports["webserver"])

    def start_services(self, *names):
        """Start the services in `names` (default: all) in dependency order, and return self."""
        names = names or list(self.services)
        self._write_workspace(names)
        for name in names:
            self._start_service(name)
        return self

    def get_working_directory(self, name):
        """Return the host directory that represents the private filesystem of service `name`."""
        directory = self.directory / "containers" / name
        directory.mkdir(parents=True, exist_ok=True)
        return directory

    def resolve_path(self, name, text):
        """Map `text` to a host path if it is a path in service `name`. Services share only volumes."""
        mounts = {IMAGE_DEPLOY_DIRECTORY: self.directory / "deploy"}
        for volume in self.services[name].get("volumes", []):
            mounts[volume["target"]] = self.directory / "volumes" / volume["source"]
            mounts[volume["target"]].mkdir(parents=True, exist_ok=True)
        for container_path, host_path in mounts.items():
            if Path(text).is_relative_to(container_path):
                return str(host_path / Path(text).relative_to(container_path))
        return (
            str(self.get_working_directory(name) / text[1:]) if text.startswith(("/opt/", "/var/")) else text
        )

    def build_environment(self, name):
        variables = read_image_variables() | self.services[name]["environment"]
        port = self._get_host_port(variables["POSTGRES_HOST"], variables["POSTGRES_PORT"])
        return (
            os.environ
            | {variable: self.resolve_path(name, value) for variable, value in variables.items()}
            | {"POSTGRES_HOST": LOOPBACK, "POSTGRES_PORT": str(port)}
            | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        )

    def execute_command(self, name, *command):
        """Run `command` in service `name`, like `docker compose exec`, and return its stdout."""
        return run_program(command, env=self.build_environment(name), cwd=self.get_working_directory(name))

    def _start_service(self, name):
        if name in self.processes:
            return
        service, log_file = self.services[name], self.directory / f"{name}.log"
        for dependency in service.get("depends_on", {}):
            self._start_service(dependency)
        if name == "postgres":
            self.processes[name] = self.enter_context(
                run_postgres(self.ports[name], service["environment"], log_file)
            )
        elif service["restart"] == "no":
            self.processes[name] = self.execute_command(name, *service["command"])
        else:
            substitutions = {"0.0.0.0": LOOPBACK, str(self._container_ports.get(name)): self.ports.get(name)}
            server = run_server(
                [
                    substitutions.get(argument) or self.resolve_path(name, argument)
                    for argument in service["command"]
                ],
                log_file,
                ready=lambda: name not in self.ports or is_listening(self.ports[name]),
                env=self.build_environment(name),
                cwd=self.get_working_directory(name),
            )
            self.processes[name] = self.enter_context(server)

    def _get_host_port(self, host, port):
        assert self._container_ports.get(host) == int(port), f"No service listens at {host}:{port}"
        return self.ports[host]

    def _write_workspace(self, names):
        servers = [
            entry["grpc_server"]
            for entry in yaml.safe_load((DEPLOY_DIRECTORY / "workspace.yaml").read_text())["load_from"]
        ]
        entries = [
            {
                "grpc_server": server
                | {"host": LOOPBACK, "port": self._get_host_port(server["host"], server["port"])}
            }
            for server in servers
            if server["host"] in names
        ]
        (self.directory / "deploy/workspace.yaml").write_text(yaml.safe_dump({"load_from": entries}))
