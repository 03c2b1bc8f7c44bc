"""Fixtures and helpers shared by the alert tests."""

import json
import os
from datetime import date
from importlib.metadata import EntryPoint

import pytest

from cove.defs.instance import open_instance
from cove.sources import ENTRY_POINT_GROUP, SOURCES, Registration
from platform_core.days import list_days
from platform_core.defs.location import source_definitions
from platform_core.defs.private.execution import execute_job_in_process
from platform_core.defs.runs import build_range_tags
from platform_core.source import Mode
from platform_core.sync.publisher import publish_days
from tests.support.receivers import MailServer, Webhook

MARCH_DAYS = list_days(date(2024, 3, 1), date(2024, 3, 30))


def iter_run_events(source, instance, days):
    job = source_definitions(source).resolve_job_def("fake_days")
    return execute_job_in_process(job, instance, location="fake", tags=build_range_tags(days[0], days[-1]))


def run_days(source, instance, days):
    list(iter_run_events(source, instance, days))
    return instance.get_run_ids(limit=1)[0]


def publish_updates(source, days, now):
    list(publish_days(source, days, Mode.UPDATE, now))


def configure_route(receiver, *events, **filters):
    os.environ.pop("COVE_ALERTS_URLS")
    os.environ["COVE_ALERTS_ROUTES"] = json.dumps({"a": {"urls": receiver.url, "events": events, **filters}})


@pytest.fixture
def webhook():
    with Webhook() as receiver:
        os.environ.update(COVE_ALERTS_URLS=receiver.url, COVE_UI_URL="http://127.0.0.1:3000")
        yield receiver


@pytest.fixture
def mail_server():
    with MailServer() as receiver:
        yield receiver


@pytest.fixture
def instance():
    with open_instance() as opened:
        yield opened


@pytest.fixture
def source(make_source, monkeypatch):
    """A FakeSource, registered in SOURCES."""
    entry_point = EntryPoint("fake", "tests.support.fake_source:FakeSource", ENTRY_POINT_GROUP)
    monkeypatch.setitem(SOURCES, "fake", Registration(entry_point, "Fake."))
    return make_source(RETRIES__STEP__COUNT=1)
