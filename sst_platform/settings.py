"""The `[sst]` settings."""

import re
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import Field, field_validator, model_validator

from platform_core.config.locations import resolve_location
from platform_core.config.sections import SettingsTable
from sst_platform.archives.settings import EARTHDATA
from sst_platform.regions import lakes
from sst_platform.regions.region import Region, RegionError
from sst_platform.remote.settings import RemoteSettings

# A region name becomes a directory name, also on case-insensitive file systems.
_REGION_NAME_PATTERN = re.compile(r"[a-z][a-z0-9_-]{0,63}")
_MUR_COLLECTION = "MUR-JPL-L4-GLOB"


class RegionSettings(SettingsTable):
    """A box, by `lat` and `lon`, or the polygons of a GeoJSON file."""

    lat: tuple[float, float] | None = Field(None, description="`[south, north]`, edges included.")
    lon: tuple[float, float] | None = Field(
        None, description="`[west, east]`, in -180..180 or 0..360. `[170, -170]` crosses the antimeridian."
    )
    geojson: str | None = Field(None, description="A GeoJSON file instead of a box; relative to cove.toml.")
    enabled: bool = Field(True, description="False disables the region. Its stored days are kept.")

    def to_region(self, name: str) -> Region:
        """Return the region called `name`. Raise RegionError if its box or GeoJSON file is invalid."""
        if self.geojson and not (self.lat or self.lon):
            from sst_platform.regions.geojson import read_region

            return read_region(name, Path(resolve_location(self.geojson)))
        if name == lakes.GREAT_LAKES and not self.geojson:
            return lakes.add_lakes(Region.from_box(name, self.lat or lakes.LAT, self.lon or lakes.LON))
        if self.geojson or not (self.lat and self.lon):
            raise RegionError("give either lat and lon, or geojson")
        return Region.from_box(name, self.lat, self.lon)


class SstSettings(RemoteSettings):
    section: ClassVar[str] = "sst"

    first_day: date = Field(
        date(2002, 6, 1), description="The first daily partition. MUR starts on 2002-06-01."
    )
    late_after_hours: float = Field(
        72, gt=0, description="Hours after a day ends before it is late. NASA takes one or two days."
    )
    regions: dict[str, RegionSettings] = Field(
        default_factory=dict, description="Regions by name, added to `great_lakes` (41 to 49 N, 93 to 76 W)."
    )
    ice_threshold: float = Field(
        0.15, gt=0, le=1, description="Cells with this ice fraction or more are masked."
    )
    # In NOAA OISST, 2 of 44,922 daily changes at three sea points (1982-2022) exceeded 3 °C, and the largest
    # in any Great Lake's mean during the 2018 thaw was 2.2 °C, on Erie.
    jump_degc: float = Field(
        3.0, gt=0, description="Warn when a region's mean changes by more than this many °C in a day."
    )

    @cached_property
    def active_regions(self) -> list[Region]:
        regions = []
        for name, region_settings in ({lakes.GREAT_LAKES: RegionSettings()} | self.regions).items():
            try:
                regions += [region_settings.to_region(name)] if region_settings.enabled else []
            except RegionError as error:
                raise RegionError(f"region {name}: {error}") from None
        return regions

    @field_validator("regions")
    @classmethod
    def _validate_names(cls, regions: dict[str, Any]) -> dict[str, Any]:
        for name in regions:
            if not _REGION_NAME_PATTERN.fullmatch(name):
                raise ValueError(
                    f"name {name!r} with lower-case letters, digits and _, such as gulf_of_maine"
                )
        return regions

    @model_validator(mode="after")
    def _validate_regions(self) -> Self:
        if not self.active_regions:
            raise ValueError("every region is disabled; enable one or add one under [sst.regions.NAME]")
        part_names = {name for region in self.active_regions for name, _ in region.parts}
        for region in self.active_regions:
            if region.name in part_names:
                raise ValueError(f"{region.name} is already reported from great_lakes; choose another name")
            # Any other source's grid is known only once a granule is opened, and is checked then.
            if self.source == EARTHDATA and self.earthdata.collection.startswith(_MUR_COLLECTION):
                region.validate_cell_count(region.mur_cell_count)
        return self
