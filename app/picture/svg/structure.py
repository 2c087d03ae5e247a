"""Rewrites conditional processing and sized symbols, so that every renderer matches Chromium."""

from xml.etree.ElementTree import Element

from .allowlist import GRAPHICS_TAGS, GROUP_TAGS
from .warnings import WarningList, quote_excerpt

_SUPPORTED_EXTENSIONS = {"http://www.w3.org/1999/xhtml", "http://www.w3.org/1998/Math/MathML"}
_RENDERED_TAGS = GRAPHICS_TAGS | GROUP_TAGS | {"foreignObject"}


def apply_required_extensions(element: Element) -> bool:
    """Evaluate and remove `requiredExtensions`. Return whether `element` must remain in the tree."""
    attributes = element.attrib
    extensions = attributes.pop("requiredExtensions", attributes.pop("requiredextensions", None))
    if extensions is None or (extensions.split() and _SUPPORTED_EXTENSIONS.issuperset(extensions.split())):
        return True
    # An empty language list is false in every renderer, and a <use> can still refer to the descendants.
    attributes.pop("systemlanguage", None)
    element.set("systemLanguage", "")
    return element.tag in GROUP_TAGS and len(element) > 0


def mark_switch_selection(switch: Element, warnings: WarningList) -> None:
    """Insert an empty <g> in `switch` if Chromium selects a non-rendered child, so that resvg matches it."""
    for index, child in enumerate(switch):
        is_conditional = any(
            name.lower() in ("systemlanguage", "requiredextensions") for name in child.attrib
        )
        if is_conditional or ":" in child.tag:
            continue
        if child.tag not in _RENDERED_TAGS:
            if any(sibling.tag in _RENDERED_TAGS for sibling in switch[index:]):
                warnings.add(
                    f"A <switch> selects its child {quote_excerpt(child.tag)}, "
                    "which hides the shapes after it."
                )
            switch.insert(index, Element("g"))
        return


def convert_sized_symbol(symbol: Element) -> Element:
    """Return `symbol` as an <svg> in <defs> if it has a position or size, which resvg ignores on symbols."""
    if symbol.attrib.keys().isdisjoint(("x", "y", "width", "height")):
        return symbol
    symbol.tag = "svg"
    for name in "width", "height":
        symbol.attrib.setdefault(name, "100%")
    definitions = Element("defs")
    definitions.append(symbol)
    return definitions
