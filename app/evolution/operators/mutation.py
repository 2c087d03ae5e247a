"""Mutation operators: on derivation trees, which is the default, or on codons, as in classic GE.

No operator changes a choice whose trait is in its `locked_traits`.
"""

import math
from collections import defaultdict
from collections.abc import Collection
from itertools import islice
from random import Random

from ...mapping.codons import generate_random_codons
from ...mapping.derivation import ChoiceNode, Derivation, GrammarSite, SubtreeNode
from ...mapping.mapper import Mapper
from .alignment import TreeNode

SUBTREE_EDIT_PROBABILITY = 0.2  # that an edit resamples a subtree, instead of changing single choices
NUMBER_RESAMPLE_PROBABILITY = 0.1  # that a number is resampled and not perturbed, so all values are reachable
CATEGORICAL_RATE_FACTOR = 0.1  # scales mutate_creep's rate for an option that a design chooses only once
EXTRA_GENE_PROBABILITY = 0.4  # of one more change in mutate_genes, since some gains need two at once
MAX_RESAMPLE_ATTEMPTS = 20  # to draw a different option; a heavily weighted one may stay


def mutate_tree(
    mapper: Mapper, parent: Derivation, rng: Random, strength: float, locked_traits: Collection[str] = ()
) -> Derivation:
    """Resample subtrees and change choices of `parent`: one edit at `strength` 0, many large ones at 1.

    It samples a grammar site first and that site's nodes second. Sampling codons uniformly would almost never
    change the few that affect the whole picture, such as the palette's.
    """
    if not (choice_groups := _group_by_site(parent.choice_nodes, locked_traits)):
        return parent
    tree = parent.tree
    subtrees = [subtree for subtree in tree.list_subtrees() if 1 < subtree.choice_count < tree.choice_count]
    subtree_groups = _group_by_site(subtrees, locked_traits)
    edits: dict[TreeNode, int | None] = {}
    for _ in range(1 + int(rng.random() * (strength * 3 + strength**2 * len(choice_groups) / 2))):
        if subtree_groups and rng.random() < SUBTREE_EDIT_PROBABILITY:
            for subtree in _sample_nodes(rng.choice(subtree_groups), rng, strength):
                edits |= _create_resampling_edits(subtree, locked_traits)
        else:
            for choice in _sample_nodes(rng.choice(choice_groups), rng, strength):
                edits[choice] = _mutate_choice(choice, rng, strength)
    return mapper.replay(parent, edits, rng)


def mutate_creep(
    mapper: Mapper,
    parent: Derivation,
    rng: Random,
    mutation_rate: float,
    locked_traits: Collection[str] = (),
    categorical_change_count: int = 0,
) -> Derivation:
    """Make a small change at each grammar site of `parent` with probability `mutation_rate`.

    An option that the design chooses only once seldom changes, apart from `categorical_change_count` of them.
    A single edit is mostly either invisible or drastic, and many small edits give a change in between.
    """
    if not (groups := _group_by_site(parent.choice_nodes, locked_traits)):
        return parent
    factors = [
        CATEGORICAL_RATE_FACTOR if len(group) == 1 and group[0].site.kind == "option" else 1
        for group in groups
    ]
    selected = [
        group for group, factor in zip(groups, factors, strict=True) if rng.random() < factor * mutation_rate
    ]
    if categorical := [group for group, factor in zip(groups, factors, strict=True) if factor < 1]:
        weights = [math.sqrt(group[0].outcome_count) for group in categorical]
        selected += rng.choices(categorical, weights, k=categorical_change_count)
    strength = min(0.1 + mutation_rate / 2, 1)
    edits: dict[TreeNode, int] = {
        choice: _mutate_choice(choice, rng, strength)
        for group in selected or rng.choices(groups, factors)
        for choice in _sample_nodes(group, rng, strength)
    }
    return mapper.replay(parent, edits, rng)


def resample_subtree(
    mapper: Mapper, parent: Derivation, subtree: SubtreeNode, rng: Random, locked_traits: Collection[str] = ()
) -> Derivation:
    """Resample every choice in `subtree`, which is a node of `parent`."""
    return mapper.replay(parent, _create_resampling_edits(subtree, locked_traits), rng)


def mutate_codons(mapper: Mapper, parent: Derivation, rng: Random, probability: float) -> Derivation:
    """Resample each codon of `parent` with `probability`. That can shift the meaning of all later codons."""
    random_codons = generate_random_codons(rng)
    codons = [next(random_codons) if rng.random() < probability else codon for codon in parent.codons]
    return parent if codons == parent.codons else mapper.map_unchecked(codons)


def mutate_genes(mapper: Mapper, parent: Derivation, rng: Random) -> Derivation:
    """Apply `perturb_codon` to one codon of `parent`, or to a few."""
    codons = parent.codons.copy()
    while codons:
        index = rng.randrange(len(codons))
        codons[index] = perturb_codon(*parent.choice_events[index], codons[index], rng)
        if rng.random() > EXTRA_GENE_PROBABILITY:
            break
    return mapper.map_unchecked(codons)


def perturb_codon(site: GrammarSite, modulus: int, codon: int, rng: Random) -> int:
    """Return a codon for `site` whose remainder differs from that of `codon`.

    An option is resampled. A number moves by a log-uniform step, which both explores and refines.
    """
    if modulus < 2:
        return codon
    if site.kind == "option":
        return (codon + rng.randrange(1, modulus)) % modulus
    return _shift_value(codon % modulus, int(modulus ** rng.random()), modulus - 1, rng)


def _shift_value(value: int, step: int, maximum: int, rng: Random) -> int:
    """Move `value` up or down by `step`, clamped to 0..`maximum`. Shifting the codon would wrap around."""
    is_upward = value == 0 or (value < maximum and rng.random() < 0.5)
    return min(value + step, maximum) if is_upward else max(value - step, 0)


def _group_by_site[T: (SubtreeNode, ChoiceNode)](
    nodes: list[T], locked_traits: Collection[str]
) -> list[list[T]]:
    """Group the unlocked `nodes` by site key."""
    groups = defaultdict(list)
    for node in nodes:
        if node.trait not in locked_traits:
            groups[node.site.key].append(node)
    return list(groups.values())


def _sample_nodes[T: (SubtreeNode, ChoiceNode)](nodes: list[T], rng: Random, strength: float) -> list[T]:
    """Sample at least one of `nodes`, and at most about the fraction `strength` of them."""
    return rng.sample(nodes, 1 + int(rng.random() * strength * (len(nodes) - 1)))


def _create_resampling_edits(subtree: SubtreeNode, locked_traits: Collection[str]) -> dict[TreeNode, None]:
    return {choice: None for choice in subtree.list_choices() if choice.trait not in locked_traits}


def _mutate_choice(choice: ChoiceNode, rng: Random, strength: float) -> int:
    """Return a new codon for `choice`: a Gaussian step that grows with `strength`, or another outcome."""
    site, modulus = choice.site, choice.modulus
    if site.kind == "coordinate" or (site.kind == "number" and rng.random() > NUMBER_RESAMPLE_PROBABILITY):
        step = max(1, round(abs(rng.gauss(0, modulus * (0.08 + 0.3 * strength)))))
        return _shift_value(choice.outcome, step, modulus - 1, rng)
    codons = islice(generate_random_codons(rng), MAX_RESAMPLE_ATTEMPTS)
    return next(
        (codon for codon in codons if site.get_outcome(codon % modulus) != choice.outcome), choice.codon
    )
