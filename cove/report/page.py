"""Renders the report page."""

import base64
from calendar import month_abbr, monthrange
from collections.abc import Sequence
from datetime import date, datetime

from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup

from cove.report.findings import Finding, Level
from cove.report.store import read_source
from cove.report.warehouse import get_node_name, read_warehouse
from cove.sources import find_plugin_errors
from cove.warehouse.settings import WarehouseSettings
from platform_core.errors import format_error
from platform_core.source import AnySource
from platform_core.text import pluralize, redact_secrets

NO_VALUE = "\N{EN DASH}"


def render_page(sources: Sequence[AnySource], settings: WarehouseSettings, now: datetime) -> str:
    """Return the HTML page for `sources` and the warehouse in `settings`, as of `now`."""
    views = [read_source(source, now) for source in sources]
    warehouse = read_warehouse(settings, sources, has_days=any(view.latest for view in views))
    findings = [finding for view in views for finding in view.findings] + warehouse.findings
    findings += (
        Finding(Level.PROBLEM, error.name, "A plug-in is not loaded", format_error(error), ["cove doctor"])
        for error in find_plugin_errors()
    )
    findings.sort(key=lambda finding: list(Level).index(finding.level))
    page = _load_templates().get_template("page.html")
    return page.render(sources=views, warehouse=warehouse, findings=findings, now=now)


def _load_templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("cove.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(month_abbr=month_abbr, monthrange=monthrange)
    templates.filters.update(
        base64=lambda content: base64.b64encode(content).decode(),
        pluralize=pluralize,
        format_day=_format_day,
        node_name=get_node_name,
        format_number=_format_number,
        inline_markdown=_render_inline_markdown,
        redact=redact_secrets,
        table=_render_table,
    )
    return templates


def _format_day(day: date) -> str:
    return f"{day.day} {day:%b %Y}"


def _format_number(value: float | None, format_spec: str = ",") -> str:
    return NO_VALUE if value is None else format(value, format_spec).replace("-", "\N{MINUS SIGN}")


def _render_inline_markdown(markdown: str) -> Markup:
    return Markup(MarkdownIt("zero").enable("backticks").renderInline(markdown))


def _render_table(markdown: str) -> Markup:
    """Only tables and escapes are parsed, so a cell cannot contain a link, an image or HTML."""
    return Markup(MarkdownIt("zero").enable(["table", "escape"]).render(markdown))
