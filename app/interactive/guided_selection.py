"""Preference-guided selection: breeds more candidates than a generation holds, and selects among them."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from random import Random

import numpy as np

from .candidates import CandidatePool, CandidateTask
from .preference_model import PreferenceModel
from .trait_transfer import TraitSource, generate_with_palette, has_library_palette
from .variation import Candidate

EXPLORATION_FRACTION = 0.2  # of the offspring, which the model never selects
MAX_CANDIDATES_PER_SLOT = 20
FIRST_GENERATION_WEIGHT = 2.5  # of the budget: only the model guides it, and the whole lineage depends on it
TEXT_OVERLAY_WEIGHT = 0.7  # of the budget, because the overlay is still to be added
EXTRA_DISTANT_FRACTION = 0.15  # of the offspring, which may also be distant at full confidence
TOP_CANDIDATE_COUNT = 3  # the parents of each round after the first
ROUND_COUNT, MIN_ROUND_SIZE = 3, 6
# For the offspring of top candidates. The rest are exploratory mutations.
LOCAL_PROBABILITY, CROSSOVER_PROBABILITY = 0.3, 0.2
POSTERIOR_SAMPLE_COUNT = 300


@dataclass(frozen=True)
class PreferenceContext:
    """What is known about the preferences of the user for whom a generation is bred."""

    model: PreferenceModel
    palette_sources: Sequence[TraitSource] = ()  # the final designs of the user's latest lineages


def rerank_offspring(
    pool: CandidatePool, offspring: list[Candidate], context: PreferenceContext, seed: str
) -> list[Candidate]:
    """Return `offspring` with some replaced by the candidates that the model of `context` prefers.

    The number replaced is proportional to the model's confidence.
    """
    model, offspring_count = context.model, len(offspring)
    exploration_count = max(round(EXPLORATION_FRACTION * offspring_count), 1)
    replaced_count = round(model.confidence * (offspring_count - exploration_count))
    if not replaced_count:
        return offspring
    _breed_extra_candidates(pool, context, offspring_count + len(pool.parents), seed)
    pool.local_fraction -= EXTRA_DISTANT_FRACTION * model.confidence
    retained = Random(seed).sample(offspring, offspring_count - replaced_count)
    selected = _select_by_expected_improvement(pool, retained, offspring_count, model, seed)
    # The model's choices may make so many other candidates inadmissible that slots stay empty.
    return sorted(selected, key=pool.is_distant) if len(selected) == offspring_count else offspring


def _breed_extra_candidates(pool: CandidatePool, context: PreferenceContext, size: int, seed: str) -> None:
    """Add candidates to `pool` within its budget: first from the parents, then from the top candidates."""
    confidence = context.model.confidence
    weight = TEXT_OVERLAY_WEIGHT if pool.style.has_text_overlay else 1
    weight *= 1 if pool.parents else FIRST_GENERATION_WEIGHT
    pool.budget.start_guided_phase(size * weight, confidence)
    max_count = confidence * MAX_CANDIDATES_PER_SLOT * size
    for round_index in range(ROUND_COUNT):
        affordable_count = pool.budget.estimate_remaining_candidates(len(pool.candidates))
        remaining_count = int(min(affordable_count, max_count - len(pool.candidates)))
        if remaining_count < MIN_ROUND_SIZE:
            break
        task_count = max(remaining_count // (ROUND_COUNT - round_index), MIN_ROUND_SIZE)
        seeds = [f"{seed}~{round_index}/{index}" for index in range(task_count)]
        if round_index:
            pool.run_tasks(_create_top_candidate_tasks(pool, context.model, seeds))
        else:
            pool.run_tasks(_create_initial_tasks(pool, context, seeds))


def _create_initial_tasks(
    pool: CandidatePool, context: PreferenceContext, seeds: list[str]
) -> list[CandidateTask]:
    """Return a task per seed. All are exploratory, because the poor results will not be shown.

    A first generation reuses the palettes of `context` where the styles allow it.
    """
    sources = [source for source in context.palette_sources if has_library_palette(source.style)]
    if sources and not pool.parents and has_library_palette(pool.style):
        return [CandidateTask(generate_with_palette, pair) for pair in zip(cycle(sources), seeds)]
    parent_count = min(len(pool.parents), 2)
    return [
        pool.create_exploratory_task(Random(seed).sample(pool.parents, parent_count), seed) for seed in seeds
    ]


def _create_top_candidate_tasks(
    pool: CandidatePool, model: PreferenceModel, seeds: list[str]
) -> list[CandidateTask]:
    """Return a task per seed that breeds from the distinct candidates of highest predicted utility."""
    candidates = [*pool.parents, *pool.candidates]
    utilities = model.predict_utility(np.stack([candidate.features for candidate in candidates]))
    top_candidates: list[Candidate] = []
    for index in np.argsort(-utilities):
        if len(top_candidates) < TOP_CANDIDATE_COUNT and pool.is_distinct(candidates[index], top_candidates):
            top_candidates.append(replace(candidates[index], pending_text=""))
    tasks = []
    for seed in seeds if top_candidates else []:
        rng = Random(f"way {seed}")  # the prefix determines seeded results
        parents, draw = rng.sample(top_candidates, min(len(top_candidates), 2)), rng.random()
        if draw < LOCAL_PROBABILITY:
            tasks.append(pool.create_local_task(parents[0], seed))
        else:
            is_crossover = draw > 1 - CROSSOVER_PROBABILITY
            tasks.append(pool.create_exploratory_task(parents[: 1 + is_crossover], seed))
    return tasks


def _select_by_expected_improvement(
    pool: CandidatePool, retained: list[Candidate], offspring_count: int, model: PreferenceModel, seed: str
) -> list[Candidate]:
    """Extend `retained` to `offspring_count`, greedily maximising the generation's expected best utility.

    That objective rewards uncertainty and diversity as well as a high predicted utility.
    """
    members, size = [*pool.parents, *retained], len(pool.parents) + offspring_count
    candidates = [*members, *(candidate for candidate in pool.candidates if candidate not in retained)]
    features = np.stack([candidate.features for candidate in candidates])
    samples = model.sample_posterior(
        features, POSTERIOR_SAMPLE_COUNT, zlib.crc32(seed.encode(errors="replace"))
    )
    best_utilities = samples[:, : len(members)].max(axis=1)
    remaining_indexes = list(range(len(members), len(candidates)))

    while remaining_indexes and len(members) < size:
        improvements = np.logaddexp(0, samples[:, remaining_indexes] - best_utilities[:, None]).mean(axis=0)
        index = remaining_indexes.pop(int(improvements.argmax()))
        if pool.is_admissible(candidates[index], members, size):
            members.append(candidates[index])
            best_utilities = np.maximum(best_utilities, samples[:, index])
    return members[len(pool.parents) :]
