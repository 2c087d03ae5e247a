"""Stored designs: saving, listing, exporting, importing, updating and deleting them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from sqlalchemy.orm import undefer_group

from ..db.models.base import generate_id
from ..db.models.designs import DesignRow, GrammarRow, GrammarVersionRow
from ..db.repository import Repository
from ..design import export
from ..design.formats import ExportFormat
from ..design.style import Design, Style
from ..errors import InputError
from ..grammar import builtins
from ..grammar.source import GrammarSource
from ..interactive.variation import render_with_subtree_indexes
from ..picture.svg.normalise import SvgDocument
from .context import ServiceContext
from .upload_tasks import read_grammar_reference, regenerate_export

LOAD_CONTENT = undefer_group("content")  # a load option for DesignRow's deferred columns, such as `svg`


@dataclass
class DesignEntry:
    """A design in a list. `notes` are the warnings from generating its SVG."""

    id: str
    name: str
    grammar: str
    parameters: dict[str, Any]
    width: float
    height: float
    favourite: bool
    caption: str
    notes: list[str]


@dataclass
class DesignRecord(DesignEntry):
    """A design with its grammar version and codons."""

    version: str
    codons: list[int]
    is_built_in: bool  # whether its grammar is a released version of a built-in one


def get_design(context: ServiceContext, design_id: str) -> DesignRecord:
    """Return the REST representation of the design with `design_id`."""
    row = _load_row(context, design_id)
    return DesignRecord(
        **vars(build_entry(row)), version=row.digest, codons=row.codons, is_built_in=is_built_in(row)
    )


def list_designs(
    context: ServiceContext, favourite: bool | None, limit: int, offset: int, version: str | None = None
) -> list[DesignEntry]:
    """Return one page of the user's designs, newest first, filtered by `favourite` and grammar `version`."""
    with context.read() as repository:
        query = repository.query(DesignRow).order_by(DesignRow.created.desc(), DesignRow.id)
        if version is not None:
            query = query.filter_by(digest=version)
        if favourite is not None:
            query = query.filter_by(favourite=favourite)
        return [build_entry(row) for row in query.limit(limit).offset(offset)]


def load_design(context: ServiceContext, design_id: str) -> tuple[Style, Design]:
    """Return the style and the design stored as `design_id`."""
    with context.read() as repository:
        row = repository.get(DesignRow, design_id, LOAD_CONTENT)
        return load_style(repository, row), build_design(row)


def create_design(context: ServiceContext, style: Style, design: Design) -> DesignEntry:
    """Store `design`, which `style` generated, in a transaction of its own."""
    with context.write() as repository:
        [row] = save_designs(repository, style, [design])
        return build_entry(row)


def import_design(context: ServiceContext, content: bytes, file_name: str) -> DesignEntry:
    """Regenerate and store the design in the metadata of the exported SVG `content`, ignoring its markup."""
    grammar_name, digest = context.executor.run(read_grammar_reference, content, file_name)
    if (source := _find_source(context, grammar_name, digest)) is None:
        raise InputError(
            f"{file_name} was made with the grammar {grammar_name!r:.80}. Upload that grammar first."
        )
    return create_design(context, *context.executor.run(regenerate_export, content, file_name, source))


def update_design(
    context: ServiceContext, design_id: str, name: str | None, favourite: bool | None
) -> DesignEntry:
    """Set the design's `name` and `favourite`, where they are not None."""
    with context.write() as repository:
        row = repository.get(DesignRow, design_id)
        if name is not None:
            row.name = name.strip()
        if favourite is not None:
            row.favourite = favourite
        return build_entry(row)


def delete_design(context: ServiceContext, design_id: str) -> None:
    """Delete the design, which also removes it from generations and revokes its shared link."""
    with context.write() as repository:
        repository.delete(repository.get(DesignRow, design_id))


def export_design(
    context: ServiceContext,
    design_id: str,
    export_format: ExportFormat,
    omit_metadata: bool = False,
    width: int | None = None,
) -> str | bytes:
    """Return the design as a file in `export_format`, `width` pixels wide or else at its own width."""
    row = _load_row(context, design_id)
    metadata = None if omit_metadata else _build_metadata(row)
    return export_format.encode_picture(build_design(row).picture, metadata, width, context.executor)


def export_subtree_svg(context: ServiceContext, design_id: str) -> str:
    """Return the design's SVG with each element annotated with the subtrees that generated it."""
    style, design = load_design(context, design_id)
    return context.executor.run(render_with_subtree_indexes, style, design.codons)


def save_designs(repository: Repository, style: Style, designs: Sequence[Design]) -> list[DesignRow]:
    """Insert `designs` and the source of `style`, and return the flushed rows."""
    digest = repository.save_shared_source(style.source)
    rows = [
        repository.add(
            DesignRow(
                id=generate_id(),
                file_name=style.source.file.name,
                digest=digest,
                parameters=style.parameters,
                codons=design.codons,
                mutation_step_scale=design.mutation_step_scale,
                svg=design.picture.svg,
                width=design.picture.width,
                height=design.picture.height,
                warnings=list(design.picture.notes),
                caption=design.picture.caption,
            )
        )
        for design in designs
    ]
    repository.flush()
    return rows


def load_style(repository: Repository, row: DesignRow) -> Style:
    """Return the grammar source and parameters of `row`."""
    return Style(repository.load_shared_source(row, row.file_name), row.parameters)


def build_design(row: DesignRow) -> Design:
    """Convert `row` to a Design. Load it with LOAD_CONTENT if its transaction has ended."""
    picture = SvgDocument(row.svg, row.width, row.height, tuple(row.warnings), row.caption)
    return Design(row.codons, picture, mutation_step_scale=row.mutation_step_scale)


def build_entry(row: DesignRow) -> DesignEntry:
    """Convert `row` to a list entry, without reading its deferred columns."""
    return DesignEntry(
        id=row.id,
        name=row.name,
        grammar=PurePath(row.file_name).stem,
        parameters=row.parameters,
        width=row.width,
        height=row.height,
        favourite=row.favourite,
        caption=row.caption,
        notes=row.warnings,
    )


def serialise_svg(row: DesignRow, omit_metadata: bool = False, width: int | None = None) -> str:
    """Return `row` as an SVG file of `width` pixels, by default its own width."""
    metadata = None if omit_metadata else _build_metadata(row)
    return export.export_svg(build_design(row).picture, metadata, width)


def is_built_in(row: DesignRow) -> bool:
    """Return whether the grammar of `row` is a released version of a built-in grammar."""
    return builtins.find_released(PurePath(row.file_name).stem, row.digest) is not None


def _build_metadata(row: DesignRow) -> export.DesignMetadata:
    return export.DesignMetadata(PurePath(row.file_name).stem, row.digest, row.parameters, row.codons)


def _load_row(context: ServiceContext, design_id: str) -> DesignRow:
    with context.read() as repository:
        return repository.get(DesignRow, design_id, LOAD_CONTENT)


def _find_source(context: ServiceContext, grammar_name: str, digest: str) -> GrammarSource | None:
    """Search the built-in grammars, and then the user's grammars, their versions and the user's designs."""
    if grammar := builtins.find_released(grammar_name, digest):
        return grammar.source
    with context.read() as repository:
        if grammar_row := repository.query(GrammarRow).filter_by(digest=digest).first():
            return repository.load_shared_source(grammar_row, grammar_row.file_name)
        if version := repository.query(GrammarVersionRow).filter_by(digest=digest).first():
            return repository.load_shared_source(
                version, repository.get(GrammarRow, version.grammar_id).file_name
            )
        if design := repository.query(DesignRow).filter_by(digest=digest).first():
            return repository.load_shared_source(design, design.file_name)
    return None
