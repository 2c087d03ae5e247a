"""Converts a derived text to the safe, portable SVG that is displayed, scored and exported."""

from dataclasses import dataclass
from xml.etree.ElementTree import Element

from ...errors import RenderError
from ...settings import check_limit
from ..font_registry import find_unsupported_characters, resolve_families
from . import markup, viewport
from .allowlist import ANIMATION_TAGS
from .animation import sanitise_animations
from .extraction import extract_svg
from .references import ReferenceValidator
from .sanitiser import Sanitiser
from .size_limits import clamp_extreme_sizes
from .text_shadow import ShadowPainter
from .warnings import WarningList, quote_excerpt


@dataclass(frozen=True)
class SvgDocument:
    """A serialised, normalised SVG with its size in pixels, its warnings (`notes`) and its caption.

    The field names are keys in the JSON of stored fits.
    """

    svg: str
    width: float
    height: float
    notes: tuple[str, ...] = ()
    caption: str = ""


@dataclass(frozen=True)
class SvgTree:
    """A normalised SVG as a mutable element tree, for post-processing."""

    root: Element
    warnings: WarningList
    caption: str

    def to_document(self) -> SvgDocument:
        """Serialise the tree. Raise LimitError if the result exceeds `max_svg_characters`."""
        if (style := self.root.find("style")) is not None:  # keep it after elements appended later
            self.root.remove(style)
            self.root.append(style)
        svg = markup.serialise_element(self.root)
        check_limit("max_svg_characters", len(svg), "characters in the SVG")
        return SvgDocument(svg, *viewport.get_size(self.root), self.warnings.get_messages(), self.caption)


def normalise_svg(text: str) -> SvgTree:
    """Extract, parse and sanitise the SVG in `text`, and give it a size and a viewBox.

    Raise RenderError if `text` contains no SVG content, and LimitError if it exceeds a limit.
    """
    check_limit("max_svg_characters", len(text), "characters in the SVG")
    check_limit("max_svg_elements", text.count("<") - text.count("</"), "elements")
    warnings = WarningList()
    extracted = extract_svg(text, warnings)
    root = markup.parse_svg(extracted.markup if extracted.has_root else f"<svg>{extracted.markup}</svg>")
    try:
        sanitiser = Sanitiser(root, warnings)
    except RecursionError:
        raise RenderError("The SVG's CSS or HTML is nested too deeply to parse.") from None
    tags = {element.tag for element in root.iter()}
    is_animated = not tags.isdisjoint(ANIMATION_TAGS)
    if is_animated:
        sanitise_animations(root, warnings)
    viewport.normalise_viewport(root, warnings)
    if sanitiser.text_shadows:
        ShadowPainter(root, sanitiser.text_shadows, sanitiser.html_roots, warnings).paint_shadows()
    is_empty = not any(viewport.iterate_graphics(root))
    if is_empty and not viewport.fill_with_last_paint_server(root) and not sanitiser.background:
        if not extracted.has_root:
            raise RenderError(
                " ".join([f"There is nothing to draw in {quote_excerpt(text)}.", *warnings.get_messages()])
            )
        warnings.add("The picture is blank: it has nothing to draw.")
    if sanitiser.has_references or is_animated or is_empty:
        ReferenceValidator(root, warnings)
    if (
        "pattern" in tags
        or "feMorphology" in tags
        or any(element.get("stroke-dasharray") for element in root.iter())
    ):
        clamp_extreme_sizes(root, warnings)
    if "text" in tags:
        _warn_of_missing_fonts(root, warnings)
    if sanitiser.background:
        root.insert(0, viewport.create_background(root, sanitiser.background))
    if extracted.alt_text:
        set_title(root, extracted.alt_text)
    if keyframes := sanitiser.stylesheet.serialise_keyframes():
        style = Element("style")
        style.text = keyframes
        root.append(style)
    return SvgTree(root, warnings, extracted.caption)


def set_title(root: Element, text: str) -> None:
    """Make `text` the only <title> of `root`, which is its accessible name."""
    title = Element("title")
    title.text = text
    root[:] = [title, *(child for child in root if child.tag != "title")]
    root.attrib.setdefault("role", "img")


def _warn_of_missing_fonts(root: Element, warnings: WarningList) -> None:
    """Add a warning for each font family and for the characters in `root` that are not bundled."""
    for element in root.iter():
        unbundled_families, substitute = resolve_families(element.get("font-family", ""))
        if unbundled_families:
            warnings.add(
                f"The font {quote_excerpt(unbundled_families[0])} shows only where installed;"
                f" {substitute} stands in for it."
            )
    if unsupported := find_unsupported_characters(
        "".join(part for text in root.iter("text") for part in text.itertext())
    ):
        warnings.add(
            f"The characters {quote_excerpt(unsupported)} show only where a font that has them is installed."
        )
