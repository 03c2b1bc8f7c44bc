"""The alert state: open incidents and undelivered messages, in one store object shared by all hosts.

`msgspec.field(name=...)` preserves the field names of the stored format.
"""

import hashlib
import uuid
from collections.abc import Callable, Mapping
from datetime import date, datetime
from typing import Literal

import msgspec
from msgspec import Struct

from cove.alerts.settings import AlertEvent
from platform_core.errors import CoveError
from platform_core.storage.base import Store

ALERT_STATE_KEY = "alerts/journal.json"
BACKUP_PREFIX = "alerts/corrupt"

NotificationType = Literal["info", "success", "warning", "failure"]  # Apprise's NotifyType values


class RunLink(Struct, frozen=True):
    id: str
    tags: dict[str, str]


class Alert(Struct, frozen=True, omit_defaults=True):
    """The content of a notification.

    It contains no destination URL, and no value that changes while its cause is unchanged.
    """

    source: str
    events: tuple[AlertEvent, ...]
    headline: str
    cause: str = ""
    days: tuple[date, ...] = ()
    # The error message of each failing test or sensor, by name.
    details: dict[str, str] = msgspec.field(default_factory=dict, name="named")
    remediation: str = msgspec.field(default="", name="remedy")
    run: RunLink | None = None


class Incident(Struct):
    alert: Alert  # from the latest evaluation
    opened_at: datetime = msgspec.field(name="since")
    extended_at: datetime = msgspec.field(name="grew_at")  # when a day was last added
    pending_since: datetime | None = msgspec.field(name="news_since")  # set while a notification is due
    days: list[date] = []  # every day affected so far
    # Ids of the destinations that were sent the opening message; None until the incident is announced.
    notified_ids: list[str] | None = msgspec.field(default=None, name="told")


class Message(Struct, frozen=True):
    title: str
    body: str
    notification_type: NotificationType = msgspec.field(name="tone")
    created_at: datetime = msgspec.field(name="written_at")
    id: str = msgspec.field(default_factory=lambda: uuid.uuid4().hex)


class AlertState(Struct, omit_defaults=True):
    incidents: dict[str, Incident] = {}
    outbox: dict[str, list[Message]] = {}  # by destination id, the oldest first
    # The delivery lease: one host delivers at a time.
    lease_expires_at: datetime | None = msgspec.field(default=None, name="sending_until")
    lease_id: str | None = None
    # The end time of the latest processed run.
    run_watermark: datetime | None = msgspec.field(default=None, name="runs_until")
    # The milestones already processed for each recent run, by run id.
    run_milestones: dict[str, list[str]] = msgspec.field(default_factory=dict, name="seen")

    def rekey_destinations(self, ids_by_setting: Mapping[str, str]) -> None:
        """Replace setting names, which earlier versions used as keys, with the ids in `ids_by_setting`."""
        for setting in ids_by_setting.keys() & self.outbox.keys():
            destination_id = ids_by_setting[setting]
            self.outbox[destination_id] = self.outbox.pop(setting) + self.outbox.get(destination_id, [])
        for incident in self.incidents.values():
            if incident.notified_ids:
                incident.notified_ids = list(
                    dict.fromkeys(ids_by_setting.get(key, key) for key in incident.notified_ids)
                )


class CorruptAlertStateError(CoveError):
    """The stored alert state cannot be decoded."""


def decode_alert_state(store: Store, content: bytes | None) -> AlertState:
    """Decode `content`, read from `store`.

    None (no object) yields an empty state. Raises CorruptAlertStateError for invalid content.
    """
    try:
        return AlertState() if content is None else msgspec.json.decode(content, type=AlertState)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise CorruptAlertStateError(
            f"The alert journal {store.url(ALERT_STATE_KEY)} is corrupt. Restore it from a backup, "
            "or run `cove dev`: "
            f"the alerts sensor copies it to {BACKUP_PREFIX}/ and starts a new one."
        ) from None


def save_corrupt_alert_state(store: Store, content: bytes) -> str:
    """Copy `content` under BACKUP_PREFIX, and return the copy's key, which depends only on `content`."""
    key = f"{BACKUP_PREFIX}/journal-{hashlib.sha256(content).hexdigest()[:12]}.json"
    store.write({key: content})
    return key


def check_alert_state(store: Store) -> None:
    """Raise a CoveError if the state in `store` is corrupt, or a backup of a corrupt state exists."""
    decode_alert_state(store, store.read_if_present(ALERT_STATE_KEY))
    if backups := [store.url(f"{BACKUP_PREFIX}/{name}") for name in sorted(store.list_sizes(BACKUP_PREFIX))]:
        raise CoveError(
            f"A corrupt alert journal was replaced. Check for undelivered alerts in {', '.join(backups)}, "
            "then delete that copy."
        )


def update_alert_state(store: Store, change: Callable[[AlertState], object]) -> None:
    """Apply `change` to the state in `store` atomically. `change` may be called more than once."""

    def apply_change(content: bytes | None) -> bytes | None:
        state = decode_alert_state(store, content)
        change(state)
        return None if (encoded := msgspec.json.encode(state)) == content else encoded

    store.update(ALERT_STATE_KEY, apply_change)


def replace_if_unchanged(store: Store, previous_content: bytes | None, state: AlertState) -> bool:
    """Write `state` if `store` still contains `previous_content`; return False on a concurrent write."""
    content, is_written = msgspec.json.encode(state), True

    def compare_and_swap(current: bytes | None) -> bytes | None:
        nonlocal is_written
        is_written = current in (previous_content, content)  # a retried write finds its own content
        return content if current == previous_content else None

    if content != (b"{}" if previous_content is None else previous_content):
        store.update(ALERT_STATE_KEY, compare_and_swap)
    return is_written
