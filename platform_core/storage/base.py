"""The interface of a store: objects by key, in a directory or under an S3 prefix."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from platform_core.errors import CoveError, ErrorCode, TransientError, UsageError, format_error

FORMAT_VERSION = 1
FORMAT_KEY = "format.json"

Transform = Callable[[bytes | None], bytes | None]


class _FormatFile(msgspec.Struct):
    format: int


class StoreError(TransientError):
    """The store could not be read or written."""

    code = ErrorCode.STORE


class Store(ABC):
    """A thread-safe object store. Each object is written atomically."""

    read_concurrency = 1  # for many small reads

    def __init__(self, root: str) -> None:
        self.root = root.rstrip("/")

    @property
    @abstractmethod
    def filesystem(self) -> Any:
        """The fsspec filesystem on which `url(key)` opens."""

    def url(self, key: str) -> str:
        """Return the URL or absolute path of `key`."""
        return f"{self.root}/{key}"

    def read(self, key: str) -> bytes:
        """Return the content of `key`. Raises FileNotFoundError if there is no such object."""
        with self._translate_errors():
            return bytes(self.filesystem.cat_file(self.url(key)))

    def read_if_present(self, key: str) -> bytes | None:
        """Return the content of `key`, or None if there is no such object."""
        with suppress(FileNotFoundError):
            return self.read(key)
        return None

    def list_sizes(self, prefix: str) -> dict[str, int]:
        """Return the size of each object under `prefix`, by its name relative to `prefix`."""
        return {name: info["size"] for name, info in self._list_objects(prefix).items()}

    def list_fingerprints(self, prefix: str) -> dict[str, str]:
        """Return a string that changes when the object is replaced, for each object under `prefix`."""
        objects = self._list_objects(prefix).items()
        return {name: f"{info['size']} {info.get('ETag') or info['mtime']}" for name, info in objects}

    def list_directories(self, prefix: str) -> list[str]:
        """Return the sorted names of the directories directly under `prefix`."""
        with suppress(FileNotFoundError), self._translate_errors():
            objects = self.filesystem.ls(self.url(prefix), detail=True)
            return sorted(Path(entry["name"]).name for entry in objects if entry["type"] == "directory")
        return []

    def _list_objects(self, prefix: str) -> dict[str, Any]:
        prefix_length = len(self.url(prefix).removeprefix("s3://")) + 1
        with self._translate_errors():
            objects = self.filesystem.find(self.url(prefix), detail=True)
        # Some S3 servers and consoles keep an empty object for a directory.
        files = (path for path, info in objects.items() if info["type"] == "file" and not path.endswith("/"))
        return {path[prefix_length:]: objects[path] for path in files}

    def write(self, objects: Mapping[str, bytes]) -> None:
        """Write `objects`, which maps keys to content. Raises StoreError on failure."""
        with self._translate_errors(writing=True):
            self._write_objects(objects)

    def update(self, key: str, transform: Transform) -> None:
        """Atomically replace `key` with `transform(content)`, where `content` is None if it is absent.

        `transform` may be called more than once. If it returns None, nothing is written.
        """
        with self._translate_errors(writing=True):
            self._update_object(key, transform)

    def delete(self, key: str) -> None:
        """Delete the object `key`, or all objects under that prefix."""
        with suppress(FileNotFoundError), self._translate_errors():
            self.filesystem.rm(self.url(key), recursive=True)

    @abstractmethod
    def _write_objects(self, objects: Mapping[str, bytes]) -> None: ...

    @abstractmethod
    def _update_object(self, key: str, transform: Transform) -> None: ...

    @cached_property
    def _has_format(self) -> bool:
        try:
            version = msgspec.json.decode(
                self.filesystem.cat_file(self.url(FORMAT_KEY)), type=_FormatFile
            ).format
        except (msgspec.DecodeError, RecursionError):
            raise CoveError(
                f"{self.url(FORMAT_KEY)} is corrupt. Restore it from a backup or, unless a later version of "
                f'Cove wrote this store, replace its content with {{"format": {FORMAT_VERSION}}}',
                code=ErrorCode.CORRUPT_FILE,
            ) from None
        except FileNotFoundError as error:
            if get_s3_response(error).get("Error", {}).get("Code") == "NoSuchBucket":
                raise OSError(f"{error}; create it, or correct the setting `store`") from error
            return False
        if version != FORMAT_VERSION:
            raise UsageError(
                f"{self.root} has store format {version}, not {FORMAT_VERSION}; upgrade Cove to use it."
            )
        return True

    @contextmanager
    def _translate_errors(self, *, writing: bool = False) -> Iterator[None]:
        try:
            if not self._has_format and writing:
                self._write_objects({FORMAT_KEY: msgspec.json.encode(_FormatFile(FORMAT_VERSION))})
                self._has_format = True
            yield
        except Exception as error:
            if isinstance(error, CoveError) or (isinstance(error, FileNotFoundError) and not writing):
                raise
            verb = "write to" if writing else "read"
            raise StoreError(f"Cannot {verb} the store {self.root}: {format_error(error)}") from error


def get_s3_response(error: OSError) -> Any:
    """Return the S3 response behind `error`, or an empty dict.

    s3fs maps several responses to one exception, and the mapping differs between servers.
    """
    return getattr(error.__cause__, "response", None) or {}
