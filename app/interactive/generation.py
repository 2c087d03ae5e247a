"""Breeds one generation of visibly distinct offspring from the designs that a user selected."""

import math
from collections.abc import Sequence

from ..design.style import Design, Style
from ..evolution.config import GeneticConfig
from ..evolution.parallel import ParallelMap, make_batched_map
from ..evolution.population import Population, plan_offspring
from ..picture.raster import thumbnails
from .budget import BreedingBudget
from .candidates import CandidatePool, compute_min_distance
from .guided_selection import PreferenceContext, rerank_offspring
from .variation import Candidate, VariationRequest

DEFAULT_GENERATION_SIZE = 12
# Failed, blank and near-duplicate candidates are replaced in at most this many rounds, since a small grammar
# may run out of distinct designs. After each round, candidates that were too far from their parents are
# accepted up to that round's multiple of `max_parent_distance`. 0 accepts none.
DISTANCE_TOLERANCES = (0, 1.2, 1.2, math.inf, math.inf, math.inf)
DEGRADED_DISTANCE_TOLERANCES = (math.inf,) * len(DISTANCE_TOLERANCES)  # for an overloaded server
MAX_ATTEMPTS_PER_SLOT = 2  # candidates bred in one round for each design that the generation still lacks
MIN_OFFSPRING_COUNT = 3  # if fewer are distinct, as in a tiny grammar, smaller differences are accepted


def breed_offspring(
    style: Style,
    selected_designs: Sequence[Design],
    request: VariationRequest,
    seed: str,
    parallel_map: ParallelMap,
    budget: BreedingBudget,
    size: int = DEFAULT_GENERATION_SIZE,
    preference_context: PreferenceContext | None = None,
) -> list[Candidate]:
    """Return the offspring that join `selected_designs` in a generation of at most `size` designs.

    With no `selected_designs` and no `preference_context`, this is the first generation of `seed`.
    """
    # A failed batch is retried task by task, so a user's grammar that hangs would time out twice.
    if budget.batch_count and style.is_built_in:
        parallel_map = make_batched_map(parallel_map, budget.batch_count)
    pool = CandidatePool(style, selected_designs, request, parallel_map, budget)
    offspring = _backfill_offspring(pool, _breed_distinct_offspring(pool, seed, size), size)
    if preference_context and request.subtree_index is None and len(pool.parents) + len(offspring) == size:
        offspring = rerank_offspring(pool, offspring, preference_context, seed)
    return pool.finalise_offspring(offspring)


def _breed_distinct_offspring(pool: CandidatePool, seed: str, size: int) -> list[Candidate]:
    """Breed rounds of candidates until `size` slots are filled. Return the offspring, distant ones last."""
    parents, is_degraded = pool.parents, pool.budget.is_degraded
    # The user's selection is the fitness: all selected designs score equally, and no others breed.
    population, members = Population(parents, [1.0] * len(parents)), list(parents)
    tolerances = DEGRADED_DISTANCE_TOLERANCES if is_degraded else DISTANCE_TOLERANCES
    for round_index, tolerance in enumerate(tolerances):
        if len(members) == size or pool.budget.is_exhausted():
            break
        attempts_per_slot = len(pool.candidates) / max(len(members) - len(parents), 1)
        attempts_per_slot = min(max(attempts_per_slot, 1), MAX_ATTEMPTS_PER_SLOT)
        # A spare candidate may save a round, but on an overloaded server it delays other users.
        task_count = (round if is_degraded else math.ceil)((size - len(members)) * attempts_per_slot)
        config = GeneticConfig(population_size=task_count, elite_count=0, selection="sus")
        specs = plan_offspring(population, config, f"{seed}+{round_index}" if round_index else seed)
        # Exploratory candidates come first, because they are the better use of the distant slots.
        exploratory_count = (
            pool.count_free_distant_slots(members, size) if pool.has_single_parent else len(specs)
        )
        tasks = [
            pool.create_exploratory_task(
                _make_parents_distinct(spec.parents, parents), spec.seed, round_index
            )
            if index < exploratory_count
            else pool.create_local_task(parents[0], spec.seed)
            for index, spec in enumerate(specs)
        ]
        for candidate in pool.run_tasks(tasks):
            if len(members) < size and pool.is_admissible(candidate, members, size):
                members.append(candidate)
        if tolerance:
            _add_distant_candidates(pool, members, size, tolerance * pool.max_parent_distance)
    return sorted(members[len(parents) :], key=pool.is_distant)


def _add_distant_candidates(
    pool: CandidatePool, members: list[Candidate], size: int, max_distance: float
) -> None:
    """Fill `members` up to `size` with unused candidates within `max_distance` of a parent, nearest first."""
    distances = {
        candidate: compute_min_distance(candidate, pool.parents)
        for candidate in pool.candidates
        if candidate not in members
    }
    for candidate in sorted(distances, key=distances.__getitem__):
        if (
            len(members) < size
            and distances[candidate] <= max_distance
            and pool.is_distinct(candidate, members)
        ):
            members.append(candidate)


def _make_parents_distinct(drawn_parents: tuple[Candidate, ...], parents: list[Candidate]) -> list[Candidate]:
    """Return `drawn_parents`, replacing a repeated one with the next of `parents` to force a crossover."""
    if len(parents) < 2:
        return parents
    first_parent, second_parent = drawn_parents
    if second_parent is first_parent:
        second_parent = parents[(parents.index(first_parent) + 1) % len(parents)]
    return [first_parent, second_parent]


def _backfill_offspring(pool: CandidatePool, offspring: list[Candidate], size: int) -> list[Candidate]:
    """Return `offspring` extended towards `size` designs with the most different unused candidates.

    Near-duplicates are added only to reach MIN_OFFSPRING_COUNT, so the generation may stay short.
    """
    if len(members := [*pool.parents, *offspring]) == size:
        return offspring
    spares = [candidate for candidate in pool.candidates if not thumbnails.is_blank(candidate.thumbnail)]
    if not spares and all(thumbnails.is_blank(member.thumbnail) for member in members):
        spares = pool.candidates  # a grammar may draw nothing but solid colours
    while spares and len(members) < size:
        best = max(spares, key=lambda candidate: compute_min_distance(candidate, members))
        has_enough = len(members) - len(pool.parents) >= MIN_OFFSPRING_COUNT
        threshold = thumbnails.compute_min_distance(best.thumbnail) if has_enough else 0
        if compute_min_distance(best, members) <= threshold:
            break
        members.append(best)
    return members[len(pool.parents) :]
