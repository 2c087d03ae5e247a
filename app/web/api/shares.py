"""Routes for shares: read-only links whose picture anyone can fetch without signing in."""

from fastapi import APIRouter
from pydantic import Field

from ...design.formats import IMAGE_FORMATS
from ...services import shares
from ...services.designs import DesignEntry
from ...services.shares import Share
from ..dependencies import RequestContext
from ..schemas import ItemList, ShortText, StrictModel, configure_example
from .export_routes import add_export_route

router = APIRouter(prefix="/shares", tags=["shares"])

METADATA_DESCRIPTION = "It has metadata only if the grammar is built in or shared."


class ShareRequest(StrictModel):
    """The design to share, and whether the link reveals its grammar."""

    model_config = configure_example(design="DESIGN_ID")

    design: ShortText
    include_grammar: bool | None = Field(
        None,
        description="Lets users copy the design and read its grammar's whole text. "
        "If left out, a new link reveals the picture alone and an existing link is unchanged",
    )


@router.post("", status_code=201, name="share")
def create_share(context: RequestContext, body: ShareRequest) -> Share:
    """Create a design's link, or return its existing one. The link is `/shared/{id}`."""
    return shares.create_share(context, body.design, body.include_grammar)


@router.get("")
def list_shares(context: RequestContext) -> ItemList[Share]:
    """List the user's links, newest first."""
    return ItemList(items=shares.list_shares(context))


@router.delete("/{id}", status_code=204)
def revoke_share(context: RequestContext, id: str) -> None:
    """Delete a link. The design is kept."""
    shares.revoke_share(context, id)


for export_format in IMAGE_FORMATS.values():
    description = METADATA_DESCRIPTION if export_format.has_metadata else ""
    add_export_route(router, export_format, shares.export_design, f"shared_{export_format.name}", description)


@router.post("/{id}/copies", status_code=201)
def copy_shared_design(context: RequestContext, id: str) -> DesignEntry:
    """Copy the design and its grammar for the user. A 409 unless the grammar is built in or shared."""
    return shares.copy_design(context, id)
