"""Converts a matplotlib figure to an `<svg>` element that the page's CSS styles, in either colour scheme."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from xml.etree import ElementTree

import matplotlib.style
from markupsafe import Markup
from matplotlib.figure import Figure

_TEXT_ANCHOR = re.compile(r"text-anchor: (\w+)")
_EXCESS_DIGITS = re.compile(r"(?<=\.\d)\d+")


@contextmanager
def use_page_style() -> Iterator[None]:
    """Ignore the user's matplotlibrc, and write labels as `<text>`, within this context."""
    with matplotlib.style.context(["default", {"svg.fonttype": "none", "text.parse_math": False}]):
        yield


def render_inline_svg(figure: Figure, label: str) -> Markup:
    """Return `figure` as an `<svg>` element with the accessible name `label`, and no inline styles or ids.

    An artist's `gid` of "CLASS" or "CLASS:TOOLTIP" gives its group that CSS class and tooltip.
    """
    gids = set()
    for artist in figure.findobj():
        artist.set_clip_on(False)  # a clip path needs an id that is unique within the page
        gids.add(artist.get_gid())
    buffer = BytesIO()
    figure.savefig(buffer, format="svg", transparent=True)
    document = ElementTree.fromstring(buffer.getvalue())
    root = ElementTree.Element(
        "svg", {"viewBox": document.attrib["viewBox"], "role": "img", "aria-label": label}
    )
    root.extend(document.findall("{*}g"))
    for element in list(root.iter()):
        element.tag = element.tag.rpartition("}")[2]
        element.tail = None
        if anchor := _TEXT_ANCHOR.search(element.attrib.pop("style", "")):
            element.set("text-anchor", anchor[1])
        if path := element.get("d"):
            element.set("d", " ".join(_EXCESS_DIGITS.sub("", path).split()))
        if (gid := element.attrib.pop("id", "")) in gids:
            css_class, _, tooltip = gid.partition(":")
            element.set("class", css_class)
            if tooltip:
                ElementTree.SubElement(element, "title").text = tooltip
    return Markup(ElementTree.tostring(root, encoding="unicode"))
