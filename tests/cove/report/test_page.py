"""Both sources and a warehouse built by dbt, read as text and in a browser."""

import os
from datetime import date

import pytest

from cove.demo.mlb.server import SimulatedMlb
from cove.demo.sst.granules import GREAT_LAKES_EXTENT, write_granules
from cove.sources import load_source, load_sources
from platform_core.days import list_days
from platform_core.source import Mode
from platform_core.sync.publisher import publish_days
from tests.support.browser import DESKTOP_VIEWPORT, MOBILE_VIEWPORT, browser  # noqa: F401
from tests.support.report_page import NOW, Page
from tests.support.warehouse import build_models, make_game, put_mlb, put_sst, query_rows

MARKUP = "<img src=x onerror=alert(1)>"
DAYS = list_days(date(2025, 6, 1), date(2025, 6, 4))
HEATWAVE_DAYS = list_days(date(2025, 5, 22), date(2025, 5, 31))


def publish_source_days(name, days):
    list(publish_days(load_source(name), days, Mode.UPDATE, NOW))


@pytest.fixture
def sst_data(home):
    """Four days of the lakes, and a bay at 10 °C for years followed by ten days at 13 °C."""
    write_granules(home / "granules", DAYS, preliminary_count=2, extent=GREAT_LAKES_EXTENT)
    os.environ.update(COVE_SST_SOURCE=str(home / "granules"), COVE_WAREHOUSE_BASELINE="[2021, 2023]")
    publish_source_days("sst", DAYS)
    bay = [
        {"region": "bay", "product": MARKUP, "date": day, "mean_degc": 13.0 if day in HEATWAVE_DAYS else 10.0}
        for day in list_days(date(2021, 1, 1), HEATWAVE_DAYS[-1])
    ]
    put_sst(HEATWAVE_DAYS[-1], bay)


def publish_mlb_days(*, corrupt):
    with SimulatedMlb() as mlb:
        os.environ["COVE_MLB_API"] = mlb.url
        if corrupt:
            mlb.league.corrupt_boxscore(mlb.league.get_game_ids(DAYS[1])[0])
        publish_source_days("mlb", DAYS)


def test_page_reflects_missing_successful_and_failed_warehouse_builds(sst_data):
    page = Page.from_source(*load_sources())
    assert "img" in page.tags and "contains no temperatures yet" in page["temperature"]

    publish_mlb_days(corrupt=False)
    results = build_models()
    page = Page.from_source(*load_sources())
    assert "Healthy" in page["summary"]
    assert f"{sum(result.status == 'pass' for result in results.values())} tests passed" in page["checks"]
    records = query_rows("select team_name, wins, losses from mlb.standings where is_latest")
    assert len(records) == 30
    assert all(f"{name}* {wins} {losses} " in page["standings"] for name, wins, losses in records)
    assert "Incomplete for 30 of 30 teams" in page["standings"]
    assert "cove mlb sync --season 2025" in page["standings"]
    bay, lakes = page["temperature"].split("Great Lakes")
    assert "Bay In a heatwave 13.0 °C 31 May 2025 +3.0 °C from the climatology" in bay
    assert "heatwave, 22 May 2025 to 31 May 2025" in bay
    assert f"Baseline 2021 to 2023. Product {MARKUP}." in bay
    assert lakes.count("Preliminary, 3 Jun 2025 to 4 Jun 2025") == 6
    assert lakes.count("No climatology. Heatwaves need 3 years") == 6

    put_sst(date(2025, 5, 30), [{"mean_degc": 4.0, "product": "an older product"}])
    assert "Behind the store" in Page.from_source(*load_sources())["summary"]
    build_models("stg_sst__daily", "daily")
    assert (
        "1 test with a warning Warehouse daily_has_one_product_a_region"
        in Page.from_source(*load_sources())["summary"]
    )

    put_mlb(date(2025, 6, 5), games=[make_game(1, 10, 1, 20, 2, home_team_name=MARKUP)] * 2)
    build_models("stg_mlb__games", "games")
    failed_page = Page.from_source(*load_sources())
    assert "dbt failed on games_key" in failed_page["summary"]
    assert "cove warehouse build --retry-failed" in failed_page["summary"]
    assert "games_key 2 rows failed game_id" in failed_page["checks"]
    assert MARKUP in failed_page["checks"] and "<img src=x" not in failed_page.html
    assert failed_page["standings"] == page["standings"]


@pytest.mark.servers
def test_page_renders_offline_in_each_viewport_and_color_scheme(sst_data, cove, home, browser):  # noqa: F811
    publish_mlb_days(corrupt=True)
    build_models()
    file = home / "a directory" / "page.html"
    assert cove("report", "--output", file).stdout == f"{file}\n"

    backgrounds = set()
    for viewport, scheme in ((DESKTOP_VIEWPORT, "light"), (MOBILE_VIEWPORT, "dark")):
        page, requested_urls, console_messages = (
            browser.new_page(viewport=viewport, color_scheme=scheme),
            [],
            [],
        )
        page.on("request", lambda request, requested_urls=requested_urls: requested_urls.append(request.url))
        page.on(
            "console",
            lambda message, console_messages=console_messages: console_messages.append(message.text),
        )
        page.goto(file.as_uri())
        assert (requested_urls, console_messages) == ([file.as_uri()], [])
        assert page.title() == "Cove: 1 problem to fix"
        assert page.locator("script").count() == 0
        assert page.locator("img").evaluate_all("all => all.map(map => map.naturalWidth > 500)") == [True]

        page.locator("#summary .command").first.click()
        copied = page.evaluate("getSelection().toString()")
        assert copied.strip() == "cove mlb sync --from 2025-06-02 --to 2025-06-02"
        page.get_by_role("link", name="1 day in quarantine").click()
        assert 0 <= page.locator("#quarantine h2").bounding_box()["y"] < 100

        plot = page.locator("[data-region=bay] .chart").first
        plot_box, heatwave_box = (
            plot.locator(part).first.evaluate("part => part.getBoundingClientRect().toJSON()")
            for part in (".grid", ".heatwave")
        )
        assert heatwave_box["width"] == pytest.approx(plot_box["width"] * len(HEATWAVE_DAYS) / 365, abs=1)
        assert heatwave_box["x"] + heatwave_box["width"] == pytest.approx(
            plot_box["x"] + plot_box["width"], abs=1
        )

        for summary in page.locator("details:not([open]) > summary").all()[::-1]:
            summary.click()
        assert page.evaluate("document.documentElement.scrollWidth") == viewport["width"]
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2
