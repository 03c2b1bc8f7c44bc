"""Receiver URLs: how they are parsed, where they post, and how a failure is explained."""

import os
import socket
from datetime import UTC, datetime
from urllib.parse import parse_qs, urlsplit

import pytest
import requests
from hypothesis import given
from hypothesis import strategies as st

from cove.alerts.routes import list_destinations
from cove.alerts.settings import AlertSettings
from cove.alerts.state import Message
from cove.demo.loopback import LoopbackServer, ServerResponse
from platform_core.errors import TransientError
from tests.support.programs import find_free_ports
from tests.support.receivers import SECRET

MESSAGE = Message("timeout", "error=418", "info", datetime.now(UTC))
URLS = ["json://h/a", "https://h/b?x=1,2", "mailtos://u:p,w@h?to=a@example.com,b@example.com"]


def send_message(url):
    [destination] = list_destinations(AlertSettings(urls=url))
    destination.send_message(MESSAGE)


def get_failure(url):
    with pytest.raises(TransientError) as raised:
        send_message(url)
    assert SECRET not in str(raised.value) and "127.0.0.1" not in str(raised.value)
    return str(raised.value)


@given(st.lists(st.sampled_from(URLS), min_size=1), st.sampled_from([",", ", ", " ", "\n"]), st.booleans())
def test_joined_urls_are_split_only_between_urls(urls, separator, has_trailing_separator):
    os.environ["COVE_ALERTS_URLS"] = separator.join(urls) + separator * has_trailing_separator
    assert [url.get_secret_value() for url in AlertSettings.load().urls] == urls


@pytest.mark.parametrize("routing", ["", "/cu/12"])
def test_teams_webhook_url_is_posted_to_unchanged(webhook, monkeypatch, routing):
    endpoint = (
        f"https://default0a.1b.environment.api.powerplatform.com:443/powerautomate/automations/direct{routing}"
        "/workflows/0123abcd/triggers/manual/paths/invoke"
    )
    query = f"api-version=1&sp=%2Ftriggers%2Fmanual%2Frun&sv=1.0&sig={SECRET}-a_b"
    posted, post = [], requests.post

    def post_to_loopback(url, params, **options):
        posted.append((url, {name: [value] for name, value in params.items()}))
        return post(webhook.origin, **options)

    monkeypatch.setattr(requests, "post", post_to_loopback)
    send_message(f"{endpoint}?{query}")
    assert posted == [(endpoint, parse_qs(query))]
    assert "AdaptiveCard" in webhook.messages[0][1]


@pytest.mark.parametrize(("status", "cause"), [(401, "credentials"), (404, "deleted"), (429, "rate limit")])
def test_http_failure_is_explained(status, cause):
    class RejectingServer(LoopbackServer):
        def handle_request(self, request):
            return ServerResponse(status, request.path.encode())

    with RejectingServer() as server:
        failure = get_failure(f"json://{urlsplit(server.origin).netloc}/{SECRET}")
    assert f"returned {status}" in failure and cause in failure


def test_unresponsive_receiver_is_explained(monkeypatch):
    monkeypatch.setattr("cove.alerts.routes.SEND_TIMEOUT_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        assert "did not respond" in get_failure(f"json://127.0.0.1:{listener.getsockname()[1]}/{SECRET}")


def test_connection_tls_and_smtp_failures_are_explained(webhook, mail_server):
    assert "connection was refused" in get_failure(f"json://127.0.0.1:{find_free_ports(1)[0]}/{SECRET}")
    assert "TLS handshake failed" in get_failure(webhook.url.replace("json", "jsons"))
    mail_server.is_down = True
    assert "returned 451" in get_failure(mail_server.url)
