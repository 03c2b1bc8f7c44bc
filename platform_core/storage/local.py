"""A store in a local directory."""

import os
import uuid
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from platform_core.storage.base import Store, Transform
from platform_core.storage.files import fsync_directory, replace_file


class LocalStore(Store):
    @cached_property
    def filesystem(self) -> Any:
        from fsspec.implementations.local import LocalFileSystem

        return LocalFileSystem()

    def _write_objects(self, objects: Mapping[str, bytes]) -> None:
        """Returns once the objects are on disk, so that a ledger never outlives the files that it names."""
        for key, content in objects.items():
            path = Path(self.url(key))
            path.parent.mkdir(parents=True, exist_ok=True)
            temporary_path = path.with_name(f".{uuid.uuid4().hex}.partial")
            try:
                with temporary_path.open("wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
                replace_file(temporary_path, path)
            except BaseException:
                temporary_path.unlink(missing_ok=True)
                raise
        for directory in {parent for key in objects for parent in Path(key).parents}:
            fsync_directory(Path(self.root, directory))

    def _update_object(self, key: str, transform: Transform) -> None:
        from filelock import FileLock

        # The OS releases this lock when its holder exits, so a killed run blocks no other.
        with FileLock(self.url(".lock"), timeout=60):
            content = transform(self.read_if_present(key))
            if content is not None:
                self._write_objects({key: content})
