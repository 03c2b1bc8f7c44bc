"""The granule model and the protocols that archives implement."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import date, datetime
from typing import Protocol

import msgspec

from platform_core.errors import CoveError, ErrorCode, TransientError

EXAMPLE_NAME = "20240101090000-JPL-L4_GHRSST-SSTfnd-MUR-GLOB-v02.0-fv04.1.nc"
_NAME_PATTERN = re.compile(r"(\d{8})(?:\d{6})?-.*L4.*\.nc4?")
_DATE_AND_VERSION_PATTERN = re.compile(r"^\d+-|-f?v\d[\d.]*|\.?nc4?$")


class Granule(msgspec.Struct, frozen=True, omit_defaults=True):
    """Metadata of one day's file. It contains no secrets, so it may be stored or sent to a worker."""

    day: date
    name: str
    url: str
    size: int
    revision: str  # changes when the file is replaced
    problem: str | None = None  # why it is unusable; raised by `Archive.open`, so that only its day fails
    # True for a day whose file is ignored or unlisted. A placeholder never invalidates a stored partition.
    is_placeholder: bool = False
    is_transient: bool = False  # whether a retry may resolve `problem`

    @classmethod
    def create_placeholder(cls, day: date, problem: str, *, is_transient: bool = False) -> "Granule":
        return cls(day, "", "", 0, "unusable", problem, is_placeholder=True, is_transient=is_transient)

    def require_usable(self) -> None:
        """Raise `problem`, if set, as a `CoveError` (a `TransientError` if `is_transient`)."""
        if self.problem:
            error_type = TransientError if self.is_transient else CoveError
            raise error_type(self.problem, code=ErrorCode.UNUSABLE_INPUT)


class GranuleFile(Protocol):
    size: int

    def read(self, start: int, stop: int) -> bytes:
        """Return the bytes from `start` to `stop` (exclusive), clamped to `size`. Thread-safe.

        Raises `FileChangedError` if the file was replaced, so that two revisions are never mixed.
        """


class Archive(Protocol):
    def find_granules(self, days: Collection[date]) -> dict[date, Granule]:
        """Return the granule of each of `days` that has one, and a placeholder for each that may have one."""

    def find_changes(self, cursor: str | None, now: datetime) -> tuple[list[Granule], str]:
        """Return the granules added or replaced since `cursor` (none if it is None), and the next cursor."""

    def probe(self) -> str:
        """Return a summary of the archive's contents, or raise a `CoveError` with the remediation."""

    def open(self, granule: Granule) -> GranuleFile:
        """Return a range reader for `granule`. Raises `CoveError` if `granule.problem` is set."""


class FileChangedError(TransientError):
    @classmethod
    def from_granule(cls, granule: Granule) -> "FileChangedError":
        return cls(f"{granule.name} was replaced after it was listed; the next sync reads the new file")


def parse_granule_day(name: str) -> date | None:
    """Return the date in the GHRSST L4 file name `name`, or None for any other name."""
    match = _NAME_PATTERN.fullmatch(name)
    try:
        return date.fromisoformat(match[1]) if match else None
    except ValueError:
        return None


def select_daily_granules(granules: Iterable[Granule]) -> dict[date, Granule]:
    """Return the highest version in `granules` for each day. A day with several products gets a `problem`."""
    granules_by_day = defaultdict(list)
    for granule in granules:
        granules_by_day[granule.day].append(granule)
    selected = {}
    for day, candidates in sorted(granules_by_day.items()):
        selected[day] = max(candidates, key=lambda granule: granule.name)
        products = sorted({_DATE_AND_VERSION_PATTERN.sub("", granule.name) for granule in candidates})
        if len(products) > 1:
            problem = f"{day} has files of {' and '.join(products)}; keep one product in the source"
            selected[day] = msgspec.structs.replace(selected[day], revision="ambiguous", problem=problem)
    return selected
