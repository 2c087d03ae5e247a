"""Shapes overlay text into positioned glyphs: normalisation, font fallback, bidi order and HarfBuzz."""

import re
import unicodedata
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from ...errors import InputError
from ...settings import check_limit
from .. import font_registry
from .bidi_levels import BIDI_CONTROLS, reorder_runs
from .segmentation import BREAK_CONTROLS


class FontStack(NamedTuple):
    """A font fallback list and its letter spacing."""

    font_names: tuple[str, ...]  # in order of preference
    tracking: int = 0  # in thousandths of an em; negative for large bold text


_BOLD_FONTS = (
    "Inter-Bold",
    "NotoSansArabic-Bold",
    "NotoSansHebrew-Bold",
    "DejaVuSans-Bold",
    "DejaVuSans-Regular",
)
_REGULAR_FONTS = tuple(name.replace("Bold", "Regular") for name in _BOLD_FONTS[:-1])
# The headline and subtitle font stacks for each value of `data-font`.
FONT_STACKS = {
    "sans": (FontStack(_BOLD_FONTS, -22), FontStack(_REGULAR_FONTS)),
    "serif": (
        FontStack(("Literata-Bold", *_BOLD_FONTS), -14),
        FontStack(("Literata-Regular", *_REGULAR_FONTS)),
    ),
    "rounded": (
        FontStack(("Nunito-ExtraBold", *_BOLD_FONTS), -10),
        FontStack(("Nunito-SemiBold", *_REGULAR_FONTS)),
    ),
}
_JOINERS = "\u200c\u200d"
_LAYOUT_CONTROLS = BIDI_CONTROLS + BREAK_CONTROLS  # used for levels and line breaks, and not shaped
# Format characters that have a glyph, which spans the digits after it (Prepended_Concatenation_Mark).
_NUMBER_SIGNS = "\u0600\u0601\u0602\u0603\u0604\u0605\u06dd\u070f\u0890\u0891\u08e2\U000110bd\U000110cd"
_SIGNED_NUMBER = re.compile(rf"([{_NUMBER_SIGNS}]\d*)")


class Glyph(NamedTuple):
    """A glyph of a bundled font, with its offset from the line's origin in font units."""

    font_name: str
    glyph_id: int
    x: int
    y: int


class ShapedLine(NamedTuple):
    """A line of glyphs in font units. `ascent` and `descent` are the glyph extents from the baseline."""

    glyphs: tuple[Glyph, ...]
    width: int
    ascent: int
    descent: int


def normalise_text(text: str) -> str:
    """Return `text` in NFC, with invisible characters and blank lines removed and spaces collapsed.

    Raise InputError if it exceeds `max_headline_characters` or has a character that no font supports.
    """
    check_limit(
        "max_headline_characters",
        len(unicodedata.normalize("NFC", text[:100_000])),
        "characters in a headline or subtitle",
    )
    visible_text = unicodedata.normalize(
        "NFC", "".join(character for character in text if not _is_invisible(character))
    )
    lines = map(_collapse_spaces, visible_text.splitlines())
    text = "\n".join(line for line in lines if line.strip(f" \xa0{_JOINERS}{_LAYOUT_CONTROLS}"))
    for character in text:
        if not character.isascii() or not (character.isprintable() or character == "\n"):
            _check_glyph_coverage(character)
    return text


def _collapse_spaces(line: str) -> str:
    """Collapse the spaces in `line`, and remove break controls at word edges, where they have no effect."""
    words = (word.strip(BREAK_CONTROLS) for word in "".join(map(_normalise_space, line)).split(" "))
    return " ".join(filter(None, words))


def _is_invisible(character: str) -> bool:
    """Return whether `character` is an ignored format character or variation selector, as in pasted text."""
    if character in _JOINERS + _LAYOUT_CONTROLS + _NUMBER_SIGNS:
        return False
    return unicodedata.category(character) == "Cf" or "\ufe00" <= character <= "\ufe0f"


def _normalise_space(character: str) -> str:
    return "\xa0" if character in "\xa0\u202f" else " " if character.isspace() else character


def _check_glyph_coverage(character: str) -> None:
    """Raise InputError unless `character` is a layout control or a regular font has a glyph for it."""
    is_text = unicodedata.category(character) not in ("Cc", "Cs", "Co", "Cn")
    if is_text and (character in _LAYOUT_CONTROLS or _find_covering_font(character, _REGULAR_FONTS)):
        return
    code_point = f"U+{ord(character):04X} {unicodedata.name(character, '')}".strip()
    description = f"“{character}” ({code_point})" if is_text else code_point
    raise InputError(
        f"No headline font has the character {description}."
        " The fonts cover Latin, Greek, Cyrillic, Arabic and Hebrew."
    )


def _find_covering_font(text: str, font_names: tuple[str, ...]) -> str | None:
    """Return the first of `font_names` that supports every character of `text`, or None."""
    required = set(text) - set(_JOINERS)
    return next(
        (name for name in font_names if required <= font_registry.get_supported_characters(name)), None
    )


def _split_directional_runs(text: str, levels: tuple[int, ...]) -> list[tuple[str, bool]]:
    """Split `text` into (run, is_rtl) pairs from left to right. Each run's text stays in logical order."""
    pairs = (pair for pair in zip(text, levels, strict=True) if pair[0] not in _LAYOUT_CONTROLS)
    runs = [
        ("".join(character for character, _ in group), level)
        for level, group in groupby(pairs, key=lambda pair: pair[1])
    ]
    return [(run, level % 2 == 1) for run, level in reorder_runs(runs, [level for _, level in runs])]


def _split_font_runs(text: str, font_names: tuple[str, ...]) -> list[tuple[str, str]]:
    """Split `text` into (run, font name) pairs, keeping a number sign and its digits in one run."""
    runs: list[tuple[str, str]] = []
    for part in _SIGNED_NUMBER.split(text):
        name = _find_covering_font(part, font_names) if _SIGNED_NUMBER.match(part) else None
        runs += [(part, name)] if name else _split_word_font_runs(part, font_names)
    return runs


def _split_word_font_runs(text: str, font_names: tuple[str, ...]) -> list[tuple[str, str]]:
    """Split `text` into (run, font name) pairs.

    A word uses one font if any supports all its letters. Spaces and marks prefer the preceding font.
    """
    runs: list[tuple[str, str]] = []
    for is_word, group in groupby(text, key=lambda c: unicodedata.category(c)[0] in "LM" or c in _JOINERS):
        part = "".join(group)
        for segment in [part] if is_word and _find_covering_font(part, font_names) else part:
            inherits_font = runs and (segment.isspace() or unicodedata.category(segment[0])[0] == "M")
            name = (
                _find_covering_font(segment, (runs[-1][1], *font_names) if inherits_font else font_names)
                or font_names[-1]
            )
            if (
                runs
                and runs[-1][1] == name
                and not (is_word and _get_script(segment) != _get_script(runs[-1][0]))
            ):
                runs[-1] = (runs[-1][0] + segment, name)
            else:
                runs.append((segment, name))
    return runs


def _get_script(text: str) -> str:
    """Return the script of the first letter of `text`, from its Unicode name. The default is LATIN."""
    letters = (unicodedata.name(character, "") for character in text if character.isalpha())
    return next(letters, "LATIN").partition(" ")[0]


@lru_cache(1024)
def shape_line(text: str, font_stack: FontStack, levels: tuple[int, ...]) -> ShapedLine:
    """Shape `text` with `font_stack`. `levels` has each character's bidi level within its paragraph."""
    import uharfbuzz

    glyphs: list[Glyph] = []
    x = ascent = descent = 0
    for directional_run, is_rtl in _split_directional_runs(text, levels):
        runs = _split_font_runs(directional_run, font_stack.font_names)
        for run, name in reversed(runs) if is_rtl else runs:
            font, buffer = font_registry.load_font(name), uharfbuzz.Buffer()
            buffer.add_str(run)
            buffer.direction, buffer.language = "rtl" if is_rtl else "ltr", "und"
            is_signed_number = run[0] in _NUMBER_SIGNS
            if is_signed_number:
                buffer.script = "Arab"  # U+06DD and ASCII digits have no script of their own
            tracking = 0 if is_rtl or is_signed_number else font_stack.tracking  # joined letters must touch
            buffer.guess_segment_properties()
            uharfbuzz.shape(font, buffer)
            for info, position in zip(buffer.glyph_infos, buffer.glyph_positions, strict=True):
                extents = font.get_glyph_extents(info.codepoint)
                if extents and extents.width:
                    glyphs.append(Glyph(name, info.codepoint, x + position.x_offset, position.y_offset))
                    top = position.y_offset + extents.y_bearing
                    ascent, descent = max(ascent, top), max(descent, -top - extents.height)
                if position.x_advance:
                    x += position.x_advance + tracking
    return ShapedLine(tuple(glyphs), x, ascent, descent)


class _PathPen:
    """A pen that collects compact SVG path data, with the y axis pointing down."""

    def __init__(self) -> None:
        self.path_data = ""
        self._x = self._y = 0

    def _append_command(self, command: str, *points: tuple[float, float]) -> None:
        deltas = [delta for x, y in points for delta in (round(x) - self._x, round(-y) - self._y)]
        self._x, self._y = self._x + deltas[-2], self._y + deltas[-1]
        if command == "M":
            deltas = [self._x, self._y]
        self.path_data += command + " ".join(map(str, deltas)).replace(" -", "-")

    def moveTo(self, point: tuple[float, float]) -> None:  # noqa: N802 - fontTools' pen protocol
        self._append_command("M", point)

    def lineTo(self, point: tuple[float, float]) -> None:  # noqa: N802
        self._append_command("l", point)

    def qCurveTo(self, *points: tuple[float, float]) -> None:  # noqa: N802
        self._append_command("q", *points)

    def curveTo(self, *points: tuple[float, float]) -> None:  # noqa: N802
        self._append_command("c", *points)

    def closePath(self) -> None:  # noqa: N802
        self.path_data += "z"


@lru_cache(4096)
def get_glyph_path(font_name: str, glyph_id: int) -> str:
    """Return the SVG path data of glyph `glyph_id` in the font `font_name`, in font units."""
    pen = _PathPen()
    font_registry.load_font(font_name).draw_glyph_with_pen(glyph_id, pen)
    return pen.path_data
