"""Routes for stored designs: list, import, export, update and delete."""

from fastapi import APIRouter, Response, UploadFile

from ...design.formats import EXPORT_FORMATS
from ...services import designs
from ...services.designs import DesignEntry, DesignRecord
from ..dependencies import RequestContext
from ..responses import SvgResponse, create_picture_response
from ..schemas import ItemList, Limit, Offset, ShortText, StrictModel
from .export_routes import add_export_route

router = APIRouter(prefix="/designs", tags=["designs"])


class DesignUpdate(StrictModel):
    """A field that is left out keeps its value."""

    name: ShortText | None = None
    favourite: bool | None = None


@router.get("")
def list_designs(
    context: RequestContext,
    favourite: bool | None = None,
    version: ShortText | None = None,
    limit: Limit = 100,
    offset: Offset = 0,
) -> ItemList[DesignEntry]:
    """List designs, newest first. With a `version`, list only those of that grammar version."""
    return ItemList(items=designs.list_designs(context, favourite, limit, offset, version))


@router.post("", status_code=201, name="add_design")
def import_design(context: RequestContext, file: UploadFile) -> DesignEntry:
    """Store the design of an exported SVG, so that it can be bred further."""
    return designs.import_design(context, file.file.read(), file.filename or "The file")


# These come before `/{id}`, which would match their paths too.
for export_format in EXPORT_FORMATS.values():
    add_export_route(
        router,
        export_format,
        designs.export_design,
        f"design_{export_format.name}",
        export_format.description,
    )


@router.get("/{id}/parts.svg", response_class=SvgResponse, name="design_parts")
def export_subtree_svg(context: RequestContext, id: str) -> Response:
    """Each element has a `data-part`: the number to send as `part`, to regenerate only that subtree."""
    return create_picture_response(designs.export_subtree_svg(context, id), "svg")


@router.get("/{id}", name="read_design")
def get_design(context: RequestContext, id: str) -> DesignRecord:
    """Return a design with its codons and its grammar's version."""
    return designs.get_design(context, id)


@router.patch("/{id}", name="change_design")
def update_design(context: RequestContext, id: str, body: DesignUpdate) -> DesignEntry:
    """Rename a design, or set whether it is a favourite."""
    return designs.update_design(context, id, body.name, body.favourite)


@router.delete("/{id}", status_code=204)
def delete_design(context: RequestContext, id: str) -> None:
    """Delete a design."""
    designs.delete_design(context, id)
