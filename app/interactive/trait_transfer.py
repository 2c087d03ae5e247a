"""Copies the palette, texture or colours of one design to another, of any style. Runs in a worker process."""

from dataclasses import dataclass, replace
from pathlib import PurePath
from random import Random
from typing import cast

from ..design.style import Design, Style
from ..errors import InputError
from ..evolution.operators.alignment import align_children
from ..grammar.functions import CONSTANTS
from ..grammar.model import Choice, Name
from ..mapping.derivation import ChoiceNode, Derivation, SubtreeNode
from ..picture.raster import dominant_colours
from .variation import Candidate, add_text_overlay, evaluate_design, render_without_text


@dataclass(frozen=True)
class TraitSource:
    """The design from which a trait is copied."""

    style: Style
    codons: list[int]


def transfer_trait(
    style: Style, codons: list[int], source_style: Style, source_design: Design, trait: str
) -> tuple[Style, Candidate]:
    """Return the style and design that result from copying `trait` of `source_design` to `codons`.

    `trait` is "palette", "texture" or "colours". A palette that cannot be copied is applied as its dominant
    colours. Raises InputError if a texture cannot be copied.
    """
    source = TraitSource(source_style, source_design.codons)
    if trait == "texture":
        derivation = _copy_trait(style, style.derive(codons), source, trait)
        if derivation is None:
            names = f"{style.mapper.grammar.name!r:.60} and {source_style.mapper.grammar.name!r:.60}"
            raise InputError(f"The styles {names} have no texture in common. Try the palette or colours.")
        return style, add_text_overlay(style, render_without_text(style, derivation))
    has_same_rules = source_style.source == style.source and not _selects_from_colour_list(style)
    if trait == "palette" and (
        has_same_rules or (has_library_palette(style) and has_library_palette(source_style))
    ):
        new_style = _replace_colours(style, source_style.parameters.get("colours"))
        if derivation := _copy_trait(new_style, new_style.remap_parameters(style, codons), source, trait):
            return new_style, add_text_overlay(new_style, render_without_text(new_style, derivation))
    return apply_colours(
        style,
        codons,
        dominant_colours.find_dominant_colours(evaluate_design(source_style, source_design).thumbnail),
    )


def apply_colours(style: Style, codons: list[int], colours: list[str]) -> tuple[Style, Candidate]:
    """Return the style and design that result from recolouring `codons` with `colours`."""
    new_style, derivation = _replace_colours(style, colours), None
    if _selects_from_colour_list(style):
        if current_colours := style.parameters.get("colours"):
            new_style = _replace_colours(
                style, dominant_colours.map_colours_by_lightness(cast(list[str], current_colours), colours)
            )
        elif derivation := _recolour_rgb_genes(style, style.derive(codons), colours):
            new_style = style
    return new_style, add_text_overlay(
        new_style, render_without_text(new_style, derivation or new_style.remap_parameters(style, codons))
    )


def generate_with_palette(style: Style, source: TraitSource, seed: str) -> Candidate:
    """Return the design of `seed`, in the palette of `source` if both styles import the same library."""
    derivation = style.derive(seed)
    return render_without_text(style, _copy_library_trait(style, derivation, source, "palette") or derivation)


def has_library_palette(style: Style) -> bool:
    """Return whether the grammar of `style` imports the `palettes` library."""
    return any(PurePath(file.name).stem == "palettes" for file in style.source.imports)


def _selects_from_colour_list(style: Style) -> bool:
    """Return whether codons index the `colours` parameter, as in a photo grammar.

    An unrelated list would then assign its colours at random and destroy a fit.
    """
    return "colours" in style.mapper.grammar.parameters and not has_library_palette(style)


def _replace_colours(style: Style, colours: object) -> Style:
    other_parameters = {name: value for name, value in style.parameters.items() if name != "colours"}
    return Style.create(style.mapper.grammar, other_parameters | ({"colours": colours} if colours else {}))


def _recolour_rgb_genes(style: Style, derivation: Derivation, colours: list[str]) -> Derivation | None:
    """Map each red, green and blue triple of codons in `derivation` to `colours`. None if it has none."""
    triples = [
        subtree.list_choices()
        for subtree in derivation.tree.list_subtrees()
        if subtree.choice_count == 3 and subtree.trait == "palette"
    ]
    triples = [choices for choices in triples if all(node.modulus == 256 for node in choices)]
    if not triples:
        return None
    old_colours = ["#" + bytes(node.outcome for node in choices).hex() for choices in triples]
    edits: dict[SubtreeNode | ChoiceNode, int] = {}
    for choices, colour in zip(
        triples, dominant_colours.map_colours_by_lightness(old_colours, colours), strict=True
    ):
        edits.update(zip(choices, bytes.fromhex(colour[1:]), strict=True))
    return style.mapper.replay(derivation, edits, Random(0))


def _copy_trait(style: Style, recipient: Derivation, source: TraitSource, trait: str) -> Derivation | None:
    """Return `recipient` with `trait` of `source`, or None if it cannot be copied.

    Values that a library defines are preferred, because they move no shape. Otherwise, two designs of one
    grammar copy the trait's codons.
    """
    copied = _copy_library_trait(style, recipient, source, trait)
    if copied or style.source != source.style.source:
        return copied
    edits: dict[SubtreeNode | ChoiceNode, int] = {}
    stack = [(recipient.tree, source.style.mapper.map_cached(source.codons).tree)]
    while stack:
        for recipient_node, source_node in align_children(*stack.pop()):
            if isinstance(recipient_node, SubtreeNode) and isinstance(source_node, SubtreeNode):
                stack.append((recipient_node, source_node))
            elif (
                isinstance(recipient_node, ChoiceNode)
                and isinstance(source_node, ChoiceNode)
                and recipient_node.trait == trait
            ):
                edits[recipient_node] = source_node.codon
    return style.mapper.replay(recipient, edits, Random(str(recipient.codons))) if edits else None


def _copy_library_trait(
    style: Style, recipient: Derivation, source: TraitSource, trait: str
) -> Derivation | None:
    """Return `recipient` with the library-defined values of `trait` from `source`. None if none is shared."""
    recipient_grammar, source_grammar = style.mapper.grammar, source.style.mapper.grammar
    recipient_values = {child.site.key: child for child in _get_named_values(recipient)}
    edits: dict[SubtreeNode | ChoiceNode, SubtreeNode | int | None] = {}
    copied_values: list[SubtreeNode | ChoiceNode] = []
    for value in _get_named_values(source.style.mapper.map_cached(source.codons)):
        recipient_rule, source_rule = (
            recipient_grammar.rules.get(value.site.rule),
            source_grammar.rules[value.site.rule],
        )
        if recipient_rule is None or recipient_rule.trait != trait or source_rule.trait != trait:
            continue
        is_imported = (
            recipient_rule.file in recipient_grammar.source.imports,
            source_rule.file in source_grammar.source.imports,
        )
        if all(is_imported) and recipient_rule.file.name == source_rule.file.name:
            copied_values.append(value)
        elif any(is_imported) and value.site.key in recipient_values:
            # One style overrides the library's rule, such as the probability of a dark background.
            edits |= _find_choice_edit(recipient_values[value.site.key], value.value)
    if not copied_values and not edits:
        return None
    copied_keys = {value.site.key for value in copied_values}
    retained_children = [child for child in recipient.tree.children if child.site.key not in copied_keys]
    edits[recipient.tree] = replace(recipient.tree, children=retained_children + copied_values)
    return style.mapper.replay(recipient, edits, Random(str(recipient.codons)))


def _get_named_values(derivation: Derivation) -> list[SubtreeNode]:
    return [
        child
        for child in derivation.tree.children
        if isinstance(child, SubtreeNode) and child.site.kind == "value"
    ]


def _find_choice_edit(subtree: SubtreeNode, value: object) -> dict[SubtreeNode | ChoiceNode, int]:
    """Return the edit, if any, that makes the first choice of `subtree` yield the constant `value`."""
    for node in subtree.list_choices()[:1]:
        if isinstance(choice := node.site.node, Choice):
            for index, option in enumerate(choice.options):
                if value == (
                    CONSTANTS.get(option.name) if isinstance(option, Name) else getattr(option, "value", None)
                ):
                    return {node: sum(choice.weights[:index])}
    return {}
