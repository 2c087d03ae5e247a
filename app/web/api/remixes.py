"""API routes that derive a design from two others (trait transfer, blends), or find similar designs."""

from collections.abc import Callable
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response, UploadFile
from pydantic import Field

from ...services import designs, remixes, similarity
from ...services.context import ServiceContext
from ...services.designs import DesignEntry
from ..caching import PRIVATE_CACHE_CONTROL, compute_etag, matches_etag
from ..dependencies import RequestContext
from ..request_bodies import read_upload
from ..responses import SvgResponse, create_picture_response
from ..schemas import FormModel, ItemList, ShortText, StrictModel, configure_example

router = APIRouter(tags=["learning"])


class TransferRequest(StrictModel):
    """The trait to `take` from the design `source`."""

    model_config = configure_example(source="DESIGN_ID", take="palette")

    source: ShortText = Field(description="A design of any style")
    take: Literal["palette", "texture", "colours"] = "palette"


class BlendRequest(StrictModel):
    """The design to blend with, and the interpolation factor."""

    model_config = configure_example(other="DESIGN_ID", share=0.5)

    other: ShortText = Field(description="A design of the same style")
    share: float = Field(
        0.5, ge=0, le=1, description="The interpolation factor: 0 is this design, and 1 is `other`"
    )


class BlendQuery(BlendRequest, FormModel):
    """A BlendRequest in a query string."""


@router.get("/designs/{id}/transfer.svg", response_class=SvgResponse)
def preview_transfer(
    context: RequestContext, request: Request, id: str, query: Annotated[TransferRequest, Query()]
) -> Response:
    """Return the SVG of the design `id` with a trait of `source`. Nothing is stored."""
    return _serve_preview(context, request, remixes.preview_transfer, id, query.source, query.take)


@router.post("/designs/{id}/transfers", status_code=201, name="transfer")
def transfer_from_design(context: RequestContext, id: str, body: TransferRequest) -> DesignEntry:
    """Store a copy of the design `id` with a trait of `source`."""
    return remixes.transfer_from_design(context, id, body.source, body.take)


@router.post("/designs/{id}/transfers/image", status_code=201)
def transfer_from_image(context: RequestContext, id: str, image: UploadFile) -> DesignEntry:
    """Store a copy of the design `id` with the colours of `image`."""
    return remixes.transfer_from_photo(context, id, *read_upload(image))


@router.get("/designs/{id}/blend.svg", response_class=SvgResponse)
def preview_blend(
    context: RequestContext, request: Request, id: str, query: Annotated[BlendQuery, Query()]
) -> Response:
    """Return the SVG of an interpolation between the designs `id` and `other`. Nothing is stored."""
    return _serve_preview(context, request, remixes.preview_blend, id, query.other, query.share)


@router.post("/designs/{id}/blends", status_code=201, name="keep_blend")
def save_blend(context: RequestContext, id: str, body: BlendRequest) -> DesignEntry:
    """Store an interpolation between the designs `id` and `other`."""
    return remixes.save_blend(context, id, body.other, body.share)


@router.get("/designs/{id}/similar", name="similar_designs")
def list_similar_designs(
    context: RequestContext, id: str, limit: Annotated[int, Query(ge=1, le=100)] = 12
) -> ItemList[DesignEntry]:
    """List the user's designs of any style that resemble the design `id`, most similar first."""
    return ItemList(items=similarity.list_similar_designs(context, id, limit))


def _serve_preview[T](
    context: ServiceContext,
    request: Request,
    render: Callable[[ServiceContext, str, str, T], str],
    id: str,
    other_id: str,
    option: T,
) -> Response:
    """Respond with `render(context, id, other_id, option)`, or with 304 if the client has it.

    Designs are immutable, so revalidation only checks that both still exist.
    """
    etag = compute_etag(repr([id, other_id, option]).encode())
    if matches_etag(request, etag):
        for design_id in id, other_id:
            designs.get_design(context, design_id)
        return Response(status_code=304, headers={"ETag": etag, "Cache-Control": PRIVATE_CACHE_CONTROL})
    response = create_picture_response(render(context, id, other_id, option), "svg")
    response.headers["ETag"] = etag
    return response
