"""Requests through a forwarding or tunnelling proxy on loopback."""

import base64
import os
import select
import socket
import ssl
import threading
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address
from urllib.parse import quote

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from hypothesis import given
from hypothesis import strategies as st

from platform_core.errors import CoveError, HttpStatusError, ProxyError, format_error
from platform_core.http.client import Http
from platform_core.http.proxies import find_proxy
from platform_core.retries import RetryPolicy, Timeouts
from tests.support.earthdata import open_test_archive

PASSWORD = "p@ss/wörd#:1"
LOGIN = f"me:{quote(PASSWORD, safe='')}"
AUTHORIZATION = "Basic " + base64.b64encode(f"me:{PASSWORD}".encode()).decode()
BODY = b"x" * 10_000
both_schemes = pytest.mark.parametrize("scheme", ["http", "https"])


class OriginHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.authorizations.append(self.headers["Proxy-Authorization"])
        self.send_status(200, BODY)

    def send_status(self, status, body=b""):
        self.send_response(status)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class ProxyHandler(OriginHandler):
    def get_status(self):
        return self.server.status if self.headers["Proxy-Authorization"] == AUTHORIZATION else 407

    def do_GET(self):
        self.send_status(self.get_status(), BODY)

    do_POST = do_GET

    def do_CONNECT(self):
        time.sleep(self.server.connect_delay)
        if (status := self.get_status()) is None:
            return
        self.send_status(status)
        if status == 200:
            with socket.create_connection(("127.0.0.1", int(self.path.rpartition(":")[2]))) as upstream:
                peers = {self.connection: upstream, upstream: self.connection}
                while block := (sender := select.select(peers, [], [])[0][0]).recv(65536):
                    peers[sender].sendall(block)


@contextmanager
def run_server(handler, tls_context=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        if tls_context:
            server.socket = tls_context.wrap_socket(server.socket, server_side=True)
        server.status, server.connect_delay, server.authorizations = 200, 0, []
        server.host, server.handle_error = f"127.0.0.1:{server.server_port}", lambda *_: None
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def clear_proxy_variables(home):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        del os.environ[name]


@pytest.fixture
def proxy():
    with run_server(ProxyHandler) as server:
        yield server


@pytest.fixture
def origin(tmp_path):
    """An HTTPS server whose certificate Cove trusts."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=127.0.0.1")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, path = serialization.Encoding.PEM, tmp_path / "origin.pem"
    private_key = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + private_key)
    os.environ["REQUESTS_CA_BUNDLE"] = str(path)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    with run_server(OriginHandler, context) as server:
        yield server


def get_body(url):
    return Http(RetryPolicy(count=0), Timeouts()).get(url, lambda response: response.body)


@both_schemes
@pytest.mark.parametrize("prefix", [f"http://{LOGIN}@", f"{LOGIN}@", f"http://me:{PASSWORD}@"])
def test_credentials_reach_the_proxy_and_not_the_origin(proxy, origin, scheme, prefix):
    os.environ[f"{scheme}_proxy"] = prefix + proxy.host
    assert get_body(f"{scheme}://{origin.host}/") == BODY
    assert origin.authorizations == ([None] if scheme == "https" else [])


@both_schemes
@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("http://me:hunter/22@{proxy}", "rejected the user name and password"),
        ("{proxy}", "requires a login"),
        ("me:hunter22@127.0.0.1:9", r"Cannot use the proxy http://127\.0\.0\.1:9 .*refused"),
        ("socks5://me:hunter22@{proxy}", "is not the URL of an HTTP proxy"),
        ("http://me:hunter22", "is not the URL of an HTTP proxy"),
    ],
)
def test_proxy_failure_names_the_variable_and_no_password(proxy, scheme, value, expected):
    os.environ[f"{scheme}_proxy"] = value.format(proxy=proxy.host)
    with pytest.raises(ProxyError, match=expected) as exc_info:
        get_body(f"{scheme}://127.0.0.1:9/")
    assert f"{scheme.upper()}_PROXY" in str(exc_info.value)
    assert "hunter" not in str(exc_info.value)


@pytest.mark.parametrize("status", [403, 502, None])
def test_failed_connect_is_attributed_to_the_proxy(proxy, status):
    os.environ["https_proxy"], proxy.status = f"{LOGIN}@{proxy.host}", status
    with pytest.raises(ProxyError, match=f"The proxy http://{proxy.host} .* did not open a tunnel"):
        get_body("https://127.0.0.1:9/")


def test_forwarded_error_status_names_the_proxy(proxy):
    os.environ["http_proxy"], proxy.status = f"{LOGIN}@{proxy.host}", 403
    with pytest.raises(HttpStatusError, match=r"The proxy .* or http://127\.0\.0\.1:9/ returned 403"):
        get_body("http://127.0.0.1:9/")


def test_no_proxy_bypasses_the_proxy(origin):
    os.environ.update(https_proxy="socks5://127.0.0.1:9", no_proxy="127.0.0.1")
    assert get_body(f"https://{origin.host}/") == BODY


def test_connect_timeout_is_extended_while_downloads_use_the_link(proxy, origin):
    os.environ["https_proxy"] = f"{LOGIN}@{proxy.host}"
    http, url = Http(RetryPolicy(delay=0), Timeouts(connect=1)), f"https://{origin.host}/"
    http.get(url, id)
    proxy.connect_delay = 1.3
    assert http.get(url, lambda response: response.body) == BODY


@both_schemes
def test_earthdata_password_login_names_the_proxy(proxy, scheme):
    os.environ.update({f"{scheme}_proxy": proxy.host}, EARTHDATA_USERNAME="me", EARTHDATA_PASSWORD="made-up")
    with pytest.raises(ProxyError, match="requires a login"):
        open_test_archive(
            COVE_SST_SOURCE="earthdata", COVE_SST_EARTHDATA__LOGIN=f"{scheme}://127.0.0.1:9"
        ).probe()


@given(st.text(min_size=1), st.sampled_from(["", "http://"]))
def test_any_encoded_password_is_decoded_and_redacted(password, prefix):
    os.environ["https_proxy"] = value = f"{prefix}me:{quote(password, safe='')}@127.0.0.1:9"
    header = find_proxy("https://127.0.0.1/").headers["Proxy-Authorization"]
    assert base64.b64decode(header.removeprefix("Basic ")).decode() == f"me:{password}"
    assert format_error(CoveError(value)) == f"{prefix}***@127.0.0.1:9"
