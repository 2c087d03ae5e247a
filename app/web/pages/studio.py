"""The studio page, where the user breeds a lineage."""

from dataclasses import asdict

from fastapi import APIRouter, Request, Response

from ...services import generations, lineages
from ...settings import get_settings
from ..dependencies import RequestContext
from .templates import render_page

router = APIRouter()

SIZE_PRESETS = {
    "Blog header": (1600, 640),
    "Social card": (1200, 630),
    "Slide": (1920, 1080),
    "Phone wallpaper": (1170, 2532),
    "Square": (1080, 1080),
    "Tile": (512, 512),
}


@router.get("/lineages/{id}")
def show_studio(request: Request, context: RequestContext, id: str) -> Response:
    """Render the current generation of lineage `id`, with its SVGs embedded in the page."""
    lineage = lineages.get_lineage(context, id)
    lineage.generation = generations.attach_svgs(context, lineage.generation, include_selected=True)
    return render_page(
        request,
        "studio/studio.html",
        lineage=asdict(lineage),
        size_presets=SIZE_PRESETS,
        public_url=get_settings().public_url,
    )
