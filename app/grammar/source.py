"""The source text of a grammar, errors that point to a line and column in it, and spelling suggestions."""

import hashlib
import heapq
import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from itertools import pairwise

from ..errors import InputError

EXCERPT_WIDTH = 100
MAX_HINT_NAME_LENGTH = 64
MAX_HINT_CANDIDATES = 10


class GrammarError(InputError):
    """An error at one line and column of a grammar's file."""

    def __init__(self, file: str, line: int, column: int, problem: str, excerpt: str, suggestion: str):
        super().__init__(file, line, column, problem, excerpt, suggestion)
        self.file, self.line, self.column = file, line, column
        self.problem, self.excerpt, self.suggestion = problem, excerpt, suggestion

    def __str__(self) -> str:
        heading = f"{self.file}, line {self.line}, column {self.column}: {self.problem}"
        return "\n".join(filter(None, [heading, self.excerpt, self.suggestion]))


@dataclass(frozen=True)
class SourceFile:
    """The name and decoded text of one grammar file."""

    name: str
    text: str

    @cached_property
    def _line_offsets(self) -> list[int]:
        return [0, *(newline.end() for newline in re.finditer("\n", self.text))]

    def get_line_number(self, offset: int) -> int:
        """Return the 1-based number of the line that contains the character `offset`."""
        return bisect_right(self._line_offsets, offset)

    def create_error(self, offset: int, problem: str, suggestion: str = "") -> GrammarError:
        """Return a GrammarError for `problem` at the character `offset`, with an excerpt of its line."""
        line_start = self._line_offsets[self.get_line_number(offset) - 1]
        excerpt_start = max(line_start, offset - EXCERPT_WIDTH // 2)
        excerpt_text = (
            self.text[excerpt_start : excerpt_start + EXCERPT_WIDTH].partition("\n")[0].replace("\t", " ")
        )
        excerpt = f"  {excerpt_text}\n  {' ' * (offset - excerpt_start)}^"
        return GrammarError(
            self.name, self.get_line_number(offset), offset - line_start + 1, problem, excerpt, suggestion
        )


@dataclass(frozen=True)
class GrammarSource:
    """Everything needed to rebuild a grammar. This is what is stored and what workers receive."""

    file: SourceFile
    notation: str
    imports: tuple[SourceFile, ...] = ()
    start: str = ""  # empty selects the notation's default start rule

    @cached_property
    def digest(self) -> str:
        """The content hash, which is the grammar's version. It excludes the file's name."""
        parts = [self.notation, self.start, self.file.text, *(file.text for file in self.imports)]
        return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:24]


def suggest_name(name: str, known_names: Iterable[str]) -> str:
    """Return a hint with the closest of `known_names` to `name`, or "". Linear in the names' total length."""
    if len(name) > MAX_HINT_NAME_LENGTH:
        return ""
    by_lower_case = {other.lower(): other for other in known_names if len(other) <= MAX_HINT_NAME_LENGTH}
    # difflib is cubic in a name's length at worst, so it compares only the names with the closest n-grams.
    ngrams = _get_ngrams(name.lower())
    candidates = heapq.nsmallest(
        MAX_HINT_CANDIDATES, by_lower_case, key=lambda other: _measure_distance(ngrams, _get_ngrams(other))
    )
    matches = get_close_matches(name.lower(), candidates, n=1)
    return f"Did you mean '{by_lower_case[matches[0]]}'?" if matches else ""


def _get_ngrams(name: str) -> set[object]:
    return {*name, *pairwise(f" {name} ")}


def _measure_distance(first: set[object], second: set[object]) -> float:
    """Return the Jaccard distance between the sets `first` and `second`."""
    return len(first ^ second) / len(first | second)
