"""Secret redaction, Markdown escaping and text formatting."""

import os
import re
from collections.abc import Iterable, Sequence

_SECRET_VARIABLE = re.compile(r"TOKEN|PASSWORD|SECRET|HEARTBEAT", re.IGNORECASE)
_SECRET_PATTERNS = (
    (re.compile(r"(?<=://)[^/\s@]+@"), "***@"),
    # A signed URL's signature is its query. A lone client_id is public, and a licence's URL needs it.
    (re.compile(r"(://[^\s?]*)\?(?!client_id=[\w-]+(?:\s|$))[^\s'\"]+"), r"\1"),
    (re.compile(r"(?i)\b(bearer |token=|password=|signature=|credential=)[^\s&'\"]{8,}"), r"\1***"),
)
_MARKDOWN_PUNCTUATION = re.compile(r"[\\`*\[\]<>|~&!#$]|(?<![^\W_])_|_(?![^\W_])")  # snake_case is plain


def redact_secrets(text: str) -> str:
    """Return `text` without secret environment values, URL credentials and queries, or tokens."""
    for name, value in os.environ.items():
        if len(value) >= 8 and _SECRET_VARIABLE.search(name):
            text = text.replace(value, "***")
        elif name.lower().endswith("_proxy") and ":" in (login := value.split("://")[-1].rpartition("@")[0]):
            text = text.replace(f"{login}@", "***@")  # it may have no scheme, or a / in its password
    for pattern, replacement in _SECRET_PATTERNS:
        text = pattern.sub(replacement, text)
    return text


def escape_markdown(value: object) -> str:
    """Return `value` as one line of escaped Markdown, or an empty string for None."""
    if value is None:
        return ""
    text = f"{value:.6g}" if isinstance(value, float) else " ".join(str(value).split())
    return _MARKDOWN_PUNCTUATION.sub(r"\\\g<0>", text)


def format_markdown_table(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    lines = [f"| {' | '.join(map(escape_markdown, row))} |" for row in (header, *rows)]
    return "\n".join([lines[0], "|" + "---|" * len(header), *lines[1:]])


def pluralize(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
