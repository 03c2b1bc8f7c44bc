"""`cove sst sync`, through a real Dagster run."""

from datetime import date

import dagster as dg

from cove.defs.instance import open_instance
from cove.demo.sst.granules import GREAT_LAKES_EXTENT, write_granules
from platform_core.days import list_days
from sst_platform import open_slices

RANGE_ARGUMENTS = ("--from", "2025-02-01", "--to", "2025-02-03", "--no-warehouse")


def test_sync_reports_invalid_day_and_publishes_other_days_with_map(cove, tmp_path):
    days = list_days(date(2025, 2, 1), date(2025, 2, 3))
    granule_directory = tmp_path / "granules"
    write_granules(granule_directory, days, preliminary_count=1, extent=GREAT_LAKES_EXTENT)[1].write_text(
        "<html>Log in</html>"
    )

    result = cove("sst", "sync", *RANGE_ARGUMENTS, status=1, COVE_SST_SOURCE=granule_directory)
    assert "2025-02-02" in result.stdout + result.stderr and "Traceback" not in result.stderr
    assert open_slices().is_final.to_series().rename(lambda day: day.day).to_dict() == {1: True, 3: False}
    with open_instance() as instance:
        for name in ("slice", "statistics"):
            key = dg.AssetKey(["sst", name])
            assert instance.get_materialized_partitions(key) == {"2025-02-01", "2025-02-03"}
        records = instance.fetch_materializations(dg.AssetKey(["sst", "slice"]), limit=9).records
        assert sum("data:image/png" in str(record.asset_materialization.metadata) for record in records) == 1

    write_granules(granule_directory, days[1:], extent=GREAT_LAKES_EXTENT)
    cove("sst", "sync", *RANGE_ARGUMENTS, COVE_SST_SOURCE=granule_directory)
    assert open_slices().is_final.values.tolist() == [True] * 3
