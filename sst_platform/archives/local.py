"""Granules in a local directory and its subdirectories."""

import os
from collections.abc import Collection, Iterator
from datetime import UTC, date, datetime
from pathlib import Path

from platform_core.errors import CoveError, ErrorCode, UsageError
from sst_platform.archives.granules import FileChangedError, Granule, parse_granule_day, select_daily_granules
from sst_platform.archives.ignored import IgnoredFiles
from sst_platform.archives.polling import ArchiveCursor, ListedGranule, poll_listing


class LocalArchive:
    def __init__(self, root: str) -> None:
        self._root = root

    def find_granules(self, days: Collection[date]) -> dict[date, Granule]:
        requested_days, ignored = set(days), IgnoredFiles(self._root)
        granules = select_daily_granules(
            listed.granule for listed in self._list_granules(days=requested_days, ignored=ignored)
        )
        if missing_days := requested_days - granules.keys():
            has_granules = bool(granules) or any(self._list_granules())
            granules |= ignored.create_placeholders(missing_days, has_granules=has_granules)
        return granules

    def find_changes(self, cursor: str | None, now: datetime) -> tuple[list[Granule], str]:
        return poll_listing(self._list_granules, ArchiveCursor.decode(cursor, self._root, now), now)

    def probe(self) -> str:
        ignored = IgnoredFiles(self._root)
        for listed in self._list_granules(ignored=ignored):
            return f"{self._root} contains granules, such as {listed.granule.name}"
        raise ignored.create_no_granule_error()

    def open(self, granule: Granule) -> "LocalFile":
        granule.require_usable()
        return LocalFile(granule)

    def _list_granules(
        self, start_after: str = "", days: Collection[date] | None = None, ignored: IgnoredFiles | None = None
    ) -> Iterator[ListedGranule]:
        ignored = ignored or IgnoredFiles(self._root)
        try:
            for key, entry in _iter_files(self._root, "", start_after, ignored):
                if not (day := parse_granule_day(entry.name)):
                    ignored.add_file(entry.name)
                elif days is None or day in days:
                    try:
                        stat = entry.stat()
                    except FileNotFoundError:
                        if entry.is_symlink():  # otherwise it was just removed
                            ignored.add_file(entry.name, "a broken symbolic link")
                        continue
                    granule = Granule(day, entry.name, entry.path, stat.st_size, _get_revision(stat))
                    # Downloaders backdate mtime; ctime is the arrival time.
                    yield ListedGranule(key, datetime.fromtimestamp(stat.st_ctime, UTC), granule)
        except OSError as error:
            raise UsageError(f"Cannot list {error.filename} (sst.source): {error.strerror}") from None


class LocalFile:
    def __init__(self, granule: Granule) -> None:
        self._granule, self.size = granule, granule.size

    def read(self, start: int, stop: int) -> bytes:
        try:
            with Path(self._granule.url).open("rb") as file:
                file.seek(start)
                content = file.read(max(0, min(stop, self.size) - start))
                revision = _get_revision(os.fstat(file.fileno()))
        except OSError as error:
            raise CoveError(
                f"Cannot read {self._granule.url}: {error.strerror}", code=ErrorCode.UNUSABLE_INPUT
            ) from None
        if revision != self._granule.revision:
            raise FileChangedError.from_granule(self._granule)
        return content


def _get_revision(stat: os.stat_result) -> str:
    # A checksum would read all 700 MB of a file of which about 3 MB are needed.
    return f"{stat.st_size}-{stat.st_mtime_ns}"


def _iter_files(
    directory: str, prefix: str, start_after: str, ignored: IgnoredFiles
) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Yield the files whose relative paths sort after `start_after`, in order. Skips earlier subtrees."""
    with os.scandir(directory) as entries:
        entries_by_key = {prefix + entry.name + "/" * entry.is_dir(): entry for entry in entries}
    for key in sorted(key for key in entries_by_key if key > start_after or start_after.startswith(key)):
        entry = entries_by_key[key]
        if not entry.is_dir():
            if key != start_after:
                yield key, entry
        elif entry.name.startswith(".") or entry.name == "lost+found":
            continue
        elif os.access(entry, os.R_OK):
            yield from _iter_files(entry.path, key, start_after, ignored)
        else:
            ignored.add_file(key, "a directory with no read permission")
