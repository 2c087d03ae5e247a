"""The built-in grammars: the current ones, and those of earlier releases, which old exports refer to."""

import re
import threading
from functools import cache
from pathlib import Path

from ..errors import NotFoundError
from .loader import BUILTIN_DIRECTORY, read_builtin
from .model import Grammar
from .source import suggest_name

CATEGORIES = ("styles", "photo")

_load_lock = threading.Lock()  # so that concurrent requests for one grammar parse it once


def list_names(category: str | None = None) -> list[str]:
    """Return the names of the current built-in grammars in `category`, or of all if it is None."""
    return [
        name
        for name, path in _list_paths(BUILTIN_DIRECTORY).items()
        if category is None or category == path.parent.name
    ]


def load_builtin(name: str) -> Grammar:
    """Return the current built-in grammar `name`, or raise NotFoundError."""
    if name not in _list_paths(BUILTIN_DIRECTORY):
        hint = suggest_name(name, list_names()) or f"The built-in ones are: {', '.join(list_names())}."
        raise NotFoundError(f"There is no grammar named {name!r:.80}. {hint}")
    with _load_lock:
        return _load_cached(BUILTIN_DIRECTORY, name)


def find_released(name: str, digest: str) -> Grammar | None:
    """Return the version of the built-in `name` whose source has the hash `digest`, or None."""
    versions = (
        _load_cached(release_directory, name)
        for release_directory in list_release_directories()
        if name in _list_paths(release_directory)
    )
    return next((grammar for grammar in versions if grammar.source.digest == digest), None)


def list_release_directories() -> list[Path]:
    """Return the directory of the current built-ins, then those under archive/, newest first."""
    return [BUILTIN_DIRECTORY, *sorted(BUILTIN_DIRECTORY.glob("archive/*"), reverse=True)]


def read_description(name: str) -> str:
    """Return the text of the first comment in the file of the built-in `name`."""
    match = re.search(r'//"?:? "?([^"\n]*)', _list_paths(BUILTIN_DIRECTORY)[name].read_text(encoding="utf-8"))
    return match[1] if match else ""


@cache
def _list_paths(release_directory: Path) -> dict[str, Path]:
    return {
        path.stem: path for category in CATEGORIES for path in sorted(release_directory.glob(f"{category}/*"))
    }


@cache
def _load_cached(release_directory: Path, name: str) -> Grammar:
    return read_builtin(_list_paths(release_directory)[name], release_directory)
