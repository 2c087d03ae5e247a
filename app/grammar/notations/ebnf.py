"""Parses weighted EBNF, resolves its imports and explains its syntax errors."""

import re
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any, cast

from lark import Lark, Token, UnexpectedInput

from ..model import ParsedGrammar, Rule
from ..source import GrammarError, SourceFile, suggest_name
from .ebnf_transformer import Definition, EbnfTransformer, ProductionError
from .lark_parser import build_parser, get_error_offset, get_token_offset
from .literals import find_literals, remove_literals

CLOSING_TOKENS = {"RPAR": ")", "RSQB": "]", "RBRACE": "}", "BACKQUOTE": "`", "SEMICOLON": ";"}
FOREIGN_OPERATOR_HINTS = {"?": "A condition is written a if test else b.", "&": "Write and for &&."}


def read_ebnf(file: SourceFile, library: Mapping[str, SourceFile], start: str) -> ParsedGrammar:
    """Parse `file` and its imports from `library`. An empty `start` selects its first argumentless rule."""
    parsed = ParsedGrammar({}, start, library=dict(library))
    definitions = _add_statements(file, library, parsed)
    if not start:
        rules = [
            definition.name
            for definition in definitions
            if not definition.is_expression and not definition.arguments
        ]
        if not rules:
            raise file.create_error(
                0, "There is no rule to start from.", "A rule looks like: shape : 'a' | 'b';"
            )
        parsed.start = str(rules[0])
    return parsed


def _add_statements(
    file: SourceFile, library: Mapping[str, SourceFile], parsed: ParsedGrammar
) -> list[Definition]:
    """Add the statements of `file` to `parsed`, imports first so that its own names override theirs.

    Return the definitions in `file` itself.
    """
    statements = _parse_cached(file) if file in parsed.imports else _parse(file)
    for import_token in statements:
        if isinstance(import_token, Token):
            if (imported := library.get(name := import_token[1:-1])) is None:
                hint = suggest_name(name, library) or f"The library has: {', '.join(library)}."
                raise file.create_error(
                    get_token_offset(import_token), f"There is no '{name}' to import.", hint
                )
            if imported not in parsed.imports:
                parsed.imports += (imported,)
                _add_statements(imported, library, parsed)

    first_offsets: dict[str, int] = {}
    for statement in statements:
        if isinstance(statement, Token):
            continue
        token = statement.name if isinstance(statement, Definition) else statement[0]
        name, offset = str(token), get_token_offset(token)
        if (first := first_offsets.setdefault(name, offset)) != offset:
            problem = f"'{name}' is already defined on line {file.get_line_number(first)}."
            raise file.create_error(offset, problem, "Rename one, or join their options with |.")
        if isinstance(statement, Definition):
            is_memoised = statement.is_expression and statement.arguments is None
            arguments = statement.arguments or ()
            parsed.rules[name] = Rule(
                name, statement.body, file, offset, arguments, is_memoised, statement.trait
            )
            parsed.parameters.pop(name, None)
        else:
            parsed.parameters[name] = statement[1]
            parsed.rules.pop(name, None)
    return [statement for statement in statements if isinstance(statement, Definition)]


def _parse(file: SourceFile) -> tuple[Any, ...]:
    try:
        return cast(tuple[Any, ...], _get_parser().parse(file.text))
    except ProductionError as error:
        raise file.create_error(*error.args) from None
    except UnexpectedInput as error:
        raise _create_syntax_error(file, error) from None


_parse_cached = lru_cache(maxsize=32)(_parse)  # most styles import the same few files


@cache
def _get_parser() -> Lark:
    return build_parser("ebnf", EbnfTransformer())


def _create_syntax_error(file: SourceFile, error: UnexpectedInput) -> GrammarError:
    """Convert lark's `error` to a GrammarError with a suggested fix."""
    text = file.text
    offset, is_at_end = get_error_offset(error, text)
    pieces = "" if is_at_end else re.split(r"(?<=\W)|(?=\W)", text[offset : offset + 40], maxsplit=2)
    word = next((piece for piece in pieces if piece), "")

    for literal in find_literals(text[: offset + 1]):
        if (quote := literal[0][0]) in "'\"" and re.search(r";\s*\n", literal[0]):
            return file.create_error(
                literal.start(), "This quote runs past the end of its rule.", f"Add a {quote}."
            )
    if word in ("'", '"'):
        return file.create_error(
            offset, "This quote is never closed, or is out of place.", f"Check for a missing {word}."
        )

    problem = "The text ends in the middle of a rule." if is_at_end else f"{word!r} is not expected here."
    accepted = error.interactive_parser.accepts() if error.interactive_parser else ()  # type: ignore[no-untyped-call]
    return file.create_error(offset, problem, _suggest_fix(word, text[:offset], set(accepted)))


def _suggest_fix(word: str, preceding_text: str, accepted: set[str]) -> str:
    """Return a hint for the unexpected `word`, given the token types that the parser `accepted` there."""
    if word == ":" and preceding_text.endswith(":"):
        return "A rule is written name : …; for ::=, save the file as .bnf."
    if preceding_text.rstrip().endswith("@import"):
        return "The name goes in quotes: @import 'canvas';"
    if word == "[" and accepted == {"NAME"}:
        return "Lists are unpacked one level at a time: name this one, then unpack it with @let."
    if word in FOREIGN_OPERATOR_HINTS and "IF_WORD" in accepted:
        return FOREIGN_OPERATOR_HINTS[word]
    if word == ":" and re.search(r"\{\s*[\w-]+\s*\Z", preceding_text[-100:]):
        return "In a template, a brace opens an expression. Write \\{ for one of CSS."
    if word == "{" and "LPAR" in accepted and "STRING" in accepted:
        return "Items are grouped in round brackets."
    if word in (":", "=") and "SEMICOLON" in accepted:
        return "Is a ; missing at the end of the rule before?"
    if word == "@" and "LPAR" in accepted:
        return "Here, @let needs brackets round it and what follows; and in an expression, a call takes no @."
    if word in ("“", "”", "‘", "’"):
        return "Use straight quotes."
    if word in ("<", ",") and "STRING" in accepted:
        return "Text goes in quotes, and items are joined with nothing between them."
    if "COLON" in accepted:
        return "A rule is written name : …; and its name holds only letters, digits and _."
    if "IMPORT" in accepted:
        return "Each rule begins with its name, as in shape : 'a' | 'b';"
    if not word and remove_literals(preceding_text).count("`") % 2:
        return "Close the template with `."
    closers = [
        character for name, character in CLOSING_TOKENS.items() if name in accepted and character != "`"
    ]
    return (
        f"Check for a missing or extra {' or '.join(closers)}" if closers else "An item is missing before it."
    )
