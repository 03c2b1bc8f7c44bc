"""Serves a directory written by `League.write_directory` as the MLB Stats API, with simulated latency.

Response bodies are precomputed, so that the server uses little CPU during a measurement.

    python -m benchmarks.replay_mlb DIRECTORY [LATENCY_MS=50]
"""

import asyncio
import gzip
import json
import socket
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from aiohttp import web


@contextmanager
def serve_recording(directory: Path, latency_ms: float = 50) -> Iterator[str]:
    """Serve `directory` from a subprocess and yield its origin URL. The API is under /api."""
    command = [sys.executable, __file__, str(directory), str(latency_ms)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


class ReplayHandler:
    def __init__(self, directory: Path, latency_ms: float) -> None:
        self.directory, self.latency_seconds = directory, latency_ms / 1e3
        schedule_days = json.loads(gzip.decompress((directory / "schedule.json.gz").read_bytes()))["dates"]
        self.days = {day["date"]: json.dumps(day) for day in schedule_days}
        self.venues = {game["venue"]["id"]: game["venue"] for day in schedule_days for game in day["games"]}
        self.counts: Counter[str] = Counter()

    async def handle_request(self, request: web.Request) -> web.Response:
        *_, parent, name = request.path.split("/")
        if name == "_stats":
            counts, self.counts = self.counts, Counter()
            return web.json_response(counts)
        self.counts[name] += 1
        await asyncio.sleep(self.latency_seconds)
        match name:
            case "schedule":
                first_day, last_day = request.query["startDate"], request.query["endDate"]
                days = ",".join(text for day, text in self.days.items() if first_day <= day <= last_day)
                return web.json_response(text=f'{{"dates": [{days}]}}')
            case "changes":
                return web.json_response({"dates": []})
            case "venues":
                return web.json_response({"venues": list(self.venues.values())})
        file = self.directory / (f"boxscore/{parent}.json.gz" if name == "boxscore" else "teams.json.gz")
        headers = {"Content-Encoding": "gzip", "Content-Type": "application/json"}
        return web.Response(body=file.read_bytes(), headers=headers)


if __name__ == "__main__":
    app = web.Application()
    app.router.add_get("/{tail:.*}", ReplayHandler(Path(sys.argv[1]), float(sys.argv[2])).handle_request)
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
    web.run_app(app, sock=listener, print=None, access_log=None)
