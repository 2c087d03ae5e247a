"""Stores, finds and describes the generations of a lineage. `breeding.py` produces their offspring."""

import time
from dataclasses import dataclass, field, replace
from typing import Any

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Query, with_loader_criteria

from ..db.models.accounts import ShareRow
from ..db.models.designs import DesignRow, GenerationMemberRow, GenerationRow, LineageRow
from ..db.repository import Repository
from ..design.batch import check_batch_size
from ..design.style import Style
from ..errors import ConflictError, InputError, NotFoundError
from ..interactive.variation import Candidate, VariationRequest
from . import designs, similarity
from .context import ServiceContext
from .designs import DesignEntry

MAX_INLINE_SVG_LENGTH = 100_000  # characters. A longer SVG is fetched separately, so the browser caches it
_INLINE_SVGS_ONLY = with_loader_criteria(DesignRow, func.length(DesignRow.svg) <= MAX_INLINE_SVG_LENGTH)


@dataclass
class Generation:
    """One generation. `picks` are the ids selected in its parent, and `pictures` maps ids to inline SVGs."""

    id: str
    parent: str | None
    number: int
    picks: list[str]
    request: dict[str, Any]
    designs: list[DesignEntry]
    pictures: dict[str, str] = field(default_factory=dict)


def add_generation(
    repository: Repository,
    lineage: LineageRow,
    parent: GenerationRow | None,
    request: dict[str, Any],
    selected_ids: list[str],
    style: Style,
    offspring: list[Candidate],
) -> Generation:
    """Store the designs of `selected_ids` followed by `offspring` as the current generation of `lineage`.

    A retried idempotent request returns the generation that it stored before.
    """
    generation_id = repository.allocate_id()
    if existing := repository.find(GenerationRow, generation_id):
        return describe_generation(existing)
    check_batch_size(offspring)
    design_rows = [repository.get(DesignRow, design_id) for design_id in selected_ids]
    design_rows += similarity.save_candidates(repository, style, offspring)
    generation = GenerationRow(
        id=generation_id,
        lineage_id=lineage.id,
        parent_id=parent and parent.id,
        number=parent.number + 1 if parent else 1,
        selected_ids=selected_ids,
        request=request,
        members=[GenerationMemberRow(position=index, design=row) for index, row in enumerate(design_rows)],
    )
    repository.add(generation)
    lineage.current_generation_id, lineage.updated = generation.id, time.time()
    return describe_generation(generation)


def query_generations(repository: Repository, lineage_id: str) -> Query[GenerationRow]:
    """Return an unordered query of the generations of `lineage_id`."""
    return repository.query(GenerationRow, use_owner_index=False).filter_by(lineage_id=lineage_id)


def find_generation(
    repository: Repository, lineage: LineageRow, selected_ids: list[str], generation_id: str | None
) -> GenerationRow:
    """Return a generation of `lineage` that contains all of `selected_ids`.

    It is `generation_id` if given; otherwise the current generation if it qualifies, or else the newest.
    """
    generation = repository.find(GenerationRow, generation_id or lineage.current_generation_id)
    if generation and generation.lineage_id == lineage.id and _contains_designs(generation, selected_ids):
        return generation
    if not selected_ids:
        raise NotFoundError(f"This lineage has no generation {generation_id!r:.60}.")
    if not generation_id:
        query = query_generations(repository, lineage.id).order_by(GenerationRow.created.desc())
        for design_id in selected_ids:
            containing_ids = select(GenerationMemberRow.generation_id).filter_by(design_id=design_id)
            query = query.filter(GenerationRow.id.in_(containing_ids))
        if generation := query.first():
            return generation
    raise InputError("The picks must be designs from one generation of this lineage.")


def load_style(repository: Repository, generation: GenerationRow) -> Style:
    """Return the style that the designs of `generation` share."""
    if not generation.members:
        raise ConflictError("Every design of this generation was deleted. Go back to another.")
    return designs.load_style(repository, generation.members[0].design)


def compute_next_seed(repository: Repository, lineage: LineageRow) -> str:
    """Return the seed for the next generation of `lineage`, from its own seed and its generation count."""
    generation_count = query_generations(repository, lineage.id).with_entities(func.count()).scalar()
    return f"{lineage.seed}@{generation_count}"


def serialise_request(variation_request: VariationRequest, size: int) -> dict[str, Any]:
    """Return a generation's `request`. Its keys are stored, and returned by the REST API."""
    return {
        "strength": variation_request.mutation_strength,
        "locks": sorted(variation_request.locked_traits),
        "part": variation_request.subtree_index,
        "size": size,
    }


def describe_generation(row: GenerationRow) -> Generation:
    """Convert `row` to its REST representation, without SVGs."""
    entries = [designs.build_entry(member.design) for member in row.members]
    return Generation(row.id, row.parent_id, row.number, row.selected_ids, row.request, entries)


def attach_svgs(
    context: ServiceContext, generation: Generation, include_selected: bool = False
) -> Generation:
    """Return `generation` with the SVGs of its offspring inline, and with `include_selected` of all designs.

    Serving each SVG in its own request would take a third of the server's time for a generation.
    """
    ids = [
        design.id for design in generation.designs if include_selected or design.id not in generation.picks
    ]
    with context.read() as repository:
        rows = repository.get_many(DesignRow, ids, designs.LOAD_CONTENT, _INLINE_SVGS_ONLY)
    return replace(
        generation, pictures={row.id: designs.serialise_svg(row, omit_metadata=True) for row in rows}
    )


def delete_preview(repository: Repository, parent: GenerationRow, generation_id: str) -> None:
    """Delete `generation_id` only if it is a child of `parent` with no selection and no children."""
    preview = repository.find(GenerationRow, generation_id)
    if preview is None or preview.parent_id != parent.id or preview.selected_ids:
        return
    if query_generations(repository, parent.lineage_id).filter_by(parent_id=generation_id).first() is None:
        delete_member_designs(repository, GenerationRow.id == generation_id, parent.created)
        repository.delete(preview)


def delete_member_designs(
    repository: Repository, generation_filter: ColumnElement[bool], created_since: float
) -> None:
    """Delete the designs of the generations that match `generation_filter`.

    A design is kept if it is older than `created_since`, in another generation, a favourite, named or shared.
    """
    member_ids = select(GenerationMemberRow.design_id).join(GenerationRow)
    is_used_elsewhere = member_ids.where(
        ~generation_filter, GenerationMemberRow.design_id == DesignRow.id
    ).exists()
    repository.query(DesignRow, use_owner_index=False).filter(
        DesignRow.id.in_(member_ids.where(generation_filter)),
        ~is_used_elsewhere,
        ~DesignRow.favourite,
        DesignRow.name == "",
        DesignRow.created >= created_since,
        DesignRow.id.not_in(select(ShareRow.design_id)),
    ).delete()


def _contains_designs(generation: GenerationRow, design_ids: list[str]) -> bool:
    return not design_ids or {member.design_id for member in generation.members}.issuperset(design_ids)
