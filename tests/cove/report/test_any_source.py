"""The summary, calendar, checks and quarantine sections, for a source with no report-specific code."""

import os
import re
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from cove.report.calendars import DAY_STATUSES, Calendar
from cove.report.findings import iter_source_findings
from cove.status import list_dataset_statuses
from platform_core.days import list_days
from platform_core.errors import CoveError
from platform_core.ledger import Entry, Ledger, State
from platform_core.source import Mode
from platform_core.sync.calendar import start_automation
from platform_core.sync.publisher import publish_days
from tests.support.report_page import NOW, Page

MARKUP = '<script>alert(1)</script><img src="x"> & {{ 7 * 7 }}'


@pytest.fixture
def source(make_source):
    return make_source()


def get_june_date(day):
    return date(2025, 6, day)


def publish_counts(source, days):
    for day, counts in days.items():
        if counts is not None:
            source.put_counts(get_june_date(day), counts)
    list(publish_days(source, [get_june_date(day) for day in days], Mode.UPDATE, NOW))


def test_empty_home_renders_page_with_sync_commands(cove, home):
    path = home / "reports" / "report.html"
    assert cove("report").stdout == f"{path}\n"
    page = Page(path.read_text(encoding="utf-8"))
    assert page.sections == ["summary", "days"]
    assert "No data loaded" in page["summary"]
    assert "cove mlb sync --from DAY --to DAY" in page["days"]


def test_unwritable_output_path_prints_one_line(cove, home):
    (home / "file").touch()
    error = cove("report", "--output", home / "file" / "page.html", status=1).stderr
    assert error.startswith("Cannot write the report") and error.count("\n") == 1


def test_every_state_is_displayed_and_each_finding_has_command(source):
    source.faults[get_june_date(8)] = [CoveError("the fake returned 404")]
    publish_counts(source, {1: [1], 2: [], 3: [-1], 4: [5000], 7: [1, "more"], 8: [1], 9: None})
    page = Page.from_source(source)

    assert "2 problems to fix Fake: data to 7 Jun 2025." in page["summary"]
    for title, first, last in (
        ("1 day in quarantine", 3, 3),
        ("1 day failed Fake the fake returned 404 2025-06-08", 8, 8),
        ("1 day waiting", 9, 9),
        ("2 days missing", 5, 6),
    ):
        command = page["summary"].split(title)[1].split("cove ")[1]
        assert command.startswith(f"fake sync --from {get_june_date(first)} --to {get_june_date(last)}")
    counts = "1 complete 1 provisional 1 empty 1 waiting 2 failed 2 missing 1 with a warning"
    assert counts in page["days"]
    assert "5 Jun 2025 to 6 Jun 2025: missing" in page["days"]
    assert "valid blocks The counts are possible. Passed on 3 of 4 days" in page["checks"]
    assert "small warns No count is large. Passed on 2 of 3 days" in page["checks"]
    assert "4 Jun 2025 5000 is large" in page["checks"]
    assert "Every rule on the latest day of fake, 7 Jun 2025" in page["checks"]
    assert "Not built yet" in page["summary"]
    assert "No dbt test has run yet" in page["checks"]


def test_noncontiguous_days_share_command_that_covers_only_requested_days(source):
    publish_counts(source, {day: [-1 if day % 2 else 1] for day in (*range(1, 9), *range(20, 25))})
    commands = re.findall(r"--from (\S+) --to (\S+)", Page.from_source(source)["summary"].split("missing")[0])
    assert commands == [("2025-06-01", "2025-06-07"), ("2025-06-21", "2025-06-23")]


def test_old_warning_is_downgraded_to_note(source):
    publish_counts(source, {1: [5000], 30: [1]})
    levels = [[finding.level for finding in iter_source_findings(source, source.ledgers(), NOW)]]
    list(publish_days(source, [date(2025, 7, 1)], Mode.UPDATE, NOW))
    levels += [[finding.level for finding in iter_source_findings(source, source.ledgers(), NOW)]]
    assert levels == [["warning", "note"], ["note", "note", "note"]]


def test_quarantined_day_retains_reason_after_repair(source):
    publish_counts(source, {1: [-1], 2: [1]})
    publish_counts(source, {2: [-2]})
    entry = source.ledgers()["fake"][get_june_date(1)]
    evidence = f"valid {entry.problem} Evidence: {source.store.url(entry.quarantine)}"
    quarantine_text = Page.from_source(source)["quarantine"]
    assert f"1 Jun 2025 Quarantined; the day is not published {evidence}" in quarantine_text
    assert "2 Jun 2025 Quarantined; its last valid version is still in use" in quarantine_text

    publish_counts(source, {1: [1], 2: [2]})
    page = Page.from_source(source)
    assert f"1 Jun 2025 Resolved {evidence}" in page["quarantine"]
    assert "No problems" in page["summary"]


def test_missing_day_is_late_only_with_automation_and_in_season(source, monkeypatch):
    publish_counts(source, {20: [1]})
    assert "late" not in Page.from_source(source)["summary"]
    start_automation(source, NOW - timedelta(9))
    summary = Page.from_source(source)["summary"]
    assert (
        "9 days late Fake Still not stored 24 hours after the day ended. 2025-06-21 to 2025-06-29" in summary
    )
    assert "1 day missing Fake Never fetched. 2025-06-30" in summary

    monkeypatch.setattr(source, "expects_data", lambda day: False)
    page = Page.from_source(source)
    assert "No problems" in page["summary"]
    assert "10 off-season" in page["days"]


def test_corruption_is_reported_and_page_still_renders(source, home):
    publish_counts(source, {1: [1]})
    source.store.delete(f"{source.ledgers()['fake'][get_june_date(1)].folder}/raw.json")
    assert "The latest day is corrupt" in Page.from_source(source)["summary"]

    source.store.write({"fake/ledger.json.gz": b"corrupt"})
    (home / "warehouse.duckdb").write_bytes(b"corrupt")
    page = Page.from_source(source)
    assert "cove store reindex" in page["summary"]
    assert "It cannot be read Warehouse" in page["summary"]
    assert "Its days could not be read" in page["days"]


def test_source_text_is_escaped_and_secrets_are_redacted(source):
    os.environ["FAKE_TOKEN"] = "hunter2hunter2"
    problem = f"{MARKUP} hunter2hunter2 http://127.0.0.1/day?X-Amz-Signature=c0ffee"
    entries = {
        get_june_date(1): Entry(State.FAILED, NOW, problem=problem),
        get_june_date(2): Entry(
            State.FAILED, NOW, failed_checks={"valid": problem}, quarantine="quarantine/lost"
        ),
    }
    Ledger(source.store, "fake").update(lambda _: entries)
    page = Page.from_source(source)
    assert all(MARKUP in page[section] for section in ("summary", "checks", "quarantine"))
    assert not page.tags & {"script", "img"}
    assert "hunter2" not in page.html and "c0ffee" not in page.html


def test_long_failure_history_has_bounded_reads_and_page_size(source, monkeypatch):
    publish_counts(source, {30: [1]})
    days = list_days(date(2001, 7, 1), get_june_date(29))
    entry_factories = (
        lambda day: Entry(State.COMPLETE, NOW, "prefix", failed_checks={"small": f"large on {day}"}),
        lambda day: Entry(
            State.FAILED, NOW, problem=f"rejected on {day}", error_code=f"code {day.weekday()}"
        ),
        lambda day: Entry(State.FAILED, NOW, failed_checks={"valid": "no"}, quarantine=f"quarantine/{day}"),
    )
    Ledger(source.store, "fake").update(
        lambda _: {day: entry_factories[day.toordinal() % 3](day) for day in days}
    )
    reads, read = [], source.store.read
    monkeypatch.setattr(source.store, "read", lambda key: reads.append(key) or read(key))

    page = Page.from_source(source)
    assert len(reads) < 30
    assert len(page.html) < 1_500_000
    assert "5 problems to fix" in page["summary"]
    assert "23 earlier years, with failed days in 2023, 2022" in page["days"]
    assert "And 2,902 more" in page["quarantine"]


@given(st.dates(date(2002, 1, 1), date(2030, 1, 1)), st.lists(st.sampled_from(DAY_STATUSES), max_size=30))
def test_calendar_spans_cover_each_day_once(first, span_statuses):
    daily_statuses = [status for index, status in enumerate(span_statuses) for _ in range(index * 7 % 40 + 1)]
    statuses = {first + timedelta(offset): status for offset, status in enumerate(daily_statuses)}
    spans = [(year.number, span) for year in reversed(Calendar("any", statuses).years) for span in year.spans]
    assert [(day, span.status) for _, span in spans for day in list_days(span.first, span.last)] == [
        *statuses.items()
    ]
    assert all((year, span.first.month) == (span.last.year, span.last.month) for year, span in spans)


def test_landing_check_is_blocking_in_the_report_and_in_status(source):
    publish_counts(source, {1: [1]})
    failed = Entry(State.FAILED, NOW, problem="rows were lost", failed_checks={"landed": "rows were lost"})
    Ledger(source.store, "fake").update(lambda _: {get_june_date(2): failed})
    assert "landed blocks" in Page.from_source(source)["checks"]
    [failed_check] = list_dataset_statuses(source, NOW)[0].failed_checks
    assert (failed_check.check, failed_check.blocking) == ("landed", True)


@pytest.mark.parametrize("state", [State.MISSING, State.COMPLETE])
def test_outdated_day_is_not_reported_as_never_fetched(source, monkeypatch, state):
    entry = Entry(state, NOW, "fake/dt=2025-06-01/v", problem="Settings changed", outdated_definition="old")
    monkeypatch.setattr(source, "ledgers", lambda: {"fake": {get_june_date(1): entry}})
    [finding] = iter_source_findings(source, source.ledgers(), NOW)
    assert (finding.title, finding.detail) == ("1 day outdated", "Stored, but outdated: Settings changed")
    [gap] = list_dataset_statuses(source, NOW)[0].gaps
    assert (gap.first, gap.problem) == (get_june_date(1), "Settings changed")


def test_check_that_was_not_evaluated_is_not_reported_as_passed(source):
    publish_counts(source, {1: [1], 2: [1]})
    Ledger(source.store, "fake").update(
        lambda entries: {get_june_date(1): replace(entries[get_june_date(1)], skipped_checks=("small",))}
    )
    checks = Page.from_source(source)["checks"]
    assert "The counts are possible. Passed on 2 of 2 days" in checks
    assert "No count is large. Passed on 1 of 1 day" in checks
