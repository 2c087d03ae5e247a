"""The pages that list cards: styles (the home page), saved designs (the Library) and similar designs."""

from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response

from ...services import designs, grammars, lineages, similarity
from ...services.context import ServiceContext
from ..dependencies import RequestContext
from .pagination import PageNumber, load_list_page
from .templates import render_page

router = APIRouter()

Tab = Literal["lineages", "favourites", "designs", "grammars"]

STYLE_SORT_KEYS = {"geometric": -1, "full-svg": 1}  # every other style has key 0
RECENT_LINEAGE_COUNT = 6
SIMILAR_DESIGN_COUNT = 24
PAGE_SIZE = 36


@router.get("/")
def show_styles(request: Request, context: RequestContext) -> Response:
    """Render the built-in styles, with the user's recent lineages and uploaded grammars."""
    entries = grammars.list_grammars(context)
    styles = [entry for entry in entries if entry.kind == "styles"]
    return render_page(
        request,
        "gallery/styles.html",
        styles=sorted(styles, key=lambda style: STYLE_SORT_KEYS.get(style.id, 0)),
        uploaded_grammars=[entry for entry in entries if entry.kind == "own"],
        recent_lineages=lineages.list_lineages(context, RECENT_LINEAGE_COUNT, 0),
    )


@router.get("/library")
def show_saved_designs(
    request: Request,
    context: RequestContext,
    tab: Annotated[Tab, Query(alias="shelf")] = "lineages",
    page_number: PageNumber = 1,
) -> Response:
    """Render page `page_number` of the user's items under `tab`."""
    page = load_list_page(partial(_list_tab_items, context, tab), page_number, PAGE_SIZE)
    return render_page(request, "gallery/saved_designs.html", active_tab=tab, page=page)


@router.get("/designs/{id}/similar")
def show_similar_designs(request: Request, context: RequestContext, id: str) -> Response:
    """Render the user's designs that are most similar to design `id`."""
    return render_page(
        request,
        "gallery/similar_designs.html",
        similar_designs=similarity.list_similar_designs(context, id, SIMILAR_DESIGN_COUNT),
        design=designs.get_design(context, id),
    )


def _list_tab_items(context: ServiceContext, tab: Tab, limit: int, offset: int) -> list[Any]:
    if tab == "lineages":
        return lineages.list_lineages(context, limit, offset)
    if tab == "grammars":
        uploaded_grammars = [entry for entry in grammars.list_grammars(context) if entry.kind == "own"]
        return uploaded_grammars[offset : offset + limit]
    return designs.list_designs(context, True if tab == "favourites" else None, limit, offset)
