"""Alert destinations. A URL is a secret, so other modules identify one only by setting name and hash."""

import hashlib
import logging
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from pydantic import SecretStr

from cove.alerts.failures import UNKNOWN_FAILURE, explain_failure, rewrite_apprise_record
from cove.alerts.settings import STORE, AlertSettings, Route
from cove.alerts.state import Alert, Message
from platform_core.errors import CoveError, TransientError, UsageError

SEND_TIMEOUT_SECONDS = 15


@dataclass(frozen=True)
class Destination:
    name: str  # the setting, such as alerts.urls.0
    url: SecretStr
    routes: list[Route]

    @property
    def id(self) -> str:
        """The key in the alert state. Unlike `name`, it is stable when the settings are reordered."""
        return _hash_url(self.url.get_secret_value().strip())

    def is_subscribed(self, alert: Alert) -> bool:
        """Return whether any route matches the events, source and run tags of `alert`."""
        tags = alert.run.tags if alert.run else {}
        return any(
            not set(route.events).isdisjoint(alert.events)
            and (not route.sources or alert.source in (*route.sources, STORE))
            and route.tags.items() <= tags.items()
            for route in self.routes
        )

    def send_message(self, message: Message) -> None:
        """Send `message`. Raises a CoveError, which never contains the URL, if delivery fails."""
        service = self._create_service()
        with service.notify(
            message.body or message.title,
            message.title,
            message.notification_type,
            body_format="text",
            timeout=SEND_TIMEOUT_SECONDS,
            log_level=logging.DEBUG,  # the level at which Apprise logs a connection's error
        ) as result:
            if result:
                return
            reason = next((entry.message for entry in result.logs()), UNKNOWN_FAILURE)
            if result.status.name == "TIMEOUT":  # Apprise adds this entry without logging it
                reason = f"did not respond within {SEND_TIMEOUT_SECONDS} s"
        raise TransientError(f"{self.name} ({service[0].service_name}) {reason}.")

    def describe_routes(self) -> str:
        """Return the setting name, service and route filters. Raises UsageError for an invalid URL."""
        route_filters = (
            ", ".join(route.events)
            + (f" of {' and '.join(route.sources)}" if route.sources else "")
            + "".join(f" tagged {key}={value}" for key, value in route.tags.items())
            for route in self.routes
        )
        return f"{self.name} ({self._create_service()[0].service_name}): {'; '.join(route_filters)}"

    def _create_service(self) -> Any:
        import apprise
        from apprise.logger import quiet_logs

        logger = logging.getLogger("apprise")
        logger.propagate = False
        logger.addFilter(rewrite_apprise_record)  # its messages quote the URL
        logger.setLevel(logging.DEBUG)
        with quiet_logs():
            if service := apprise.Apprise.instantiate(self.url.get_secret_value().strip()):
                return apprise.Apprise(service)
        hint = "A plain webhook is written jsons://host/path; see docs/alerts.md"
        raise UsageError(f"Setting {self.name} is not a valid Apprise URL. {hint}.")


@lru_cache(maxsize=256)
def _hash_url(url: str) -> str:
    # Slow and truncated, because a URL may contain a guessable password and the store is not secret.
    return hashlib.pbkdf2_hmac("sha256", url.encode(errors="replace"), b"cove alerts", 100_000, 8).hex()


def get_ids_by_setting(destinations: Iterable[Destination]) -> dict[str, str]:
    """Return the id of each of `destinations`, by setting name."""
    return {destination.name: destination.id for destination in destinations}


def list_destinations(settings: AlertSettings) -> list[Destination]:
    """Return one Destination per distinct URL in `settings`, with all routes that list it."""
    routes = {"alerts.urls": Route(urls=settings.urls)} if settings.urls else {}
    routes |= {f"alerts.routes.{name}.urls": route for name, route in sorted(settings.routes.items())}
    names: dict[SecretStr, str] = {}
    routes_by_url = defaultdict(list)
    for setting, route in routes.items():
        for index, url in enumerate(route.urls):
            names.setdefault(url, f"{setting}.{index}")
            routes_by_url[url].append(route)
    return [Destination(name, url, routes_by_url[url]) for url, name in names.items()]


def check_routes(settings: AlertSettings) -> list[str]:
    """Describe each destination in `settings` without sending. Raises UsageError for an invalid URL."""
    return [destination.describe_routes() for destination in list_destinations(settings)]


def send_heartbeat(url: SecretStr) -> None:
    """Send a GET request to the external monitor at `url`. Raises TransientError if it fails."""
    from platform_core.http.client import Http
    from platform_core.retries import RetryPolicy, Timeouts

    try:
        Http(RetryPolicy(count=0), Timeouts(request=5)).get(url.get_secret_value(), lambda response: None)
    except CoveError as error:
        raise TransientError(f"alerts.heartbeat_url {explain_failure(str(error))}.") from None
