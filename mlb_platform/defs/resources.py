"""The MLB Stats API as a Dagster resource."""

from typing import Any, Self
from urllib.parse import urlsplit

import dagster as dg
from pydantic import Field

from mlb_platform.api.client import MlbApi
from mlb_platform.settings import MlbSettings
from mlb_platform.source import MlbSource
from platform_core.defs.resources import StoreResource


class MlbApiResource(dg.ConfigurableResource[Any]):
    """The MLB Stats API. The request limit, retries and timeouts come from the settings."""

    base_url: str = Field(description="The API's URL, without the version.")

    @classmethod
    def from_settings(cls, settings: MlbSettings) -> Self:
        """The client never sends a login in the URL, so none is shown in the UI either."""
        url = urlsplit(settings.api)
        return cls(base_url=url._replace(netloc=url.netloc.rpartition("@")[2]).geturl())

    def create_client(self, settings: MlbSettings) -> MlbApi:
        return MlbApi(settings.model_copy(update={"api": self.base_url.rstrip("/")}))


def create_source(settings: MlbSettings, store: StoreResource, mlb_api: MlbApiResource) -> MlbSource:
    """Return a source that fetches from `mlb_api` and publishes to `store`."""
    return MlbSource(settings, store.create_store(), mlb_api.create_client(settings))
