"""Crossover operators: on derivation trees, which is the default, or at points along the codons."""

from collections import Counter, defaultdict
from collections.abc import Collection
from random import Random

from ...mapping.derivation import ChoiceNode, Derivation, SubtreeNode
from ...mapping.mapper import Mapper
from .alignment import TreeNode, align_children

NON_HOMOLOGOUS_PROBABILITY = 0.25  # of also taking a subtree from another tree path of the second parent
DESCENT_PROBABILITY = 0.6  # of crossing within a subtree that both parents have, instead of taking it whole
MIDDLE_CUT_RANGE = (0.4, 0.6)
BLEND_WEIGHT_RANGE = (0.25, 0.75)  # the second parent's weight in a latent vector, so that both show


def cross_trees(
    mapper: Mapper,
    first_parent: Derivation,
    second_parent: Derivation,
    rng: Random,
    locked_traits: Collection[str] = (),
) -> Derivation:
    """Replace some nodes of `first_parent`, outside `locked_traits`, by matching ones of `second_parent`.

    Latent vectors are interpolated, so a subtree that contains one is never taken whole.
    """
    edits: dict[TreeNode, SubtreeNode | int | None] = {}
    has_vectors = any(site.kind == "coordinate" for site, _ in first_parent.choice_events)
    stack = [(first_parent.tree, second_parent.tree)]
    while stack:
        weight = None  # shared by the coordinates of a subtree, which keeps the vector between its parents
        for left, right in align_children(*stack.pop()):
            if left is None or right is None or left.trait in locked_traits:
                continue
            if isinstance(left, SubtreeNode):
                if not left.choice_count or not isinstance(right, SubtreeNode):
                    continue
                must_descend = (locked_traits or has_vectors) and any(
                    choice.trait in locked_traits or choice.site.kind == "coordinate"
                    for choice in left.list_choices()
                )
                if must_descend or (left.site.kind != "value" and rng.random() < DESCENT_PROBABILITY):
                    stack.append((left, right))
                elif rng.random() < 0.5:
                    edits[left] = right
            elif isinstance(right, ChoiceNode):
                if left.site.kind == "coordinate":
                    weight = weight or rng.uniform(*BLEND_WEIGHT_RANGE)
                    edits[left] = round(left.outcome + weight * (right.outcome - left.outcome))
                elif rng.random() < 0.5:
                    edits[left] = right.codon
    if not locked_traits and (not edits or rng.random() < NON_HOMOLOGOUS_PROBABILITY):
        edits |= _sample_subtree_replacement(first_parent.tree, second_parent.tree, rng)
    return mapper.replay(first_parent, edits, rng)


def cross_at_middle(
    mapper: Mapper, first_parent: Derivation, second_parent: Derivation, rng: Random
) -> Derivation:
    """Cut once, within MIDDLE_CUT_RANGE of the parents' longest repeat, or else of the codons."""
    left, right = _find_longest_repeat(first_parent.tree), _find_longest_repeat(second_parent.tree)
    if not left or not right or left[0].site.key != right[0].site.key:
        cut = round(rng.uniform(*MIDDLE_CUT_RANGE) * len(first_parent.codons))
        return mapper.map_unchecked(first_parent.codons[:cut] + second_parent.codons[cut:])
    cut = rng.randint(*(round(fraction * len(left)) for fraction in MIDDLE_CUT_RANGE))
    return mapper.replay(first_parent, dict(zip(left[cut:], right[cut:], strict=False)), rng)


def cross_at_points(
    mapper: Mapper, first_parent: Derivation, second_parent: Derivation, rng: Random, point_count: int
) -> Derivation:
    """Alternate between the parents' codons at `point_count` cuts that lie within both chromosomes."""
    candidates = range(1, min(len(first_parent.codons), len(second_parent.codons)))
    cuts = sorted(rng.sample(candidates, min(point_count, len(candidates))))
    codons: list[int] = []
    for index, cut in enumerate([*cuts, None]):
        codons += (second_parent if index % 2 else first_parent).codons[len(codons) : cut]
    return mapper.map_unchecked(codons)


def _sample_subtree_replacement(
    recipient: SubtreeNode, source: SubtreeNode, rng: Random
) -> dict[TreeNode, SubtreeNode]:
    """Return at most one edit: a subtree of `recipient`, replaced by one of `source` with its symbol."""

    def get_symbol(subtree: SubtreeNode) -> str:
        return subtree.site.key if subtree.site.kind == "turn" else subtree.site.rule

    replacements = defaultdict(list)
    for subtree in source.list_subtrees():
        if subtree.choice_count:
            replacements[get_symbol(subtree)].append(subtree)
    targets = [subtree for subtree in recipient.list_subtrees()[1:] if get_symbol(subtree) in replacements]
    if not targets:
        return {}
    target = rng.choice(targets)
    return {target: rng.choice(replacements[get_symbol(target)])}


def _find_longest_repeat(tree: SubtreeNode) -> list[SubtreeNode]:
    """Return the iterations of the repeat in `tree` that has the most."""
    longest: list[SubtreeNode] = []
    for subtree in tree.list_subtrees():
        iterations = [
            child
            for child in subtree.children
            if isinstance(child, SubtreeNode) and child.site.kind == "turn"
        ]
        for key, count in Counter(iteration.site.key for iteration in iterations).most_common(1):
            if count > len(longest):
                longest = [iteration for iteration in iterations if iteration.site.key == key]
    return longest
