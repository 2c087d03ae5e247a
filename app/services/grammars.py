"""Built-in and uploaded grammars: listing, loading, creating, renaming and deleting them."""

from dataclasses import dataclass
from pathlib import PurePath, PureWindowsPath

from ..db.models.designs import GrammarRow, GrammarVersionRow
from ..db.repository import Repository
from ..design.style import list_parameters
from ..errors import InputError, NotFoundError
from ..grammar import builtins
from ..grammar.model import TRAITS, Grammar
from ..grammar.parameters import Parameter
from ..grammar.source import GrammarSource, suggest_name
from ..grammar.start_rules import find_drawing_start
from . import grammar_loading
from .context import ServiceContext

MAX_NAME_LENGTH = 120


@dataclass
class GrammarEntry:
    """A grammar in a list. `kind` is "styles", "photo" or "own"."""

    id: str
    name: str
    kind: str
    description: str = ""


@dataclass
class GrammarRecord:
    """A parsed grammar's properties. `version` is the hash of its source."""

    id: str
    name: str
    notation: str
    version: str
    parameters: list[Parameter]
    traits: list[str]
    warnings: list[str]


def list_grammars(context: ServiceContext) -> list[GrammarEntry]:
    """Return the built-in grammars, followed by the user's own, newest first."""
    builtin_entries = [
        GrammarEntry(name, name, category, builtins.read_description(name))
        for category in builtins.CATEGORIES
        for name in builtins.list_names(category)
    ]
    with context.read() as repository:
        rows = reversed(repository.get_all(GrammarRow))
        return builtin_entries + [GrammarEntry(row.id, PurePath(row.file_name).stem, "own") for row in rows]


def load_grammar(context: ServiceContext, grammar_id: str, version: str | None = None) -> Grammar:
    """Return the built-in or uploaded grammar `grammar_id` at `version`, by default its current one."""
    if grammar_id in builtins.list_names():
        grammar = builtins.load_builtin(grammar_id)
    else:
        grammar = _load_uploaded_grammar(context, grammar_id, version)
    if version is None or version == grammar.source.digest:
        return grammar
    if released_grammar := builtins.find_released(grammar_id, version):
        return released_grammar
    raise NotFoundError(
        f"{grammar.name!r} has no version {version!r}. Its current version is {grammar.source.digest}."
    )


def describe_grammar(grammar_id: str, grammar: Grammar) -> GrammarRecord:
    """Return the REST representation of `grammar`, with the traits of its reachable rules."""
    declared_traits = {grammar.rules[name].trait for name in grammar.costs}
    return GrammarRecord(
        id=grammar_id,
        name=grammar.name,
        notation=grammar.source.notation,
        version=grammar.source.digest,
        parameters=list(list_parameters(grammar).values()),
        traits=[trait for trait in TRAITS if trait in declared_traits],
        warnings=list(grammar.warnings),
    )


def create_grammar(context: ServiceContext, content: bytes, file_name: str, start: str = "") -> GrammarRecord:
    """Parse and store `content`. Uploading the same content and `file_name` again returns the same id."""
    file_name = sanitise_file_name(file_name)
    grammar = grammar_loading.parse_grammar(context, content, file_name, start)
    with context.write() as repository:
        digest = repository.save_shared_source(grammar.source)
        row = repository.query(GrammarRow).filter_by(digest=digest, file_name=file_name).first()
        if row is None:
            row = repository.add(GrammarRow(file_name=file_name, digest=digest))
    record = describe_grammar(row.id, grammar)
    if drawing_rule := find_drawing_start(grammar):
        warning = f"'{grammar.start}' draws nothing, but '{drawing_rule}' does. Try it as the start."
        record.warnings.insert(0, warning)
    return record


def set_source(repository: Repository, grammar_id: str, file_name: str, source: GrammarSource) -> None:
    """Create or update the grammar `grammar_id`. The source that it replaces is kept as a version."""
    digest = repository.save_shared_source(source)
    row = repository.find(GrammarRow, grammar_id)
    if row is None:
        row = repository.add(GrammarRow(id=grammar_id))
    elif row.digest != digest and not _find_version(repository, grammar_id, row.digest):
        repository.add(GrammarVersionRow(grammar_id=grammar_id, digest=row.digest))
    row.file_name, row.digest = file_name, digest


def rename_grammar(context: ServiceContext, grammar_id: str, name: str) -> GrammarEntry:
    """Set the stem of the grammar's file name to `name`, and keep its extension."""
    if not (name := name.strip()) or "/" in name or len(name) > MAX_NAME_LENGTH:
        raise InputError(f"name must have 1 to {MAX_NAME_LENGTH} characters and no slash, got {name!r:.60}.")
    with context.write() as repository:
        row = repository.get(GrammarRow, grammar_id)
        row.file_name = name + (PurePath(row.file_name).suffix or ".txt")
    return GrammarEntry(grammar_id, name, "own")


def delete_grammar(context: ServiceContext, grammar_id: str) -> None:
    """Delete the grammar and its versions. Its designs stay valid, since they refer to its source."""
    with context.write() as repository:
        repository.delete(repository.get(GrammarRow, grammar_id))


def sanitise_file_name(file_name: str, default: str = "grammar") -> str:
    """Return the printable characters of the last component of `file_name`, or else `default`."""
    return "".join(filter(str.isprintable, PureWindowsPath(file_name).name))[-MAX_NAME_LENGTH:] or default


def _load_uploaded_grammar(context: ServiceContext, grammar_id: str, version: str | None) -> Grammar:
    """Return `version` if the grammar has had it, and otherwise the current version."""
    with context.read() as repository:
        try:
            row = repository.get(GrammarRow, grammar_id)
        except NotFoundError as error:
            raise NotFoundError(
                f"{error} {suggest_name(grammar_id, builtins.list_names())}".strip()
            ) from None
        version_row = (
            _find_version(repository, grammar_id, version) if version and version != row.digest else None
        )
        source = repository.load_shared_source(version_row or row, row.file_name)
    return grammar_loading.load_source(context, source)


def _find_version(repository: Repository, grammar_id: str, digest: str) -> GrammarVersionRow | None:
    return repository.query(GrammarVersionRow).filter_by(grammar_id=grammar_id, digest=digest).first()
