"""The grammar editor's drafts and their version history. A draft is saved even if its text is invalid."""

import time
from dataclasses import dataclass
from typing import Any

from sqlalchemy.orm import Query, undefer

from ..db.models.base import generate_id
from ..db.models.drafts import DraftRow, DraftVersionRow
from ..db.repository import Repository
from ..errors import NotFoundError
from ..grammar import builtins
from ..settings import check_limit, get_settings
from . import designs, grammars
from .context import ServiceContext
from .editor import GrammarText
from .grammars import GrammarRecord

AUTOMATIC_LABEL = "Automatic"  # versions with this label are pruned; all others are permanent
AUTOMATIC_VERSION_INTERVAL_SECONDS = 300
_LOAD_VERSION_TEXT = undefer(DraftVersionRow.text)


@dataclass
class DraftEntry:
    """A draft in a list."""

    id: str
    name: str
    updated: float


@dataclass
class SaveResult:
    """The draft's new revision. `crossed` is true if a concurrent edit was replaced and kept as a version."""

    revision: int
    crossed: bool


@dataclass
class Draft(DraftEntry):
    """A draft with its text."""

    text: str
    start: str
    parameters: dict[str, Any]
    revision: int


@dataclass
class VersionEntry:
    """A version of a draft in a list."""

    id: str
    label: str
    created: float


@dataclass
class Version(VersionEntry):
    """A version of a draft with its text."""

    name: str
    text: str
    start: str


def list_drafts(context: ServiceContext, limit: int, offset: int) -> list[DraftEntry]:
    """Return one page of the user's drafts, most recently updated first."""
    with context.read() as repository:
        rows = repository.query(DraftRow).order_by(DraftRow.updated.desc()).limit(limit).offset(offset)
        return [DraftEntry(row.id, row.file_name, row.updated) for row in rows]


def get_draft(context: ServiceContext, draft_id: str) -> Draft:
    """Return the draft with `draft_id`."""
    with context.read() as repository:
        return _build_draft(repository.get(DraftRow, draft_id))


def create_draft(
    context: ServiceContext,
    grammar_text: GrammarText,
    parameters: dict[str, Any],
    draft_id: str | None = None,
) -> Draft:
    """Create a draft of `grammar_text`, or return the existing one with `draft_id`.

    Without `draft_id`, an identical unedited draft is reused, so that viewing a grammar adds no duplicates.
    """
    _check_size(grammar_text)
    columns = {"file_name": grammar_text.name, "text": grammar_text.text, "start": grammar_text.start}
    with context.write() as repository:
        if draft_id:
            row = repository.find(DraftRow, draft_id)
        else:
            unedited_rows = repository.query(DraftRow).filter_by(revision=1, **columns).all()
            row = next((row for row in unedited_rows if row.parameters == parameters), None)
        if row is None:
            check_limit("max_drafts", repository.query(DraftRow).count() + 1, "drafts")
            row = repository.add(DraftRow(id=draft_id or generate_id(), parameters=parameters, **columns))
            repository.flush()
            _save_version(repository, row, "Original")
        return _build_draft(row)


def create_from_grammar(context: ServiceContext, grammar_id: str) -> Draft:
    """Return a draft copy of a built-in grammar, or the single draft of one of the user's grammars."""
    grammar_text = GrammarText.from_source(grammars.load_grammar(context, grammar_id).source)
    return create_draft(
        context, grammar_text, {}, None if grammar_id in builtins.list_names() else grammar_id
    )


def create_from_design(context: ServiceContext, design_id: str) -> Draft:
    """Return a draft of the text that generated the design, even if its grammar has since changed."""
    style, _ = designs.load_design(context, design_id)
    parameters = {name: value for name, value in style.parameters.items() if name != "cutout"}
    return create_draft(context, GrammarText.from_source(style.source), parameters)


def save_draft(
    context: ServiceContext,
    draft_id: str,
    grammar_text: GrammarText,
    parameters: dict[str, Any],
    revision: int,
) -> SaveResult:
    """Overwrite the draft: the last write wins. `revision` is the last one that the client has seen.

    The replaced text is kept as a version if `revision` is stale, if `grammar_text` is less than half as
    long, or if the latest version is older than AUTOMATIC_VERSION_INTERVAL_SECONDS.
    """
    _check_size(grammar_text)
    with context.write() as repository:
        row = repository.get(DraftRow, draft_id)
        is_changed = row.text != grammar_text.text
        if is_concurrent := is_changed and revision != row.revision:
            _save_version(repository, row, "From another tab")
        elif is_changed:
            age_seconds = time.time() - _query_versions(repository, draft_id).limit(1).one().created
            if age_seconds > AUTOMATIC_VERSION_INTERVAL_SECONDS or len(grammar_text.text) < len(row.text) / 2:
                _save_version(repository, row, AUTOMATIC_LABEL)
        _update_text(row, grammar_text)
        row.parameters = parameters
        return SaveResult(row.revision, is_concurrent)


def publish_draft(context: ServiceContext, draft_id: str) -> GrammarRecord:
    """Create or update the grammar with the draft's id. Existing designs keep their own source."""
    draft = get_draft(context, draft_id)
    grammar = GrammarText(draft.text, draft.name, draft.start).parse_grammar(context)
    with context.write() as repository:
        _save_version(repository, repository.get(DraftRow, draft_id), "Bred")
        grammars.set_source(repository, draft_id, draft.name, grammar.source)
    return grammars.describe_grammar(draft_id, grammar)


def delete_draft(context: ServiceContext, draft_id: str) -> None:
    """Delete the draft and its versions, but not the grammar that it was published as."""
    with context.write() as repository:
        repository.delete(repository.get(DraftRow, draft_id))


def list_versions(context: ServiceContext, draft_id: str) -> list[VersionEntry]:
    """Return the draft's versions, newest first."""
    with context.read() as repository:
        repository.get(DraftRow, draft_id)
        return [_build_version_entry(row) for row in _query_versions(repository, draft_id)]


def create_version(context: ServiceContext, draft_id: str, label: str) -> VersionEntry:
    """Save the draft's current text as a version with `label`, within the `max_versions` limit."""
    with context.write() as repository:
        draft = repository.get(DraftRow, draft_id)
        check_limit(
            "max_versions", _count_permanent_versions(repository, draft_id) + 1, "versions of one draft"
        )
        return _build_version_entry(_save_version(repository, draft, label, allow_duplicate=True))


def get_version(context: ServiceContext, draft_id: str, version_id: str) -> Version:
    """Return the draft's version with `version_id`."""
    with context.read() as repository:
        row = _get_version_row(repository, draft_id, version_id)
        return Version(row.id, row.label, row.created, row.file_name, row.text, row.start)


def restore_version(context: ServiceContext, draft_id: str, version_id: str) -> Draft:
    """Replace the draft's text with that of `version_id`. The replaced text is kept as a version."""
    with context.write() as repository:
        version = _get_version_row(repository, draft_id, version_id)
        row = repository.get(DraftRow, draft_id)
        _save_version(repository, row, "Before restoring")
        _update_text(row, GrammarText(version.text, version.file_name, version.start))
        return _build_draft(row)


def _save_version(
    repository: Repository, draft: DraftRow, label: str, allow_duplicate: bool = False
) -> DraftVersionRow:
    """Snapshot `draft`, and prune its automatic versions.

    Unless `allow_duplicate`, a latest version with the same text is reused, and relabelled if automatic.
    """
    if _count_permanent_versions(repository, draft.id) >= get_settings().max_versions:
        label = AUTOMATIC_LABEL  # so that a draft at the limit can still be saved, published and restored
    versions = _query_versions(repository, draft.id)
    latest = versions.first()
    if latest and not allow_duplicate and (latest.text, latest.start) == (draft.text, draft.start):
        if latest.label == AUTOMATIC_LABEL:
            latest.label = label
        return latest
    row = repository.add(
        DraftVersionRow(
            draft_id=draft.id, label=label, file_name=draft.file_name, start=draft.start, text=draft.text
        )
    )
    for excess in (
        versions.filter_by(label=AUTOMATIC_LABEL).offset(get_settings().max_automatic_versions).all()
    ):
        repository.delete(excess)
    return row


def _query_versions(repository: Repository, draft_id: str) -> Query[DraftVersionRow]:
    versions = repository.query(DraftVersionRow, use_owner_index=False).filter_by(draft_id=draft_id)
    return versions.order_by(DraftVersionRow.created.desc())


def _count_permanent_versions(repository: Repository, draft_id: str) -> int:
    versions = _query_versions(repository, draft_id).order_by(None)
    return versions.filter(DraftVersionRow.label != AUTOMATIC_LABEL).count()


def _get_version_row(repository: Repository, draft_id: str, version_id: str) -> DraftVersionRow:
    row = repository.get(DraftVersionRow, version_id, _LOAD_VERSION_TEXT)
    if row.draft_id != draft_id:
        raise NotFoundError(f"This draft has no version {version_id!r}.")
    return row


def _update_text(row: DraftRow, grammar_text: GrammarText) -> None:
    row.file_name, row.text, row.start = grammar_text.name, grammar_text.text, grammar_text.start
    row.revision, row.updated = row.revision + 1, time.time()


def _check_size(grammar_text: GrammarText) -> None:
    check_limit("max_grammar_bytes", len(grammar_text.text.encode()), f"bytes in {grammar_text.name}")


def _build_draft(row: DraftRow) -> Draft:
    return Draft(row.id, row.file_name, row.updated, row.text, row.start, row.parameters, row.revision)


def _build_version_entry(row: DraftVersionRow) -> VersionEntry:
    return VersionEntry(row.id, row.label, row.created)
