"""Reads a <text> element into characters, each with its computed style and its position attributes."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self
from xml.etree.ElementTree import Element

from .. import font_registry
from ..svg.attribute_types import parse_numbers, resolve_length

_SPAN_TAGS = ("tspan", "textPath", "a")
POSITION_ATTRIBUTES = ("x", "y", "dx", "dy", "rotate")

type Viewport = tuple[float, float]


class FontSpec(NamedTuple):
    """The computed CSS font properties, named without the `font-` prefix."""

    family: str = font_registry.DEFAULT_FAMILY
    size: float = 16
    weight: int = 400
    style: str = "normal"
    variant: str = "normal"
    stretch: str = "normal"
    kerning: str = "auto"


@dataclass(frozen=True)
class TextStyle:
    """The inherited properties that affect layout, and the viewport that percentages refer to."""

    viewport: Viewport = (0, 0)
    font: FontSpec = field(default_factory=FontSpec)
    letter_spacing: float = 0
    word_spacing: float = 0
    anchor: str = "start"
    baseline: str = "auto"
    is_rtl: bool = False
    is_vertical: bool = False
    preserves_space: bool = False

    def apply_attributes(self, element: Element) -> Self:
        """Return the computed style of `element`, where `self` is that of its parent."""
        get, parent = element.get, self.font
        size = parse_length(get("font-size", "1em"), parent.size, parent.size)
        weights = {
            "normal": 400,
            "bold": 700,
            "bolder": 400 if parent.weight < 350 else 700 if parent.weight < 550 else 900,
            "lighter": 100 if parent.weight < 550 else 400 if parent.weight < 750 else 700,
        }
        weight = get("font-weight", str(parent.weight))
        font = FontSpec(
            get("font-family", parent.family),
            size,
            weights.get(weight) or int(weight),
            get("font-style", parent.style),
            get("font-variant", parent.variant),
            get("font-stretch", parent.stretch),
            get("style", "").partition("font-kerning:")[2].partition(";")[0] or parent.kerning,
        )

        def get_spacing(name: str, inherited: float) -> float:
            return parse_length(element.attrib[name], size, size) if name in element.attrib else inherited

        def get_flag(name: str, prefixes: tuple[str, ...], inherited: bool) -> bool:
            return element.attrib[name].startswith(prefixes) if name in element.attrib else inherited

        return replace(
            self,
            viewport=_get_viewport(element, self.viewport),
            font=font,
            letter_spacing=get_spacing("letter-spacing", self.letter_spacing),
            word_spacing=get_spacing("word-spacing", self.word_spacing),
            anchor=get("text-anchor", self.anchor),
            baseline=get("dominant-baseline", self.baseline),
            is_rtl=get_flag("direction", ("rtl",), self.is_rtl),
            is_vertical=get_flag("writing-mode", ("tb", "vertical"), self.is_vertical),
            preserves_space=get_flag("xml:space", ("preserve",), self.preserves_space),
        )


@dataclass(eq=False)
class TextNode:
    """The text directly inside the last of `ancestors`."""

    ancestors: tuple[Element, ...]  # starting with the <text>
    style: TextStyle
    embeddings: tuple[tuple[Element, str, bool], ...]  # element, its unicode-bidi, whether it is rtl

    @property
    def text_path(self) -> Element | None:
        return next((element for element in self.ancestors if element.tag == "textPath"), None)


@dataclass
class Character:
    """A character or grapheme, with its text node and the position attributes that apply to it."""

    text: str
    node: TextNode
    position: dict[str, float] = field(default_factory=dict)  # keyed by POSITION_ATTRIBUTES


class TextContent:
    """The characters of the element `text` after whitespace is collapsed, in logical order."""

    def __init__(self, text: Element, style: TextStyle) -> None:
        self.style = style
        self.characters: list[Character] = []
        self.text_lengths: dict[Element, float] = {}  # descendants precede their ancestors
        self._read_element(TextNode((text,), style, ()))
        if self.characters and self._ends_with_collapsible_space():
            self.characters.pop()

    def _ends_with_collapsible_space(self) -> bool:
        last = self.characters[-1]
        return last.text == " " and not last.node.style.preserves_space

    def _read_element(self, node: TextNode) -> None:
        element, style, start = node.ancestors[-1], node.style, len(self.characters)
        if (mode := element.get("unicode-bidi", "normal")) != "normal":
            node.embeddings += ((element, mode, style.is_rtl),)
        self._read_text(element.text, node)
        for child in element:
            if child.tag in _SPAN_TAGS and child.get("display") != "none":
                ancestors = (*node.ancestors, child)
                self._read_element(TextNode(ancestors, style.apply_attributes(child), node.embeddings))
            self._read_text(child.tail, node)
        for name in element.attrib.keys() & POSITION_ATTRIBUTES:
            characters, reference = self.characters[start:], style.viewport[name.endswith("y")]
            lengths = element.attrib[name].replace(",", " ").split()
            values = [parse_length(length, style.font.size, reference) for length in lengths]
            if name == "rotate":
                values += values[-1:] * len(characters)
            for character, value in zip(characters, values, strict=False):
                character.position.setdefault(name, value)
        if length := parse_length(element.get("textLength", ""), style.font.size, style.viewport[0]):
            self.text_lengths[element] = length

    def _read_text(self, text: str | None, node: TextNode) -> None:
        for character in text or "":
            is_collapsible = character == " " and not node.style.preserves_space
            if not is_collapsible or (self.characters and not self._ends_with_collapsible_space()):
                self.characters.append(Character(character, node))


def parse_length(length: str, font_size: float, percentage_reference: float) -> float:
    """Convert the normalised `length` to user units at `font_size`. Return 0 for a keyword."""
    if length.endswith(("em", "ex")):
        return resolve_length(length[:-2], 0) * font_size * (1 if length.endswith("em") else 0.5)
    return resolve_length(length, percentage_reference)


def _get_viewport(element: Element, parent: Viewport) -> Viewport:
    if element.tag not in ("svg", "symbol"):
        return parent
    width, height = parse_numbers(element.get("viewBox", ""))[2:] or (
        resolve_length(element.get(name, "100%"), length)
        for name, length in zip(("width", "height"), parent, strict=True)
    )
    return width, height
