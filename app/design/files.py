"""File input and output for the command and Python. Writes are atomic and never replace an input."""

import errno
import os
import sys
from collections.abc import Collection, Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import BinaryIO

from ..atomic_file import open_atomically
from ..errors import InputError


def read_file(path: Path, max_bytes: int = -1) -> bytes:
    """Return the first `max_bytes` of `path`, by default all. Raise InputError if it cannot be read."""
    try:
        with path.open("rb") as file:
            return file.read(max_bytes)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None


def write_file(path: Path | None, content: str | bytes) -> None:
    """Write `content` as the only chunk of `write_chunks`."""
    write_chunks(path, [content])


def write_chunks(path: Path | None, chunks: Iterable[str | bytes]) -> None:
    """Write `chunks` to `path` atomically, or for None to standard output. Each `str` chunk is one line."""
    try:
        with open_atomically(path) if path else _open_standard_output() as file:
            for chunk in chunks:
                file.write(f"{chunk}\n".encode() if isinstance(chunk, str) else chunk)
            file.flush()
    except UnicodeEncodeError:
        raise InputError(
            "The output is not valid Unicode: a parameter has bytes that are not UTF-8."
        ) from None
    except OSError as error:
        if path is None and isinstance(error, BrokenPipeError):  # as in `| head`; the command exits silently
            raise
        raise InputError(f"{path or 'Standard output'} cannot be written: {error.strerror}.") from None


def is_input_file(path: Path, input_paths: Collection[Path]) -> bool:
    """Whether `path` is a regular file that is in `input_paths` under any name or link."""
    return path.is_file() and any(
        input_path.exists() and path.samefile(input_path) for input_path in input_paths
    )


def check_output_path(path: Path | None, input_paths: Collection[Path]) -> None:
    """Raise InputError if writing `path` would replace one of `input_paths`."""
    if path and is_input_file(path, input_paths):
        raise InputError(f"{path} is one of the inputs, and would be lost. Choose another output path.")


def get_grammar_paths(name: str | os.PathLike[str] | None) -> list[Path]:
    """Return the absolute paths of the files that loading the grammar `name` can read."""
    from ..grammar.loader import BUILTIN_DIRECTORY

    if name is None:
        return []
    built_in_paths = (
        path for path in BUILTIN_DIRECTORY.glob("*/*") if path.stem == name or path.parent.name == "library"
    )
    return [Path(name).absolute(), *built_in_paths]


def _open_standard_output() -> AbstractContextManager[BinaryIO]:
    if sys.stdout is None:
        raise OSError(errno.EBADF, os.strerror(errno.EBADF))
    return nullcontext(sys.stdout.buffer)
