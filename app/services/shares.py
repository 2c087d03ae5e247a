"""Read-only links to designs. A link's id is a secret that grants access to one design of another user."""

import secrets
from dataclasses import dataclass, replace

from ..db.models.accounts import ShareRow
from ..db.models.designs import DesignRow
from ..design.formats import ExportFormat
from ..errors import ConflictError, NotFoundError
from . import designs
from .context import ServiceContext
from .designs import DesignEntry


@dataclass
class Share:
    """A link to a design. Its URL is /shared/{id}."""

    id: str
    design: str
    created: float
    include_grammar: bool


@dataclass
class SharedDesign:
    """What a link reveals besides the picture. `grammar` is a name, or None if the grammar is private."""

    name: str
    caption: str
    headline: str
    grammar: str | None


def create_share(context: ServiceContext, design_id: str, include_grammar: bool | None = None) -> Share:
    """Return the design's single link, creating it if needed. `include_grammar=None` keeps its value."""
    with context.write() as repository:
        repository.get(DesignRow, design_id)
        if (row := repository.query(ShareRow).filter_by(design_id=design_id).first()) is None:
            row = repository.add(ShareRow(id=secrets.token_hex(16), design_id=design_id))
        if include_grammar is not None:
            row.include_grammar = include_grammar
    return _build_share(row)


def list_shares(context: ServiceContext) -> list[Share]:
    """Return the user's links, newest first."""
    with context.read() as repository:
        return [_build_share(row) for row in reversed(repository.get_all(ShareRow))]


def revoke_share(context: ServiceContext, share_id: str) -> None:
    """Delete the user's link `share_id`."""
    with context.write() as repository:
        repository.delete(repository.get(ShareRow, share_id))


def describe_design(context: ServiceContext, share_id: str) -> SharedDesign:
    """Return the properties of the shared design that the link `share_id` reveals."""
    share_row, design_row = _load_rows_unscoped(context, share_id)
    design = designs.build_entry(design_row)
    grammar = design.grammar if _reveals_grammar(share_row, design_row) else None
    return SharedDesign(design.name, design.caption, str(design.parameters.get("headline", "")), grammar)


def export_design(
    context: ServiceContext,
    share_id: str,
    export_format: ExportFormat,
    omit_metadata: bool = False,
    width: int | None = None,
) -> str | bytes:
    """Export the shared design. Metadata describes the grammar, so a picture-only link omits it."""
    share_row, design_row = _load_rows_unscoped(context, share_id)
    omit_metadata = omit_metadata or not _reveals_grammar(share_row, design_row)
    sharer_context = replace(context, user_id=share_row.owner)
    return designs.export_design(sharer_context, design_row.id, export_format, omit_metadata, width)


def copy_design(context: ServiceContext, share_id: str) -> DesignEntry:
    """Store a copy of the shared design for the user. It includes the grammar, so that must be shared."""
    share_row, design_row = _load_rows_unscoped(context, share_id)
    if share_row.owner != context.user_id and not _reveals_grammar(share_row, design_row):
        raise ConflictError(
            "This link shares only the picture. To copy the design, ask its owner to share the grammar too."
        )
    style, design = designs.load_design(replace(context, user_id=share_row.owner), design_row.id)
    return designs.create_design(context, style, design)


def _load_rows_unscoped(context: ServiceContext, share_id: str) -> tuple[ShareRow, DesignRow]:
    """Return the link and its design, whoever owns them: knowing `share_id` is the authorisation."""
    with context.database.read_unscoped() as session:
        if not share_id.isalnum() or (row := session.get(ShareRow, share_id)) is None:
            raise NotFoundError("There is no such shared link. It may have been revoked.")
        return row, session.get_one(DesignRow, row.design_id)


def _reveals_grammar(share_row: ShareRow, design_row: DesignRow) -> bool:
    return share_row.include_grammar or designs.is_built_in(design_row)


def _build_share(row: ShareRow) -> Share:
    return Share(row.id, row.design_id, row.created, row.include_grammar)
