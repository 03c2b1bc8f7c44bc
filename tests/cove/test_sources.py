"""Registration and loading of plug-in sources, in process."""

import os
import sys
from importlib.metadata import EntryPoint, distributions

import pytest
import typer
from hypothesis import given
from hypothesis import strategies as st

from cove import sources
from cove.alerts.settings import Route
from cove.cli.main import app
from cove.defs import plugins
from cove.defs.alerts.sensor import evaluate_alerts
from cove.defs.instance import open_instance
from cove.demo.sandbox import create_sandbox
from cove.doctor import run_probes
from cove.settings import check_settings, list_sections
from tests.support.plugins import install_documented_plugin, write_distribution
from tests.support.report_page import Page

TIDES = "tides_platform.source:TidesSource"


@pytest.fixture
def site_directory(tmp_path, monkeypatch):
    """A directory on sys.path with the documented plug-in."""
    directory = tmp_path / "site"
    install_documented_plugin(directory)
    monkeypatch.syspath_prepend(directory)
    os.environ["COVE_TIDES_API"] = "http://127.0.0.1:9"
    yield directory
    for module in ("tides_platform", "tides_platform.source"):
        sys.modules.pop(module, None)


@pytest.fixture
def discover_plugins(site_directory, monkeypatch):
    def register_installed_plugins():
        installed = distributions(path=[str(site_directory)])
        registrations, rejections = sources.register_plugins(
            entry_point for package in installed for entry_point in package.entry_points
        )
        for name, registration in registrations.items():
            monkeypatch.setitem(sources.SOURCES, name, registration)
        for name, cause in rejections.items():
            monkeypatch.setitem(sources.REJECTED_PLUGINS, name, cause)

    return register_installed_plugins


def list_loaded_names():
    return [source.name for source in sources.load_sources()]


@pytest.mark.parametrize(
    ("appended_code", "expected_cause"),
    [
        ("import absent_library", "No module named 'absent_library'. Fix or uninstall cove-tides"),
        ("def (", "SyntaxError"),
        ("raise SystemExit(3)", "SystemExit: 3"),
        ("raise RuntimeError('two\\nlines')", "two lines"),
        ("del TidesSource", "has no attribute 'TidesSource'"),
        ("TidesSource = 1", "subclass of platform_core.source.Source"),
        ("del TidesSource.tables", "does not define `tables`"),
        ("TidesSource.name = 'mlb'", "must equal the entry point's name"),
        ("TidesSettings.section = 'sst'", "must equal the entry point's name"),
        ("TidesSource.settings_type = dict", "subclass of SourceSettings"),
        ("TidesSource.assets = ()", "`assets` is empty"),
        ("TidesSource.tables = (LEVELS, LEVELS)", "must be unique"),
        ("TidesSource.tables = (Table('days', '', (), ()),)", "`days` is the warehouse's view"),
        ("TidesSource.__init__ = lambda *_: 1 / 0", "ZeroDivisionError"),
    ],
)
def test_broken_plugin_is_skipped(site_directory, discover_plugins, home, appended_code, expected_cause):
    with (site_directory / "tides_platform/source.py").open("a") as file:
        file.write(f"\n{appended_code}\n")
    (home / "cove.toml").write_text("[tides]\nautomatic = false\n")
    discover_plugins()
    check_settings()
    assert list_loaded_names() == ["mlb", "sst"]
    [error] = sources.find_plugin_errors()
    assert str(error).startswith("Plug-in source 'tides' is not loaded: ")
    assert expected_cause in str(error) and "\n" not in str(error)


def test_invalid_plugin_setting_stops_only_that_plugin(discover_plugins, home):
    (home / "cove.toml").write_text("[tides]\napii = 'x'\n")
    discover_plugins()
    check_settings()
    assert list_loaded_names() == ["mlb", "sst"]
    with pytest.raises(sources.PluginError, match=r"Unknown setting tides.apii; did you mean tides.api\?$"):
        sources.load_source("tides")


@pytest.mark.parametrize("name", ["mlb", "warehouse", "Tides", "tide-levels", "9lives"])
def test_invalid_or_reserved_name_is_rejected(site_directory, discover_plugins, home, name):
    write_distribution(site_directory, "other", {name: TIDES})
    (home / "cove.toml").write_text(f"[{name}]\n")
    discover_plugins()
    check_settings()
    assert Route(urls=["json://127.0.0.1:9"], sources=[name]).sources == [name]
    assert list_loaded_names() == ["mlb", "sst", "tides"]
    [error] = sources.find_plugin_errors()
    assert error.name == name and f"Rename the entry point of other ({TIDES})" in str(error)


def test_duplicate_name_is_reported_by_alerts_doctor_and_report(site_directory, discover_plugins):
    write_distribution(site_directory, "other", {"tides": TIDES, "sql": TIDES})
    os.environ["COVE_RETRIES_REQUEST__COUNT"] = "0"
    discover_plugins()
    assert list_loaded_names() == ["mlb", "sst"]
    cause = f"cove-tides ({TIDES}) and other ({TIDES}) register the same name"
    assert cause in Page.from_source(*sources.load_sources())["summary"]
    failures = {result.subject: result.detail for result in run_probes() if not result.healthy}
    assert cause in failures["tides"] and "'sql'" in failures["plug-in"]
    with open_instance() as instance:
        [message] = evaluate_alerts(instance)
    assert "tides" in message.title and "register the same name" in message.body


def test_every_command_and_settings_section_name_is_reserved():
    names = {*typer.main.get_command(app).commands, *(section.section for section in list_sections())}
    assert names - sources.SOURCES.keys() <= sources.RESERVED_NAMES


@given(st.lists(st.sampled_from(["mlb", "store", "a", "b"]) | st.text(max_size=3)))
def test_each_name_is_registered_or_rejected_regardless_of_order(names):
    candidates = [EntryPoint(name, f"module{index}:Source", "") for index, name in enumerate(names)]
    registrations, rejections = sources.register_plugins(candidates)
    assert sorted([*registrations, *rejections]) == sorted(set(names))
    assert all(bool(entry.conflict) == (names.count(name) > 1) for name, entry in registrations.items())
    assert sources.register_plugins(reversed(candidates))[1] == rejections


def test_location_module_has_only_sources_as_attributes(discover_plugins):
    discover_plugins()
    assert plugins.tides().resolve_job_def("tides_days").name == "tides_days"
    assert not hasattr(plugins, "absent")
    assert not any(map(sources.NAME_PATTERN.fullmatch, vars(plugins)))


def test_demo_disables_plugin_automation(discover_plugins, tmp_path, monkeypatch):
    discover_plugins()
    monkeypatch.chdir(tmp_path)  # restores the working directory, which the sandbox changes
    monkeypatch.setattr("cove.demo.sandbox.write_granules", lambda *_, **__: None)
    with create_sandbox(history=False):
        assert sources.load_source("tides").settings.automatic is False
