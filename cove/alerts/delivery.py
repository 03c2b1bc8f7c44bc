"""Delivers the outbox: in order for each destination, and concurrently so that none blocks another."""

import time
import uuid
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from functools import partial

from msgspec.structs import replace

from cove.alerts.routes import Destination, get_ids_by_setting
from cove.alerts.state import AlertState, Message, update_alert_state
from platform_core.errors import CoveError, format_error
from platform_core.storage.base import Store

DELIVERY_TIMEOUT_SECONDS = 20  # a sensor tick times out after 60 s; the next tick sends the remainder
LEASE_DURATION = timedelta(seconds=60)  # exceeds DELIVERY_TIMEOUT_SECONDS; expires if the holder is killed
MAX_CLOCK_SKEW = timedelta(minutes=2)
DELAYED_AFTER = timedelta(minutes=5)
ORPHAN_RETENTION = timedelta(days=7)  # for messages whose destination is no longer configured


def deliver_messages(store: Store, destinations: Sequence[Destination], now: datetime) -> list[str]:
    """Send the messages queued in `store` for `destinations`, and return an error for each that failed."""
    pending_messages: dict[str, list[Message]] = {}
    lease_id, ids_by_setting = uuid.uuid4().hex, get_ids_by_setting(destinations)

    def acquire_lease(state: AlertState) -> None:
        pending_messages.clear()
        state.rekey_destinations(ids_by_setting)
        configured_ids = set(ids_by_setting.values())
        for key, messages in list(state.outbox.items()):
            if key not in configured_ids and now - messages[-1].created_at > ORPHAN_RETENTION:
                del state.outbox[key]
        if state.lease_id == lease_id or not _is_leased(state, now):
            pending_messages.update({key: state.outbox[key] for key in configured_ids & state.outbox.keys()})
            state.lease_expires_at, state.lease_id = (
                (now + LEASE_DURATION, lease_id) if pending_messages else (None, None)
            )

    def release_lease(state: AlertState) -> None:
        if state.lease_id == lease_id:
            state.lease_expires_at = state.lease_id = None

    update_alert_state(store, acquire_lease)
    if not pending_messages:
        return []
    pending_destinations = [destination for destination in destinations if destination.id in pending_messages]
    try:
        with ThreadPoolExecutor(len(pending_destinations)) as pool:
            return list(
                filter(
                    None,
                    pool.map(
                        lambda destination: _send_messages(
                            store, destination, pending_messages[destination.id], now
                        ),
                        pending_destinations,
                    ),
                )
            )
    finally:
        update_alert_state(store, release_lease)


def _is_leased(state: AlertState, now: datetime) -> bool:
    """A lease that expires more than LEASE_DURATION after `now` results from clock skew, and is ignored."""
    return (
        state.lease_expires_at is not None
        and now <= state.lease_expires_at <= now + LEASE_DURATION + MAX_CLOCK_SKEW
    )


def _send_messages(
    store: Store, destination: Destination, messages: list[Message], now: datetime
) -> str | None:
    deadline = time.monotonic() + DELIVERY_TIMEOUT_SECONDS
    for message in messages:
        try:
            destination.send_message(_mark_if_delayed(message, now))
        except CoveError as error:
            return f"{format_error(error)} Its messages remain queued."
        update_alert_state(store, partial(_acknowledge_message, destination.id, message.id))
        if time.monotonic() > deadline:
            break
    return None


def _acknowledge_message(destination_id: str, message_id: str, state: AlertState) -> None:
    """Idempotent, since a write may be retried and another host may have sent the message too."""
    if unsent := [message for message in state.outbox.get(destination_id, []) if message.id != message_id]:
        state.outbox[destination_id] = unsent
    else:
        state.outbox.pop(destination_id, None)


def _mark_if_delayed(message: Message, now: datetime) -> Message:
    if now - message.created_at < DELAYED_AFTER:
        return message
    return replace(message, body=f"{message.body}\nDelayed since {message.created_at:%Y-%m-%d %H:%M} UTC.")
