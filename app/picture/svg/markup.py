"""Parses SVG markup to an element tree and serialises it. Names are not namespace-resolved."""

import re
from collections.abc import Mapping
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from ...errors import RenderError
from ...settings import check_limit

# Illegal in XML, also as references.
_ILLEGAL_CHARACTERS = "\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff"
_CHUNK_LENGTH = 20_000
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\t": " ", "\n": " ", "\r": " "}
_NEEDS_ESCAPE = re.compile(f'[&<>"\t\n\r{_ILLEGAL_CHARACTERS}]')


def parse_svg(markup: str) -> Element:
    """Parse the <svg> element in `markup` as XML or, if it is malformed, as HTML."""
    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = builder.start
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.data
    try:
        parser.Parse(markup, True)
    except expat.ExpatError, UnicodeError:
        return _parse_html(markup)
    return builder.close()


def measure_depth(root: Element) -> int:
    """Return the number of levels in the tree `root`. Raise LimitError above `max_svg_depth`."""
    depth, level = 0, [root]
    while level:
        depth, level = depth + 1, [child for element in level for child in element]
        check_limit("max_svg_depth", depth, "levels of nested elements")
    return depth


class _HtmlBuilder:
    """An lxml parser target that builds an ElementTree and enforces `max_svg_depth`."""

    def __init__(self) -> None:
        self._builder = TreeBuilder()
        self._builder.start("page", {})
        self._depth = -2  # the parser opens <html> and <body>
        self.data = self._builder.data

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._depth += 1  # checked here, since the parser searches all the open elements at each end tag
        check_limit("max_svg_depth", self._depth, "levels of nested elements")
        self._builder.start(tag, dict(attributes))

    def end(self, tag: str) -> None:
        self._depth -= 1
        self._builder.end(tag)

    def close(self) -> Element:
        return self._builder.close()


def _parse_html(markup: str) -> Element:
    from lxml import etree

    markup = re.sub(f"[{_ILLEGAL_CHARACTERS}]", "", markup).replace("<![CDATA[", "").replace("]]>", "")
    builder: Any = _HtmlBuilder()
    parser = etree.HTMLParser(target=builder, encoding="utf-8", huge_tree=True)
    for start in range(0, len(markup), _CHUNK_LENGTH):  # chunked, so that a LimitError stops the parser
        parser.feed(markup[start : start + _CHUNK_LENGTH].encode())
    document: Any = parser.close()
    for element in document.iter():
        if element.tag in ("svg", "svg:svg"):
            root: Element = element
            root.tail = None
            return root
    raise RenderError("The <svg> start tag is unterminated: check for a missing quote or “>”.")


def serialise_element(root: Element) -> str:
    """Return `root` as XML, with every `"`, `<` and `>` in values and text escaped."""
    parts: list[str] = []
    _append_markup(root, parts)
    return "".join(parts)


def _append_markup(element: Element, parts: list[str]) -> None:
    attributes = element.attrib
    if _NEEDS_ESCAPE.search("".join(attributes.values())):
        attributes = {name: _escape_text(value) for name, value in attributes.items()}
    start = "".join([f' {name}="{value}"' for name, value in attributes.items()])
    text = element.text and _escape_text(element.text)
    if text or len(element) or element.tag == "svg":
        parts.append(f"<{element.tag}{start}>{text or ''}")
        for child in element:
            _append_markup(child, parts)
        parts.append(f"</{element.tag}>")
    else:
        parts.append(f"<{element.tag}{start}/>")
    if element.tail:
        parts.append(_escape_text(element.tail))


def _escape_text(text: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda match: _ESCAPES.get(match[0], ""), text)
