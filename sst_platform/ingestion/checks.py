"""Asset check definitions for a region's daily partition."""

from platform_core.checks import Check
from sst_platform.tables.schemas import (
    SLICE,
    STATISTICS,
)

SLICE_IS_SOUND = Check(
    "slice_is_sound",
    SLICE,
    "The file is that day's granule and covers the region, which has water cells with temperatures in range.",
)


NO_SUDDEN_JUMP = Check(
    "no_sudden_jump",
    STATISTICS,
    "The region's mean is within `jump_degc` of the preceding day's. Not evaluated unless both days have "
    "a mean of the same product and region definition.",
    blocking=False,
)
