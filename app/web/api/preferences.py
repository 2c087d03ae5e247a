"""API routes for the user's preference model ("taste") and for autopilot, which breeds without picks."""

from typing import Annotated

from fastapi import APIRouter, File, UploadFile
from pydantic import Field

from ...interactive.autopilot import DEFAULT_GENERATION_COUNT
from ...interactive.variation import VariationRequest
from ...services import breeding, preferences, similarity
from ...services.generations import Generation
from ...services.preferences import PreferenceSummary
from ..dependencies import RequestContext
from ..request_bodies import read_upload
from ..schemas import FormModel, ShortText, StrictModel, configure_example

router = APIRouter(tags=["learning"])


class PreferenceUpdate(StrictModel):
    """The setting that enables preference learning."""

    learning: bool = Field(description="If false, picks are not recorded and the model is not applied")


class AutopilotRequest(StrictModel):
    """The options that both autopilot routes share."""

    generations: int = Field(DEFAULT_GENERATION_COUNT, ge=1, le=100)
    strength: float = Field(VariationRequest.mutation_strength, ge=0, le=1, description="Mutation strength")
    locks: list[ShortText] = Field([], max_length=8, description="Traits of the first design to keep")
    generation: ShortText | None = Field(
        None, description="The starting generation. By default, the current one"
    )


class PreferenceAutopilotRequest(AutopilotRequest):
    """Autopilot whose fitness is the preference model, or the similarity to the design `like`."""

    model_config = configure_example(generations=3, like="DESIGN_ID")

    like: ShortText | None = Field(
        None, description="A design whose colours and mood are the target, in place of the preference model"
    )


class ImageAutopilotRequest(AutopilotRequest, FormModel):
    """Autopilot whose fitness is the similarity to `image`."""

    image: UploadFile = Field(description="Its colours and mood are the target")


@router.get("/taste", name="read_taste")
def get_preferences(context: RequestContext) -> PreferenceSummary:
    """Return a summary of what has been learned from the user's picks."""
    return preferences.get_summary(context)


@router.patch("/taste", name="change_taste")
def update_preferences(context: RequestContext, body: PreferenceUpdate) -> PreferenceSummary:
    """Enable or disable preference learning."""
    return preferences.set_learning_enabled(context, body.learning)


@router.delete("/taste", status_code=204, name="erase_taste")
def delete_preferences(context: RequestContext) -> None:
    """Delete the recorded picks. Designs and lineages remain."""
    preferences.erase_observations(context)


@router.post("/lineages/{id}/autopilot", status_code=201, name="autopilot")
def run_autopilot(context: RequestContext, id: str, body: PreferenceAutopilotRequest) -> Generation:
    """Evolve the lineage `id` for `generations`, and add one generation of diverse, high-scoring designs."""
    target_features = None if body.like is None else similarity.load_design_features(context, body.like)
    return breeding.run_autopilot(
        context, id, target_features, _build_variation_request(body), body.generations, body.generation
    )


@router.post("/lineages/{id}/autopilot/image", status_code=201, name="autopilot_by_image")
def run_image_autopilot(
    context: RequestContext, id: str, body: Annotated[ImageAutopilotRequest, File()]
) -> Generation:
    """Evolve the lineage `id` toward the colours and mood of `image`, and add one generation."""
    target_features = similarity.compute_photo_features(context, *read_upload(body.image))
    return breeding.run_autopilot(
        context, id, target_features, _build_variation_request(body), body.generations, body.generation
    )


def _build_variation_request(body: AutopilotRequest) -> VariationRequest:
    """Convert `body`, dropping the empty value with which a form submits an empty `locks`."""
    return VariationRequest(body.strength, frozenset(filter(None, body.locks)))
