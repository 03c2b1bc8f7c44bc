"""The granule archive as a Dagster resource."""

from typing import Any, Self

import dagster as dg
from pydantic import Field

from platform_core.defs.resources import StoreResource
from sst_platform.archives import Archive, open_archive
from sst_platform.settings import SstSettings
from sst_platform.source import SstSource


class ArchiveResource(dg.ConfigurableResource[Any]):
    """Where granules are read from. Credentials stay in the settings and the environment."""

    source: str = Field(description="`earthdata`, or the absolute directory or `s3://` prefix of granules.")
    collection: str = Field(description="For `earthdata`: the collection's short name in CMR.")

    @classmethod
    def from_settings(cls, settings: SstSettings) -> Self:
        return cls(source=settings.source, collection=settings.earthdata.collection)

    def override_settings(self, settings: SstSettings) -> SstSettings:
        """Return `settings` with this resource's values, which is how remote workers receive them."""
        earthdata = settings.earthdata.model_copy(update={"collection": self.collection})
        return settings.model_copy(update={"source": self.source, "earthdata": earthdata})

    def create_archive(self, settings: SstSettings) -> Archive:
        return open_archive(self.override_settings(settings))


def create_source(settings: SstSettings, store: StoreResource, archive: ArchiveResource) -> SstSource:
    """Return a source that reads from `archive` and publishes to `store`."""
    return SstSource(
        archive.override_settings(settings), store.create_store(), archive.create_archive(settings)
    )
