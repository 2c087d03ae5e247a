"""Resolves the CSS-wide keywords to explicit values, because renderers interpret them differently."""

from xml.etree.ElementTree import Element

CSS_WIDE_KEYWORDS = frozenset({"inherit", "initial", "unset", "revert", "revert-layer"})

# The initial value of each inherited property.
INHERITED_PROPERTIES = {
    **dict.fromkeys(["fill", "color"], "#000000"),
    **dict.fromkeys(["stroke", "stroke-dasharray", "marker-start", "marker-mid", "marker-end"], "none"),
    **dict.fromkeys(["fill-opacity", "stroke-opacity", "stroke-width"], "1"),
    **dict.fromkeys(["fill-rule", "clip-rule"], "nonzero"),
    **dict.fromkeys(["shape-rendering", "text-rendering", "image-rendering", "dominant-baseline"], "auto"),
    **dict.fromkeys(["font-style", "font-variant", "font-weight", "font-stretch", "paint-order"], "normal"),
    **dict.fromkeys(["letter-spacing", "word-spacing", "stroke-dashoffset"], "0"),
    "stroke-miterlimit": "4",
    "stroke-linecap": "butt",
    "stroke-linejoin": "miter",
    "visibility": "visible",
    "color-interpolation-filters": "linearRGB",
    "font-family": "serif",
    "font-size": "16",
    "font-kerning": "auto",
    "text-anchor": "start",
    "text-shadow": "none",
    "direction": "ltr",
    "writing-mode": "horizontal-tb",
}
_CLIPPING_TAGS = ("svg", "symbol", "marker", "pattern", "image")  # overflow:hidden in the user-agent sheet


def resolve_keyword(name: str, keyword: str, parent: Element | None, parent_value: str | None) -> str | None:
    """Return the value of property `name` for `keyword`, or None if omitting the property is equivalent."""
    if name in INHERITED_PROPERTIES:
        return INHERITED_PROPERTIES[name] if keyword == "initial" else None
    if keyword == "inherit" and parent_value is not None:
        return parent_value
    if name == "overflow" and keyword != "revert":
        inherits_clip = keyword == "inherit" and parent is not None and parent.tag in _CLIPPING_TAGS
        return "hidden" if inherits_clip else "visible"
    return None
