"""API routes for drafts, which are grammar texts in the editor, and for their saved versions."""

import json
from typing import Annotated, Any

from fastapi import APIRouter, Response, UploadFile
from pydantic import AfterValidator, Field

from ...errors import InputError
from ...grammar.loader import decode_file
from ...services import drafts, grammars
from ...services.drafts import Draft, DraftEntry, SaveResult, Version, VersionEntry
from ...services.editor import GrammarText
from ...services.grammars import GrammarRecord
from ...settings import get_settings
from ..dependencies import RequestContext
from ..schemas import ItemList, Limit, Offset, ShortText, StrictModel, configure_example
from .editor import EXAMPLE_GRAMMAR, GrammarTextRequest

router = APIRouter(prefix="/drafts", tags=["drafts"])


def _require_storable(parameters: dict[str, Any]) -> dict[str, Any]:
    """Check that `parameters` can be stored as JSON. Like a draft's text, their values may be invalid."""
    byte_count = len(json.dumps(parameters, allow_nan=False, ensure_ascii=False).encode())
    if byte_count > (max_bytes := get_settings().max_grammar_bytes):
        raise ValueError(f"parameters must be at most {max_bytes:,} bytes as JSON, got {byte_count:,}")
    return parameters


class DraftRequest(StrictModel):
    """The origin of a new draft: exactly one of `source`, `grammar` and `design`."""

    model_config = configure_example(grammar="geometric")

    source: GrammarTextRequest | None = None
    grammar: ShortText | None = Field(None, description="A built-in to copy, or an upload to edit")
    design: ShortText | None = Field(None, description="A design whose grammar to copy")


class DraftUpdate(GrammarTextRequest):
    """The new text and parameter values of a draft."""

    model_config = configure_example(text=EXAMPLE_GRAMMAR, name="dot.ebnf", revision=1)

    parameters: Annotated[dict[str, Any], AfterValidator(_require_storable)] = Field({})
    revision: int = Field(description="The revision on which the edit is based")


class VersionRequest(StrictModel):
    """The label of a new version."""

    label: ShortText = Field("Saved", min_length=1)


@router.get("")
def list_drafts(context: RequestContext, limit: Limit = 100, offset: Offset = 0) -> ItemList[DraftEntry]:
    """List the user's drafts."""
    return ItemList(items=drafts.list_drafts(context, limit, offset))


@router.post("", status_code=201, response_model=Draft)
def add_draft(context: RequestContext, body: DraftRequest) -> Response:
    """Create a draft from a text, a grammar or a design's grammar."""
    match body.source, body.grammar, body.design:
        case GrammarTextRequest() as source, None, None:
            return _encode_draft(drafts.create_draft(context, source.to_grammar_text(), {}), 201)
        case None, str(grammar), None:
            return _encode_draft(drafts.create_from_grammar(context, grammar), 201)
        case None, None, str(design):
            return _encode_draft(drafts.create_from_design(context, design), 201)
    raise InputError("Give exactly one of source, grammar and design.")


@router.post("/uploads", status_code=201)
def upload_draft(context: RequestContext, file: UploadFile) -> Draft:
    """Create a draft from `file`, even if it is not a valid grammar."""
    content = file.file.read(get_settings().max_grammar_bytes + 1)
    source_file = context.executor.run(decode_file, content, grammars.sanitise_file_name(file.filename or ""))
    return drafts.create_draft(context, GrammarText(source_file.text, source_file.name), {})


@router.get("/{id}", response_model=Draft)
def read_draft(context: RequestContext, id: str) -> Response:
    """Return the draft `id`, with its text."""
    return _encode_draft(drafts.get_draft(context, id))


@router.put("/{id}")
def save_draft(context: RequestContext, id: str, body: DraftUpdate) -> SaveResult:
    """Update the draft `id`. If it has changed since `revision`, the overwritten text becomes a version."""
    return drafts.save_draft(context, id, body.to_grammar_text(), body.parameters, body.revision)


@router.delete("/{id}", status_code=204)
def delete_draft(context: RequestContext, id: str) -> None:
    """Delete the draft `id` and its versions."""
    drafts.delete_draft(context, id)


@router.post("/{id}/grammar", status_code=201)
def publish_draft(context: RequestContext, id: str) -> GrammarRecord:
    """Publish the draft as the grammar with the same `id`. Existing designs are unaffected."""
    return drafts.publish_draft(context, id)


@router.get("/{id}/versions")
def list_versions(context: RequestContext, id: str) -> ItemList[VersionEntry]:
    """List the versions of the draft `id`, newest first."""
    return ItemList(items=drafts.list_versions(context, id))


@router.post("/{id}/versions", status_code=201)
def add_version(context: RequestContext, id: str, body: VersionRequest) -> VersionEntry:
    """Save the current state of the draft `id` as a version."""
    return drafts.create_version(context, id, body.label)


@router.get("/{id}/versions/{version}")
def read_version(context: RequestContext, id: str, version: str) -> Version:
    """Return one `version` of the draft `id`, with its text."""
    return drafts.get_version(context, id, version)


@router.post("/{id}/versions/{version}/restore", response_model=Draft)
def restore_version(context: RequestContext, id: str, version: str) -> Response:
    """Restore the draft `id` to `version`. The overwritten text becomes a version too."""
    return _encode_draft(drafts.restore_version(context, id, version))


def _encode_draft(draft: Draft, status: int = 200) -> Response:
    """Encode `draft` without pydantic, whose limit of 255 levels some old stored parameters exceed."""
    return Response(json.dumps(vars(draft)), status, media_type="application/json")
