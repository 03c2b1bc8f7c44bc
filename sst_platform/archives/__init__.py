"""Granule archives behind one interface: NASA Earthdata, a local directory or an S3 prefix."""

from sst_platform.archives.granules import Archive, FileChangedError, Granule, GranuleFile
from sst_platform.archives.settings import EARTHDATA, ArchiveSettings

__all__ = ["Archive", "ArchiveSettings", "FileChangedError", "Granule", "GranuleFile", "open_archive"]


def open_archive(settings: ArchiveSettings) -> Archive:
    """Return the thread-safe archive for `settings.source`. It sends no request until first used."""
    if settings.source == EARTHDATA:
        from sst_platform.archives.earthdata import EarthdataArchive

        return EarthdataArchive(settings)
    if settings.source.startswith("s3://"):
        from sst_platform.archives.s3 import S3Archive

        return S3Archive(settings)
    from sst_platform.archives.local import LocalArchive

    return LocalArchive(settings.source)
