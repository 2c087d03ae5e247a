"""Interpolates between two designs of one grammar. Runs in a worker process."""

from dataclasses import replace
from random import Random

from ..design.style import Design, Style
from ..evolution.operators.alignment import TreeNode, align_children
from ..mapping.derivation import ChoiceNode, SubtreeNode

GOLDEN_RATIO_STEP = 0.618034  # spreads the thresholds of successive categorical choices evenly


def get_nearer_style(first_style: Style, second_style: Style, factor: float) -> Style:
    """Return the style whose parameters the interpolation at `factor` uses."""
    return first_style if factor <= 0.5 else second_style


def interpolate_designs(
    first_style: Style, first_codons: list[int], second_style: Style, second_codons: list[int], factor: float
) -> Design:
    """Return the design at `factor` between `first_codons` (0) and `second_codons` (1).

    Numeric choices are interpolated linearly. Each categorical choice switches once, at its own threshold.
    """
    derivation, style, switch_count = (
        first_style.mapper.map_cached(first_codons),
        get_nearer_style(first_style, second_style, factor),
        0,
    )

    def interpolate_nodes(start: TreeNode | None, end: TreeNode | None) -> TreeNode:
        nonlocal switch_count
        if isinstance(start, SubtreeNode) and isinstance(end, SubtreeNode):
            return replace(start, children=[interpolate_nodes(*pair) for pair in align_children(start, end)])
        if not (isinstance(start, ChoiceNode) and isinstance(end, ChoiceNode)):
            return start or end  # type: ignore[return-value]
        if start.site.kind == "option":
            switch_count += start.outcome != end.outcome
            return end if factor > 0.05 + 0.9 * (switch_count * GOLDEN_RATIO_STEP % 1) else start
        position = (1 - factor) * start.outcome / (start.modulus - 1) + factor * end.outcome / (
            end.modulus - 1
        )
        nearer_node = start if factor <= 0.5 else end
        return replace(nearer_node, codon=round(position * (nearer_node.modulus - 1)))

    tree = interpolate_nodes(derivation.tree, second_style.mapper.map_cached(second_codons).tree)
    assert isinstance(tree, SubtreeNode)
    return style.build_design(style.mapper.replay(derivation, {derivation.tree: tree}, Random(0)))
