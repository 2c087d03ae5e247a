"""Autopilot: evolves designs for many generations, with a function of their features as the fitness."""

from collections.abc import Callable, Sequence
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..design.style import Design, Style
from ..evolution.algorithm import GeneticAlgorithm, SearchState, StopCriteria
from ..evolution.config import GeneticConfig
from ..evolution.parallel import ParallelMap
from ..evolution.population import OffspringSpec, Population
from ..picture.raster import thumbnails
from ..picture.raster.features import Features, compute_feature_distances
from .budget import BreedingBudget
from .candidates import LOCAL_FRACTION, CandidatePool, CandidateTask, compute_min_distance
from .variation import Candidate, VariationRequest

FeatureFitness = Callable[[Features], NDArray[np.floating[Any]]]

DEFAULT_GENERATION_COUNT = 12
POPULATION_SIZE = 28
ELITE_COUNT = 4
IMMIGRANT_FRACTION = 0.15  # of each generation has no parents, which preserves diversity
ARCHIVE_SIZE = 100  # the fittest candidates so far, from which the result is selected
# Multiples of the minimum visible distance between designs, tried in order until enough are selected.
DISTANCE_MULTIPLIERS = (3, 2, 1)


def make_similarity_fitness(reference: Features) -> FeatureFitness:
    """Return a fitness that rewards the colours and texture of `reference`, ignoring its layout."""
    return lambda designs: -compute_feature_distances(designs, reference, layout_weight=0)


def run_autopilot(
    style: Style,
    initial_designs: Sequence[Design],
    fitness: FeatureFitness,
    request: VariationRequest,
    seed: str,
    parallel_map: ParallelMap,
    budget: BreedingBudget,
    design_count: int,
    generation_count: int = DEFAULT_GENERATION_COUNT,
) -> list[Candidate]:
    """Evolve `initial_designs` and return up to `design_count` diverse candidates, fittest first.

    The search stops after `generation_count` generations, or after the one that exhausts `budget`. Traits
    that `request` locks keep their values in the first of `initial_designs`.
    """
    parents = initial_designs[:1] if request.locked_traits else initial_designs
    pool = CandidatePool(style, parents, request, parallel_map, budget)
    archive: list[Candidate] = []

    def score_candidates(designs: Sequence[Candidate]) -> list[float]:
        return fitness(np.stack([candidate.features for candidate in designs])).tolist() if designs else []

    def sort_by_fitness(designs: list[Candidate]) -> list[Candidate]:
        return [designs[index] for index in np.argsort(score_candidates(designs))[::-1]]

    def breed(specs: list[OffspringSpec[Candidate]]) -> tuple[list[Candidate], list[float]]:
        offspring: list[Candidate] = []
        for candidate in pool.run_tasks([_create_task(pool, spec) for spec in specs]):
            if pool.is_distinct(candidate, [*offspring, *archive[: 2 * design_count]]):
                offspring.append(candidate)
        archive[:] = sort_by_fitness(archive + offspring)[:ARCHIVE_SIZE]
        pool.candidates.clear()
        return offspring, score_candidates(offspring)

    config = GeneticConfig(seed=seed, population_size=POPULATION_SIZE, elite_count=ELITE_COUNT)
    state = SearchState(Population(pool.parents, score_candidates(pool.parents)))
    algorithm = GeneticAlgorithm(config, state, seed_suffix="")  # `config` never restarts
    for _ in algorithm.run_generations(breed, StopCriteria(max_generations=generation_count)):
        if budget.is_exhausted():
            break
    return pool.finalise_offspring(sort_by_fitness(_select_diverse(archive, design_count)))


def _create_task(pool: CandidatePool, spec: OffspringSpec[Candidate]) -> CandidateTask:
    """Return the task that builds a random immigrant, a mutant or a crossover child for `spec`."""
    rng = Random(spec.seed)
    is_immigrant = not pool.request.locked_traits and rng.random() < IMMIGRANT_FRACTION
    parents = [] if is_immigrant else list(dict.fromkeys(spec.parents[: rng.randint(1, 2)]))
    if len(parents) == 1 and rng.random() < LOCAL_FRACTION:
        return pool.create_local_task(parents[0], spec.seed)
    return pool.create_exploratory_task(parents, spec.seed)


def _select_diverse(ranked: list[Candidate], count: int) -> list[Candidate]:
    """Greedily select up to `count` of `ranked` that are visibly different from each other."""
    selected: list[Candidate] = []
    for multiplier in DISTANCE_MULTIPLIERS:
        for candidate in ranked:
            if len(selected) == count:
                return selected
            min_distance = multiplier * thumbnails.compute_min_distance(candidate.thumbnail)
            if compute_min_distance(candidate, selected) >= min_distance:
                selected.append(candidate)
    return selected
