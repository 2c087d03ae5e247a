"""Detects that a search's stored scores came from another fitness function, by scoring a sample again."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..evolution.population import Population
from ..evolution.scores import Score
from ..mapping.derivation import Derivation

type MemberScorer = Callable[[Sequence[Derivation]], list[Score]]

SAMPLE_SIZE = 8
RELATIVE_TOLERANCE = 1e-6  # another machine or library version can round a float differently


class Mismatch(NamedTuple):
    """A member whose stored score differs from the score that it gets now."""

    member: Derivation
    stored: Score
    actual: Score


def find_score_mismatch(
    best_individual: Derivation,
    best_fitness: Score,
    population: Population[Derivation],
    score_members: MemberScorer,
) -> Mismatch | None:
    """Score `best_individual` and members of `population` at evenly spaced ranks. Return a mismatch."""
    ranked_indexes = population.rank_indexes()
    indexes = ranked_indexes[:: -math.ceil(len(ranked_indexes) / (SAMPLE_SIZE - 1))]
    members = [best_individual, *(population.members[index] for index in indexes)]
    stored = [best_fitness, *(population.fitness[index] for index in indexes)]
    samples = map(Mismatch, members, stored, score_members(members), strict=True)
    return next((sample for sample in samples if sample.stored != sample.actual), None)


def is_different_function(mismatch: Mismatch, score_members: MemberScorer) -> bool:
    """Return whether `mismatch` is reproducible, and so neither a rounding error nor noise."""
    try:
        if math.isclose(mismatch.stored, mismatch.actual, rel_tol=RELATIVE_TOLERANCE):
            return False
    except OverflowError:  # an exact score beyond the float range has no rounding error
        pass
    return all(score == mismatch.actual for score in score_members([mismatch.member] * SAMPLE_SIZE))
