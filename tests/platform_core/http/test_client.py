import gc
import gzip
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import msgspec
import pytest

from platform_core.errors import CoveError, HttpStatusError, TransientError, UnreachableError
from platform_core.http.client import Http
from platform_core.retries import RetryPolicy, Timeouts

OK_RESPONSE = (200, {}, b'{"a": 1}')
GZIP = {"Content-Encoding": "gzip"}


CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"


class SlowResponse(NamedTuple):
    prefix: bytes
    block: bytes


class ScriptedHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.server.client_addresses.append(self.client_address)
        step = self.server.script.pop(0) if self.server.script else OK_RESPONSE
        if step == "reset":
            self.close_connection = True
        elif isinstance(step, SlowResponse):
            self.wfile.write(step.prefix)
            while True:  # until the client disconnects
                self.wfile.write(step.block)
                time.sleep(0.02)
        else:
            self.write_response(*step)
            self.close_connection = "Content-Length" in step[1]

    def write_response(self, status, headers, body):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), ScriptedHandler) as http_server:
        http_server.script, http_server.client_addresses, http_server.url = (
            [],
            [],
            f"http://127.0.0.1:{http_server.server_port}/x",
        )
        http_server.handle_error = lambda *_: None
        threading.Thread(target=http_server.serve_forever, args=(0.01,), daemon=True).start()
        yield http_server
        http_server.shutdown()


def get_json(url, *, count=2, timeout_seconds=30, **options):
    http = Http(RetryPolicy(count=count, delay=0), Timeouts(request=timeout_seconds), connections=1)
    return http.get(url, lambda response: response.json(dict), **options)


@pytest.mark.parametrize(
    "fault",
    [
        "reset",
        (503, {}, b""),
        (429, {"Retry-After": "soon"}, b""),
        (200, {}, b"<html>"),
        (200, {}, b'{"a": '),
        (200, {}, b""),
        (200, {"Content-Length": 99}, b"{}"),
        (200, GZIP, gzip.compress(b"{}")[:-4]),
        (200, GZIP, b"not gzip"),
    ],
)
def test_transient_faults_are_retried_up_to_count(server, fault):
    server.script = [fault] * 2
    assert get_json(server.url) == {"a": 1}
    server.script = [fault] * 3
    with pytest.raises(TransientError):
        get_json(server.url)
    assert len(server.client_addresses) == 6


@pytest.mark.parametrize("status", [302, 400, 403, 404])
def test_client_errors_and_redirects_are_not_retried_or_followed(server, status):
    server.script = [(status, {"Location": f"{server.url}?Signature=secret"}, b"")]
    with pytest.raises(HttpStatusError, match=str(status)) as exc_info:
        get_json(server.url, params={"key": "secret"})
    assert len(server.client_addresses) == 1
    assert "secret" not in str(exc_info.value)


@pytest.mark.parametrize("response", [(200, {}, b" " * 5000), (200, GZIP, gzip.compress(b" " * 5000))])
def test_oversized_response_is_rejected(server, response):
    server.script = [response]
    with pytest.raises(CoveError, match="limit of 1,000 bytes"):
        get_json(server.url, max_bytes=1000)
    assert len(server.client_addresses) == 1


@pytest.mark.parametrize(
    "slow_response",
    [
        pytest.param(SlowResponse(b"HTTP/1.1 200 ", b"O"), id="status line"),
        pytest.param(SlowResponse(b"HTTP/1.1 200 OK\r\nServer: ", b"x"), id="header"),
        pytest.param(SlowResponse(b"", b"HTTP/1.1 100 Continue\r\n\r\n"), id="interim responses"),
        pytest.param(SlowResponse(b"HTTP/1.1 200 OK\r\nContent-Length: 999999\r\n\r\n", b" "), id="body"),
        pytest.param(SlowResponse(CHUNKED, b"1\r\n \r\n"), id="chunks"),
        pytest.param(SlowResponse(CHUNKED, b"0"), id="chunk size"),
        pytest.param(SlowResponse(CHUNKED + b"0\r\n", b"Trailer: x\r\n"), id="trailers"),
    ],
)
def test_slow_response_times_out(server, slow_response):
    server.script = [slow_response]
    with pytest.raises(TransientError, match=r"timed out.*timeouts\.request"):
        get_json(server.url, count=0, timeout_seconds=0.3)


def test_endless_body_above_the_minimum_rate_ends_at_the_day_timeout(server):
    server.script = [SlowResponse(b"HTTP/1.1 200 OK\r\n\r\n", b" " * 5000)]
    with pytest.raises(CoveError, match=r"no Content-Length .*timeouts\.day"):
        Http(RetryPolicy(), Timeouts(day=0.3)).get(server.url, id)


def test_retry_after_is_logged_or_named_in_the_error(server, caplog, monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda _: None)
    server.script = [(429, {"Retry-After": 100}, b""), (503, {"Retry-After": 3600}, b"")]
    with pytest.raises(TransientError, match="503 with a Retry-After of over 120 s"):
        get_json(server.url)
    assert caplog.messages == [f"{server.url} returned 429; waiting 100 s to retry (Retry-After)"]


class NoFields(msgspec.Struct):
    pass


class RawField(msgspec.Struct):
    a: msgspec.Raw


@pytest.mark.parametrize("response_type", [dict, NoFields, RawField])
@pytest.mark.parametrize(("opening", "closing"), [(b"[", b"]"), (b'{"a":', b"}")])
def test_deeply_nested_json_is_one_error_with_the_url(server, response_type, opening, closing):
    server.script = [(200, {}, b'{"a":' + opening * 200_000 + b"1" + closing * 200_000 + b"}")] * 2

    def decode_response():
        gc.collect()  # or earlier tests' finalizers may run, and fail, at the recursion limit
        with pytest.raises(CoveError, match=f"^{server.url} sent JSON that is nested too deeply to decode$"):
            Http(RetryPolicy(), Timeouts()).get(server.url, lambda response: response.json(response_type))

    decode_response()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(decode_response).result()


def test_unreachable_error_names_host_without_password():
    with pytest.raises(UnreachableError, match=r"Cannot reach http://127\.0\.0\.1:9: .*refused"):
        get_json("http://me:hunter22@127.0.0.1:9/x")


def test_threads_share_a_bounded_pool(server):
    http = Http(RetryPolicy(), Timeouts(), connections=2)
    with ThreadPoolExecutor(8) as pool:
        assert (
            list(pool.map(lambda _: http.get(server.url, lambda response: response.status), range(24)))
            == [200] * 24
        )
    assert len(set(server.client_addresses)) <= 2
