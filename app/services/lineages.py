"""Creates, reads, updates and deletes lineages. A lineage is a tree of generations."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from sqlalchemy import select

from ..db.models.designs import GenerationMemberRow, GenerationRow, LineageRow
from ..design.batch import generate_seed, make_size_limited_map
from ..design.style import Design, Style
from ..interactive.generation import DEFAULT_GENERATION_SIZE, breed_offspring
from ..interactive.variation import VariationRequest
from . import designs, generations, grammar_loading, grammars, preferences
from .breeding_budget import WallClockBudget
from .context import ServiceContext
from .generations import Generation
from .grammars import GrammarRecord

# Correlated subqueries for the id of a generation's first design. They are built once, since that is slow.
_FIRST_MEMBER_ID = select(GenerationMemberRow.design_id).order_by(GenerationMemberRow.position).limit(1)
_GENERATION_THUMBNAIL_ID = _FIRST_MEMBER_ID.filter_by(generation_id=GenerationRow.id).scalar_subquery()
_LINEAGE_THUMBNAIL_ID = _FIRST_MEMBER_ID.filter_by(
    generation_id=LineageRow.current_generation_id
).scalar_subquery()


@dataclass
class Lineage:
    """A lineage with one of its generations. `grammar` is null if all of that one's designs were deleted."""

    id: str
    name: str
    seed: str
    grammar: GrammarRecord | None
    generation: Generation


@dataclass
class LineageEntry:
    """A lineage in a list. `cover` is the id of the design to use as its thumbnail."""

    id: str
    name: str
    updated: float
    cover: str | None


@dataclass
class TreeNode:
    """A generation in a lineage's tree. `cover` is the id of the design to use as its thumbnail."""

    id: str
    parent: str | None
    number: int
    cover: str | None


def create_lineage(
    context: ServiceContext,
    grammar_id: str,
    seed: str | None,
    parameters: Mapping[str, Any],
    size: int = DEFAULT_GENERATION_SIZE,
) -> Lineage:
    """Create a lineage whose first generation is `size` random designs of `grammar_id` with `parameters`."""
    style = grammar_loading.build_style(context, grammars.load_grammar(context, grammar_id), parameters)
    return _initialise_lineage(context, style, [], [], seed, size)


def create_from_design(
    context: ServiceContext, design_id: str, seed: str | None, size: int = DEFAULT_GENERATION_SIZE
) -> Lineage:
    """Create a lineage whose first generation is the design `design_id` and its offspring."""
    style, design = designs.load_design(context, design_id)
    return _initialise_lineage(context, style, [design_id], [design], seed, size)


def get_lineage(context: ServiceContext, lineage_id: str, generation_id: str | None = None) -> Lineage:
    """Return the lineage with the generation `generation_id`, by default its current one."""
    with context.read() as repository:
        lineage = repository.get(LineageRow, lineage_id)
        row = generations.find_generation(repository, lineage, [], generation_id)
        source = generations.load_style(repository, row).source if row.members else None
        generation = generations.describe_generation(row)
    # Parsing may wait for a worker, so it is outside the transaction.
    grammar = grammar_loading.load_source(context, source) if source else None
    grammar_record = grammars.describe_grammar(grammar.name, grammar) if grammar else None
    return Lineage(lineage.id, lineage.name, lineage.seed, grammar_record, generation)


def list_lineages(context: ServiceContext, limit: int, offset: int) -> list[LineageEntry]:
    """Return one page of the user's lineages, most recently updated first."""
    with context.read() as repository:
        query = repository.query(LineageRow).order_by(LineageRow.updated.desc())
        rows = query.with_entities(LineageRow.id, LineageRow.name, LineageRow.updated, _LINEAGE_THUMBNAIL_ID)
        return [LineageEntry(*row) for row in rows.limit(limit).offset(offset)]


def list_tree_nodes(context: ServiceContext, lineage_id: str) -> list[TreeNode]:
    """Return every generation of the lineage, oldest first."""
    with context.read() as repository:
        repository.get(LineageRow, lineage_id)
        rows = generations.query_generations(repository, lineage_id).with_entities(
            GenerationRow.id, GenerationRow.parent_id, GenerationRow.number, _GENERATION_THUMBNAIL_ID
        )
        return [TreeNode(*row) for row in rows.order_by(GenerationRow.created)]


def update_lineage(
    context: ServiceContext, lineage_id: str, name: str | None, generation_id: str | None
) -> Lineage:
    """Set the lineage's `name` and its current generation, where given. Undo sets the parent generation."""
    with context.write() as repository:
        lineage = repository.get(LineageRow, lineage_id)
        lineage.name = (name or "").strip() or lineage.name
        lineage.current_generation_id = generations.find_generation(repository, lineage, [], generation_id).id
    return get_lineage(context, lineage_id)


def delete_lineage(context: ServiceContext, lineage_id: str) -> None:
    """Delete the lineage and the designs that it created, except any still in use, named or favourite."""
    with context.write() as repository:
        lineage = repository.get(LineageRow, lineage_id)
        generations.delete_member_designs(repository, GenerationRow.lineage_id == lineage_id, lineage.created)
        repository.delete(lineage)


def _initialise_lineage(
    context: ServiceContext,
    style: Style,
    parent_ids: list[str],
    parents: list[Design],
    seed: str | None,
    size: int,
) -> Lineage:
    """Breed the first generation from `parents`, and store it with a new lineage."""
    # An explicit seed gives every user the same first generation, so neither load nor preferences affect it.
    is_degraded = seed is None and context.load_monitor.is_overloaded
    preference_context = (
        preferences.build_preference_context(context) if seed is None and not is_degraded else None
    )
    seed = generate_seed() if seed is None else seed
    variation_request, parallel_map = VariationRequest(), make_size_limited_map(context.executor)
    offspring = breed_offspring(
        style,
        parents,
        variation_request,
        seed,
        parallel_map,
        WallClockBudget(is_degraded),
        size,
        preference_context,
    )
    with context.write() as repository:
        lineage_id = repository.allocate_id()
        if repository.find(LineageRow, lineage_id) is None:
            name = PurePath(style.source.file.name).stem
            lineage = repository.add(
                LineageRow(id=lineage_id, name=name, seed=seed, current_generation_id="")
            )
            repository.flush()
            request = generations.serialise_request(variation_request, size)
            generations.add_generation(repository, lineage, None, request, parent_ids, style, offspring)
    return get_lineage(context, lineage_id)
