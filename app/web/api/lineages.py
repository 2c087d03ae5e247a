"""API routes for lineages, and for breeding their generations."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import Field

from ...errors import InputError
from ...interactive.generation import DEFAULT_GENERATION_SIZE
from ...interactive.variation import VariationRequest
from ...services import breeding, lineages
from ...services.generations import Generation, attach_svgs
from ...services.lineages import Lineage, LineageEntry, TreeNode
from ..dependencies import RequestContext
from ..schemas import ItemList, Limit, Offset, Seed, ShortText, StrictModel, configure_example

router = APIRouter(prefix="/lineages", tags=["lineages"])

MAX_GENERATION_SIZE = 48

IncludePictures = Annotated[
    bool, Query(description="Send the new designs' plain SVGs too, as `pictures`, by id, unless very long")
]


class LineageRequest(StrictModel):
    """The origin of a new lineage: a `grammar` with its `parameters`, or a `design`."""

    model_config = configure_example(grammar="geometric", seed="moss")

    grammar: ShortText | None = Field(None, examples=["geometric"])
    design: ShortText | None = Field(None, description="A design to start from, in place of `grammar`")
    seed: Seed | None = None
    parameters: dict[str, Any] = Field({})
    count: int = Field(
        DEFAULT_GENERATION_SIZE, ge=2, le=MAX_GENERATION_SIZE, description="Designs in each generation"
    )


class GenerationRequest(StrictModel):
    """The parents of the next generation, and how to vary them."""

    model_config = configure_example(picks=["DESIGN_ID"], strength=0.35, locks=["palette"])

    picks: list[ShortText] = Field(
        max_length=MAX_GENERATION_SIZE, description="The parents' ids. An empty list gives random designs"
    )
    strength: float = Field(VariationRequest.mutation_strength, ge=0, le=1, description="Mutation strength")
    locks: list[ShortText] = Field(
        [], max_length=8, description="Traits to keep: palette, layout, motif, texture"
    )
    part: int | None = Field(
        None, ge=0, description="Resample only this `data-part`. 0 resamples all unlocked traits"
    )
    generation: ShortText | None = Field(
        None, description="The generation to branch from. By default, one that contains `picks`"
    )

    def to_variation_request(self) -> VariationRequest:
        """Return `strength`, `locks` and `part` as the services' type."""
        return VariationRequest(self.strength, frozenset(self.locks), self.part)


class ParameterUpdate(StrictModel):
    """New parameter values for the designs of `generation`, or of the current generation."""

    model_config = configure_example(parameters={"headline": "Hello"})

    parameters: dict[str, Any] = Field(description="The values to change. null restores the default")
    generation: ShortText | None = None
    replaces: ShortText | None = Field(
        None, description="An earlier restyling of that generation, to delete unless it has been bred from"
    )


class LineageUpdate(StrictModel):
    """The fields of a lineage to change."""

    model_config = configure_example(name="Blog headers")

    name: ShortText | None = None
    generation: ShortText | None = Field(
        None, description="The generation to make current. To undo, send the current one's parent"
    )


@router.post("", status_code=201)
def start_lineage(context: RequestContext, body: LineageRequest) -> Lineage:
    """Create a lineage and its first generation."""
    seed = None if body.seed is None else str(body.seed)
    if body.grammar is not None and body.design is None:
        return lineages.create_lineage(context, body.grammar, seed, body.parameters, body.count)
    if body.design is not None and body.grammar is None and not body.parameters:
        return lineages.create_from_design(context, body.design, seed, body.count)
    raise InputError("Give either a grammar, with any parameters, or a design.")


@router.get("")
def list_lineages(context: RequestContext, limit: Limit = 100, offset: Offset = 0) -> ItemList[LineageEntry]:
    """List the user's lineages."""
    return ItemList(items=lineages.list_lineages(context, limit, offset))


@router.get("/{id}")
def read_lineage(context: RequestContext, id: str, generation: ShortText | None = None) -> Lineage:
    """Return the lineage `id` with `generation`, or by default with its current generation."""
    return lineages.get_lineage(context, id, generation)


@router.patch("/{id}")
def change_lineage(context: RequestContext, id: str, body: LineageUpdate) -> Lineage:
    """Rename the lineage `id`, or change its current generation."""
    return lineages.update_lineage(context, id, body.name, body.generation)


@router.delete("/{id}", status_code=204)
def delete_lineage(context: RequestContext, id: str) -> None:
    """Delete the lineage `id` and its designs, except favourite and named ones."""
    lineages.delete_lineage(context, id)


@router.post("/{id}/generations", status_code=201, name="breed")
def breed_generation(
    context: RequestContext, id: str, body: GenerationRequest, pictures: IncludePictures = False
) -> Generation:
    """Breed a generation that begins with `picks`. It is shorter if the grammar has few distinct pictures."""
    generation = breeding.breed_generation(
        context, id, body.picks, body.to_variation_request(), body.generation
    )
    return attach_svgs(context, generation) if pictures else generation


@router.post("/{id}/hints", status_code=204, name="hint")
def prefetch_generation(context: RequestContext, id: str, body: GenerationRequest) -> None:
    """Start to compute a generation that the client may request next. Nothing is stored."""
    breeding.prefetch_generation(context, id, body.picks, body.to_variation_request(), body.generation)


@router.get("/{id}/generations", name="family_tree")
def list_generations(context: RequestContext, id: str) -> ItemList[TreeNode]:
    """List the generations of the lineage `id`, as the nodes of a tree."""
    return ItemList(items=lineages.list_tree_nodes(context, id))


@router.post("/{id}/restylings", status_code=201, name="restyle")
def update_parameters(
    context: RequestContext, id: str, body: ParameterUpdate, pictures: IncludePictures = False
) -> Generation:
    """Add a generation of the same designs, in the same order, with new parameter values."""
    generation = breeding.update_parameters(context, id, body.parameters, body.generation, body.replaces)
    return attach_svgs(context, generation) if pictures else generation
