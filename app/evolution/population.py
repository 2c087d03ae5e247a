"""A scored population, and the two halves of one generation: parent selection and replacement."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from random import Random
from typing import Any, NamedTuple

from ..errors import InputError
from ..mapping.codons import derive_batch_seed
from .config import GeneticConfig
from .scores import Score, replace_nan
from .selection import PROPORTIONAL_SELECTIONS, select_by_ranked_tournament, select_by_tournament

type SizeFunction[T] = Callable[[T], int]


@dataclass(frozen=True)
class Population[T]:
    """Members with their fitness, where higher is better. The counts run from its first generation."""

    members: Sequence[T] = ()
    fitness: Sequence[Score] = ()
    generation_count: int = 0
    evaluation_count: int = 0
    stagnant_generations: int = 0  # since the best fitness last improved

    def rank_indexes(self, get_size: SizeFunction[T] | None = None) -> list[int]:
        """Return the members' indexes, best first. Ties go to the smaller `get_size`, then to the earlier."""
        indexes = list(range(len(self.members)))
        if get_size:
            indexes.sort(key=[*map(get_size, self.members)].__getitem__)
        return sorted(indexes, key=self.fitness.__getitem__, reverse=True)

    @property
    def best(self) -> T:
        return self.members[self.rank_indexes()[0]]

    @property
    def best_fitness(self) -> Score:
        return max(self.fitness, default=-math.inf)


class OffspringSpec[T](NamedTuple):
    """The parents and the seed of one child, from which any process can build it."""

    parents: tuple[T, ...]  # empty in the first generation
    seed: str


def count_offspring[T](population: Population[T], config: GeneticConfig) -> int:
    """Return how many children the generation after `population` needs beside its elites."""
    return config.population_size - min(config.get_elite_count(), len(population.members))


def plan_offspring[T](
    population: Population[T], config: GeneticConfig, seed: str, get_size: SizeFunction[T] | None = None
) -> list[OffspringSpec[T]]:
    """Select two parents from `population` for each child of the next generation.

    An empty population gives specifications without parents. `get_size` applies parsimony pressure.
    """
    count = count_offspring(population, config)
    if not population.members:
        return [OffspringSpec((), derive_batch_seed(seed, index)) for index in range(count)]
    seed = f"{seed}/{population.generation_count}"
    parent_indexes = _select_parents(population, config, 2 * count, Random(seed), get_size)
    parents = [population.members[index] for index in parent_indexes]
    return [
        OffspringSpec((parents[index], parents[count + index]), f"{seed}/{index}") for index in range(count)
    ]


def _select_parents[T](
    population: Population[T],
    config: GeneticConfig,
    count: int,
    rng: Random,
    get_size: SizeFunction[T] | None,
) -> list[int]:
    if config.selection != "tournament":
        return PROPORTIONAL_SELECTIONS[config.selection](population.fitness, count, rng)
    if not get_size:
        return select_by_tournament(population.fitness, count, rng, config.tournament_size)
    # A double tournament: of two winners on fitness, the smaller is selected.
    sizes, ranked_indexes = [*map(get_size, population.members)], population.rank_indexes(get_size)
    winners = select_by_ranked_tournament(ranked_indexes, 2 * count, rng, config.tournament_size)
    pairs = zip(winners[::2], winners[1::2], strict=True)
    return [second if sizes[second] < sizes[first] else first for first, second in pairs]


def replace_population[T](
    population: Population[T],
    config: GeneticConfig,
    offspring: Sequence[T],
    fitness: Sequence[Score],
    get_size: SizeFunction[T] | None = None,
) -> Population[T]:
    """Return the next generation: the elites of `population`, then `offspring` with their `fitness`."""
    if len(offspring) != len(fitness):
        raise InputError(f"fitness must have one value per child ({len(offspring)}), got {len(fitness)}.")
    scores = replace_nan(fitness)
    ranked_indexes = population.rank_indexes(get_size)
    if config.use_distinct_elites:
        ranked_indexes = [next(ties) for _, ties in groupby(ranked_indexes, population.fitness.__getitem__)]
    elite_indexes = ranked_indexes[: config.get_elite_count()]
    has_improved = max(scores, default=-math.inf) > population.best_fitness
    return Population(
        members=[*(population.members[index] for index in elite_indexes), *offspring],
        fitness=[*(population.fitness[index] for index in elite_indexes), *scores],
        generation_count=population.generation_count + 1,
        evaluation_count=population.evaluation_count + len(offspring),
        stagnant_generations=0 if has_improved else population.stagnant_generations + 1,
    )


# The key of each Population field in saved searches and in the checkpoints of genetic fits.
_STORED_KEYS = {
    "members": "members",
    "fitness": "fitness",
    "generation_count": "generation",
    "evaluation_count": "evaluations",
    "stagnant_generations": "stalled",
}


def serialise_population(population: Population[Any]) -> dict[str, Any]:
    """Return the fields of `population` under their stored keys. Members and scores are not converted."""
    return {key: getattr(population, field_name) for field_name, key in _STORED_KEYS.items()}


def deserialise_population(stored: Mapping[str, Any]) -> Population[Any]:
    """Invert `serialise_population`."""
    return Population(**{field_name: stored[key] for field_name, key in _STORED_KEYS.items()})
