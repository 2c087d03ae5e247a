"""Turns users' names into archive paths that extract safely on Linux, macOS and Windows."""

import ntpath
import unicodedata

MAX_STEM_BYTES = 100  # file systems allow 255, and a counter and an extension may follow
MAX_EXTENSION_LENGTH = 10


class ArchivePaths:
    """Allocates stems that are unique in their directory, even where case or Unicode form is ignored."""

    def __init__(self) -> None:
        self._last_counters: dict[str, int] = {}

    def allocate_path(self, directory: str, name: str, extension: str) -> str:
        """Return `directory/name.extension`, with `-2`, `-3` and so on after a repeated name."""
        path = base = f"{directory}/{_sanitise_stem(name)}"
        base_key = _normalise_path(base)
        while _normalise_path(path) in self._last_counters:
            self._last_counters[base_key] += 1
            path = f"{base}-{self._last_counters[base_key]}"
        self._last_counters[_normalise_path(path)] = 1
        return f"{path}.{extension}"


def split_extension(file_name: str) -> tuple[str, str]:
    """Return the stem and extension of `file_name`, with `txt` if it has no short alphanumeric extension."""
    stem, dot, extension = file_name.rpartition(".")
    if dot and extension.isascii() and extension.isalnum() and len(extension) <= MAX_EXTENSION_LENGTH:
        return stem, extension
    return file_name, "txt"


def _sanitise_stem(name: str) -> str:
    """Keep the letters, marks and digits of every script, and join words with hyphens."""
    characters = (
        character if character in "._" or unicodedata.category(character)[0] in "LMN" else " "
        for character in unicodedata.normalize("NFC", name[: 4 * MAX_STEM_BYTES])
    )
    stem = "-".join("".join(characters).split()).lstrip(".-")
    stem = stem.encode()[:MAX_STEM_BYTES].decode(errors="ignore").rstrip(".-") or "untitled"
    return f"_{stem}" if ntpath.isreserved(stem) else stem


def _normalise_path(path: str) -> str:
    return unicodedata.normalize("NFKC", path.upper().casefold())
