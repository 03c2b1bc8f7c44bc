"""A region: a bounding box and an optional outline."""

from dataclasses import dataclass

# 50 by 50 degrees of MUR, which takes about 1 GB to slice and aggregate.
MAX_CELLS = 25_100_000


class RegionError(ValueError):
    """The region is invalid, or cannot be extracted from the grid."""


@dataclass(frozen=True)
class Region:
    """A box, with `west` in -180..180 and `east` beyond it. Outlines are WKT, in the same longitudes."""

    name: str
    south: float
    north: float
    west: float
    east: float
    outline: str | None = None
    parts: tuple[tuple[str, str], ...] = ()
    """Named outlines within the region, each of which gets its own statistics row."""

    @classmethod
    def from_box(cls, name: str, lat: tuple[float, float], lon: tuple[float, float]) -> "Region":
        """Return region `name` for `lat` (south, north) and `lon` (west, east), or raise RegionError."""
        (south, north), (west, east) = lat, lon
        if not -90 <= south <= north <= 90:
            raise RegionError(f"lat must be [south, north] within -90..90, not [{south:g}, {north:g}]")
        if not (-180 <= west <= 360 and -180 <= east <= 360 and abs(east - west) <= 360):
            raise RegionError(
                f"lon must be [west, east] within -180..180 or 0..360, not [{west:g}, {east:g}]"
            )
        width = east - west if east >= west else east - west + 360
        if east < west and width > 180:
            raise RegionError(
                f"lon [{west:g}, {east:g}] spans {width:g} degrees. It is [west, east], and "
                f"negative west of Greenwich: did you mean [{east:g}, {west:g}]? "
                f"For the wider box, write [{west:g}, {west + width:g}]"
            )
        west = west - 360 if west >= 180 else west
        return cls(name, float(south), float(north), round(float(west), 8), round(float(west + width), 8))

    @property
    def bounds(self) -> str:
        return f"lat {self.south:g}..{self.north:g}, lon {self.west:g}..{self.east:g}; west is negative"

    @property
    def mur_cell_count(self) -> int:
        """The cell count on MUR's 0.01 degree grid, the finest of the global products."""
        return round((self.north - self.south) * 100 + 1) * round((self.east - self.west) * 100 + 1)

    def validate_cell_count(self, cell_count: int) -> None:
        """Raise RegionError if `cell_count` exceeds MAX_CELLS."""
        if cell_count > MAX_CELLS:
            raise RegionError(
                f"region {self.name} has {cell_count:,} cells and the limit is {MAX_CELLS:,} "
                "(50 by 50 degrees of MUR): split it or use a coarser product; lon is [west, east]"
            )
