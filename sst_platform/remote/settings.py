"""Settings that select where granules are sliced."""

import re

from pydantic import Field, field_validator

from platform_core.config.sections import SettingsTable
from sst_platform.archives.settings import ArchiveSettings

IN_PROCESS, COILED, LAMBDA = "process", "coiled", "lambda:"
_EXECUTOR_PATTERN = re.compile(rf"{IN_PROCESS}|{COILED}|{LAMBDA}[\w:$.-]+|(tcp|tls)://[^\s/]+:\d+")


class CoiledSettings(SettingsTable):
    region: str = Field("us-west-2", description="The cluster's AWS region. NASA's archive is in us-west-2.")
    vm_type: str = Field("m6i.large", description="The workers' VM type.")
    workers: int = Field(4, ge=1, le=256, description="Worker count of the per-run cluster.")


class RemoteSettings(ArchiveSettings):
    cut_on: str = Field(
        IN_PROCESS,
        description="Where granules are sliced: `process`, a Dask scheduler as `tcp://HOST:PORT`, `coiled`, "
        "or `lambda:FUNCTION`.",
    )
    coiled: CoiledSettings = Field(default_factory=CoiledSettings, description="For `cut_on = coiled`.")

    @field_validator("cut_on")
    @classmethod
    def _validate_executor(cls, value: str) -> str:
        if not _EXECUTOR_PATTERN.fullmatch(value):
            raise ValueError("must be process, tcp://HOST:PORT (a Dask scheduler), coiled or lambda:FUNCTION")
        return value
