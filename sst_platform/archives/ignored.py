"""Reports the files of a directory or S3 prefix that are not read as granules."""

import re
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from datetime import date

from platform_core.errors import UsageError
from platform_core.text import pluralize
from sst_platform.archives.granules import EXAMPLE_NAME, Granule

_COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".zip", ".z", ".tgz")
# Excludes checksum files and partial downloads: a day with only those stays in the waiting state.
_DATA_FILE_PATTERN = re.compile(r".*\.(nc4?|cdf|h5|hdf5?|gz|bz2|xz|zst|zip|z|tgz)", re.IGNORECASE)
_DATE_PATTERN = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)")


class IgnoredFiles:
    """Collects the ignored files of one listing of `root`."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._names_by_reason: defaultdict[str, list[str]] = defaultdict(list)

    def add_file(self, name: str, reason: str | None = None) -> None:
        """Record `name` as ignored. If `reason` is None, it is derived from `name`."""
        if not name or name.startswith("."):  # an S3 directory marker, or a file such as .DS_Store
            return
        if not reason and name.lower().endswith(_COMPRESSED_SUFFIXES):
            reason = "compressed; decompress first"
        self._names_by_reason[reason or f"not named like {EXAMPLE_NAME}"].append(name)

    def create_no_granule_error(self) -> UsageError:
        if not self._names_by_reason:
            return UsageError(f"{self._root} (sst.source) contains no file named like {EXAMPLE_NAME}")
        summaries = (
            f"{pluralize(len(names), 'file')}, such as {names[0]!r} ({reason})"
            for reason, names in self._names_by_reason.items()
        )
        return UsageError(
            f"{self._root} (sst.source) contains no usable granule. Ignored: {'; '.join(summaries)}"
        )

    def create_placeholders(self, days: Collection[date], *, has_granules: bool) -> dict[date, Granule]:
        """Return a placeholder for each of `days` that has an ignored data file.

        Raises `UsageError` if files were ignored and `has_granules` is false.
        """
        if self._names_by_reason and not has_granules:
            raise self.create_no_granule_error()
        placeholders = {}
        for reason, names in self._names_by_reason.items():
            for name in filter(_DATA_FILE_PATTERN.fullmatch, names):
                if (day := _parse_date(name)) and day in days:
                    problem = f"{name!r} in {self._root} (sst.source) is ignored ({reason})"
                    placeholders[day] = Granule.create_placeholder(day, problem)
        return placeholders


def _parse_date(name: str) -> date | None:
    if match := _DATE_PATTERN.search(name):
        with suppress(ValueError):
            return date(*map(int, match.groups()))
    return None
