"""The `/fits` routes, which start, control and export photo fits."""

import json
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any, Literal

from fastapi import APIRouter, File, Request, Response, UploadFile
from pydantic import Field, create_model

from ...design.export import export_svg
from ...errors import InputError
from ...evolution.config import FIT_PRESET
from ...fitting.options import FitOptions
from ...services import fits
from ...services.fits import FitEntry, FitRecord
from ..dependencies import RequestContext
from ..json_limits import check_json_limits
from ..request_bodies import read_upload
from ..responses import PngResponse, SvgResponse, create_picture_response
from ..schemas import FormModel, ItemList, Limit, Offset, Seed, ShortText, StrictModel, configure_example

router = APIRouter(prefix="/fits", tags=["fits"])

Count = Annotated[int, Field(le=1_000_000_000)]


def _define_optional_field(description: str) -> Any:
    return Field(None, description=description)


class GifResponse(Response):
    """Declares the media type of a GIF route in the OpenAPI document."""

    media_type = "image/gif"


class FitContinuationRequest(StrictModel):
    """The options that a continuation of a fit can change."""

    model_config = configure_example(shapes=300, effort="quick")

    shapes: Count | None = _define_optional_field("How many in all. 200 in the built-in grammars")
    effort: Literal["quick", "normal", "best"] | None = _define_optional_field("By default normal")
    seconds: float | None = _define_optional_field("Search for this long, in place of an effort")
    seed: Seed | None = None


class _BaseFitRequest(FitContinuationRequest, FormModel):
    """The form fields of a new fit, except those of the genetic algorithm."""

    image: UploadFile = Field(description="JPEG, PNG, WebP, HEIC, AVIF, GIF, TIFF or BMP")
    grammar: ShortText = "triangles"
    colours: str | None = Field(None, max_length=4_000, description="A palette, such as #1d3557,teal,ivory")
    focus: UploadFile | None = _define_optional_field("A mask that is white where detail matters")
    background: ShortText | None = _define_optional_field(
        "Behind a cut-out: a colour, or transparent. By default white"
    )
    working_size: Count | None = _define_optional_field(
        "The longer side of the pixels that are compared. By default 256"
    )
    width: Count | None = _define_optional_field("Of the output. By default the photo's own")
    height: Count | None = _define_optional_field("With a width, the photo is cropped to suit")
    parameters: str = Field("{}", description="The grammar's other parameters, as a JSON object")
    search: Literal["auto", "genetic"] | None = _define_optional_field(
        "Each field below also selects genetic"
    )


_FIELD_TYPES: dict[type, Any] = {int: Count, float: float, str: ShortText}
_GENETIC_FIELDS: dict[str, Any] = {
    name: (_FIELD_TYPES[option.value_type] | None, _define_optional_field(option.help))
    for name, option in FIT_PRESET.options.items()
}
if TYPE_CHECKING:
    FitRequest = _BaseFitRequest
else:
    FitRequest = create_model("FitRequest", __base__=_BaseFitRequest, **_GENETIC_FIELDS)


@router.post("", status_code=202)
def start_fit(request: Request, context: RequestContext, body: Annotated[FitRequest, File()]) -> FitRecord:
    """Queue a fit. Poll it until its `state` is done, then fetch its `design`."""
    values = {name: value for name, value in body if name not in ("image", "focus", "grammar")}
    values["parameters"] = _parse_parameters(body.parameters)
    options = FitOptions.from_public_options(**values)
    focus = read_upload(body.focus) if body.focus else None
    return _wake_scheduler(
        request, fits.create_fit(context, read_upload(body.image), focus, body.grammar, options)
    )


@router.post("/previews", response_class=PngResponse)
def preview_photo(context: RequestContext, image: UploadFile) -> Response:
    """Return the photo as a fit decodes it, for painting a focus mask. Nothing is stored."""
    return create_picture_response(fits.preview_photo(context, read_upload(image)), "png")


@router.get("")
def list_fits(context: RequestContext, limit: Limit = 100, offset: Offset = 0) -> ItemList[FitEntry]:
    """List the user's fits."""
    return ItemList(items=fits.list_fits(context, limit, offset))


@router.get("/{id}")
def read_fit(context: RequestContext, id: str) -> FitRecord:
    """Return a fit. `error` is CairoSVG's RMSE. `curve` pairs the fraction done with the search's RMSE."""
    return fits.get_fit(context, id)


@router.delete("/{id}", status_code=204)
def delete_fit(context: RequestContext, id: str) -> None:
    """Delete a fit, its photo, and its design unless that is a favourite, named, shared or in a lineage."""
    fits.delete_fit(context, id)


@router.post("/{id}/pause")
def pause_fit(context: RequestContext, id: str) -> FitRecord:
    """Pause a fit, keeping its checkpoint."""
    return fits.pause_fit(context, id)


@router.post("/{id}/resume")
def resume_fit(request: Request, context: RequestContext, id: str) -> FitRecord:
    """Queue a paused fit again."""
    return _wake_scheduler(request, fits.resume_fit(context, id))


@router.post("/{id}/cancel")
def cancel_fit(context: RequestContext, id: str) -> FitRecord:
    """Cancel a fit. The best picture so far, if there is one, becomes its design."""
    return fits.cancel_fit(context, id)


@router.post("/{id}/continuations", status_code=202)
def continue_fit(
    request: Request, context: RequestContext, id: str, body: FitContinuationRequest
) -> FitRecord:
    """Queue a new fit that continues from this one's design, with more shapes or time."""
    return _wake_scheduler(request, fits.continue_fit(context, id, body.model_dump(exclude_none=True)))


@router.get("/{id}/picture.svg", response_class=SvgResponse, name="fit_picture")
def get_fit_picture(context: RequestContext, id: str) -> Response:
    """Return the best picture so far."""
    return create_picture_response(export_svg(fits.get_best_picture(context, id)), "svg")


@router.get("/{id}/photo.png", response_class=PngResponse, name="fit_photo")
def get_fit_photo(context: RequestContext, id: str) -> Response:
    """Return the photo as it is stored: upright, shrunk and without metadata."""
    return create_picture_response(fits.get_photo(context, id), "png")


@router.get("/{id}/animation.svg", response_class=SvgResponse, name="fit_animation")
def get_fit_animation(context: RequestContext, id: str) -> Response:
    """Return an animated SVG that adds the shapes one by one."""
    return create_picture_response(fits.export_animation(context, id, "svg"), "svg")


@router.get("/{id}/animation.gif", response_class=GifResponse, name="fit_gif")
def get_fit_gif(context: RequestContext, id: str) -> Response:
    """Return a GIF that adds the shapes one by one."""
    return create_picture_response(fits.export_animation(context, id, "gif"), "gif")


@router.post("/placeholders", response_class=SvgResponse, name="photo_placeholder")
def create_photo_placeholder(context: RequestContext, image: UploadFile) -> Response:
    """Return the photo blurred, in under 1 KB, with no fit. Nothing is stored."""
    return create_picture_response(fits.create_photo_placeholder(context, read_upload(image)), "svg")


@router.get("/{id}/placeholder.svg", response_class=SvgResponse, name="fit_placeholder")
def get_fit_placeholder(context: RequestContext, id: str) -> Response:
    """Return the photo blurred, in under 1 KB."""
    return create_picture_response(fits.create_placeholder(context, id), "svg")


def _wake_scheduler(request: Request, fit: FitRecord) -> FitRecord:
    """Notify the scheduler that `fit` is queued, and return `fit`."""
    request.app.state.fit_scheduler.wake()
    return fit


def _parse_parameters(text: str) -> dict[str, Any]:
    """Return the JSON object in `text`, the value of the `parameters` field."""
    check_json_limits(text)
    with suppress(ValueError):
        if isinstance(parameters := json.loads(text), dict):
            return parameters
    raise InputError(f"'parameters' must be a JSON object, such as {{\"rings\": 3}}, got {text!r:.40}.")
