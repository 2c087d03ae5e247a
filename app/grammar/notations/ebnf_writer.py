"""Writes a Tracery or BNF grammar as weighted EBNF that gives the same text from the same codons."""

import re
from itertools import groupby

from ..model import EMPTY_TEXT, Call, Choice, Concatenation, Constant, Grammar, If, Name, Node, Range
from ..values import format_value

KEYWORDS = {"and", "by", "else", "for", "if", "in", "not", "or"}
ESCAPES = {"\n": "\\n", "\t": "\\t", "\r": "\\r"}
LINE_WIDTH = 110


def format_ebnf(grammar: Grammar) -> str:
    """Return the text of `grammar` in weighted EBNF. An EBNF grammar is returned unchanged."""
    if grammar.source.notation == "ebnf":
        return grammar.source.file.text
    writer = _EbnfWriter(list(grammar.rules))
    lines = ["// Add a weight to any option, as in: 'common'^80 | 'rare'^20"]
    for name in dict.fromkeys([grammar.start, *grammar.rules]):
        rule = grammar.rules[name]
        head = f"@{rule.trait} {writer.identifiers[name]}" if rule.trait else writer.identifiers[name]
        options = writer.format_options(rule.body)
        line = f"{head} : {' | '.join(options)};"
        lines.append(line if len(line) <= LINE_WIDTH else f"{head} : " + "\n    | ".join(options) + ";")
    return "\n".join(lines) + "\n"


class _EbnfWriter:
    """Formats nodes as EBNF, and maps each rule name to a unique valid identifier."""

    def __init__(self, names: list[str]):
        self.identifiers: dict[str, str] = {}
        used_identifiers = set(KEYWORDS)
        for index, name in enumerate(names):
            identifier = re.sub(r"\W|^(?=\d)|^$", "_", name)
            while identifier in used_identifiers:
                identifier = f"{identifier}_{index}"
            used_identifiers.add(identifier)
            self.identifiers[name] = identifier

    def format_options(self, node: Node) -> list[str]:
        """Return the text of each alternative of `node`, with weights where they are needed."""
        if not isinstance(node, Choice):
            return [self.format_items(node)]
        formatted = [self.format_items(option) for option in node.options]
        if max(node.weights) > 1:  # the bands of a large GE_RANGE, whose values depend on their boundaries
            return [f"{text}^{weight}" for text, weight in zip(formatted, node.weights, strict=True)]
        # Equal adjacent options become one weighted option, which covers the same codon values.
        runs = [(text, len(list(run))) for text, run in groupby(formatted)]
        return [f"{text}^{count}" for text, count in runs] if 1 < len(runs) < len(formatted) else formatted

    def format_items(self, node: Node) -> str:
        """Format `node` in the item syntax of a rule body."""
        match node:
            case Concatenation(parts):
                return " ".join(map(self.format_items, parts))
            case Choice():
                return f"({' | '.join(self.format_options(node))})"
            case Range(Constant(low), Constant(high), Constant(step)):
                return f"{format_value(low)}..{format_value(high)} by {format_value(step)}"
            case Call():
                return f"@{self.format_expression(node)}"
            case If(condition, then, otherwise):
                else_clause = "" if otherwise == EMPTY_TEXT else f" @else {self.format_items(otherwise)}"
                return f"@if({self.format_expression(condition)}) {self.format_items(then)}{else_clause}"
        return self.format_expression(node)

    def format_expression(self, node: Node) -> str:
        """Format `node` in the expression syntax."""
        match node:
            case Constant(float(number)):
                return format_value(number)
            case Constant(value):
                quote = '"' if "'" in (text := format_value(value)) and '"' not in text else "'"
                return f"{quote}{_escape(text, quote)}{quote}"
            case Name(name):
                return self.identifiers[name]
            case Call(name, arguments):
                return f"{name}({', '.join(map(self.format_expression, arguments))})"
            case If(condition, then, otherwise):
                return "({} if {} else {})".format(*map(self.format_expression, (then, condition, otherwise)))
            case Concatenation(parts):
                return f"`{''.join(map(self.format_template_part, parts))}`"
        raise AssertionError(f"unexpected node in a Tracery or BNF grammar: {node}")

    def format_template_part(self, node: Node) -> str:
        """Format `node` for use between backquotes."""
        return (
            _escape(format_value(node.value), "`{")
            if isinstance(node, Constant)
            else f"{{{self.format_expression(node)}}}"
        )


def _escape(text: str, special_characters: str) -> str:
    return re.sub(
        rf"[\\\n\t\r{special_characters}]", lambda match: ESCAPES.get(match[0], f"\\{match[0]}"), text
    )
