"""A store under an S3 prefix."""

import errno
import random
import secrets
import time
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from platform_core.storage.base import Store, Transform, get_s3_response


class S3Store(Store):
    MAX_UPDATE_ATTEMPTS = 30
    MAX_WRITE_IDS = 100  # of 13 characters each; S3 allows 2 kB of metadata
    read_concurrency = 16

    @cached_property
    def filesystem(self) -> Any:
        from s3fs import S3FileSystem

        filesystem = S3FileSystem(
            use_listings_cache=False,  # it would hide what other processes have written
            skip_instance_cache=True,
            max_concurrency=1,  # or each read begins with a HEAD, whose error response has no body
            config_kwargs={"max_pool_connections": 32, "retries": {"total_max_attempts": 2}},
        )
        filesystem.retries = 3
        return filesystem

    def _write_objects(self, objects: Mapping[str, bytes]) -> None:
        self.filesystem.pipe({self.url(key): content for key, content in objects.items()})

    def _update_object(self, key: str, transform: Transform) -> None:
        """A write whose response is lost is resent by the client and rejected, exactly as after a lost race.

        The object's metadata lists its latest writes, which tells the two apart even after later updates.
        """
        bucket, path, _ = self.filesystem.split_path(self.url(key))
        write_id = secrets.token_hex(6)
        for attempt in range(self.MAX_UPDATE_ATTEMPTS):
            try:
                head = self.filesystem.call_s3("head_object", Bucket=bucket, Key=path)
            except FileNotFoundError:
                head = {}
            metadata = {name.lower(): value for name, value in head.get("Metadata", {}).items()}
            write_ids = metadata.get("cove-writes", "").split()
            if write_id in write_ids:
                return
            content = transform(self.read(key) if head else None)
            if content is None:
                return
            try:
                self.filesystem.call_s3(
                    "put_object",
                    Bucket=bucket,
                    Key=path,
                    Body=content,
                    Metadata={"cove-writes": " ".join([write_id, *write_ids][: self.MAX_WRITE_IDS])},
                    **({"IfMatch": head["ETag"]} if head else {"IfNoneMatch": "*"}),
                )
            except OSError as error:
                if not _is_write_conflict(error):
                    raise
                time.sleep(random.uniform(0, 0.05 * (attempt + 1)))
            else:
                return
        raise OSError(errno.EBUSY, f"other writers changed {key} {self.MAX_UPDATE_ATTEMPTS} times in a row")


def _is_write_conflict(error: OSError) -> bool:
    return get_s3_response(error).get("ResponseMetadata", {}).get("HTTPStatusCode") in (409, 412)
