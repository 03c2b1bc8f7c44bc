"""The `[alerts]` settings."""

import json
import re
from enum import StrEnum
from typing import Annotated, ClassVar

from pydantic import BeforeValidator, Field, SecretStr, field_validator
from pydantic_settings import NoDecode

from cove.sources import REJECTED_PLUGINS, SOURCES
from platform_core.config.sections import SettingsSection, SettingsTable

WAREHOUSE = "warehouse"  # routed like a source, as it is a code location too
STORE = "store"  # the source of an alert that applies to all sources


class AlertEvent(StrEnum):
    QUEUED = "queued"
    STARTED = "started"
    SUCCEEDED = "succeeded"
    CANCELLED = "cancelled"
    RETRIED = "retried"
    MATERIALIZED = "materialized"
    SLOW = "slow"
    LATE_START = "late_start"
    FAILED = "failed"
    CRASHED = "crashed"
    TIMED_OUT = "timed_out"
    CHECK_FAILED = "check_failed"
    CHECK_WARNED = "check_warned"
    DATA_LATE = "data_late"
    BROKEN = "broken"


DEFAULT_EVENTS = [
    AlertEvent.FAILED,
    AlertEvent.CRASHED,
    AlertEvent.TIMED_OUT,
    AlertEvent.CHECK_FAILED,
    AlertEvent.CHECK_WARNED,
    AlertEvent.DATA_LATE,
    AlertEvent.LATE_START,
    AlertEvent.BROKEN,
]


# Only before a scheme, since a comma within a URL separates its recipients.
_URL_SEPARATOR = re.compile(r"(?<![,\s])[,\s]++(?=[a-zA-Z][a-zA-Z0-9]*://|$)")


def _parse_urls(value: object) -> object:
    """Accept a list, a JSON list, or URLs joined by commas or whitespace."""
    if isinstance(value, str):
        value = json.loads(value) if value.startswith("[") else [value]
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        return value
    return [url for item in value for url in _URL_SEPARATOR.split(item.strip()) if url]


Urls = Annotated[list[SecretStr], NoDecode, BeforeValidator(_parse_urls)]


class Route(SettingsTable):
    """Destinations and their filter. An alert must match `events`, `sources` and `tags`."""

    urls: Urls = Field(min_length=1, description="An Apprise URL, or a list of them.")
    events: list[AlertEvent] = Field(DEFAULT_EVENTS, min_length=1, description="The events to send.")
    sources: list[str] = Field([], description="Only these sources, or `warehouse`; all if empty.")
    tags: dict[str, str] = Field({}, description="Only alerts whose run has all these tags.")

    @field_validator("sources")
    @classmethod
    def _validate_sources(cls, names: list[str]) -> list[str]:
        valid_names = [*SOURCES, WAREHOUSE]
        if unknown := [name for name in names if name not in (*valid_names, *REJECTED_PLUGINS)]:
            raise ValueError(f"{unknown[0]!r} is not one of {', '.join(valid_names)}")
        return names


class AlertSettings(SettingsSection):
    section: ClassVar[str] = "alerts"

    urls: Urls = Field([], description="Apprise URLs that receive the default events of every source.")
    routes: dict[str, Route] = Field({}, description="Named routes that filter by event, source and tag.")
    heartbeat_url: SecretStr | None = Field(
        None,
        description="Requested after each evaluation, so that an external monitor detects a stopped daemon.",
    )
    every: int = Field(30, ge=1, description="Seconds between alert evaluations.")
    slow_after: float = Field(3_600, gt=0, description="Seconds before a run in progress is `slow`.")
    late_start_after: float = Field(1_800, gt=0, description="Seconds before a queued run is `late_start`.")

    @field_validator("heartbeat_url")
    @classmethod
    def _validate_url(cls, url: SecretStr | None) -> SecretStr | None:
        if url and not url.get_secret_value().startswith(("http://", "https://")):
            raise ValueError("must be an http:// or https:// URL")
        return url
