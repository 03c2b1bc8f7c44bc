"""A minimal source, which reads one JSON list per day from a directory. It exercises the core alone."""

import json
import time
from collections import Counter
from datetime import date
from functools import partial
from pathlib import Path
from typing import ClassVar

from platform_core.checks import Check
from platform_core.errors import TransientError, UnreachableError
from platform_core.hashing import digest
from platform_core.ledger import State
from platform_core.partitions.outcome import Outcome
from platform_core.partitions.reader import read_published
from platform_core.source import Asset, Job, Mode, Source
from platform_core.source_settings import SourceSettings
from platform_core.staging import Draft, stage
from platform_core.tables import Column, Table

COUNTS = Table("counts", "Counts.", ("n",), (Column("n", "int", "A count.", low=0),))
VALID = Check("valid", "counts", "The counts are possible.")
SMALL = Check("small", "counts", "No count is large.", blocking=False)


class FakeSettings(SourceSettings):
    section: ClassVar[str] = "fake"
    first_day: date = date(2024, 1, 1)
    directory: Path


class FakeSource(Source[FakeSettings]):
    name, title, settings_type = "fake", "Fake", FakeSettings
    assets = (Asset("raw", "As sent.", frozenset({"json"})), Asset("counts", "Rows.", frozenset(), COUNTS))
    checks = (VALID, SMALL)
    tables = (COUNTS,)

    def __init__(self, settings, store):
        super().__init__(settings, store)
        self.fetch_counts = Counter()
        self.faults = {}  # day: [an exception to raise, or seconds to sleep, for each fetch]

    def put_counts(self, day, counts):
        (self.settings.directory / f"{day}.json").write_text(json.dumps(counts))

    def probe(self):
        if not self.settings.directory.is_dir():
            raise UnreachableError("Cannot reach the fake")
        return "there"

    def plan(self, request):
        if request.mode != Mode.REBUILD:
            self.probe()
        for day in request.days:
            entry, path = request.known["fake"].get(day), self.settings.directory / f"{day}.json"
            is_current = entry and path.exists() and entry.is_current(digest(path.read_text()))
            if request.mode != Mode.UPDATE or not is_current:
                yield Job(day, ["fake"], "new", partial(self._stage_day, day, entry, path, request.mode))

    def _stage_day(self, day, entry, path, mode):
        if mode == Mode.REBUILD:
            text = read_published(self.store, entry, "raw.json").decode()
        elif not path.exists():
            return [Outcome.waiting("fake", day, "not published yet")]
        else:
            text = self._fetch_day(day, path)
        counts = json.loads(text)
        rows = [{"n": count} for count in counts if count != "more"]
        state = State.PROVISIONAL if "more" in counts else State.COMPLETE if rows else State.EMPTY
        checks = [
            VALID.result(COUNTS.rules(rows, allow_empty=True)),
            SMALL.result({"under_1000": [f"{row['n']} is large" for row in rows if row["n"] >= 1000]}),
        ]
        files = {"raw.json": text.encode(), COUNTS.file: COUNTS.to_parquet(rows)}
        draft = Draft("fake", day, state, digest(text), digest(text), files, checks, {"counts": len(rows)})
        return [stage(self.store, draft, entry)]

    def _fetch_day(self, day, path):
        self.fetch_counts[day] += 1
        if faults := self.faults.get(day):
            fault = faults.pop(0)
            if isinstance(fault, Exception):
                raise fault
            time.sleep(fault)
        return path.read_text()


def make_transient_error():
    return TransientError("the fake returned 503")
