"""Object storage, in a local directory or on S3."""

from platform_core.config.sections import get_store_url
from platform_core.errors import UsageError
from platform_core.storage.base import Store
from platform_core.storage.local import LocalStore
from platform_core.storage.s3 import S3Store


def open_store(url: str | None = None) -> "Store":
    """Return the store at `url`, or the configured store if None. It is not accessed until first use."""
    url = url or get_store_url()
    if url.startswith("s3://"):
        return S3Store(url)
    if "://" in url:
        raise UsageError("Setting store must be a directory or s3://bucket/prefix.")
    return LocalStore(url)
