"""The page that summarises the user's preference model ("Your taste")."""

from fastapi import APIRouter, Request, Response

from ...services import preferences
from ..dependencies import RequestContext
from .templates import render_page

router = APIRouter()


@router.get("/taste")
def show_preferences(request: Request, context: RequestContext) -> Response:
    """Render what the preference model has learned, with controls to disable and delete it."""
    return render_page(request, "preferences/preferences.html", summary=preferences.get_summary(context))
