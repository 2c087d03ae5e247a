"""The SVG 2 text layout algorithm: splits a <text> into runs and computes the position of each.

A run has one font and one direction, and no position attribute after its first character.
"""

import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from xml.etree.ElementTree import Element

from .. import font_registry
from .bidi_levels import BIDI_CONTROLS, reorder_runs, resolve_levels
from .element_content import Character, FontSpec, TextContent, TextNode
from .segmentation import split_graphemes

type MeasureText = Callable[[str, FontSpec], float]

# For each unicode-bidi value: the opening controls for ltr and for rtl, and the closing controls.
_EMBEDDING_CONTROLS = {
    "embed": ("\u202a", "\u202b", "\u202c"),
    "bidi-override": ("\u202d", "\u202e", "\u202c"),
    "isolate": ("\u2066", "\u2067", "\u2069"),
    "isolate-override": ("\u2068\u202d", "\u2068\u202e", "\u202c\u2069"),
    "plaintext": ("\u2068", "\u2068", "\u2069"),
}


@dataclass(eq=False)
class Run:
    """Consecutive graphemes with one font and one bidi level, and their computed position."""

    graphemes: list[Character]
    font: FontSpec
    level: int
    start: float = 0  # the lower edge on the inline axis, or the offset along a <textPath>
    length: float = 0
    cross_position: float = 0  # the baseline, or the distance from a <textPath>
    length_adjust: str | None = None  # set if textLength has changed `length`
    is_positioned: bool = True  # False after a <textPath>, until the next absolute position

    @property
    def node(self) -> TextNode:
        return self.graphemes[0].node

    @property
    def position(self) -> dict[str, float]:
        return self.graphemes[0].position


def select_font(grapheme: str, font: FontSpec) -> FontSpec:
    """Return `font`, with the fallback family if its bundled family lacks a character of `grapheme`."""
    if grapheme.isascii():
        return font
    unbundled_families, family = font_registry.resolve_families(font.family)
    available = font_registry.get_supported_characters(
        font_registry.get_font_name(family, font.weight > 500, font.style != "normal")
    )
    if all(character in available or _is_ignorable(character) for character in grapheme):
        return font
    names = [*unbundled_families, font_registry.FALLBACK_FAMILY]
    return font._replace(family=",".join(f"'{name}'" for name in names))


def _is_ignorable(character: str) -> bool:
    return character in "\xad\u200b\u200c\u200d\u2060\ufe0e\ufe0f\ufeff"


def has_rtl_class(grapheme: str) -> bool:
    """Return whether `grapheme` starts with a strong right-to-left character."""
    return unicodedata.bidirectional(grapheme[0]) in ("R", "AL")


def lay_out_text(content: TextContent, measure: MeasureText) -> list[Run]:
    """Return the positioned runs of `content` in logical order. `measure` returns advance widths."""
    inline_axis, cross_axis = "yx" if content.style.is_vertical else "xy"
    chunks = [runs for chunk in _split_chunks(content.characters) if (runs := _split_runs(chunk, content))]
    runs = [run for chunk in chunks for run in chunk]
    visual_runs = [
        run
        for chunk in (reversed(chunks) if content.style.is_rtl else chunks)
        for run in reorder_runs(chunk, [run.level for run in chunk])
    ]
    offset = 0.0
    for run in visual_runs:
        run.start, run.length = offset, _measure_run(run, measure)
        offset += run.length
    shift = 0.0
    for run in runs:
        shift += run.position.get(f"d{inline_axis}", 0)
        run.start += shift
    for element, length in content.text_lengths.items():
        _apply_text_length(element, length, visual_runs, content)
    _position_chunks(chunks, inline_axis, cross_axis)
    return runs


def _split_chunks(characters: list[Character]) -> Iterator[list[Character]]:
    """Split `characters` into text chunks, at each absolute position and each edge of a <textPath>."""
    for _, group in groupby(characters, key=lambda character: character.node.text_path):
        members = list(group)
        starts = [index for index, member in enumerate(members) if member.position.keys() & {"x", "y"}]
        yield from (members[start:end] for start, end in pairwise(sorted({0, *starts, len(members)})))


def _resolve_chunk_levels(chunk: list[Character], is_rtl: bool) -> list[int]:
    """Return the bidi levels of `chunk` as a paragraph, with `unicode-bidi` mapped to control characters."""
    paragraph: list[str] = []
    indexes: list[int] = []
    stack: list[tuple[Element, str, bool]] = []
    for character in chunk:
        embeddings = [entry for entry in character.node.embeddings if entry[1] in _EMBEDDING_CONTROLS]
        while stack != embeddings[: len(stack)]:
            paragraph += _EMBEDDING_CONTROLS[stack.pop()[1]][2]
        for _, mode, is_embedding_rtl in embeddings[len(stack) :]:
            paragraph += _EMBEDDING_CONTROLS[mode][is_embedding_rtl]
        stack = embeddings
        indexes.append(len(paragraph))
        paragraph.append(character.text)
    levels = resolve_levels("".join(paragraph), is_rtl)
    return [levels[index] for index in indexes]


def _split_runs(chunk: list[Character], content: TextContent) -> list[Run]:
    levels = _resolve_chunk_levels(chunk, content.style.is_rtl)
    runs: list[Run] = []
    index, previous_key = 0, None
    position: dict[str, float] = {}
    for text in split_graphemes("".join(character.text for character in chunk)):
        node, level = chunk[index].node, levels[index]
        position |= chunk[index].position
        index += len(text)
        if text in BIDI_CONTROLS:  # its position applies to the next grapheme
            continue
        font, style = select_font(text, node.style.font), node.style
        key = (
            font,
            level,
            position.get("rotate"),
            style.letter_spacing,
            node if content.text_lengths or node.text_path is not None else None,
        )
        # resvg resolves levels again within each run, so a grapheme that would get another level is separate.
        is_separate = has_rtl_class(text) != level % 2 or (text in " \xa0" and style.word_spacing)
        if is_separate or key != previous_key or position.get("dx") or position.get("dy"):
            runs.append(Run([], font, level))
        runs[-1].graphemes.append(Character(text, node, position))
        previous_key, position = None if is_separate else key, {}
    return runs


def _measure_run(run: Run, measure: MeasureText) -> float:
    text, style = "".join(grapheme.text for grapheme in run.graphemes), run.node.style
    is_cursive = unicodedata.bidirectional(text[0]) == "AL"
    letter_spacing = 0 if is_cursive else style.letter_spacing * len(run.graphemes)
    return measure(text, run.font) + letter_spacing + (style.word_spacing if text in " \xa0" else 0)


def _get_extent(runs: list[Run]) -> tuple[float, float]:
    return min(run.start for run in runs), max(run.start + run.length for run in runs)


def _apply_text_length(element: Element, length: float, visual_runs: list[Run], content: TextContent) -> None:
    """Stretch the runs of `element` to `length`, and shift the runs that follow them."""
    if not (runs := [run for run in visual_runs if element in run.node.ancestors]):
        return
    start, end = _get_extent(runs)
    if end <= start:
        return
    if element.get("lengthAdjust") == "spacingAndGlyphs":
        scale = length / (end - start)
        for run in runs:
            run.start, run.length = start + (run.start - start) * scale, run.length * scale
            run.length_adjust = run.length_adjust or "spacingAndGlyphs"
        shift = length - (end - start)
    else:
        shift = _distribute_spacing(element, length - (end - start), runs, content)
    for run in visual_runs[visual_runs.index(runs[-1]) + 1 :]:
        run.start += shift


def _distribute_spacing(element: Element, spacing: float, runs: list[Run], content: TextContent) -> float:
    """Divide `spacing` between the graphemes of `runs`. A descendant with a textLength counts as one.

    Return the shift of the following text. As in Chromium, it includes a gap after the last grapheme.
    """

    def get_unit(run: Run) -> Element | Run:
        descendants = run.node.ancestors[run.node.ancestors.index(element) + 1 :]
        return next((descendant for descendant in descendants if descendant in content.text_lengths), run)

    units = [(unit, list(members)) for unit, members in groupby(runs, key=get_unit)]
    gap_count = sum(len(unit.graphemes) if isinstance(unit, Run) else 1 for unit, _ in units) - 1
    if not gap_count:
        return 0
    gap, shift = spacing / gap_count, 0.0
    for unit, members in units:
        for run in members:
            run.start += shift
        if isinstance(unit, Run):
            inner_spacing = gap * (len(unit.graphemes) - 1)
            unit.length, unit.length_adjust = unit.length + inner_spacing, "spacing"
            shift += inner_spacing
        shift += gap
    return shift


def _position_chunks(chunks: list[list[Run]], inline_axis: str, cross_axis: str) -> None:
    """Apply absolute positions, cross-axis shifts and `text-anchor` to the runs of `chunks`."""
    shift = cross_position = 0.0
    previous_path, is_positioned = None, True
    for index, chunk in enumerate(chunks):
        first, path = chunk[0], chunk[0].node.text_path
        style, (start, end) = first.node.style, _get_extent(chunk)
        origin = first.start
        starts_path = path is not None and path is not previous_path
        if inline_axis in first.position or starts_path or not index:
            shift = first.position.get(inline_axis, 0) + first.position.get(f"d{inline_axis}", 0) - origin
            is_positioned = True
        elif path is not previous_path:
            is_positioned = False
        if starts_path:
            cross_position = 0
        elif path is None:
            cross_position = first.position.get(cross_axis, cross_position)
        fraction = {"start": 0, "middle": 0.5, "end": 1}[style.anchor]
        anchor = start + (end - start) * (1 - fraction if style.is_rtl else fraction)
        for run in chunk:
            cross_position += run.position.get(f"d{cross_axis}", 0)
            run.start += origin + shift - anchor
            run.cross_position, run.is_positioned = cross_position, is_positioned
        previous_path = path
