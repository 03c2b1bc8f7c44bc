"""Secret redaction and Markdown escaping."""

import os

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from platform_core.errors import format_error
from platform_core.text import format_markdown_table


def test_format_error_redacts_secrets():
    os.environ["EARTHDATA_TOKEN"] = "abcdefghijk"
    error = OSError("abcdefghijk\nat https://me:pw@host/file?X-Amz-Signature=123 with Bearer zyxwvutsr")
    assert format_error(error) == "OSError: *** at https://***@host/file with Bearer ***"


@given(st.text("ab <>[]()!*_`|\\&#;~\n", min_size=1))
def test_markdown_table_escapes_cells(text):
    tokens = MarkdownIt("commonmark").enable("table").parse(format_markdown_table(["h"], [[f"a{text}b"]]))
    [_, cell] = [token for token in tokens if token.type == "inline"]
    assert [(child.type, child.content) for child in cell.children] == [
        ("text", " ".join(f"a{text}b".split()))
    ]
