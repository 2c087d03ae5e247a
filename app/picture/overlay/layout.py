"""Lays out a headline and a subtitle in a region: chooses their font sizes, line breaks and positions."""

import math
from itertools import pairwise
from typing import NamedTuple

from ..font_registry import UNITS_PER_EM
from ..svg.geometry import Box
from ..text.bidi_levels import is_right_to_left, resolve_levels
from ..text.segmentation import find_line_breaks
from ..text.shaping import FONT_STACKS, FontStack, ShapedLine, shape_line

_MAX_HEADLINE_SIZE = 0.125  # fraction of the canvas size (the geometric mean of its sides)
_SUBTITLE_SIZE_RATIO = 0.4  # subtitle size divided by headline size
_MIN_SUBTITLE_SIZE = 0.033  # fraction of the canvas size; capped at 0.6 of the headline size
_LINE_PENALTY_FACTOR = 0.88  # each additional line multiplies the score of a font size by this
_SIZE_STEP_FACTOR = 0.96
_HYPHEN_PENALTY = 0.4  # a hyphenated break costs as much as a line of this fraction of the width
_CAP_HEIGHT, _DESCENDER = 720, 200
_HEADLINE_LEADING, _SUBTITLE_LEADING = 1100, 1350


class PositionedLine(NamedTuple):
    """A shaped line with its origin and font size in user units."""

    shaped: ShapedLine
    x: float
    y: float  # of the baseline
    size: float

    def get_bounds(self) -> Box:
        """Return the box from the line's ascent to its descent, over its advance width."""
        scale = self.size / UNITS_PER_EM
        ascent, descent = self.shaped.ascent * scale, self.shaped.descent * scale
        return Box(self.x, self.y - ascent, self.shaped.width * scale, ascent + descent)


class _Paragraph:
    """The text between two explicit line breaks, measured in font units for line breaking."""

    def __init__(self, text: str, font_stack: FontStack) -> None:
        self._text, self._font_stack = text, font_stack
        self._levels = resolve_levels(text, is_right_to_left(text))
        self._breaks = find_line_breaks(text)
        # For each segment between two breaks: its width inside a line, and at the end of a line.
        self._widths = [
            (
                shape_line(
                    text[start.offset : end.offset], font_stack, self._levels[start.offset : end.offset]
                ).width,
                self._shape_line(index, index + 1).width,
            )
            for index, (start, end) in enumerate(pairwise(self._breaks))
        ]
        self.max_segment_width = max(final_width for _, final_width in self._widths)

    def _shape_line(self, start_index: int, end_index: int) -> ShapedLine:
        start, end = self._breaks[start_index], self._breaks[end_index]
        text = self._text[start.offset : end.offset].rstrip(" ")
        levels = self._levels[start.offset : start.offset + len(text)]
        if end.has_hyphen:
            text, levels = text + "-", levels + levels[-1:]
        return shape_line(text, self._font_stack, levels)

    def find_greedy_line_starts(self, width: float) -> list[int]:
        """Return the index of the first segment of each line, for greedy breaking at `width`."""
        starts, line_width = [0], 0
        for index, (inner_width, final_width) in enumerate(self._widths):
            if index and line_width + final_width > width:
                starts.append(index)
                line_width = 0
            line_width += inner_width
        return starts

    def break_balanced_lines(self, width: float) -> list[ShapedLine]:
        """Return the fewest lines that fit in `width`, broken to minimise the sum of squared widths."""
        line_count, segment_count = len(self.find_greedy_line_starts(width)), len(self._widths)
        best: dict[int, tuple[float, list[int]]] = {0: (0, [0])}
        for _ in range(line_count):
            next_best: dict[int, tuple[float, list[int]]] = {}
            for start, (cost, breaks) in best.items():
                line_width = 0
                for end in range(start + 1, segment_count + 1):
                    inner_width, final_width = self._widths[end - 1]
                    if line_width + final_width > width and end > start + 1:
                        break
                    penalty = (width * _HYPHEN_PENALTY) ** 2 if self._breaks[end].has_hyphen else 0
                    total_cost = cost + (line_width + final_width) ** 2 + penalty
                    if end not in next_best or total_cost < next_best[end][0]:
                        next_best[end] = (total_cost, [*breaks, end])
                    line_width += inner_width
            best = next_best
        breaks = best[segment_count][1]
        return [self._shape_line(start, end) for start, end in pairwise(breaks)]


def lay_out_overlay(
    headline: str, subtitle: str, font_name: str, region: Box, align: str, canvas: Box
) -> list[PositionedLine]:
    """Return the lines of `headline` and `subtitle`, centred vertically in `region`.

    `font_name` is a key of FONT_STACKS. `align` is `start`, `middle` or `end`, relative to the text
    direction. `canvas` bounds the font sizes.
    """
    blocks = [
        [_Paragraph(paragraph, font_stack) for paragraph in text.splitlines()]
        for text, font_stack in zip((headline, subtitle), FONT_STACKS[font_name], strict=True)
    ]
    sizes = _choose_font_sizes(blocks, region, math.sqrt(canvas.area))
    positioned: list[PositionedLine] = []
    y = 0.0
    for block, size, leading in zip(blocks, sizes, (_HEADLINE_LEADING, _SUBTITLE_LEADING), strict=True):
        lines = [
            line
            for paragraph in block
            for line in paragraph.break_balanced_lines(region.width * UNITS_PER_EM / size)
        ]
        # Accents and Arabic exceed the Latin extents. The leading grows equally for all lines.
        leading = max([leading, *(above.descent + below.ascent + 60 for above, below in pairwise(lines))])
        for line_index, line in enumerate(lines):
            if line_index:
                y += leading * size / UNITS_PER_EM
            elif positioned:
                gap = (
                    max(_DESCENDER, positioned[-1].shaped.descent) * positioned[-1].size
                    + max(_CAP_HEIGHT, line.ascent) * size
                )
                y += gap / UNITS_PER_EM + _get_block_gap(*sizes)
            positioned.append(PositionedLine(line, 0, y, size))
    align_fraction = {"middle": 0.5, "end": 1}.get(align, 0)
    align_fraction = 1 - align_fraction if is_right_to_left(headline or subtitle) else align_fraction
    top, bottom = (
        positioned[0].get_bounds().y,
        y + positioned[-1].shaped.descent * positioned[-1].size / UNITS_PER_EM,
    )
    max_line_width = max(line.get_bounds().width for line in positioned)
    scale = min(1, region.height / (bottom - top or 1), region.width / (max_line_width or 1))
    top = region.y + (region.height - (bottom + top) * scale) / 2
    return [
        PositionedLine(
            line.shaped,
            region.x + (region.width - line.get_bounds().width * scale) * align_fraction,
            top + line.y * scale,
            line.size * scale,
        )
        for line in positioned
    ]


def _get_block_gap(headline_size: float, subtitle_size: float) -> float:
    return 0.2 * headline_size + 0.5 * subtitle_size


def _choose_font_sizes(
    blocks: list[list[_Paragraph]], region: Box, canvas_size: float
) -> tuple[float, float]:
    """Return the largest headline and subtitle sizes that fit `region`, with a penalty for each line."""
    best, best_score = (0.0, 0.0), 0.0
    size = canvas_size * _MAX_HEADLINE_SIZE
    while size > best_score:
        subtitle_size = min(max(size * _SUBTITLE_SIZE_RATIO, canvas_size * _MIN_SUBTITLE_SIZE), size * 0.6)
        line_counts, fits = [], True
        for block, font_size in zip(blocks, (size, subtitle_size), strict=True):
            max_width = region.width * UNITS_PER_EM / font_size
            line_counts.append(sum(len(paragraph.find_greedy_line_starts(max_width)) for paragraph in block))
            fits &= all(paragraph.max_segment_width <= max_width for paragraph in block)
        height = (
            line_counts[0] * size * _HEADLINE_LEADING + line_counts[1] * subtitle_size * _SUBTITLE_LEADING
        ) / UNITS_PER_EM
        score = size * _LINE_PENALTY_FACTOR ** min(line_counts[0], 4) * 0.96 ** min(line_counts[1], 4)
        if (
            fits
            and height + all(line_counts) * _get_block_gap(size, subtitle_size) / 2 <= region.height
            and score > best_score
        ):
            best, best_score = (size, subtitle_size), score
        size *= _SIZE_STEP_FACTOR
    return best[0], _shrink_to_fewer_lines(blocks[1], best[1], region.width)


def _shrink_to_fewer_lines(block: list[_Paragraph], size: float, width: float) -> float:
    """Return `size`, reduced by up to 14% if `block` then needs fewer lines at `width`."""
    sizes = [size * factor for factor in (1, 0.95, 0.9, 0.86)]
    return min(
        sizes,
        key=lambda font_size: sum(
            len(paragraph.find_greedy_line_starts(width * UNITS_PER_EM / font_size)) for paragraph in block
        ),
    )
