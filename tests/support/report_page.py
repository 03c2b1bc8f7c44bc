"""Extracts the text of each section of a report page, without the markup."""

from datetime import UTC, datetime
from html.parser import HTMLParser

from cove.report.page import render_page
from cove.warehouse.settings import WarehouseSettings

NOW = datetime(2025, 7, 1, 12, tzinfo=UTC)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.html, self.tags, self._sections, self._current_section = html, set(), {}, None
        self.feed(html)

    @classmethod
    def from_source(cls, *sources, now=NOW):
        return cls(render_page(sources, WarehouseSettings.load(), now))

    def __getitem__(self, section):
        return " ".join(self._sections[section].split())

    @property
    def sections(self):
        return list(self._sections)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        if tag == "section":
            self._current_section = dict(attrs)["id"]
            self._sections[self._current_section] = ""
        elif tag in ("td", "th", "dd", "title", "code"):
            self.handle_data(" ")

    def handle_endtag(self, tag):
        if tag == "section":
            self._current_section = None

    def handle_data(self, data):
        if self._current_section:
            self._sections[self._current_section] += data
