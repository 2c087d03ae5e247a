"""The grammar editor's pages (the Workbench): the draft list, the editor, and a stored design's inspector."""

from fastapi import APIRouter, Request, Response

from ...grammar import builtins
from ...services import designs, drafts
from ..dependencies import RequestContext
from .templates import render_page

router = APIRouter()

MAX_LISTED_DRAFT_COUNT = 1_000


@router.get("/workbench")
def show_draft_list(request: Request, context: RequestContext) -> Response:
    """Render the user's drafts and the built-in grammars that can be forked."""
    return render_page(
        request,
        "editor/draft_list.html",
        drafts=drafts.list_drafts(context, MAX_LISTED_DRAFT_COUNT, 0),
        built_in_names={category: builtins.list_names(category) for category in builtins.CATEGORIES},
    )


@router.get("/workbench/{id}")
def show_editor(request: Request, context: RequestContext, id: str) -> Response:
    """Render the editor for draft `id`."""
    draft = drafts.get_draft(context, id)
    # The editor sends the parameters back with each save, which fails if one exceeds `max_json_depth`.
    parameters = {name: value for name, value in draft.parameters.items() if not _is_nested(value)}
    return render_page(request, "editor/editor.html", draft=vars(draft) | {"parameters": parameters})


@router.get("/designs/{id}/inspector")
def show_inspector(request: Request, context: RequestContext, id: str) -> Response:
    """Render the derivation tree and codons of design `id`."""
    return render_page(request, "editor/inspector_page.html", design=designs.get_design(context, id))


def _is_nested(value: object) -> bool:
    """Return whether `value` is neither a scalar nor a list of scalars, and so is valid for no parameter."""
    return any(isinstance(item, list | dict) for item in (value if isinstance(value, list) else [value]))
