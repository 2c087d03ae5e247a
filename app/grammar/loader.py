"""Loads a validated Grammar from a file's content or a stored GrammarSource, and caches the result."""

import gc
import io
import pickle
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import astuple, replace
from functools import cache, lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from ..errors import InputError
from ..settings import check_limit
from .disk_cache import load_or_build
from .model import Grammar, ParsedGrammar
from .notations.literals import remove_literals
from .source import GrammarSource, SourceFile
from .validation import MAX_NESTING_DEPTH, validate_grammar

BUILTIN_DIRECTORY = Path(str(files("svgarden.grammars")))
NOTATIONS_BY_EXTENSION = {".ebnf": "ebnf", ".bnf": "bnf", ".json": "tracery"}
MARKDOWN_FENCE = re.compile(r"(\s*)```\w* *(\n.*\n)```", re.DOTALL)
LARGE_GRAMMAR_LENGTH = 200_000  # characters; a longer grammar may take tens of megabytes once parsed
PICKLE_RECURSION_LIMIT = 10 * MAX_NESTING_DEPTH

_live_grammars = WeakValueDictionary[GrammarSource, Grammar]()  # so that a grammar in use is not parsed twice


def read_grammar(
    content: bytes | str, name: str = "grammar", start: str = "", release_directory: Path = BUILTIN_DIRECTORY
) -> Grammar:
    """Parse and validate `content`, or raise GrammarError.

    The extension of `name` selects the notation, which is otherwise detected from the content. An empty
    `start` selects the notation's default start rule. Imports resolve to the library in `release_directory`.
    """
    file = decode_file(content, name)
    notation = NOTATIONS_BY_EXTENSION.get(Path(name).suffix.lower()) or _detect_notation(file.text)
    return _build_grammar(GrammarSource(file, notation, start=start), _load_library(release_directory))


def read_builtin(path: Path, release_directory: Path) -> Grammar:
    """Read the built-in at `path` through the disk cache. Users' grammars bypass it, to stay erasable."""
    content = path.read_text(encoding="utf-8")
    inputs = [
        path.name,
        content,
        *(part for file in _load_library(release_directory).values() for part in astuple(file)),
    ]
    grammar = load_or_build(
        f"{release_directory.name}-{path.stem}",
        inputs,
        lambda: read_grammar(content, path.name, release_directory=release_directory),
    )
    _live_grammars.setdefault(grammar.source, grammar)
    return grammar


def decode_file(content: bytes | str, name: str) -> SourceFile:
    """Check the size of `content`, decode it as UTF-8 and strip a Markdown code fence around it."""
    check_limit("max_grammar_bytes", len(content), f"bytes in {name}")
    text = _decode_text(content, name)
    if fenced := MARKDOWN_FENCE.fullmatch(text.rstrip()):  # line numbers are preserved
        text = fenced[1] + fenced[2]
    return SourceFile(name, text)


def rebuild_grammar(source: GrammarSource) -> Grammar:
    """Return the grammar of `source`, with the imports that it stores. Recent results are cached."""
    return (_rebuild_large if len(source.file.text) > LARGE_GRAMMAR_LENGTH else _rebuild_small)(source)


def is_built(source: GrammarSource) -> bool:
    """Return whether `rebuild_grammar(source)` can return without parsing."""
    return source in _live_grammars


def read_and_pickle(reader: Callable[..., Grammar], *arguments: Any) -> bytes:
    """Pickle `reader(*arguments)` for another process. Unpickling takes a tenth of the time of parsing."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), PICKLE_RECURSION_LIMIT))
    grammar = reader(*arguments)
    with _disable_gc():
        return pickle.dumps(rebuild_grammar(grammar.source))


def unpickle_grammar(data: bytes) -> Grammar:
    """Load `data` from `read_and_pickle`, and add the grammar to this process's cache."""
    with _disable_gc():
        grammar: Grammar = pickle.loads(data)
        if len(grammar.source.file.text) > LARGE_GRAMMAR_LENGTH:
            gc.freeze()  # it has no cycles, and each collection would pause all threads for a second
    _live_grammars.setdefault(grammar.source, grammar)
    return rebuild_grammar(grammar.source)


def _rebuild(source: GrammarSource) -> Grammar:
    return _live_grammars.get(source) or _build_grammar(
        source, {Path(file.name).stem: file for file in source.imports}
    )


_rebuild_small, _rebuild_large = lru_cache(maxsize=64)(_rebuild), lru_cache(maxsize=4)(_rebuild)


@cache
def _load_library(release_directory: Path) -> dict[str, SourceFile]:
    """Return the files in `release_directory` that `@import` can name, by stem."""
    paths = sorted(release_directory.glob("library/*.ebnf"))
    return {path.stem: SourceFile(path.name, path.read_text(encoding="utf-8")) for path in paths}


@contextmanager
def _disable_gc() -> Iterator[None]:
    """Suspend garbage collection, which takes a fifth of a parse's time and finds nothing."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_disable_gc()
def _build_grammar(source: GrammarSource, library: Mapping[str, SourceFile]) -> Grammar:
    parsed = _import_reader(source.notation)(source.file, library, source.start)
    grammar = validate_grammar(replace(source, imports=parsed.imports), parsed)
    _live_grammars.setdefault(grammar.source, grammar)
    return grammar


def _import_reader(notation: str) -> Callable[[SourceFile, Mapping[str, SourceFile], str], ParsedGrammar]:
    """Return the reader for `notation`. The imports are lazy, as lark takes a tenth of a command's time."""
    match notation:
        case "ebnf":
            from .notations.ebnf import read_ebnf

            return read_ebnf
        case "bnf":
            from .notations.bnf import read_bnf

            return read_bnf
        case "tracery":
            from .notations.tracery import read_tracery

            return read_tracery
    raise InputError(f"notation must be ebnf, bnf or tracery, got {notation!r:.40}.")


def _decode_text(content: bytes | str, name: str) -> str:
    try:
        data = content.encode() if isinstance(content, str) else content
        if b"\0" in data:
            raise UnicodeError
        return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    except UnicodeError:
        raise InputError(f"{name} is not UTF-8 text. Save it as UTF-8 and try again.") from None


def _detect_notation(text: str) -> str:
    """Infer the notation of `text`. Outside literals, Tracery starts with a brace or has no EBNF operator."""
    if re.search(r"(?m)^[ \t]*<[^<>\n]+>\s*::=", text):
        return "bnf"
    code = remove_literals(text).strip()
    return "tracery" if re.match(r"[\w$.=(\s]*+\{|[^;|^@(:]*+:[^;|^@(]*+\Z", code) else "ebnf"
