"""Syncs a day from mutated MLB responses, under limits on memory and CPU time.

`python -m tests.support.mlb_fuzzer CASE_COUNT [SEED]` counts each result, and exits 1 on a fault.
"""

import gzip
import json
import logging
import os
import random
import resource
import sys
import tempfile
from collections import Counter
from datetime import UTC, date, datetime

from cove.demo.loopback import ServerResponse
from cove.demo.mlb.server import SimulatedMlb
from mlb_platform.source import MlbSource
from mlb_platform.tables.schemas import BATTING, DAILY_TABLES, GAMES
from platform_core.errors import CoveError
from platform_core.partitions.reader import read_file, read_record
from platform_core.source import Mode
from platform_core.sync.publisher import publish_days

DAY = date(2025, 5, 1)
MAX_DATA_BYTES = 2 << 30
MAX_CPU_SECONDS_PER_CASE = 1
ENDPOINTS = ["boxscore"] * 4 + ["schedule"] * 4 + ["venues", "changes"]
UNREAD_KEYS = {"seasonStats", "topPerformers", "gameStatus", "allPositions", "link"}
MARKER = "@mutation@"
JSON_VALUES = [
    *map(json.dumps, [None, True, 0, -1, 1.5, 2**31, 2**63, 10**20, -(10**20), "", "F", "\0", [], {}, [[]]]),
    *map(json.dumps, ["9" * 5000, "9" * 5000 + ".1", "9" * 20, "\N{SUPERSCRIPT TWO}", "0001-01-01"]),
    *map(json.dumps, ["9999-12-31", "2025-05-01T23:10:00", "0001-01-01T00:00:00+14:00"]),
    *map(json.dumps, ["9999-12-31T23:59:59.999999999-14:00", "NaN", "inf", "1e999"]),
    *["1e999", "9" * 5000, '"\\ud800"', *("[" * depth + "]" * depth for depth in (100, 970, 200_000))],
]


class MutatingMlb(SimulatedMlb):
    """Passes each successful response of `endpoint` through `mutate`."""

    endpoint = None
    mutate = None

    def handle_request(self, request):
        response = super().handle_request(request)
        if response.status == 200 and request.path.rsplit("/", 1)[-1] == self.endpoint:
            return ServerResponse(200, self.mutate(gzip.decompress(response.body)))
        return response


def list_slots(node, path=()):
    """Yield each value's key path, container and key. Paths omit player ids and list indexes."""
    for key in list(node) if isinstance(node, dict) else range(len(node)):
        if key not in UNREAD_KEYS:
            key_path = path if str(key).removeprefix("ID").isdecimal() else (*path, key)
            yield key_path, node, key
            if isinstance(node[key], dict | list):
                yield from list_slots(node[key], key_path)


def mutate_body(body, rng):
    if rng.random() < 0.15:
        index = rng.randrange(len(body))
        return body[:index] + rng.choice([b"", rng.randbytes(1) + body[index + 1 :], b"\xff" + body[index:]])
    document = json.loads(body)
    slots = list(list_slots(document))
    # Choose the key name first, so that rare fields are mutated as often as the many statistics.
    name = rng.choice(sorted({path[-1] for path, _, _ in slots}))
    container, key = rng.choice([(container, key) for path, container, key in slots if path[-1] == name])
    if rng.random() < 0.15:
        del container[key]
    else:
        container[key] = MARKER
    return json.dumps(document).replace(json.dumps(MARKER), rng.choice(JSON_VALUES)).encode()


def sync_day(source, mode):
    """Return the day's state, and check that its published rows are readable and consistent."""
    try:
        outcomes = {
            outcome.day: outcome for [outcome] in publish_days(source, [DAY], mode, datetime.now(UTC))
        }
    except CoveError:
        return "error"
    if problem := outcomes[DAY].problem:
        assert "\n" not in problem and str(outcomes[DAY].state) == "failed", problem
    if not (prefix := source.ledgers()["mlb"][DAY].folder):
        return str(outcomes[DAY].state)
    record = read_record(source.store, prefix)
    rows = {
        table.name: table.read_rows(read_file(source.store, record, table.file))
        for table in DAILY_TABLES
        if table.file in record.files
    }
    for game in rows.get(GAMES.name, ()):
        if game["game_type"] == "R":
            runs = sum(line["runs"] for line in rows[BATTING.name])
            assert runs == game["home_score"] + game["away_score"]
    return str(outcomes[DAY].state)


def run_case(server, seed):
    """Sync mutated responses into an empty store, or over a published day that must not shrink."""
    rng = random.Random(seed)
    with tempfile.TemporaryDirectory() as directory:
        os.environ["COVE_HOME"] = directory
        source, server.endpoint = MlbSource.from_settings(), None
        if is_published := rng.random() < 0.4:
            assert sync_day(source, Mode.UPDATE) == "complete"
        server.endpoint = rng.choice(ENDPOINTS)
        server.mutate = lambda body: mutate_body(body, random.Random(f"{seed}/body"))
        state = sync_day(source, Mode.REFRESH)
        if is_published:
            record = read_record(source.store, source.ledgers()["mlb"][DAY].folder)
            # The one mutation that is evidence of a move is another official date.
            assert record.rows["games"] == 1 or "_fates_elsewhere" in record.details
        server.endpoint = None
        if not is_published and state != "failed":
            sync_day(source, Mode.REBUILD)
        else:
            assert sync_day(source, Mode.REFRESH) in ("complete", "failed")
        return state


class FaultRecorder(logging.Handler):
    """Collects the exceptions that the task pool logs as unexpected."""

    def __init__(self):
        super().__init__(logging.ERROR)
        self.errors = []

    def emit(self, record):
        self.errors.append(record.exc_info[1])


def run_cases(case_count, seed):
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_DATA_BYTES, MAX_DATA_BYTES))
    cpu_seconds = 30 + MAX_CPU_SECONDS_PER_CASE * case_count
    resource.setrlimit(resource.RLIMIT_CPU, (cpu_seconds, cpu_seconds))
    recorder, results = FaultRecorder(), Counter()
    logging.getLogger().addHandler(recorder)
    with MutatingMlb() as server:
        os.environ.pop("COVE_STORE", None)
        os.environ.update(COVE_MLB_API=server.url, COVE_RETRIES_REQUEST__COUNT="0", COVE_ENV_FILE=os.devnull)
        server.league.replace_day(DAY, [server.league.get_schedule_rows(DAY, DAY)[0][1]])
        server.league.apply_correction(server.league.get_game_ids(DAY)[0])
        for index in range(case_count):
            try:
                results[run_case(server, f"{seed}/{index}")] += 1
            except Exception as error:
                recorder.errors.append(error)
            while recorder.errors:
                results["fault"] += 1
                print(f"case {index}: {recorder.errors.pop()!r:.300}", file=sys.stderr)
    return results


if __name__ == "__main__":
    counts = run_cases(int(sys.argv[1]), sys.argv[2] if len(sys.argv) > 2 else "0")
    print(json.dumps(counts))
    sys.exit(bool(counts["fault"]))
