"""Outdated days and short baselines in the warehouse and on the report page."""

import os
from datetime import date

import duckdb
import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

from cove.sources import load_sources
from cove.warehouse import heatwave_models
from platform_core.ledger import Ledger
from platform_core.storage import open_store
from sst_platform.ingestion import fingerprints as orders
from tests.support.report_page import Page
from tests.support.sst_sync import DAYS, sync_days
from tests.support.warehouse import build_models, put_sst, query_rows


@pytest.mark.parametrize(
    ("outdated_years", "expected_degc", "is_outdated", "excluded_days"),
    [
        (range(0), 10, False, 0),
        (range(2001, 2007), 20, True, 0),
        (range(2001, 2006), 20, True, 365),
        (range(2005, 2007), 10, False, 730),
        (range(2001, 2004), None, False, 1095),
    ],
)
def test_climatology_uses_one_definition(outdated_years, expected_degc, is_outdated, excluded_days):
    dates = pd.date_range("2001-01-01", "2006-12-31")
    is_old = dates.year.isin(outdated_years)
    columns = {
        "mean_degc": np.where(is_old, 20.0, 10.0),
        "is_outdated": is_old,
        "outdated_definition": np.where(is_old, "old", None),
    }
    with duckdb.connect() as connection:
        daily = connection.from_df(
            pd.DataFrame({"region": "bay", "product": "MUR", "date": dates, **columns})
        )
        settings = connection.sql("select 2001 as baseline_start, 2005 as baseline_end")
        [baseline] = heatwave_models.compute_baselines(daily, settings).to_pylist()
        climatology = heatwave_models.compute_climatology(daily, settings).to_pandas()

    assert set(climatology.climatology_degc) == {expected_degc} - {None}
    assert (baseline["is_outdated"], baseline["excluded_days"]) == (is_outdated, excluded_days)
    reason = baseline["reason"] or ""
    assert ("sync --from 2001-01-01 --to 2006-12-31" in reason) == (excluded_days > 0)
    assert ("sync --from 2001-01-01 --to 2005-12-31" in reason) == (not baseline["is_sufficient"])
    assert baseline["is_sufficient"] == (expected_degc is not None)


def test_outdated_rows_stay_and_get_no_anomaly_from_another_definition(granule_directory, home):
    os.environ["COVE_WAREHOUSE_BASELINE"] = "[2021, 2023]"
    sync_days()
    (home / "cove.toml").write_text("[sst]\nice_threshold = 0.5")
    [(product,)] = {(each.record.details["product"],) for each in sync_days(DAYS[:1]).values()}
    history = pd.date_range("2021-01-01", "2023-12-31").date
    put_sst(date(2023, 12, 31), [{"date": day, "mean_degc": 5.0, "product": product} for day in history])
    build_models()

    recent = "where region = 'great_lakes' and year(date) = 2025 order by date"
    assert query_rows(f"select is_outdated from sst.daily {recent}") == [(False,), (True,), (True,)]
    assert query_rows(f"select date from sst.anomalies {recent}") == [(DAYS[0],)]
    text = Page.from_source(*load_sources())["temperature"]
    assert text.count("Outdated: 2 days") == text.count("The series excludes 2 days") == 6
    assert "from the climatology" not in text


def test_heatwave_tables_survive_partial_recomputation_of_version_1_statistics(
    granule_directory, monkeypatch
):
    os.environ["COVE_WAREHOUSE_BASELINE"] = "[2021, 2023]"
    with monkeypatch.context() as patch:
        patch.setattr(orders, "DAILY_SCHEMA_VERSION", 1)
        v1_fingerprint = sync_days(DAYS[:1])["great_lakes", DAYS[0]].fingerprint
    pending_day, recomputed_day = date(2022, 6, 30), date(2023, 12, 31)
    for first, last in (("2021-01-01", pending_day), ("2022-07-01", recomputed_day)):
        daily_rows = [
            {"region": region, "date": day, "product": "HISTORY", "mean_degc": 5.0, "min_degc": min_degc}
            for region, min_degc in (("temperate", -1.69), ("freezing", -1.7))
            for day in pd.date_range(first, last).date
        ]
        put_sst(last, daily_rows)
    Ledger(open_store(), "sst/great_lakes").update(
        lambda entries: {pending_day: replace(entries[pending_day], fingerprint=v1_fingerprint)}
    )
    build_models()

    condition = "where product = 'HISTORY'"
    query = f"select region, is_sufficient, is_outdated, excluded_days from sst.baselines {condition}"
    assert sorted(query_rows(query)) == [("freezing", False, False, 546), ("temperate", True, True, 0)]
    query = f"select region, count(*), count(*) filter (is_outdated) from sst.anomalies {condition}"
    assert query_rows(f"{query} group by region") == [("temperate", 1095, 546)]
