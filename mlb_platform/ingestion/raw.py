"""A day's raw objects: the inputs from which its tables are built."""

import gzip
from collections.abc import Container, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import MAXYEAR, MINYEAR, UTC, date
from typing import Self, TypeVar

import msgspec

from mlb_platform.api.boxscore import Boxscore
from mlb_platform.api.client import BoxscoreResponse
from mlb_platform.api.decoding import InvalidJsonError, decode_json
from mlb_platform.api.schedule import GameDisposition, ScheduleEntry
from mlb_platform.tables.revisions import Revision
from mlb_platform.tables.schemas import REVISIONS
from platform_core.errors import CoveError, ErrorCode
from platform_core.partitions.commit_record import CommitRecord
from platform_core.partitions.reader import CorruptPartitionError, read_file, read_record
from platform_core.storage.base import Store
from platform_core.tables import Row, Table

Decoded = TypeVar("Decoded")

SCHEDULE_FILE = "raw/schedule.json.gz"
VENUES_FILE = "raw/venues.json"
REVISIONS_FILE = "raw/revisions.json"


def get_boxscore_file(game_id: int) -> str:
    return f"raw/boxscore/{game_id}.json.gz"


@dataclass(frozen=True)
class DaySchedule:
    day: date
    body: bytes  # the rows as the API sent them, in a JSON list
    entries: list[tuple[ScheduleEntry, GameDisposition]]

    @classmethod
    def decode(cls, day: date, body: bytes, skip_games: Container[int]) -> Self:
        """Decode the rows in `body`, marking `skip_games` as `LEFT_OUT`. Raises `CoveError` if invalid."""
        try:
            rows = decode_json(body, list[ScheduleEntry])
        except InvalidJsonError as error:
            raise CoveError(
                f"The schedule of {day} has an invalid row: {error}",
                code=ErrorCode.INVALID_RESPONSE,
            ) from None
        for row in rows:
            # In UTC, such a time may fall outside the years that `datetime` can hold.
            if row.game_date and row.game_date.year in (MINYEAR, MAXYEAR):
                raise CoveError(
                    f"The schedule of {day} gives {row} the invalid gameDate {row.game_date}",
                    code=ErrorCode.INVALID_RESPONSE,
                )
        entries = [
            (row, GameDisposition.LEFT_OUT if row.game_pk in skip_games else row.get_disposition(day))
            for row in rows
        ]
        # A game postponed to later the same day is listed twice. The played row sorts last, and is kept.
        entries.sort(
            key=lambda pair: (
                pair[0].game_pk,
                pair[1] == GameDisposition.PLAYED,
                pair[1] != GameDisposition.POSTPONED,
            )
        )
        return cls(
            day, body, list({row.game_pk: (row, disposition) for row, disposition in entries}.values())
        )

    @property
    def played(self) -> list[ScheduleEntry]:
        return [row for row, disposition in self.entries if disposition == GameDisposition.PLAYED]

    @property
    def venue_ids(self) -> set[int]:
        return {row.venue.id for row, _ in self.entries if row.venue.id is not None}


@dataclass(frozen=True)
class RawDay:
    schedule: DaySchedule
    boxscores: dict[int, BoxscoreResponse]
    venues: Sequence[dict[str, object]] = ()
    revisions: Sequence[Revision] = field(default_factory=list)

    @property
    def games(self) -> list[tuple[ScheduleEntry, Boxscore]]:
        """The played games that have a readable boxscore."""
        pairs = ((row, self.boxscores[row.game_pk].boxscore) for row in self.schedule.played)
        return [(row, boxscore) for row, boxscore in pairs if boxscore]

    def exclude_unplayed_games(self) -> Self:
        """Return a copy in which each 0-0 final without a plate appearance is `NO_RESULT`."""
        unplayed_ids = {row.game_pk for row, boxscore in self.games if _is_unplayed(row, boxscore)}
        entries = [
            (row, GameDisposition.NO_RESULT if row.game_pk in unplayed_ids else disposition)
            for row, disposition in self.schedule.entries
        ]
        return replace(self, schedule=replace(self.schedule, entries=entries))

    def serialize_files(self) -> dict[str, bytes]:
        """Return the content of each raw file, by its path in the partition."""
        files = {
            get_boxscore_file(game_id): response.gzipped
            for game_id, response in self.boxscores.items()
            if response.gzipped
        }
        files[SCHEDULE_FILE] = gzip.compress(self.schedule.body, 3, mtime=0)
        for name, content in ((VENUES_FILE, self.venues), (REVISIONS_FILE, self.revisions)):
            if content:
                files[name] = msgspec.json.encode(content)
        return files


def read_raw(store: Store, record: CommitRecord, day: date, skip_games: Container[int]) -> RawDay:
    """Read the raw objects of `record`. Raises `CorruptPartitionError` if one is missing or corrupt.

    A boxscore is the exception: it gets a `problem`, so that the other boxscores remain usable.
    """
    schedule_body = gzip.decompress(read_file(store, record, SCHEDULE_FILE))
    try:
        schedule = DaySchedule.decode(day, schedule_body, skip_games)
    except CoveError as error:
        raise CorruptPartitionError(f"{record.folder}/{SCHEDULE_FILE} is corrupt: {error}") from None
    return RawDay(
        schedule,
        {row.game_pk: _read_boxscore(store, record, row.game_pk) for row in schedule.played},
        _read_list(store, record, VENUES_FILE, list[dict[str, object]]),
        _read_list(store, record, REVISIONS_FILE, list[Revision]),
    )


def restore_revisions(store: Store, prefix: str) -> list[Revision]:
    """Read a corrupt day's revisions from their JSON file, or else from their parquet file."""
    with suppress(FileNotFoundError, InvalidJsonError):
        return decode_json(store.read(f"{prefix}/{REVISIONS_FILE}"), list[Revision])
    return [
        Revision(**{**row, "revised_at": row["revised_at"].replace(tzinfo=UTC)})
        for row in restore_rows(store, prefix, REVISIONS)
    ]


def restore_rows(store: Store, prefix: str, table: Table) -> list[Row]:
    """Read the published rows of a corrupt day's `table`, or return [] if that file is corrupt too."""
    import pyarrow as pa

    try:
        record = read_record(store, prefix)
    except CorruptPartitionError:
        record = None  # The file is then read without its checksum.
    with suppress(CorruptPartitionError, OSError, pa.ArrowException):
        if record and table.file in record.files:
            return table.read_rows(read_file(store, record, table.file))
        return table.read_rows(store.read(f"{prefix}/{table.file}"))
    return []


def _is_unplayed(entry: ScheduleEntry, boxscore: Boxscore) -> bool:
    lines = (
        player.stats.batting for side in (boxscore.teams.away, boxscore.teams.home) for player in side.batters
    )
    is_scoreless = entry.teams.away.score == entry.teams.home.score == 0
    return is_scoreless and not any(line.plate_appearances or line.at_bats for line in lines)


def _read_list(
    store: Store, record: CommitRecord, name: str, list_type: type[list[Decoded]]
) -> list[Decoded]:
    try:
        return decode_json(read_file(store, record, name), list_type) if name in record.files else []
    except InvalidJsonError as error:
        raise CorruptPartitionError(f"{record.folder}/{name} is corrupt: {error}") from None


def _read_boxscore(store: Store, record: CommitRecord, game_id: int) -> BoxscoreResponse:
    if get_boxscore_file(game_id) in record.files:
        with suppress(CorruptPartitionError, InvalidJsonError):
            gzipped = read_file(store, record, get_boxscore_file(game_id))
            return BoxscoreResponse(gzipped, decode_json(gzip.decompress(gzipped), Boxscore))
    return BoxscoreResponse(None, problem="it is not among the stored raw objects")
