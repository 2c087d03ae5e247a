"""Subtree crossover and mutation for context-free grammars, which need neither a tree nor a new mapping.

In such a grammar a subtree is a slice of the design's expansions (see mapping/table_mapper.py) that has the
same meaning anywhere. Each operator returns None if the table mapper cannot represent a parent.
"""

from random import Random

from ...mapping.codons import generate_random_codons
from ...mapping.derivation import Derivation
from ...mapping.mapper import Mapper
from ...mapping.table_mapper import ChoicePoint, Expansion, get_table_mapper
from .mutation import perturb_codon

MAX_ATTEMPTS = 5  # to find an edit that changes the text
NEW_SUBTREE_GROWTH_LIMIT = 5  # most larger random subtrees lower the parent's fitness


def cross_subtrees(
    mapper: Mapper, first_parent: Derivation, second_parent: Derivation, rng: Random
) -> Derivation | None:
    """Replace one subtree of `first_parent` by one of `second_parent` that has the same choice point."""
    if (
        (table_mapper := get_table_mapper(mapper.grammar)) is None
        or (recipient := table_mapper.get_expansions(first_parent)) is None
        or (source := table_mapper.get_expansions(second_parent)) is None
    ):
        return None
    for _ in range(MAX_ATTEMPTS if first_parent.codons else 0):
        choice_point, start = _sample_choice(recipient, rng)
        if indexes := [index for index, item in enumerate(source) if item.choice_point is choice_point]:
            source_start = indexes[int(rng.random() * len(indexes))]
            subtree = source[source_start : _find_subtree_end(source, source_start)]
            end = _find_subtree_end(recipient, start)
            if subtree != recipient[start:end]:
                spliced = recipient[:start] + subtree + recipient[end:]
                return table_mapper.build_derivation(spliced, mapper.growth_limit)
    return first_parent


def mutate_subtree(mapper: Mapper, parent: Derivation, rng: Random) -> Derivation | None:
    """Resample one subtree of `parent`, or perturb one number."""
    table_mapper = get_table_mapper(mapper.grammar)
    if table_mapper is None or (expansions := table_mapper.get_expansions(parent)) is None:
        return None
    random_codons = generate_random_codons(rng)
    for _ in range(MAX_ATTEMPTS if parent.codons else 0):
        choice_point, start = _sample_choice(expansions, rng)
        site, end = choice_point.site, _find_subtree_end(expansions, start)
        codons = (
            [perturb_codon(site, choice_point.modulus, expansions[start].remainder, rng)]
            if site.kind == "number"
            else random_codons
        )
        result = table_mapper.expand_codons(codons, NEW_SUBTREE_GROWTH_LIMIT, choice_point)
        if result and result[0] != expansions[start:end]:
            spliced = expansions[:start] + result[0] + expansions[end:]
            return table_mapper.build_derivation(spliced, mapper.growth_limit)
    return parent


def _sample_choice(expansions: list[Expansion], rng: Random) -> tuple[ChoicePoint, int]:
    """Return the choice point and the index of a random one of `expansions` that has a choice point."""
    while (choice_point := expansions[index := int(rng.random() * len(expansions))].choice_point) is None:
        pass
    return choice_point, index


def _find_subtree_end(expansions: list[Expansion], start: int) -> int:
    """Return the exclusive end of the subtree whose root is `expansions[start]`."""
    end, last_index = start + 1, start + len(expansions[start].successors)
    while end <= last_index:
        last_index += len(expansions[end].successors)
        end += 1
    return end
