"""Parent selection. Each function returns `count` indexes into `fitness`, where higher is better."""

import math
from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate
from random import Random

from .scores import Score, are_floats, is_finite, scale_scores

type Selection = Callable[[Sequence[Score], int, Random], list[int]]


def select_by_tournament(
    fitness: Sequence[Score], count: int, rng: Random, tournament_size: int
) -> list[int]:
    """Select the fittest of `tournament_size` members, drawn with replacement, `count` times."""
    entrants = iter(rng.choices(range(len(fitness)), k=count * tournament_size))
    get_fitness = fitness.__getitem__
    return [
        max(contestants, key=get_fitness) for contestants in zip(*[entrants] * tournament_size, strict=True)
    ]


def select_by_ranked_tournament(
    ranked_indexes: Sequence[int], count: int, rng: Random, tournament_size: int
) -> list[int]:
    """Run tournaments on `ranked_indexes`, best first. One random number gives each winner's rank."""
    return [
        ranked_indexes[int(len(ranked_indexes) * (1 - (1 - rng.random()) ** (1 / tournament_size)))]
        for _ in range(count)
    ]


def select_by_roulette(fitness: Sequence[Score], count: int, rng: Random) -> list[int]:
    """Select each member with a probability proportional to its fitness above the worst."""
    return rng.choices(range(len(fitness)), _compute_weights(fitness), k=count)


def select_by_universal_sampling(fitness: Sequence[Score], count: int, rng: Random) -> list[int]:
    """Select by stochastic universal sampling: evenly spaced pointers with one random offset."""
    cumulative_weights, offset = list(accumulate(_compute_weights(fitness))), rng.random()
    indexes = [
        bisect_right(
            cumulative_weights,
            (offset + pointer) / count * cumulative_weights[-1],
            hi=len(cumulative_weights) - 1,
        )
        for pointer in range(count)
    ]
    rng.shuffle(indexes)
    return indexes


def _compute_weights(fitness: Sequence[Score]) -> list[float]:
    """Return each fitness minus the worst, so that negative fitness, such as an error, is supported."""
    finite = [value for value in fitness if is_finite(value)]
    if not finite or math.inf in fitness or min(finite) == max(finite):
        best = max(fitness)
        return [float(value == best) for value in fitness]
    if are_floats(finite):
        worst = min(finite)
        weights = [max(0.0, float(value - worst)) for value in fitness]
        if math.isfinite(2 * sum(weights)):  # with a margin for the rounding of cumulative sums
            return weights
    scaled = iter(scale_scores(finite)[0])
    return [next(scaled) if is_finite(value) else 0.0 for value in fitness]


PROPORTIONAL_SELECTIONS: dict[str, Selection] = {
    "roulette": select_by_roulette,
    "sus": select_by_universal_sampling,
}
