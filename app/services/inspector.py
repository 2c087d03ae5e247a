"""The design inspector: a design's derivation tree, what each codon selects, and each node's SVG elements."""

import json
from bisect import bisect_left
from dataclasses import dataclass
from random import Random
from typing import Any

from ..design.dependent_elements import find_dependent_elements, number_elements
from ..design.source_map import START_TAG, iterate_branch_spans
from ..design.style import Style
from ..errors import InputError
from ..mapping.derivation import ChoiceNode, Derivation, GrammarSite, SubtreeNode
from ..mapping.explanation import describe_choice, summarise_value
from . import designs
from .context import ServiceContext
from .designs import DesignEntry
from .editor import SeedOrCodons, build_sample


@dataclass(frozen=True)
class CodonEdit:
    """Sets the codon at index `position` to `codon`.

    With `keep_rest`, all other choices are preserved. Without it, later codons keep their indexes, and so
    may be read by other choices.
    """

    position: int
    codon: int
    keep_rest: bool = True


def inspect_design(
    context: ServiceContext, style: Style, seed_or_codons: SeedOrCodons, edit: CodonEdit | None
) -> str:
    """Return the inspection after `edit`, as JSON. A worker serialises it, since it can be very large."""
    return context.executor.run(_serialise_inspection, style, seed_or_codons, edit)


def list_dependent_elements(
    context: ServiceContext, style: Style, seed_or_codons: SeedOrCodons, node_index: int
) -> list[int]:
    """Return the indexes of the SVG elements that depend on the node at depth-first `node_index`."""
    return context.executor.run(_find_node_dependents, style, seed_or_codons, node_index)


def save_design(context: ServiceContext, style: Style, seed_or_codons: SeedOrCodons) -> DesignEntry:
    """Generate the design of `seed_or_codons` and store it."""
    return designs.create_design(context, style, context.executor.run(style.generate_design, seed_or_codons))


def _serialise_inspection(style: Style, seed_or_codons: SeedOrCodons, edit: CodonEdit | None) -> str:
    derivation = style.derive(seed_or_codons)
    if edit:
        derivation = _apply_edit(style, derivation, edit)
    sample = build_sample(style, derivation.text, number_elements(derivation.text))
    inspection = vars(sample) | {"codons": derivation.codons, "nodes": _describe_nodes(derivation)}
    return json.dumps(inspection, separators=(",", ":"))


def _apply_edit(style: Style, derivation: Derivation, edit: CodonEdit) -> Derivation:
    codons = derivation.codons
    if edit.position >= len(codons):
        raise InputError(f"position {edit.position} is out of range: this design has {len(codons)} codons.")
    if not edit.keep_rest:
        return style.derive([*codons[: edit.position], edit.codon, *codons[edit.position + 1 :]])
    choice = next(choice for choice in derivation.choice_nodes if choice.codon_index == edit.position)
    return style.mapper.replay(derivation, {choice: edit.codon}, Random(edit.position))


def _find_node_dependents(style: Style, seed_or_codons: SeedOrCodons, node_index: int) -> list[int]:
    derivation = style.derive(seed_or_codons)
    nodes = list(derivation.tree.walk())
    if node_index >= len(nodes):
        raise InputError(f"node {node_index} is out of range: this design has {len(nodes)} nodes.")
    return find_dependent_elements(style.mapper, derivation, nodes[node_index])


def _describe_nodes(derivation: Derivation) -> list[dict[str, Any]]:
    """Describe the tree's nodes in depth-first order.

    `elements` is a half-open range of element indexes. A node has it only if it generated elements, or lies
    within a single one.
    """
    tag_offsets = [tag.start() for tag in START_TAG.finditer(derivation.text)]
    element_ranges: dict[SubtreeNode | ChoiceNode, list[int]] = {
        subtree: [bisect_left(tag_offsets, start), bisect_left(tag_offsets, end)]
        for subtree, start, end in iterate_branch_spans(derivation)
    }
    descriptions: list[dict[str, Any]] = []
    meanings: dict[tuple[GrammarSite, int, int], str] = {}
    stack: list[tuple[SubtreeNode | ChoiceNode, int, list[int] | None]] = [(derivation.tree, 0, None)]
    while stack:
        node, depth, element_range = stack.pop()
        site = node.site
        description: dict[str, Any] = {"kind": site.kind, "rule": site.rule, "depth": depth}
        if isinstance(node, ChoiceNode):
            if (key := (site, node.modulus, node.codon % node.modulus)) not in meanings:
                meanings[key] = describe_choice(*key)
            description |= {"position": node.codon_index, "count": node.modulus, "meaning": meanings[key]}
        else:
            description["value"] = summarise_value(node.value)
            if (own_range := element_ranges.get(node)) and own_range[0] < own_range[1]:
                element_range = own_range
            is_single_element = element_range and element_range[1] - element_range[0] == 1
            inherited_range = element_range if is_single_element else None
            stack.extend((child, depth + 1, inherited_range) for child in reversed(node.children))
        if element_range:
            description["elements"] = element_range
        descriptions.append(description)
    return descriptions
