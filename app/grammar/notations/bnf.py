"""Parses BNF, in the dialects of the grammatical evolution tools."""

import math
import re
from collections.abc import Iterator, Mapping
from itertools import groupby

from ..model import (
    EMPTY_TEXT,
    TRAITS,
    Call,
    Choice,
    Constant,
    Name,
    Node,
    ParsedGrammar,
    Range,
    Rule,
    build_uniform_choice,
    concatenate_nodes,
)
from ..source import SourceFile
from ..values import CODON_COUNT, ExactNumber

RULE_HEAD = re.compile(r"^[ \t]*<([^<>\n]+)>\s*::=", re.MULTILINE)
ITEM = re.compile(
    r"""(?x)
    (?P<space>\s+) | (?P<bar>\|) | (?P<hash>\#)
    | (?P<quoted>'(?:[^'\\\n]++|\\.)*+' | "(?:[^"\\\n]++|\\.)*+")
    | <(?P<name>[^<>\n"'=|]+)>
    | (?P<word>[^\s|][^\s|<]*)
    """
)
COMMENT = re.compile(r"(?P<comment>#[^\n]*)")
# A colour that a rule completes, or that no prose follows.
CERTAIN_COLOUR = re.compile(
    r"""(?x) \#
    (?: [0-9a-fA-F]{0,2} <[^<>\s]+> | [0-9a-fA-F]{3,8} (?: [ \t]* (?:[|<"';\n]|\Z) | [ \t]+\# | [)}] ) )
    """
)
# A colour that more text follows, unless it spells a word or a year, as in "#add more shapes".
LIKELY_COLOUR = re.compile(
    r"""(?aix) \#
    (?! (?: ace|add|bad|bed|bee|cab|dab|dad|dec|def|ebb|fab|fad|feb|fed|fee | (?:19|20)\d\d
          | aced|babe|bead|beef|cafe|dead|deaf|deed|face|fade|feed
          | accede|beaded|decade|deface|efface|facade ) \b )
    (?: [0-9a-f]{3,4} | [0-9a-f]{6} | [0-9a-f]{8} ) [\s,\]/>!\\]
    """
)
WORD = re.compile(r"(?P<word>[^\s|][^\s|<]*)")
NUMBER = r"\s*([-+]?[\d.]+(?:e[-+]?\d+)?)\s*"
ESCAPES = {"n": "\n", "t": "\t", "\\": "\\", "'": "'", '"': '"'}
MAX_ALTERNATIVE_RANGE_SIZE = 100_000
MAX_ENUMERATED_VALUES = 10_000  # of all GE_RANGE options in a grammar. Further ranges become weighted bands
BANDS_PER_RANGE = 8  # mutation moves a codon to another band, so a range needs several
FRACTION_STEPS = 10_000  # between the bounds of a fractional GECodonValue


def read_bnf(file: SourceFile, library: Mapping[str, SourceFile], start: str) -> ParsedGrammar:
    """Parse `file`. An empty `start` selects the first rule. BNF has no imports, so `library` is unused."""
    heads = list(RULE_HEAD.finditer(file.text))
    preamble = re.match(r"(?:\s+|#[^\n]*)*+", file.text)
    if not heads or (preamble and preamble.end() < heads[0].start()):
        raise file.create_error(
            preamble.end() if preamble else 0, "A rule must begin here.", "For example: <a> ::= x | y"
        )
    # A tag that is closed somewhere is markup, and any other name in angle brackets must be a rule.
    defined, tags = {head[1] for head in heads}, set(re.findall(r"</([\w:-]+)>", file.text))
    parsed = ParsedGrammar({}, start.strip("<>") or heads[0][1])
    builder = _ChoiceBuilder(file)
    for head, end in zip(heads, [*(head.start() for head in heads[1:]), len(file.text)], strict=True):
        name, offset = head[1], head.start(1) - 1
        if previous := parsed.rules.get(name):
            problem = f"<{name}> is already defined on line {file.get_line_number(previous.offset)}."
            raise file.create_error(offset, problem, "Join their options with |.")
        alternatives = [
            option for option in _parse_alternatives(file, head.end(), end, defined, tags) if option
        ]
        if not alternatives:
            raise file.create_error(offset, f"<{name}> has no options.", 'For empty text, write "".')
        body = builder.build_choice(alternatives, offset)
        parsed.rules[name] = Rule(name, body, file, offset, trait=name if name in TRAITS else None)
    return parsed


def _parse_alternatives(
    file: SourceFile, offset: int, end: int, defined: set[str], tags: set[str]
) -> Iterator[list[Node]]:
    """Yield the nodes of each alternative in the rule body from `offset` to `end`."""
    text, parts, whitespace = file.text, list[Node](), ""
    open_quote = ""  # of an attribute such as x="<n>": its closing quote starts an item, but no terminal
    is_continuation = False  # whether the item is the first on its line, and its option began earlier
    while item := ITEM.match(text, offset, end):
        token_type = item.lastgroup
        is_markup = token_type == "name" and not _is_rule(item["name"], defined, tags)
        if token_type == "hash" and not open_quote and _starts_comment(text, offset, end, is_continuation):
            item, token_type = COMMENT.match(text, offset, end) or item, "comment"
        elif is_markup or token_type == "hash" or (open_quote and token_type == "quoted"):
            item, token_type = WORD.match(text, offset, end) or item, "word"
        offset = item.end()
        is_continuation = token_type == "space" and "\n" in item[0] and bool(parts)
        if token_type == "bar":
            yield _merge_constants(parts)
            parts, whitespace, open_quote = [], "", ""
        elif token_type == "space":
            whitespace = " " if "\n" in item[0] else item[0]
        elif token_type != "comment":
            if whitespace and parts:
                parts.append(Constant(whitespace))
            whitespace = ""
            if token_type == "name":
                parts.append(_parse_nonterminal(file, item["name"], item.start(), defined))
            else:
                parts.append(Constant(_unescape(item[0][1:-1] if token_type == "quoted" else item[0])))
                for quote in re.findall(r"""=?["']""", item[0]) if token_type == "word" else ():
                    open_quote = "" if quote[-1] == open_quote else open_quote or quote[1:]
    yield _merge_constants(parts)


def _starts_comment(text: str, offset: int, end: int, is_continuation: bool) -> bool:
    """Return whether the # at `offset`, which begins an item, opens a comment and not a colour."""
    if text[offset - 1] == "\n":
        return True
    if CERTAIN_COLOUR.match(text, offset, end):
        return False
    return is_continuation or not LIKELY_COLOUR.match(text, offset, end)


def _is_rule(name: str, defined: set[str], tags: set[str]) -> bool:
    """Return whether `<name>` is a nonterminal and not markup."""
    is_identifier = name not in tags and re.fullmatch(r"[\w.-]+", name) is not None
    return is_identifier or name in defined or name.startswith("GECodonValue")


def _merge_constants(parts: list[Node]) -> list[Node]:
    if len(parts) < 2:
        return parts
    merged: list[Node] = []
    for node_type, group in groupby(parts, type):
        if node_type is Constant:
            merged.append(Constant("".join(str(node.value) for node in group if isinstance(node, Constant))))
        else:
            merged += group
    return merged


def _unescape(text: str) -> str:
    return re.sub(r"\\(.)", lambda escape: ESCAPES.get(escape[1], escape[0]), text)


class _ChoiceBuilder:
    """Builds rule bodies, in which PonyGE2's `GE_RANGE:n` stands for the n options 0 to n - 1."""

    def __init__(self, file: SourceFile):
        self.file = file
        self.enumerated_count = 0

    def build_choice(self, alternatives: list[list[Node]], offset: int) -> Node:
        """Return the body of the rule at `offset`, which chooses among `alternatives`."""
        if len(alternatives) == 1:
            size = self._parse_range_size(alternatives[0], CODON_COUNT, offset)
            return _build_range(0, size - 1, 1, offset) if size else concatenate_nodes(alternatives[0])
        weighted_options: list[tuple[Node, int]] = []
        for parts in alternatives:
            size = self._parse_range_size(parts, MAX_ALTERNATIVE_RANGE_SIZE, offset)
            weighted_options += self._expand_range(size, offset) if size else [(concatenate_nodes(parts), 1)]
        options, weights = zip(*weighted_options, strict=True)
        return Choice(options, weights)

    def _parse_range_size(self, parts: list[Node], max_size: int, offset: int) -> int | None:
        """Return n if `parts` is `GE_RANGE:n`, or else None."""
        match parts:
            case [Constant(str(text))] if text.startswith("GE_RANGE:"):
                size = text.removeprefix("GE_RANGE:").strip()
                if re.fullmatch("[0-9]{1,10}", size) and 0 < int(size) <= max_size:
                    return int(size)
                problem = f"GE_RANGE needs a count from 1 to {max_size:,}, not {size!r:.40}."
                hint = "There is no data set here to count, so write the number."
                raise self.file.create_error(offset, problem, hint)
        return None

    def _expand_range(self, size: int, offset: int) -> list[tuple[Node, int]]:
        """Return options with a total weight of `size`. Both forms map each codon to the same text.

        Constants are preferred, since the table-driven mapper and the compiled fit cannot evaluate a band.
        """
        if size <= max(BANDS_PER_RANGE, MAX_ENUMERATED_VALUES - self.enumerated_count):
            self.enumerated_count += size
            return [(Constant(str(number)), 1) for number in range(size)]
        width = math.ceil(size / BANDS_PER_RANGE)
        return [
            (Call("band_value", (Constant(float(first)),), offset), min(width, size - first))
            for first in range(0, size, width)
        ]


def _parse_nonterminal(file: SourceFile, name: str, offset: int, defined: set[str]) -> Node:
    """Return the node for `<name>`: a rule reference, or GEVA's GECodonValue or GEXOMarker."""
    if name in defined or not name.startswith(("GECodonValue", "GEXOMarker")):
        return Name(name, offset)
    suffix = name.removeprefix("GECodonValue")
    if name == "GEXOMarker":
        return EMPTY_TEXT
    if enumeration := re.fullmatch(r"\{(.+)\}", suffix):
        return build_uniform_choice([Constant(option.strip()) for option in enumeration[1].split(",")])
    if bounds := re.fullmatch(r"(?:-(\d{1,9}))?(?:\+(\d{1,9}))?", suffix):
        return _build_range(int(bounds[1] or 0), int(bounds[2] or CODON_COUNT - 1), 1, offset)
    try:
        opening, low, high, closing = re.findall(rf"(?i)^([\[(]){NUMBER},{NUMBER}([\])])$", suffix)[0]
        first, last = float(low), float(high)
        step = (last - first) / FRACTION_STEPS if re.search("[.eE]", low + high) else 1
        first, last = first + step * (opening == "("), last - step * (closing == ")")
        if not (step > 0 and 0 <= (last - first) / step < CODON_COUNT):
            raise ValueError
    except IndexError, ValueError:
        raise file.create_error(
            offset, f"{name!r:.40} gives no range of values.", "For example: <GECodonValue[1,10]>"
        ) from None
    return _build_range(first, last, step, offset)


def _build_range(low: float, high: float, step: float, offset: int) -> Node:
    first, last, increment = (Constant(ExactNumber(round(number, 12))) for number in (low, high, step))
    return Range(first, last, increment, offset)
