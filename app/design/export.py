"""Writes a picture as a standalone SVG, and reads back the metadata from which its design is regenerated."""

import json
import re
from dataclasses import dataclass
from html import escape
from pathlib import PurePath
from typing import Any
from urllib.parse import quote

from lxml import etree

from ..errors import InputError
from ..grammar.values import format_value
from ..mapping.codons import parse_codons
from ..picture.svg.isolation import isolate_svg, split_start_tag
from ..picture.svg.normalise import SvgDocument
from .style import Design, Style

METADATA_NAMESPACE = "urn:svgarden:design"
METADATA_VERSION = "1"
XLINK_NAMESPACE = "http://www.w3.org/1999/xlink"


@dataclass(frozen=True)
class DesignMetadata:
    """What an exported SVG records so that its design can be regenerated."""

    grammar_name: str
    digest: str
    parameters: dict[str, Any]
    codons: list[int]


def build_metadata(style: Style, design: Design) -> DesignMetadata:
    """Return the metadata of `design`, which `style` generated."""
    source = style.source
    return DesignMetadata(PurePath(source.file.name).stem, source.digest, style.parameters, design.codons)


def export_svg(picture: SvgDocument, metadata: DesignMetadata | None = None, width: int | None = None) -> str:
    """Return `picture` as an SVG that can be inlined in any page, with `metadata` and scaled to `width`."""
    start_tag, content = split_start_tag(picture.svg)
    if width:
        sides = {"width": float(width), "height": width * picture.height / picture.width}
        start_tag = re.sub(
            r' (width|height)="[^"]*"',
            lambda match: f' {match[1]}="{format_value(sides[match[1]])}"',
            start_tag,
            count=2,
        )
    start_tag, content = split_start_tag(isolate_svg(f"{start_tag}>{content}</svg>"))
    # Inkscape 1.2 draws no <use>, and so no headline, without SVG 1.1's prefix. The lookahead skips an
    # attribute value that merely ends in ` href=`.
    content, link_count = re.subn(r' href="(?=#|data:)', ' xlink:href="', content)
    if link_count:
        start_tag += f' xmlns:xlink="{XLINK_NAMESPACE}"'
    return f"{start_tag}>{_serialise_metadata(metadata) if metadata else ''}{content}</svg>"


def encode_data_uri(svg: str) -> str:
    """Percent-encode `svg`: shorter than base64, and safe within double quotes in HTML and CSS."""
    return "data:image/svg+xml," + quote(svg, safe="/:=,;.-_").replace("%20", " ")


def read_metadata(content: bytes, file_name: str) -> DesignMetadata:
    """Parse the metadata of the exported SVG `content`. Errors name `file_name`."""
    try:
        root = etree.fromstring(content.lstrip(), etree.XMLParser(resolve_entities=False, no_network=True))
    except etree.XMLSyntaxError as error:
        raise InputError(f"{file_name} is not an SVG file: {error.msg}.") from None
    if (element := root.find(f".//{{{METADATA_NAMESPACE}}}design")) is None:
        raise InputError(
            f"{file_name} holds no svgarden design: it was made elsewhere, optimised or exported plain."
        )
    if element.get("format") != METADATA_VERSION:
        raise InputError(f"{file_name} was exported by a newer svgarden. Upgrade to open it.")
    try:
        parameters = dict(json.loads(_unwrap_lines(element.findtext("{*}parameters", ""))))
    except ValueError, TypeError, RecursionError:
        raise InputError(f"The parameters in {file_name} are damaged: they are not a JSON object.") from None
    codons = parse_codons(element.findtext("{*}codons", ""))
    return DesignMetadata(element.get("grammar", ""), element.get("hash", ""), parameters, codons)


def _serialise_metadata(metadata: DesignMetadata) -> str:
    grammar_name = "".join(filter(str.isprintable, metadata.grammar_name))
    parameters = escape(json.dumps(metadata.parameters, separators=(",", ":")), quote=False)
    parameters = re.sub("(?<= ) ", r"\\u0020", parameters)  # formatters collapse consecutive spaces
    return (
        f'<metadata><design xmlns="{METADATA_NAMESPACE}" format="{METADATA_VERSION}" '
        f'grammar="{escape(grammar_name)}" hash="{metadata.digest}">'
        f"<parameters>{parameters}</parameters><codons>{','.join(map(str, metadata.codons))}</codons>"
        "</design></metadata>"
    )


def _unwrap_lines(text: str) -> str:
    """Undo a formatter's line wrapping. Exported JSON escapes its own line breaks and tabs."""
    return re.sub(r"[ \t\r\n]+", lambda match: " " if match[0].strip(" ") else match[0], text)
