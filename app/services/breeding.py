"""Adds a generation to a lineage: by breeding from selected designs, by autopilot, or with new parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from ..db.models.designs import DesignRow, GenerationRow, LineageRow
from ..db.models.preferences import PreferenceObservationRow
from ..design.batch import make_size_limited_map
from ..design.style import Design, Style
from ..errors import ConflictError, InputError, unwrap_results
from ..interactive import autopilot
from ..interactive.generation import breed_offspring
from ..interactive.variation import ROOT_SUBTREE_INDEX, Candidate, VariationRequest, remap_design
from ..jobs.admission import SpeculativeExecutor
from ..picture.raster.features import Features
from ..settings import get_settings
from . import designs, generations, preferences
from .breeding_budget import WallClockBudget
from .context import ServiceContext
from .generations import Generation
from .grammar_loading import build_style, load_source


@dataclass(frozen=True)
class BreedRequest:
    """A click, resolved against the database. Equal requests can share their offspring."""

    lineage_id: str
    seed: str
    parent_generation_id: str
    selected_ids: list[str]
    variation: VariationRequest
    size: int
    style: Style = field(compare=False)
    selected_designs: list[Design] = field(compare=False)
    observation: PreferenceObservationRow | None = field(compare=False)
    current_generation_id: str = field(compare=False)  # the lineage's, when the request was resolved


def breed_generation(
    context: ServiceContext,
    lineage_id: str,
    selected_ids: Sequence[str],
    variation: VariationRequest,
    generation_id: str | None = None,
) -> Generation:
    """Add a generation of `selected_ids` and their offspring, or of random designs if none is selected.

    `generation_id` names the generation that the selection was made in.
    """
    request = _resolve_request(context, lineage_id, selected_ids, variation, generation_id)
    breed = partial(_breed_request, context, request)
    offspring = context.caches.prefetch.get_or_compute(context.user_id, request, breed)
    stored_request = generations.serialise_request(variation, request.size)
    with context.write() as repository:
        lineage = repository.get(LineageRow, lineage_id)
        parent = repository.get(GenerationRow, request.parent_generation_id)
        # After a double click, the latest generation already answers the same request for the same parent.
        latest = repository.get(GenerationRow, lineage.current_generation_id)
        is_duplicate = (latest.parent_id, latest.selected_ids, latest.request) == (
            parent.id,
            request.selected_ids,
            stored_request,
        ) and latest.id != (generation_id or request.current_generation_id)
        if is_duplicate and not context.idempotency_key:
            return generations.describe_generation(latest)
        generation = generations.add_generation(
            repository, lineage, parent, stored_request, request.selected_ids, request.style, offspring
        )
        preferences.record_observation(repository, request.observation)
        return generation


def prefetch_generation(
    context: ServiceContext,
    lineage_id: str,
    selected_ids: Sequence[str],
    variation: VariationRequest,
    generation_id: str | None = None,
) -> None:
    """Breed and cache the offspring for a likely `breed_generation` call, if the server is idle.

    Nothing is stored or learned unless that call follows.
    """
    if not context.load_monitor.is_idle:
        return
    request = _resolve_request(context, lineage_id, selected_ids, variation, generation_id)
    if request.parent_generation_id != request.current_generation_id:  # the click arrived before its hint
        return
    executor = SpeculativeExecutor(context.executor, context.load_monitor)
    breed = partial(_breed_request, replace(context, executor=executor), request)
    context.caches.prefetch.run_prefetch(context.user_id, request, executor, breed)


def run_autopilot(
    context: ServiceContext,
    lineage_id: str,
    target_features: Features | None,
    variation: VariationRequest,
    generation_count: int,
    generation_id: str | None = None,
) -> Generation:
    """Evolve `generation_id` for up to `generation_count` generations, and add the best designs as one.

    Fitness is similarity to `target_features`, or if that is None, the user's predicted preference.
    """
    with context.read() as repository:
        lineage = repository.get(LineageRow, lineage_id)
        parent = generations.find_generation(repository, lineage, [], generation_id)
        style, size = generations.load_style(repository, parent), parent.request["size"]
        seed = generations.compute_next_seed(repository, lineage)
        initial_designs = [designs.build_design(member.design) for member in parent.members]
    fitness = (
        preferences.require_model(context, lineage_id).predict_utility
        if target_features is None
        else autopilot.make_similarity_fitness(target_features)
    )
    parallel_map = make_size_limited_map(context.batch_executor)
    budget = WallClockBudget(time_limit_seconds=get_settings().autopilot_seconds)
    best_designs = autopilot.run_autopilot(
        style, initial_designs, fitness, variation, seed, parallel_map, budget, size, generation_count
    )
    if not best_designs:
        raise ConflictError("Autopilot produced only blank pictures in this style.")
    stored_request = generations.serialise_request(variation, size)
    with context.write() as repository:
        lineage = repository.get(LineageRow, lineage_id)
        return generations.add_generation(
            repository, lineage, parent, stored_request, [], style, best_designs
        )


def update_parameters(
    context: ServiceContext,
    lineage_id: str,
    parameters: Mapping[str, Any],
    generation_id: str | None = None,
    replaced_generation_id: str | None = None,
) -> Generation:
    """Add a copy of `generation_id` with changed `parameters`. A value of None restores the default.

    `replaced_generation_id` names an earlier preview of the same generation, which is deleted.
    """
    with context.read() as repository:
        lineage = repository.get(LineageRow, lineage_id)
        parent = generations.find_generation(repository, lineage, [], generation_id)
        old_style = generations.load_style(repository, parent)
        chromosomes = [member.design.codons for member in parent.members]
    merged = {
        name: value for name, value in {**old_style.parameters, **parameters}.items() if value is not None
    }
    new_style = build_style(context, load_source(context, old_style.source), merged)
    arguments = [(old_style, new_style, codons) for codons in chromosomes]
    remapped = unwrap_results(make_size_limited_map(context.executor)(remap_design, arguments))
    with context.write() as repository:
        lineage = repository.get(LineageRow, lineage_id)
        if replaced_generation_id:
            generations.delete_preview(repository, parent, replaced_generation_id)
        return generations.add_generation(
            repository, lineage, parent, parent.request, [], new_style, remapped
        )


def _resolve_request(
    context: ServiceContext,
    lineage_id: str,
    selected_ids: Sequence[str],
    variation: VariationRequest,
    generation_id: str | None,
) -> BreedRequest:
    """Validate the arguments of `breed_generation`, and load what breeding needs."""
    selected_ids = list(dict.fromkeys(selected_ids))
    if variation.subtree_index not in (None, ROOT_SUBTREE_INDEX) and len(selected_ids) != 1:
        raise InputError(f"part requires exactly one design in picks, got {len(selected_ids)}.")
    with context.read() as repository:
        lineage = repository.get(LineageRow, lineage_id)
        parent = generations.find_generation(repository, lineage, selected_ids, generation_id)
        rows = [repository.get(DesignRow, design_id, designs.LOAD_CONTENT) for design_id in selected_ids]
        style, size = generations.load_style(repository, parent), parent.request["size"]
        seed = generations.compute_next_seed(repository, lineage)
        member_ids = [member.design_id for member in parent.members]
    if len(selected_ids) >= size:
        raise InputError(f"picks must have at most {size - 1} designs (count - 1), got {len(selected_ids)}.")
    # "Surprise me" with locks selects a design only for its locked traits, which expresses no preference.
    preferred_ids = [] if variation.subtree_index == ROOT_SUBTREE_INDEX else selected_ids
    return BreedRequest(
        lineage_id,
        seed,
        parent.id,
        selected_ids,
        variation,
        size,
        style,
        [designs.build_design(row) for row in rows],
        preferences.build_observation(context, lineage_id, parent.id, member_ids, preferred_ids),
        lineage.current_generation_id,
    )


def _breed_request(context: ServiceContext, request: BreedRequest) -> list[Candidate]:
    """Return the offspring for `request`, under a budget that reflects the server's load."""
    # Guided selection occupies every core. An overloaded server skips it, but still records the observation.
    is_degraded, preference_context = context.load_monitor.is_overloaded, None
    if request.selected_ids and not is_degraded:
        preference_context = preferences.build_preference_context(
            context, request.lineage_id, request.observation
        )
    return breed_offspring(
        request.style,
        request.selected_designs,
        request.variation,
        request.seed,
        make_size_limited_map(context.executor),
        WallClockBudget(is_degraded),
        request.size,
        preference_context,
    )
