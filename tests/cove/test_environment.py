"""Which Dagster home Cove uses, the paths that it accepts, and how it identifies and stops processes."""

import json
import os
import shutil
import signal
import subprocess
import sys
from unittest.mock import MagicMock

import dagster as dg
import pytest
import yaml
from dagster._core.instance.ref import InstanceRef

from cove.cli import dev
from cove.defs.instance import open_instance
from cove.environment import PACKAGE_DIRECTORY, prepare_dagster_home
from cove.settings import check_settings
from platform_core.defs.private.instance import WatchedInstance
from platform_core.errors import UsageError
from platform_core.processes import has_process_exited
from tests.support.programs import DEPLOY_DIRECTORY, REPOSITORY_ROOT

ONE_DAY = ["mlb", "sync", "--from", "2025-06-01", "--to", "2025-06-01"]


@pytest.mark.parametrize("files", [{}, {"dagster.yaml": "telemetry: {enabled: true}"}, {"notes.txt": "mine"}])
def test_another_projects_dagster_home_is_not_written(home, tmp_path, files):
    (foreign := tmp_path / "foreign").mkdir()
    for name, text in files.items():
        (foreign / name).write_text(text)
    os.environ["DAGSTER_HOME"] = str(foreign)
    with open_instance() as instance:
        instance.create_run_for_job(dg.GraphDefinition("idle").to_job())
    assert {path.name: path.read_text() for path in foreign.iterdir()} == files
    assert os.environ["DAGSTER_HOME"] == str(home / "dagster")


@pytest.mark.parametrize(
    "config_directory", [None, PACKAGE_DIRECTORY, DEPLOY_DIRECTORY, DEPLOY_DIRECTORY / "ecs"]
)
def test_new_or_cove_dagster_home_is_used(tmp_path, config_directory):
    directory = tmp_path / "instance"
    if config_directory:
        directory.mkdir()
        shutil.copy(config_directory / "dagster.yaml", directory)
    os.environ["DAGSTER_HOME"] = str(directory)
    assert prepare_dagster_home() == prepare_dagster_home() == directory
    assert (directory / "dagster.yaml").read_text() == (
        (config_directory or PACKAGE_DIRECTORY) / "dagster.yaml"
    ).read_text()


@pytest.mark.parametrize(
    ("variable", "character"),
    [
        *((name, character) for name in ("COVE_HOME", "DAGSTER_HOME") for character in "[?%*"),
        ("COVE_WAREHOUSE_PATH", "?"),
        ("COVE_WAREHOUSE_PATH", "#"),
    ],
)
def test_unsupported_path_is_rejected(tmp_path, variable, character):
    os.environ[variable] = str(tmp_path / f"a{character}b]")
    with pytest.raises(UsageError) as raised:
        check_settings()
    assert repr(character) in str(raised.value) and os.environ[variable] in str(raised.value)


def test_sync_rejects_unsupported_home_before_writing(cove, home, mlb):
    [line] = cove(*ONE_DAY, status=2, COVE_HOME=home / "what?").stderr.splitlines()
    assert "set COVE_HOME" in line and not list(home.iterdir())


def test_other_punctuation_in_paths_works(cove, home, mlb):
    data, dagster_home = home / "a [b] %41 *'\" é", home / "c] #'\" é"
    os.environ.update(COVE_HOME=str(data), DAGSTER_HOME=str(dagster_home))
    cove(*ONE_DAY)
    assert int(cove("sql", "select count(*) from mlb.games", "--format", "csv").stdout.split()[-1]) > 0
    with open_instance() as instance:
        assert instance.run_monitoring_enabled and instance.get_runs()
    assert set(home.iterdir()) == {data, dagster_home}


def test_plain_dagster_dev_has_coves_settings(tmp_path):
    expected = yaml.safe_load((PACKAGE_DIRECTORY / "dagster.yaml").read_text())
    del expected["event_log_storage"]  # it needs DAGSTER_HOME
    assert yaml.safe_load((REPOSITORY_ROOT / "dagster.yaml").read_text()) == expected
    with dg.DagsterInstance.from_ref(
        InstanceRef.from_dir(str(tmp_path), config_dir=str(REPOSITORY_ROOT))
    ) as instance:
        assert isinstance(instance, WatchedInstance) and instance.run_monitoring_enabled
        assert instance.get_concurrency_config().pool_config.default_pool_limit == 1


@pytest.mark.skipif(sys.platform != "linux", reason="PID namespaces")
def test_process_in_another_container_is_gone_only_once_its_lock_is_released():
    script = (
        "from platform_core.processes import identify_process; print(identify_process(), flush=True); input()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as child:
        # As seen from a container with the same hostname, where its PID means nothing.
        identity = json.loads(child.stdout.readline()) | {"namespace": "other", "pid": 2**22 + 1}
        assert not has_process_exited(json.dumps(identity))
        child.kill()
        child.wait()
    assert has_process_exited(json.dumps(identity))
    assert not has_process_exited(json.dumps(identity | {"lock": "/on/another/volume"}))
    # Earlier versions recorded no namespace.
    assert has_process_exited(json.dumps({key: identity[key] for key in ("host", "pid", "born")}))


@pytest.mark.parametrize(("platform", "expected_signals"), [("linux", [signal.SIGINT]), ("win32", [])])
def test_dev_forwards_sigint_only_where_it_can_be_sent(monkeypatch, platform, expected_signals):
    popen = MagicMock()
    child = popen.return_value.__enter__.return_value
    child.wait.side_effect = [KeyboardInterrupt, 0]
    monkeypatch.setattr(dev, "subprocess", MagicMock(Popen=popen))
    monkeypatch.setattr(dev, "sys", MagicMock(platform=platform))
    monkeypatch.setattr(dev, "require_free_port", MagicMock())
    monkeypatch.setattr(signal, "signal", MagicMock())
    assert dev.run_dagster(3000) == 0
    assert [call.args[0] for call in child.send_signal.call_args_list] == expected_signals
