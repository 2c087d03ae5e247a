"""API routes for built-in and uploaded grammars."""

from typing import Annotated

from fastapi import APIRouter, Form, UploadFile

from ...services import grammars
from ...services.grammars import GrammarEntry, GrammarRecord
from ...settings import get_settings
from ..dependencies import RequestContext
from ..schemas import ItemList, ShortText, StrictModel

router = APIRouter(prefix="/grammars", tags=["grammars"])


class GrammarUpdate(StrictModel):
    """The new name of an uploaded grammar."""

    name: ShortText


@router.get("")
def list_grammars(context: RequestContext) -> ItemList[GrammarEntry]:
    """List the built-in grammars and the user's uploads. The id of a built-in is its name."""
    return ItemList(items=grammars.list_grammars(context))


@router.post("", status_code=201)
def add_grammar(
    context: RequestContext,
    file: UploadFile,
    start: Annotated[ShortText, Form(description="The rule to start from")] = "",
) -> GrammarRecord:
    """Upload a grammar. An error in it is a 422 with its line.

    The extension of `file` selects the notation, which is otherwise detected from the content.
    """
    return grammars.create_grammar(
        context, file.file.read(get_settings().max_grammar_bytes + 1), file.filename or "", start
    )


@router.get("/{id}")
def read_grammar(context: RequestContext, id: str) -> GrammarRecord:
    """Return the grammar `id`, with its parameters and traits."""
    return grammars.describe_grammar(id, grammars.load_grammar(context, id))


@router.patch("/{id}")
def rename_grammar(context: RequestContext, id: str, body: GrammarUpdate) -> GrammarEntry:
    """Rename the uploaded grammar `id`."""
    return grammars.rename_grammar(context, id, body.name)


@router.delete("/{id}", status_code=204)
def delete_grammar(context: RequestContext, id: str) -> None:
    """Delete the uploaded grammar `id`. Its designs remain, and can still be bred."""
    grammars.delete_grammar(context, id)
