"""A read-only S3 server on loopback, with simulated latency and bandwidth.

Serves DIRECTORY/<bucket>/<key> by path-style S3 (HEAD, ranged GET, ListObjectsV2) and counts what it sends.
It prints its URL first. Port 0 selects a free port.

    python -m benchmarks.slow_bucket DIRECTORY [PORT=0] [LATENCY_MS=30] [MB_PER_S=90]
"""

import asyncio
import json
import socket
import subprocess
import sys
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from email.utils import formatdate
from pathlib import Path
from xml.sax.saxutils import escape

from aiohttp import web

BLOCK_BYTES = 1 << 20


@contextmanager
def serve_slow_bucket(directory: Path, latency_ms: float = 30, mb_per_s: float = 90) -> Iterator[str]:
    """Serve `directory` and yield the URL. A subprocess avoids sharing the GIL with the measured code."""
    command = [sys.executable, __file__, str(directory), "0", str(latency_ms), str(mb_per_s)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def pop_counts(url: str) -> dict[str, int]:
    """Return and reset the request counters of the server at `url` (for S3, `requests` and `bytes`)."""
    with urllib.request.urlopen(f"{url}/_stats") as response:
        return json.load(response)


def compute_etag(path: Path) -> str:
    stat = path.stat()
    return f'"{stat.st_size:x}{stat.st_mtime_ns:x}"'


def list_objects(bucket: Path, prefix: str, delimiter: str) -> web.Response:
    elements, common_prefixes = [], set()
    for path in sorted(path for path in bucket.rglob("*") if path.is_file()):
        key = path.relative_to(bucket).as_posix()
        if not key.startswith(prefix):
            continue
        if delimiter and delimiter in key[len(prefix) :]:
            common_prefixes.add(key[: key.index(delimiter, len(prefix)) + 1])
            continue
        modified_at = datetime.fromtimestamp(path.stat().st_mtime, UTC).strftime("%Y-%m-%dT%H:%M:%S.000Z")
        elements.append(
            f"<Contents><Key>{escape(key)}</Key><LastModified>{modified_at}</LastModified>"
            f"<ETag>{escape(compute_etag(path))}</ETag><Size>{path.stat().st_size}</Size>"
            "<StorageClass>STANDARD</StorageClass></Contents>"
        )
    elements += [
        f"<CommonPrefixes><Prefix>{escape(name)}</Prefix></CommonPrefixes>"
        for name in sorted(common_prefixes)
    ]
    head = f"<IsTruncated>false</IsTruncated><KeyCount>{len(elements)}</KeyCount>"
    body = f"<ListBucketResult>{head}{''.join(elements)}</ListBucketResult>"
    return web.Response(text=body, content_type="application/xml")


class S3Handler:
    def __init__(self, root: Path, latency_ms: float = 30, mb_per_s: float = 90) -> None:
        self.root, self.latency_seconds, self.bytes_per_second = root, latency_ms / 1e3, mb_per_s * 1e6
        self.counts = {"requests": 0, "bytes": 0}

    async def handle_request(self, request: web.Request) -> web.StreamResponse:
        if request.path == "/_stats":
            counts, self.counts = self.counts, dict.fromkeys(self.counts, 0)
            return web.json_response(counts)
        self.counts["requests"] += 1
        await asyncio.sleep(self.latency_seconds)
        path = self.root / request.path.strip("/")
        if path.is_dir() and path.parent == self.root:
            return list_objects(path, request.query.get("prefix", ""), request.query.get("delimiter", ""))
        if not path.is_file():
            return web.Response(status=404, text="<Error><Code>NoSuchKey</Code></Error>")
        if request.headers.get("If-Match", compute_etag(path)).strip('"') != compute_etag(path).strip('"'):
            return web.Response(status=412, text="<Error><Code>PreconditionFailed</Code></Error>")
        return await self.send_object(request, path)

    async def send_object(self, request: web.Request, path: Path) -> web.StreamResponse:
        size = path.stat().st_size
        start, stop, _ = request.http_range.indices(size)
        headers = {
            "Accept-Ranges": "bytes",
            "Content-Length": str(stop - start),
            "ETag": compute_etag(path),
            "Last-Modified": formatdate(path.stat().st_mtime, usegmt=True),
        }
        if is_range_request := "Range" in request.headers:
            headers["Content-Range"] = f"bytes {start}-{stop - 1}/{size}"
        response = web.StreamResponse(status=206 if is_range_request else 200, headers=headers)
        await response.prepare(request)
        if request.method == "HEAD":
            return response
        clock = asyncio.get_running_loop().time
        start_time = clock()
        with path.open("rb") as file:
            file.seek(start)
            for offset in range(start, stop, BLOCK_BYTES):
                block = file.read(min(BLOCK_BYTES, stop - offset))
                self.counts["bytes"] += len(block)
                await asyncio.sleep(
                    max(0.0, start_time + (offset + len(block) - start) / self.bytes_per_second - clock())
                )
                await response.write(block)
        return response


if __name__ == "__main__":
    listener = socket.create_server(("127.0.0.1", int(sys.argv[2]) if len(sys.argv) > 2 else 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
    app = web.Application()
    app.router.add_get("/{tail:.*}", S3Handler(Path(sys.argv[1]), *map(float, sys.argv[3:5])).handle_request)
    web.run_app(app, sock=listener, print=None, access_log=None)
