"""Settings that select and configure the granule archive."""

from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, SecretStr, field_validator, model_validator

from platform_core.config.locations import resolve_location
from platform_core.config.sections import SettingsTable
from platform_core.source_settings import SourceSettings

EARTHDATA = "earthdata"


def is_confidential(url: str) -> bool:
    """Return whether `url` is HTTPS or loopback, so that credentials sent to it are not exposed."""
    parts = urlsplit(url)
    is_loopback = parts.scheme == "http" and parts.hostname in ("127.0.0.1", "::1", "localhost")
    return is_loopback or (parts.scheme == "https" and bool(parts.hostname))


def _validate_confidential(url: str) -> str:
    if not is_confidential(url):
        raise ValueError("must be an https:// URL")
    return url.rstrip("/")


ConfidentialUrl = Annotated[str, AfterValidator(_validate_confidential)]


class EarthdataSettings(SettingsTable):
    collection: str = Field(
        "MUR-JPL-L4-GLOB-v4.1", min_length=1, description="Short name of a GHRSST L4 collection in CMR."
    )
    access: Literal["https", "s3"] = Field(
        "https", description="`https` works anywhere; `s3` is direct, and works only inside AWS us-west-2."
    )
    cmr: ConfidentialUrl = Field("https://cmr.earthdata.nasa.gov/search", description="The CMR search URL.")
    login: ConfidentialUrl = Field("https://urs.earthdata.nasa.gov", description="The Earthdata Login URL.")
    s3_credentials: ConfidentialUrl = Field(
        "https://archive.podaac.earthdata.nasa.gov/s3credentials",
        description="The temporary S3 credentials endpoint of the collection's data centre.",
    )


class S3Settings(SettingsTable):
    endpoint_url: str | None = Field(
        None, pattern="^https?://", description="The source's S3 endpoint. Overrides `AWS_ENDPOINT_URL`."
    )
    region: str | None = Field(None, description="The source bucket's region. Detected on AWS if unset.")
    profile: str | None = Field(None, description="An AWS profile used only for the source.")
    access_key_id: str | None = Field(None, description="An access key ID used only for the source.")
    secret_access_key: SecretStr | None = Field(None, description="The secret for `access_key_id`.")
    anonymous: bool = Field(False, description="Read a public bucket without credentials.")

    @model_validator(mode="after")
    def _validate_key_pair(self) -> Self:
        if (self.access_key_id is None) != (self.secret_access_key is None):
            raise ValueError("set both access_key_id and secret_access_key, or neither")
        return self


class ArchiveSettings(SourceSettings):
    source: str = Field(
        EARTHDATA,
        min_length=1,
        description="`earthdata`, or a directory or `s3://` prefix of files with standard GHRSST L4 names.",
    )
    earthdata: EarthdataSettings = Field(
        default_factory=EarthdataSettings, description="Used when the source is `earthdata`."
    )
    s3: S3Settings = Field(
        default_factory=S3Settings, description="Overrides the `AWS_*` variables for reading granules."
    )

    @field_validator("source")
    @classmethod
    def _resolve_source(cls, source: str) -> str:
        if source.lower() == EARTHDATA:
            return EARTHDATA
        if "://" in source and not (source.startswith("s3://") and urlsplit(source).netloc):
            raise ValueError("must be earthdata, a directory or s3://bucket/prefix")
        return resolve_location(source, "COVE_SST_SOURCE")
