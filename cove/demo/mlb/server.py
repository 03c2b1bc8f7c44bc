"""A simulated MLB Stats API on loopback, with a synthetic league and fault injection."""

import random
import re
import threading
import time
from collections import Counter
from datetime import date, datetime

from cove.demo.loopback import LoopbackServer, ServerRequest, ServerResponse
from cove.demo.mlb.league import League, build_schedule, encode_gzipped
from cove.demo.mlb.teams import Json

_JSON = (("Content-Type", "application/json"),)
_GZIPPED_JSON = (*_JSON, ("Content-Encoding", "gzip"))
_FAULTS = [
    ServerResponse(503),
    ServerResponse(429, headers=(("Retry-After", "1"),)),
    ServerResponse(200, b"<html>Please try again</html>", (("Content-Type", "text/html"),)),
    ServerResponse(200, b'{"teams": {"away": {"te', _JSON),
    None,  # The connection drops.
]


class SimulatedMlb(LoopbackServer):
    """`with SimulatedMlb() as mlb:` serves `mlb.league` at `mlb.url`. Attributes may be set as it runs."""

    def __init__(self, league: League | None = None, *, latency: float = 0, fault_rate: float = 0) -> None:
        self.league = league or League()
        self.latency = latency  # seconds per request
        self.fault_rate = fault_rate
        self.is_down = False  # Every request gets a 503.
        self.status_by_path: dict[str, int] = {}  # HTTP status to return, by path substring
        # requests, faults, max_concurrency, and by endpoint: schedule, boxscore, changes, teams, venues
        self.counts: Counter[str] = Counter()
        self._open_requests = 0
        self._years: frozenset[int] = frozenset()
        self._rng = random.Random(self.league.seed)
        self._lock = threading.Lock()

    @property
    def url(self) -> str:
        return f"{self.origin}/api"

    def handle_request(self, request: ServerRequest) -> ServerResponse | None:
        with self._lock:
            self._open_requests += 1
            self.counts.update(["requests", request.path.rsplit("/", 1)[-1]])
            self.counts["max_concurrency"] = max(self.counts["max_concurrency"], self._open_requests)
        time.sleep(self.latency)
        with self._lock:
            self._open_requests -= 1
            if self._rng.random() < self.fault_rate:
                self.counts["faults"] += 1
                return self._rng.choice(_FAULTS)
        if (
            status := 503
            if self.is_down
            else next(
                (
                    status_code
                    for fragment, status_code in self.status_by_path.items()
                    if fragment in request.path
                ),
                None,
            )
        ):
            return ServerResponse(status)
        try:
            if boxscore := re.fullmatch(r"/api/v1/game/(\d+)/boxscore", request.path):
                return ServerResponse(200, self.league.get_boxscore(int(boxscore[1])), _GZIPPED_JSON)
            return ServerResponse(
                200, encode_gzipped(self._build_body(request.path, request.query)), _GZIPPED_JSON
            )
        except KeyError:
            return ServerResponse(404, b'{"messageNumber": 10, "message": "Object not found"}', _JSON)

    def _build_body(self, path: str, query: dict[str, str]) -> Json:
        match path.removeprefix("/api/v1/"):
            case "schedule" if "gamePks" in query:
                game_ids = set(map(int, query["gamePks"].split(",")))
                # Seasons are generated when requested by date, so only those can contain these games.
                dated_rows = [
                    day
                    for year in self._years
                    for day in self.league.get_schedule_rows(date(year, 1, 1), date(year, 12, 31))
                ]
                return build_schedule([(day, row) for day, row in dated_rows if row["gamePk"] in game_ids])
            case "schedule":
                first, last = (date.fromisoformat(query[end]) for end in ("startDate", "endDate"))
                self._years |= {first.year, last.year}
                return build_schedule(self.league.get_schedule_rows(first, last))
            case "game/changes":
                changed_rows = self.league.get_changed_rows(datetime.fromisoformat(query["updatedSince"]))
                page = changed_rows[int(query.get("offset", 0)) :][: int(query.get("limit", 1000))]
                return build_schedule(page) | {"totalItems": len(changed_rows)}
            case "teams":
                return self.league.get_teams(int(query["season"]))
            case "venues":
                ids = set(map(int, query["venueIds"].split(",")))
                return self.league.get_venues(ids, "location" in query.get("hydrate", ""))
        raise KeyError(path)
