"""The pool of candidates bred for one generation, and the criteria for selecting among them.

A local candidate is a small mutation that should resemble its parent. An exploratory one is a crossover or
a large mutation. Any candidate whose thumbnail is too far from a single parent's counts as distant.
"""

import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from ..design.style import Design, Style
from ..errors import SvgardenError, unwrap_results
from ..evolution.parallel import ParallelMap
from ..picture.raster import thumbnails
from .budget import BreedingBudget
from .variation import (
    ROOT_SUBTREE_INDEX,
    Candidate,
    VariationRequest,
    add_text_overlay,
    breed_exploratory_offspring,
    breed_local_offspring,
    evaluate_design,
)

LOCAL_FRACTION = 0.6  # of a single parent's offspring, which must not be distant
STEP_SCALE_CORRECTION = (
    3  # the factor by which near-duplicates raise the step scale and distant ones lower it
)
MAX_STEP_SCALE = 10
RETRY_STRENGTH_INCREMENT = 0.15
MIN_SUBTREE_DISTANCE = 0.3  # a user who resamples one subtree looks at that part, however small it is


@dataclass(frozen=True)
class CandidateTask:
    """A picklable call of `function(style, *arguments)`, which returns one candidate."""

    function: Callable[..., Candidate]
    arguments: tuple[Any, ...]

    def __call__(self, style: Style) -> Candidate:
        return self.function(style, *self.arguments)


class CandidatePool:
    """Breeds candidates of `style` from `selected_designs` through `parallel_map`, and collects them."""

    def __init__(
        self,
        style: Style,
        selected_designs: Sequence[Design],
        request: VariationRequest,
        parallel_map: ParallelMap,
        budget: BreedingBudget,
    ):
        self.style, self.request, self.budget, self._parallel_map = style, request, budget, parallel_map
        parent_arguments = [(style, design) for design in selected_designs]
        self.parents = unwrap_results(parallel_map(evaluate_design, parent_arguments))
        self._task_timeout_seconds = budget.compute_task_timeout()
        self.max_parent_distance = request.compute_max_parent_distance(self.parents)
        self.local_fraction = LOCAL_FRACTION
        self.candidates: list[Candidate] = []
        self.errors: list[SvgardenError] = []
        self._is_distant_cache: dict[Candidate, bool] = {}
        step_scales = [design.mutation_step_scale for design in selected_designs]
        self._step_scale = statistics.geometric_mean(step_scales or [1])

    @property
    def has_single_parent(self) -> bool:
        """Whether the offspring should resemble one parent, so that `max_parent_distance` applies."""
        return self.max_parent_distance < math.inf

    def create_local_task(self, parent: Candidate, seed: str) -> CandidateTask:
        """Return a task that applies a creep mutation to `parent`, at the current step scale."""
        base_rate = self._step_scale * (0.05 + 1.2 * self.request.mutation_strength)
        mutation_rate = base_rate * 2 ** Random(seed).uniform(-0.7, 0.7)
        return CandidateTask(breed_local_offspring, (parent, self.request, mutation_rate, seed))

    def create_exploratory_task(
        self, parents: list[Candidate], seed: str, retry_count: int = 0
    ) -> CandidateTask:
        """Return a task that crosses or mutates `parents`, at a strength that rises with `retry_count`."""
        strength = min(self.request.mutation_strength + RETRY_STRENGTH_INCREMENT * retry_count, 1)
        request = replace(self.request, mutation_strength=strength)
        return CandidateTask(breed_exploratory_offspring, (parents, request, seed))

    def run_tasks(self, tasks: Sequence[CandidateTask]) -> list[Candidate]:
        """Run `tasks`, add their results to `candidates` or `errors`, and return the new candidates.

        The visible effect of a creep mutation depends on the design, so each call adapts the step scale.
        """
        arguments = [(task, self.style) for task in tasks]
        results = self._parallel_map(CandidateTask.__call__, arguments, self._task_timeout_seconds)
        new_candidates, step_corrections = [], []
        for task, result in zip(tasks, results, strict=True):
            if isinstance(result, SvgardenError):
                self.errors.append(result)
                continue
            new_candidates.append(result)
            if task.function is breed_local_offspring:
                step_corrections.append(self._compute_step_correction(result, parent=task.arguments[0]))
        if step_corrections:
            step_scale = self._step_scale * STEP_SCALE_CORRECTION ** statistics.fmean(step_corrections)
            self._step_scale = min(max(step_scale, 1 / MAX_STEP_SCALE), MAX_STEP_SCALE)
        self.candidates += new_candidates
        return new_candidates

    def is_distinct(self, candidate: Candidate, members: Sequence[Candidate]) -> bool:
        """Return whether `candidate` is not blank and differs visibly from all of `members`."""
        if thumbnails.is_blank(candidate.thumbnail):
            return False
        threshold = MIN_SUBTREE_DISTANCE
        if self.request.subtree_index in (None, ROOT_SUBTREE_INDEX):
            threshold = thumbnails.compute_min_distance(candidate.thumbnail)
        return compute_min_distance(candidate, members) >= threshold

    def is_admissible(self, candidate: Candidate, members: Sequence[Candidate], size: int) -> bool:
        """Return whether `candidate` may join `members` in a generation of `size` designs."""
        if self.is_distant(candidate) and self.count_free_distant_slots(members, size) <= 0:
            return False
        return self.is_distinct(candidate, members)

    def count_free_distant_slots(self, members: Sequence[Candidate], size: int) -> int:
        """Return how many more distant candidates may join `members` in a generation of `size` designs."""
        distant_slot_count = round((1 - self.local_fraction) * (size - len(self.parents)))
        return distant_slot_count - sum(map(self.is_distant, members))

    def is_distant(self, candidate: Candidate) -> bool:
        """Return whether `candidate` is further than `max_parent_distance` from its single parent."""
        if candidate not in self._is_distant_cache:
            self._is_distant_cache[candidate] = (
                self.has_single_parent
                and compute_min_distance(candidate, self.parents) > self.max_parent_distance
            )
        return self._is_distant_cache[candidate]

    def finalise_offspring(self, offspring: list[Candidate]) -> list[Candidate]:
        """Return `offspring` with their text overlay and the adapted step scale.

        Raises the first task's error if tasks failed and no offspring remain.
        """
        if self.style.has_text_overlay and offspring:
            self.errors.clear()  # errors of discarded candidates would not explain a failed overlay
            offspring = self.run_tasks([CandidateTask(add_text_overlay, (child,)) for child in offspring])
        if self.errors and not offspring:
            raise self.errors[0]
        return [replace(child, mutation_step_scale=self._step_scale) for child in offspring]

    def _compute_step_correction(self, candidate: Candidate, parent: Candidate) -> int:
        """Return 1 if `candidate` is a near-duplicate of `parent`, -1 if it is distant, and otherwise 0."""
        distance = thumbnails.compute_rms_distance(candidate.thumbnail, parent.thumbnail)
        is_near_duplicate = distance < thumbnails.compute_min_distance(candidate.thumbnail)
        return is_near_duplicate - (distance > self.max_parent_distance)


def compute_min_distance(candidate: Candidate, others: Sequence[Candidate]) -> float:
    """Return the thumbnail distance from `candidate` to the nearest of `others`, or 255 if there are none."""
    distances = (thumbnails.compute_rms_distance(candidate.thumbnail, other.thumbnail) for other in others)
    return min(distances, default=255.0)
