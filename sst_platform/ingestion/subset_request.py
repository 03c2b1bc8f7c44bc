"""The request to slice one granule, which is sent to remote workers as JSON."""

import msgspec

from platform_core.ledger import Entry
from sst_platform.archives import Granule
from sst_platform.regions.region import Region


class SubsetRequest(msgspec.Struct, frozen=True):
    """The inputs of `slice_day`: one granule, and the regions to extract from it."""

    granule: Granule
    regions: list[Region]
    ice_threshold: float
    previous: dict[str, Entry]  # by dataset
