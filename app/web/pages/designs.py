"""The pages of a single design: its own page, its remix page, and the page of a shared link."""

from dataclasses import asdict
from typing import Any

from fastapi import APIRouter, Request, Response

from ...services import designs, shares
from ...services.context import ServiceContext
from ...settings import get_settings
from ..dependencies import RequestContext
from .templates import render_page

router = APIRouter()


@router.get("/designs/{id}")
def show_design(request: Request, context: RequestContext, id: str) -> Response:
    """Render the viewer for design `id`."""
    design = _serialise_design(context, id)
    return render_page(request, "design/design.html", design=design, public_url=get_settings().public_url)


@router.get("/designs/{id}/remix")
def show_remix(request: Request, context: RequestContext, id: str) -> Response:
    """Render the page that transfers a trait to design `id`, or blends it with another design."""
    return render_page(request, "design/remix.html", design=_serialise_design(context, id))


@router.get("/shared/{id}")
def show_shared_design(request: Request, context: RequestContext, id: str) -> Response:
    """Render the design of share `id`, for anyone who has the link."""
    design = shares.describe_design(context, id)
    return render_page(request, "design/shared_design.html", id=id, design=design)


def _serialise_design(context: ServiceContext, design_id: str) -> dict[str, Any]:
    """Return the design's record for embedding in a page, without its codons, which can be large."""
    design = asdict(designs.get_design(context, design_id))
    del design["codons"]
    return design
