"""Precedence and validation of settings."""

import os
import subprocess
import sys

import pytest

from cove.settings import check_settings
from platform_core.config import locations
from platform_core.config.sections import get_store_url
from platform_core.errors import UsageError
from platform_core.retries import Timeouts
from tests.support.fake_source import FakeSettings


def test_most_specific_setting_takes_precedence(make_source, home, tmp_path):
    text = "[retries.request]\ncount = 1\ndelay = 2\nbackoff = 3\n"
    text += "[fake.retries.request]\ndelay = 4\nbackoff = 5\n"
    (home / "cove.toml").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    (tmp_path / ".env").write_bytes(
        b"\xef\xbb\xbfCOVE_FAKE_RETRIES__REQUEST__BACKOFF=6\r\nCOVE_FAKE_DAYS_AT_ONCE=2"
    )
    os.environ["COVE_ENV_FILE"] = str(tmp_path / ".env")
    settings = make_source(DAYS_AT_ONCE=3).settings
    request = settings.retries.request
    assert (request.count, request.delay, request.backoff, settings.days_at_once) == (1, 4, 6, 3)
    assert settings.retries.step.count == 2


def test_settings_file_paths_are_relative_to_home(home):
    (home / "cove.toml").write_text('store = "kept"')
    assert get_store_url() == str(home / "kept")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"[fake]\nfrist_day = 2024-01-01", "did you mean fake.first_day?"),
        (b"[fake.schedule]\ncorn = 'x'", "did you mean fake.schedule.cron?"),
        (b"[fake]\ndays_at_once = 'many'", "Setting fake.days_at_once: Input should be a valid integer"),
        (b"[fake]\ntimezone = 'Eastern'", "not a time zone"),
        (b"[fake.schedule]\ncron = '61 9 * * *'", "cron"),
        (b"[fake.schedule]\nrrule = 'daily'", "not an iCalendar rule"),
        (b"fake = 1", "must be a table"),
        ("[fake]\ntimezone = \u201cUTC\u201d".encode(), "line 2"),
        ("[fake]".encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_invalid_setting_error_names_cause(make_source, home, content, message):
    (home / "cove.toml").write_bytes(content)
    with pytest.raises(UsageError) as exc_info:
        make_source()
    assert message in str(exc_info.value)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("set COVE_STORE=x", "line 2"),
        ('$env:COVE_STORE="x"', "line 2"),
        ("COVE_STORE=\u201cx\u201d", "straight quotes"),
        ('COVE_STORE="D:\\temp"', "with / in place"),
        ("COVE_SST_SORCE=x", "did you mean COVE_SST_SOURCE?"),
        ("COVE_HOEM=x", "did you mean COVE_HOME?"),
    ],
)
def test_invalid_dotenv_line_is_rejected(tmp_path, line, message):
    (tmp_path / ".env").write_text(f"COVE_SERVICE_HOST=other\n{line}\n")
    os.environ["COVE_ENV_FILE"] = str(tmp_path / ".env")
    with pytest.raises(UsageError) as exc_info:
        check_settings()
    assert message in str(exc_info.value)


def test_settings_file_outside_home_is_reported(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cove.toml").touch()
    with pytest.raises(UsageError, match="is not read; move it to"):
        check_settings()


@pytest.mark.parametrize(
    ("text", "variables", "cause"),
    [
        ("a = " + "[" * 200_000 + "]" * 200_000, {}, "cove.toml is nested"),
        ("a" + ".a" * 200_000 + " = 1", {}, "cove.toml is nested"),
        ("[mlb" + ".a" * 50 + "]", {}, "cove.toml is nested"),
        ("[mlb]\nmin_games = " + "9" * 5000, {}, "cove.toml has a number that is too large"),
        (f"[mlb]\nmin_games = {10**20}", {}, "mlb.min_games"),
        (f"[sst.repair]\ndays_per_tick = {10**20}", {}, "sst.repair.days_per_tick"),
        ("[sst]\nlate_after_hours = 1e9", {}, "sst.late_after_hours"),
        ("", {"COVE_ALERTS_EVERY": str(10**20)}, "alerts.every"),
        ("", {"COVE_TIMEOUTS_CONNECT": "1e300"}, "timeouts.connect"),
        ("", {"COVE_MLB_MIN_GAMES": "9" * 5000}, "mlb.min_games"),
        ("", {"COVE_ALERTS_URLS": "[" * 100_000}, "COVE_ALERTS_"),
        ("", {"COVE_MLB_OWNERS": "[" * 100_000}, "COVE_MLB_"),
        ("", {"COVE_MLB_REPAIR__EVERY" + "__A" * 5000: "1"}, "mlb.repair.every"),
        ("", {"COVE_HOME": "a" * 300}, "too long"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_deeply_nested_or_huge_setting_is_a_usage_error(home, text, variables, cause):
    (home / "cove.toml").write_text(text)
    os.environ.update(variables)
    with pytest.raises(UsageError, match=cause):
        check_settings()


def test_dotenv_is_parsed_once_per_file_and_reaches_child_processes(tmp_path, monkeypatch):
    parsed_texts, parse_stream = [], locations.parse_stream
    monkeypatch.setattr(
        locations,
        "parse_stream",
        lambda stream: parsed_texts.append(stream.getvalue()) or parse_stream(stream),
    )
    texts = ["COVE_TIMEOUTS_DAY=7\nAWS_REGION=eu-west-1", "EARTHDATA_TOKEN=token"]
    for index, text in enumerate(texts):
        (tmp_path / f"{index}.env").write_text(text)
        os.environ["COVE_ENV_FILE"] = str(tmp_path / f"{index}.env")
        assert [Timeouts.load().day for _ in range(3)] == [7, 7, 7]
    assert parsed_texts == texts
    program = "import os; print(os.environ['AWS_REGION'], os.environ['EARTHDATA_TOKEN'])"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "eu-west-1 token\n"


def test_constructor_and_model_validate_ignore_file_and_environment(home):
    expected = FakeSettings(directory="data").model_dump()
    (home / "cove.toml").write_text("[timeouts]\nrun = 5\n[fake]\ndirectory = 'data'\ndays_at_once = 3")
    os.environ.update(COVE_TIMEOUTS_DAY="7", COVE_FAKE_AUTOMATIC="false", TIMEZONE="Asia/Tokyo", CONNECT="9")
    assert FakeSettings(directory="data").model_dump() == expected
    assert FakeSettings.model_validate({"directory": "data", "timeouts": {}}).model_dump() == expected
    loaded = FakeSettings.load()
    assert (loaded.timeouts.run, loaded.timeouts.day, loaded.days_at_once) == (5, 7, 3)
    assert (loaded.automatic, loaded.timezone, loaded.timeouts.connect) == (False, "UTC", 4)


@pytest.mark.parametrize("key", ["_env_file", "_cli_parse_args", "TIMEZONE", "self"])
def test_library_option_or_uppercase_key_is_an_unknown_setting(home, key):
    (home / "cove.toml").write_text(f"[fake]\n{key} = 'UTC'")
    with pytest.raises(UsageError, match=f"Unknown setting fake.{key}"):
        FakeSettings.load()
