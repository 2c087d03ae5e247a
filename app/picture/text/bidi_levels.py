"""The Unicode bidirectional algorithm (UAX #9): embedding levels and visual order."""

import re
from collections.abc import Sequence
from itertools import accumulate, groupby

# Marks, embeddings, overrides and isolates. They affect levels and have no glyph.
BIDI_CONTROLS = "\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"


def is_right_to_left(text: str) -> bool:
    """Return whether the first strong character of `text` outside isolates is right-to-left."""
    if text.isascii():
        return False
    from bidi import get_base_level

    return bool(get_base_level(" ".join(text.splitlines()) or " "))


def resolve_levels(paragraph: str, is_rtl: bool) -> tuple[int, ...]:
    """Return the embedding level of each character of `paragraph`. Odd levels are right-to-left."""
    if not paragraph or (paragraph.isascii() and not is_rtl):
        return (0,) * len(paragraph)
    from bidi import get_display

    # python-bidi exposes the levels only in its debug output, which has one for each UTF-8 byte.
    debug_output = str(get_display(paragraph, base_dir="R" if is_rtl else "L", debug=True))
    byte_levels = re.findall("[0-9]+", debug_output.rpartition("levels: [")[2].partition("]")[0])
    offsets = accumulate((len(character.encode()) for character in paragraph[:-1]), initial=0)
    return tuple(int(byte_levels[offset]) for offset in offsets)


def reorder_runs[Run](runs: Sequence[Run], levels: Sequence[int]) -> list[Run]:
    """Return the `runs` of one line from left to right (rule L2). `levels` has the level of each run."""
    ordered = list(zip(runs, levels, strict=True))
    for threshold in range(max(levels, default=0), 0, -1):
        groups = groupby(ordered, key=lambda pair: pair[1] >= threshold)
        ordered = [pair for is_reversed, group in groups for pair in list(group)[:: -1 if is_reversed else 1]]
    return [run for run, _ in ordered]
