"""Generates the reference sections of the docs from the code: `python -m tests.docs.references`."""

import json
from pathlib import Path
from typing import get_origin

from cove.settings import list_sections
from cove.sources import load_sources
from platform_core.config.sections import find_table_type
from platform_core.retries import Retries, Timeouts
from platform_core.source_settings import SourceSettings

DOCS = Path(__file__).parents[2] / "docs"
GENERATED_MARKER = "<!-- The rest is written by `python -m tests.docs.references`. -->"


def format_table(header, rows):
    lines = [" | ".join(cell.replace("|", "\\|") for cell in row) for row in (header, *rows)]
    return "\n".join(f"| {line} |" for line in [lines[0], " | ".join(["---"] * len(header)), *lines[1:]])


def iter_settings_rows(model, prefix=""):
    for name, field in model.model_fields.items():
        assert field.description, f"{model.__name__}.{name} has no description"
        table_type = find_table_type(field.annotation)
        if table_type:
            key = f"{prefix}{name}" + (".NAME" if get_origin(field.annotation) is dict else "")
            yield f"`{key}`", "", field.description
            if table_type not in (Retries, Timeouts):
                yield from iter_settings_rows(table_type, f"{key}.")
        else:
            default_json = json.dumps(field.default, default=str)
            default = (
                "required" if field.is_required() else "" if field.default is None else f"`{default_json}`"
            )
            yield f"`{prefix}{name}`", default, field.description


def render_settings_reference():
    header, common_rows = ("Key", "Default", "Meaning"), list(iter_settings_rows(SourceSettings))
    parts = ["## Every source", "These go under `[mlb]` or `[sst]`.", format_table(header, common_rows)]
    for section in list_sections():
        rows = [row for row in iter_settings_rows(section) if row not in common_rows]
        parts += [f"## `[{section.section}]`", format_table(header, rows)]
    return "\n\n".join(parts)


def render_checks_reference():
    rows = [
        (
            f"`{source.name}/{check.asset}`",
            f"`{check.name}`",
            "blocks" if check.blocking else "warns",
            check.description,
        )
        for source in load_sources()
        for check in source.all_checks
    ]
    return format_table(("Asset", "Check", "On failure", "Passes when"), rows)


def generate_pages():
    for name, render_reference in (
        ("settings.md", render_settings_reference),
        ("checks.md", render_checks_reference),
    ):
        introduction, _, _ = (DOCS / name).read_text().partition(GENERATED_MARKER)
        yield DOCS / name, f"{introduction}{GENERATED_MARKER}\n\n{render_reference()}\n"


if __name__ == "__main__":
    for path, text in generate_pages():
        path.write_text(text)
