"""`cove mlb sync`: the selection of days, and the summary."""

import os
from datetime import UTC, date, datetime

import pytest

from cove.cli.main import app
from cove.sources import load_source
from platform_core.errors import UsageError


def run_dry_sync(*arguments):
    app(["mlb", "sync", "--dry-run", *arguments], standalone_mode=False)


def test_season_plans_the_international_openers_and_the_postseason(mlb, capsys):
    run_dry_sync("--season", "2024")
    planned_days = [line.split()[0] for line in capsys.readouterr().out.splitlines() if line.endswith("new")]
    assert len(planned_days) == 366
    assert {"2024-03-20", "2024-10-30"} <= set(planned_days)


def test_season_is_limited_to_first_day_and_today(mlb, capsys):
    os.environ["COVE_MLB_FIRST_DAY"] = "2024-03-01"
    today = load_source("mlb").settings.get_today(datetime.now(UTC))
    run_dry_sync("--season", "2024")
    run_dry_sync("--season", str(today.year))
    ranges = capsys.readouterr().err
    assert "2024-03-01 to 2024-12-31" in ranges
    assert f"{today.year}-01-01 to {today}" in ranges


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "either --season YEAR, or both --from DAY and --to DAY"),
        (["--from", "2025-05-17"], "both --from DAY and --to DAY"),
        (["--season", "2025", "--to", "2025-05-17"], "cannot be combined"),
        (["--season", "25"], "--season 25 is out of range; give a year from 2000"),
        (["--season", "99999"], "--season 99999 is out of range"),
    ],
)
def test_invalid_selection_of_days_is_rejected(arguments, message):
    with pytest.raises(UsageError, match=message):
        run_dry_sync(*arguments)


def test_summary_reports_a_revision_only_if_the_raw_files_changed(mlb, capsys, monkeypatch):
    def sync_day():
        arguments = ["mlb", "sync", "--from", "2025-05-01", "--to", "2025-05-01", "--no-warehouse"]
        assert app(arguments, standalone_mode=False) == 0
        return capsys.readouterr().out

    with monkeypatch.context() as patch:
        patch.setattr("mlb_platform.ingestion.drafts.SCHEMA_VERSION", 0)
        sync_day()
    assert sync_day() == "mlb: 1 complete (1 day written)\n"
    mlb.league.apply_correction(mlb.league.get_game_ids(date(2025, 5, 1))[0])
    assert sync_day() == "mlb: 1 complete (1 day written; revised: 2025-05-01)\n"
