"""File names, asset names and the table schema of a partition. Imports no numerical library."""

from platform_core.tables import Column, Table

# Increment when that output changes. Stored slices are then recreated from their granules, and stored
# statistics recomputed from their slices.
SLICE_SCHEMA_VERSION = 1
DAILY_SCHEMA_VERSION = 2

SLICE_FILE = "slice.nc"
SLICE, STATISTICS = "slice", "statistics"

DAILY = Table(
    "daily",
    "Daily statistics by region. Temperatures are of open water, and null when all water is ice.",
    ("region", "date"),
    (
        Column("region", "text", "The region, or one of the five lakes within great_lakes."),
        Column("date", "date", "The day of the analysis, in UTC."),
        Column("mean_degc", "float", "Mean temperature, weighted by cell area.", nullable=True),
        Column("min_degc", "float", "Minimum cell temperature.", nullable=True),
        Column("max_degc", "float", "Maximum cell temperature.", nullable=True),
        Column("std_degc", "float", "Standard deviation across cells, weighted by area.", nullable=True),
        Column("error_degc", "float", "Mean analysis error, weighted by area.", nullable=True),
        Column("water_cells", "int", "Cells of open water or ice."),
        Column("kept_cells", "int", "Cells of open water: those not classified as ice."),
        Column(
            "ice_share", "float", "The share of the water's area that is ice.", nullable=True, low=0, high=1
        ),
        Column("product", "text", "The product's id, from the granule's attributes."),
        Column("is_final", "bool", "False if the granule is marked near-real-time."),
        Column("granule", "text", "The name of the granule that the row comes from."),
    ),
)


def get_dataset_name(region_name: str) -> str:
    return f"sst/{region_name}"
