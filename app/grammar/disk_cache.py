"""Caches parsed built-in grammars on disk, so that a command need not import lark or parse them."""

import hashlib
import pickle
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from ..atomic_file import open_atomically
from .model import Grammar

CHECKSUM_LENGTH = hashlib.sha256().digest_size


def load_or_build(entry_name: str, inputs: Iterable[str], build_grammar: Callable[[], Grammar]) -> Grammar:
    """Return the cached result of `build_grammar`, which must depend only on `inputs` and this package.

    An entry's checksum covers both and its own payload, so a stale or corrupt entry is never unpickled.
    """
    path = user_cache_path("svgarden") / "grammars" / entry_name
    key = _hash_package_code() + "\0".join(inputs).encode()
    with suppress(OSError):
        entry = path.read_bytes()
        checksum, payload = entry[:CHECKSUM_LENGTH], entry[CHECKSUM_LENGTH:]
        if checksum == hashlib.sha256(key + payload).digest():
            cached: Grammar = pickle.loads(payload)
            return cached
    grammar = build_grammar()
    payload = pickle.dumps(grammar)
    with suppress(OSError), open_atomically(path) as file:  # a read-only or full directory only costs time
        file.write(hashlib.sha256(key + payload).digest() + payload)
    return grammar


@cache
def _hash_package_code() -> bytes:
    package = Path(__file__).parent
    paths = sorted(path for pattern in ("*.py", "*.lark") for path in package.rglob(pattern))
    return hashlib.sha256(b"\0".join([sys.version.encode(), *map(Path.read_bytes, paths)])).digest()
