"""Parses a Tracery file into rules and selects its start rule. docs/tracery.md lists the deviations."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, cast

from lark import Lark, Token, UnexpectedInput

from ..model import EMPTY_TEXT, TRAITS, Constant, Node, ParsedGrammar, Rule, build_uniform_choice
from ..source import GrammarError, SourceFile
from ..validation import find_reachable
from .lark_parser import build_parser, get_error_offset, get_token_offset
from .tracery_rules import TraceryRuleParser

CONTROL_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "\n": ""}
KEPT_ESCAPES = {"#": "\\#", "[": "\\[", "]": "\\]"}  # JSON requires two backslashes, but one is accepted
SCALAR = re.compile(r"[-+]?[\d.]+(e[-+]?\d+)?|true|false", re.IGNORECASE)
MAX_LISTED_LINES = 10
MAX_ROOT_CANDIDATES = 20  # each costs a traversal of the grammar

Entry = tuple[Token, Any]


class _JsonTransformer:
    """Has one method for each rule or alias in tracery.lark. An object becomes a tuple, an array a list."""

    def start(self, *parts: Any) -> Any:
        return parts[-1]

    def entries(self, *parts: Any) -> list[Any]:
        return list(parts)

    options = entries

    def entry(self, key: Token, value: Any) -> Entry:
        return key, value

    def table(self, entries: list[Entry]) -> tuple[Entry, ...]:
        return tuple(entries)


def read_tracery(file: SourceFile, library: Mapping[str, SourceFile], start: str) -> ParsedGrammar:
    """Parse `file`. An empty `start` selects `origin`, or else the root that reaches the most symbols.

    Tracery has no imports, so `library` is unused.
    """
    members = _parse(file)
    if len(members) == 1 and isinstance(members[0][1], tuple):  # cut from a larger object, as `name: {…},`
        members = members[0][1]
    entries: dict[str, Entry] = {}
    key_offsets = defaultdict[str, list[int]](list)
    for key, value in members:
        entries[name := _decode_token(key)] = key, value  # the last duplicate wins, as in JavaScript
        key_offsets[name].append(get_token_offset(key))
    if not entries:
        raise file.create_error(
            0, "There are no symbols here.", 'A grammar looks like {"origin": ["a", "b"]}.'
        )
    rule_parser = TraceryRuleParser(file, set(entries), set(re.findall(r"\[([^\[\]:\n]+):", file.text)))
    parsed = ParsedGrammar({}, start)
    references: dict[str, dict[str, None]] = {}
    warnings: dict[str, list[str]] = {}
    errors = {}
    for name, (key, value) in entries.items():
        rule_parser.references, rule_parser.warnings = references[name], warnings[name] = {}, []
        try:
            if isinstance(value, tuple):
                raise file.create_error(
                    get_token_offset(key), f"The symbol '{name}' is an object.", "Make it a list."
                )
            options = value if isinstance(value, list) else [value]
            body = build_uniform_choice([_parse_option(option, key, rule_parser) for option in options])
        except GrammarError as error:
            body, errors[name] = EMPTY_TEXT, error
        parsed.rules[name] = Rule(
            name, body, file, get_token_offset(key), trait=name if name in TRAITS else None
        )

    used_by_others = {other for name in references for other in references[name] if other != name}
    roots = [name for name in entries if name not in used_by_others] or list(entries)
    parsed.start = start or ("origin" if "origin" in entries else _choose_start_rule(roots, references))
    # Authors keep comments in unused symbols, so errors are reported only for reachable ones.
    used_names = find_reachable(parsed.start, references) if parsed.start in references else {}
    parsed.warnings = [
        _describe_duplicate(file, name, offsets)
        for name, offsets in key_offsets.items()
        if len(offsets) > 1 and name in used_names
    ]
    for name in used_names:
        if name in errors:
            raise errors[name]
        parsed.warnings += warnings[name]
    parsed.warnings = list(dict.fromkeys(parsed.warnings))
    return parsed


def _describe_duplicate(file: SourceFile, name: str, offsets: list[int]) -> str:
    *ignored_lines, last_line = map(file.get_line_number, offsets)
    lines = [str(line) for line in dict.fromkeys(ignored_lines)]
    listed = ", ".join(lines[:MAX_LISTED_LINES]) + (" and others" if len(lines) > MAX_LISTED_LINES else "")
    return (
        f"Line {last_line}: the key '{name}' is defined {len(offsets)} times. Only the last definition is "
        f"used, so the earlier options on line{'s' * (len(lines) > 1)} {listed} are ignored. "
        "Merge them into one list."
    )


def _choose_start_rule(roots: list[str], references: Mapping[str, Mapping[str, None]]) -> str:
    candidates = sorted(roots, key=lambda name: -len(references[name]))[:MAX_ROOT_CANDIDATES]
    return max(candidates, key=lambda name: len(find_reachable(name, references)))


def _parse_option(value: Token | Sequence[Any], key: Token, rule_parser: TraceryRuleParser) -> Node:
    """Return the node for `value`, which is one option of the symbol `key`."""
    if isinstance(value, list) and value:
        problem = f"The symbol '{_decode_token(key)}' has a list inside its list."
        raise rule_parser.file.create_error(
            get_token_offset(key), problem, "Give the inner list a symbol of its own."
        )
    if not isinstance(value, Token) or (value.type == "WORD" and value == "null"):
        return EMPTY_TEXT
    if value.type == "STRING":
        return rule_parser.parse_rule(_decode_token(value), get_token_offset(value))
    if not SCALAR.fullmatch(value):
        raise rule_parser.file.create_error(
            get_token_offset(value), f"{str(value)!r:.40} is not text.", "Put it in quotes."
        )
    return Constant(str(value))


def _decode_token(token: Token) -> str:
    """Return the text of a bare word or a JavaScript string literal."""
    if token.type != "STRING":
        return str(token)
    if "\\" not in (text := token[1:-1]):
        return text
    text = re.sub(r"(?s)\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|.)", _unescape, text)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # joins surrogate pairs


def _unescape(match: re.Match[str]) -> str:
    code = match[1]
    return (
        chr(int(code[1:], 16)) if len(code) > 1 else CONTROL_ESCAPES.get(code, KEPT_ESCAPES.get(code, code))
    )


def _parse(file: SourceFile) -> Sequence[Entry]:
    try:
        return cast(list[Entry], _get_parser().parse(file.text))
    except UnexpectedInput as error:
        offset, is_at_end = get_error_offset(error, file.text)
        if is_at_end:
            raise file.create_error(
                offset, "The text ends too soon.", "Check for a missing ] or }."
            ) from None
        hint = "Check the quotes, commas and brackets before it. A quote inside a string needs a backslash."
        if file.text[offset] in "“”‘’":
            hint = "Use straight quotes."
        raise file.create_error(offset, f"{file.text[offset]!r} is not expected here.", hint) from None


@cache
def _get_parser() -> Lark:
    return build_parser("tracery", _JsonTransformer())
