"""The resources that every code location shares."""

from collections.abc import Callable
from typing import Any

import dagster as dg
from pydantic import Field

from platform_core.source import AnySource
from platform_core.storage import open_store
from platform_core.storage.base import Store

# Creates a source from `context.resources`, for the sensors and jobs that the core defines for any source.
SourceFactory = Callable[[Any], AnySource]


class StoreResource(dg.ConfigurableResource[Any]):
    """The store that holds every partition. S3 credentials come from the `AWS_*` variables."""

    url: str = Field(description="A directory, or `s3://bucket/prefix`.")

    def create_store(self) -> Store:
        return open_store(self.url)
