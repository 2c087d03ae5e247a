"""Finds grapheme clusters (UAX #29) and the line break opportunities of a headline (UAX #14) with ICU."""

import re
import unicodedata
from itertools import accumulate, pairwise
from typing import NamedTuple

SOFT_HYPHEN, ZERO_WIDTH_SPACE, WORD_JOINER = "\xad", "\u200b", "\u2060"
BREAK_CONTROLS = SOFT_HYPHEN + ZERO_WIDTH_SPACE + WORD_JOINER

_MAX_WORD_GRAPHEMES = 30  # a longer word gets a break opportunity every _SPLIT_INTERVAL graphemes
_SPLIT_INTERVAL = 10
_HYPHENATED_SCRIPTS = ("LATIN", "GREEK", "CYRILLIC", "ARMENIAN", "GEORGIAN", "HEBREW")
_ADDRESS = re.compile(r"://|\w[@.]\w\w")  # a hyphen would change a URL or an email address
# Headlines replace ICU's rules next to spaces and dashes, and between ASCII characters: no line starts with
# a separator, a compound breaks only between parts of at least two characters, and "C++" does not break.
_TAILORED_POSITION = re.compile(
    rf"(?<=[-–—/ ])|(?<![{SOFT_HYPHEN}{ZERO_WIDTH_SPACE}])(?=[–—])|(?<=[!-~])(?=[!-~])"
)
_TAILORED_BREAK = re.compile(rf"(?<= )(?![!?:;»—–·|{WORD_JOINER}])|(?<=\w\w[-–—/])(?=\w\w)")


class LineBreak(NamedTuple):
    """A break opportunity, and whether a line that ends there gets a hyphen."""

    offset: int  # of the first character of the next line
    has_hyphen: bool = False


def split_graphemes(text: str) -> list[str]:
    """Split `text` into extended grapheme clusters."""
    from icu4py.breakers import CharacterBreaker

    return list(CharacterBreaker(text, "und"))


def find_line_breaks(paragraph: str) -> list[LineBreak]:
    """Return the break opportunities in ascending order, including offsets 0 and `len(paragraph)`."""
    from icu4py.breakers import LineBreaker

    offsets = set(accumulate(map(len, LineBreaker(paragraph, "und"))))
    offsets -= {match.start() for match in _TAILORED_POSITION.finditer(paragraph)}
    offsets |= {match.start() for match in _TAILORED_BREAK.finditer(paragraph)}
    breaks = [LineBreak(0)]
    for start, end in pairwise(sorted({0, *offsets, len(paragraph)})):
        breaks += _split_long_word(paragraph, start, end)
        breaks.append(LineBreak(end, paragraph[end - 1] == SOFT_HYPHEN))
    return breaks


def _split_long_word(paragraph: str, start: int, end: int) -> list[LineBreak]:
    """Return extra breaks for `paragraph[start:end]` if it has more than _MAX_WORD_GRAPHEMES graphemes."""
    graphemes = split_graphemes(paragraph[start:end])
    if len(graphemes) <= _MAX_WORD_GRAPHEMES:
        return []
    token = paragraph[:start].rpartition(" ")[2] + paragraph[start:].partition(" ")[0]
    is_address = bool(_ADDRESS.search(token))
    offsets = list(accumulate(map(len, graphemes), initial=start))
    return [
        LineBreak(offsets[index], not is_address and all(map(_uses_hyphen, graphemes[index - 1 : index + 1])))
        for index in range(_SPLIT_INTERVAL, len(graphemes) - 3, _SPLIT_INTERVAL)
    ]


def _uses_hyphen(grapheme: str) -> bool:
    return grapheme[0].isalpha() and unicodedata.name(grapheme[0], "").startswith(_HYPHENATED_SCRIPTS)
