"""Builds model nodes from the productions of ebnf.lark while the parser runs."""

import re
from dataclasses import dataclass, replace
from typing import Any, Literal

from lark import Token

from ...errors import InputError
from ..model import (
    EMPTY_TEXT,
    Call,
    Choice,
    Concatenation,
    Constant,
    CountedRepeat,
    For,
    If,
    Let,
    List,
    Name,
    Node,
    Pattern,
    ProbabilisticRepeat,
    Range,
    concatenate_nodes,
)
from ..parameters import PARAMETER_TYPES, Parameter
from ..values import CODON_COUNT, ExactNumber, count_range_values
from .lark_parser import get_token_offset

ESCAPES = {"n": "\n", "t": "\t", "r": "\r"} | {character: character for character in "\\'\"`{}"}
ONE = Constant(1.0)

WeightedOption = tuple[Node, Token | None]
Bindings = tuple[tuple[Pattern, Node], ...]


class ProductionError(Exception):
    """Carries (offset, problem, suggestion) to `read_ebnf`, which adds the file."""


@dataclass
class Definition:
    """A parsed `name : items;` or, if `is_expression`, `name = expression;`."""

    name: Token
    arguments: tuple[str, ...] | None
    body: Node
    trait: str | None
    is_expression: bool


def unescape(text: str) -> str:
    """Replace the backslash escapes in `text`. An unknown escape keeps its backslash."""
    return re.sub(r"\\(.)", lambda match: ESCAPES.get(match[1], match[0]), text) if "\\" in text else text


def _parse_integer_suffix(token: Token, label: str, maximum: int) -> int:
    """Return the integer after the first character of `token`, as in `^30`. `label` names it in errors."""
    digits = token[1:].strip()
    if not (digits.isdigit() and len(digits) < 12 and int(digits) <= maximum):
        raise ProductionError(
            get_token_offset(token), f"{label} must be a whole number from 0 to {maximum:,}.", ""
        )
    return int(digits)


def _compute_weights(tokens: list[Token | None]) -> tuple[int, ...]:
    """Return a weight for each of `tokens`. Options without one share the remainder of 100 equally."""
    declared = [token and _parse_integer_suffix(token, "A weight", 1_000_000) for token in tokens]
    explicit_weights = [weight for weight in declared if isinstance(weight, int)]
    if not explicit_weights:
        return (1,) * len(tokens)
    default_weight = max(1, (100 - sum(explicit_weights)) // max(1, len(declared) - len(explicit_weights)))
    weights = tuple(weight if isinstance(weight, int) else default_weight for weight in declared)
    if not any(weights) and tokens[0]:
        raise ProductionError(
            get_token_offset(tokens[0]), "Every option here weighs 0.", "Give one of them a weight."
        )
    return weights


def _nest_loops(loops: Bindings, body: Node, gather: Literal["text", "list", "flat"], offset: int) -> Node:
    """Wrap `body` in a For node for each of `loops`, with the first outermost."""
    for pattern, items in reversed(loops):
        body = For(pattern, items, body, gather, offset)
        gather = "text" if gather == "text" else "flat"
    return body


class EbnfTransformer:
    """Has one method for each rule or alias in ebnf.lark, with the same name, which builds its value."""

    def start(self, *statements: Any) -> tuple[Any, ...]:
        return statements

    formals = arguments = bindings = binding = loops = loop = weighted = start

    def import_(self, _: Token, name: Token) -> Token:
        return name

    def kind(self, name: Token, low: Constant | None, high: Constant | None) -> Parameter:
        keywords = [kind for kind, parameter_type in PARAMETER_TYPES.items() if parameter_type.is_keyword]
        if name not in keywords:
            raise ProductionError(
                get_token_offset(name), f"'{name}' is not a type.", f"Use one of: {', '.join(keywords)}."
            )
        unbounded = Parameter("", str(name), "")
        return replace(unbounded, low=float(low.value), high=float(high.value)) if low and high else unbounded

    def options(self, *strings: Token) -> Parameter:
        return Parameter("", "option", "", options=tuple(unescape(string[1:-1]) for string in strings))

    def parameter(
        self, name: Token, kind: Parameter, default: Constant | Token, help_token: Token | None
    ) -> tuple[Token, Parameter]:
        declared = replace(kind, name=str(name), help=unescape(help_token[1:-1]) if help_token else "")
        if isinstance(default, Token):
            default = self.string(default) if default.type == "STRING" else Constant(str(default))
        try:
            return name, replace(declared, default=declared.parse_value(default.value))
        except InputError as error:
            raise ProductionError(get_token_offset(name), f"The default of {error}", "") from None

    def rule(self, trait: Token | None, name: Token, formals: Pattern | None, body: Node) -> Definition:
        arguments = None if formals is None else tuple(map(str, formals))
        return Definition(name, arguments, body, trait[1:] if trait else None, is_expression=False)

    def value(self, *parts: Any) -> Definition:
        return replace(self.rule(*parts), is_expression=True)

    def choice(self, *options: WeightedOption) -> Node:
        if len(options) == 1:
            return options[0][0]
        return Choice(tuple(node for node, _ in options), _compute_weights([token for _, token in options]))

    def weighted_choice(self, first: Node, weight: Token, *others: WeightedOption) -> Node:
        if not others:
            raise ProductionError(
                get_token_offset(weight), "'^' weighs one of several options.", "A power is written **."
            )
        return self.choice((first, weight), *others)

    def plain_choice(self, first: Node, *others: WeightedOption) -> Node:
        return self.choice((first, None), *others)

    def sequence(self, *items: Node) -> Node:
        return concatenate_nodes(list(items))

    def chance(self, body: Node, token: Token) -> Node:
        percent = _parse_integer_suffix(token, "A percentage", 100) if len(token) > 1 else 50
        if token[0] == "?":
            return Choice((body, EMPTY_TEXT), (percent, 100 - percent))
        return ProbabilisticRepeat(body, percent, min_count=int(token[0] == "+"))

    def count(self, body: Node, brace: Token, min_count: Node, max_count: Node | None) -> Node:
        for bound in min_count, max_count:
            if isinstance(bound, Constant) and (float(bound.value) < 0 or float(bound.value) % 1):
                raise ProductionError(
                    get_token_offset(brace), "A count must be a whole number, 0 or more.", ""
                )
        return CountedRepeat(
            body,
            self.range(min_count, brace, max_count, None) if max_count else min_count,
            get_token_offset(brace),
        )

    def range(self, low: Node, dots: Token, high: Node, step: Node | None) -> Node:
        offset = get_token_offset(dots)
        match low, high, step or ONE:
            case _, _, Constant(float(size)) if size <= 0:
                raise ProductionError(offset, "The step of a range must be above 0.", "")
            case Constant(float(first)), Constant(float(last)), Constant(float(size)):
                if last < first:
                    raise ProductionError(offset, "This range runs backwards.", "Put the lower end first.")
                if step is None and round(last - first, 9) % 1:
                    raise ProductionError(
                        offset, "Steps of 1 miss the end of this range.", "Add a step: by 0.1"
                    )
                if count_range_values(first, last, size) > CODON_COUNT:
                    raise ProductionError(offset, "This range has more steps than a codon has values.", "")
        return Range(low, high, step or ONE, offset)

    def let(self, keyword: Token, bindings: Bindings, body: Node) -> Node:
        return Let(bindings, body, get_token_offset(keyword))

    def for_(self, keyword: Token, loops: Bindings, body: Node) -> Node:
        return _nest_loops(loops, body, "text", get_token_offset(keyword))

    def comprehension(self, bracket: Token, body: Node, *clauses: Any) -> Node:
        loops, condition, offset = clauses[:-1], clauses[-1], get_token_offset(bracket)
        if condition is None:
            return _nest_loops(loops, body, "list", offset)
        return _nest_loops(loops, If(condition, List((body,)), List(()), offset), "flat", offset)

    def if_(self, keyword: Token, condition: Node, then: Node, otherwise: Node | None) -> Node:
        return If(condition, then, otherwise or EMPTY_TEXT, get_token_offset(keyword))

    def conditional(self, then: Node, keyword: Token, condition: Node, otherwise: Node) -> Node:
        return If(condition, then, otherwise, get_token_offset(keyword))

    def or_(self, left: Node, keyword: Token, right: Node) -> Node:
        offset = get_token_offset(keyword)
        name = "left of or"  # not a valid identifier, so it cannot collide
        return Let((((name,), left),), If(Name(name, offset), Name(name, offset), right, offset), offset)

    def and_(self, left: Node, keyword: Token, right: Node) -> Node:
        return If(left, right, Constant(0.0), get_token_offset(keyword))

    def unary(self, operator: Token, operand: Node) -> Node:
        if operator == "not":
            return If(operand, Constant(0.0), ONE, get_token_offset(operator))
        if isinstance(operand, Constant) and isinstance(operand.value, float):
            return Constant(ExactNumber(-operand.value))
        return Call("-", (Constant(0.0), operand), get_token_offset(operator))

    def binary(self, left: Node, operator: Token, right: Node) -> Node:
        return Call(str(operator), (left, right), get_token_offset(operator))

    def index(self, items: Node, bracket: Token, index: Node) -> Node:
        return Call("[]", (items, index), get_token_offset(bracket))

    def call(self, name: Token, arguments: tuple[Node, ...]) -> Node:
        return Call(name.strip("@("), arguments, get_token_offset(name))

    def list_(self, _: Token, items: tuple[Node, ...]) -> Node:
        return List(items)

    def pattern(self, *names: Token) -> Pattern:
        return tuple(map(str, names))

    def template(self, *parts: Node) -> Node:
        return Concatenation(parts)

    def text(self, text: Token) -> Node:
        return Constant(unescape(re.sub(r"\n\s*", " ", text)))

    def name(self, name: Token) -> Node:
        return Name(str(name), get_token_offset(name))

    def string(self, string: Token) -> Constant:
        return Constant(unescape(string[1:-1]))

    def number(self, digits: Token) -> Constant:
        if len(digits) > 24:
            raise ProductionError(
                get_token_offset(digits), "A number can have at most 24 digits.", "Put it in quotes."
            )
        return Constant(ExactNumber(digits))

    def signed(self, minus: Token | None, digits: Token) -> Node:
        return self.unary(minus, self.number(digits)) if minus else self.number(digits)
