"""Short descriptions of choices, values and grammar nodes, for the inspector."""

from typing import Any

from ..grammar.model import (
    EMPTY_TEXT,
    Call,
    Choice,
    Concatenation,
    Constant,
    List,
    Name,
    Node,
    ProbabilisticRepeat,
    Range,
    get_children,
)
from ..grammar.values import format_value, get_range_value
from .derivation import GrammarSite
from .semantics import compute_chance_threshold, convert_to_percent, get_band

MAX_SUMMARY_LENGTH = 60


def describe_choice(site: GrammarSite, modulus: int, remainder: int) -> str:
    """Describe what `remainder`, which is `codon mod modulus`, selects at `site`."""
    node, outcome = site.node, site.get_outcome(remainder)
    match node:
        case ProbabilisticRepeat():
            return _describe_band(site, outcome) + ("one more", "no more")[outcome]
        case Choice(options):
            return _describe_band(site, outcome) + summarise_node(options[outcome])
        case Range(Constant(low), _, Constant(step)):
            value = get_range_value(float(low), float(step), remainder)
            return f"{format_value(value)} of {summarise_node(node)}"
        case Range():
            return f"step {remainder} of {summarise_node(node)}"
        case Call("chance", (Constant(probability),)) if isinstance(probability, float):
            percent = format_value(convert_to_percent(probability))
            is_true = remainder < compute_chance_threshold(probability)
            return f"below {percent}: yes" if is_true else f"not below {percent}: no"
        case Call("chance", (probability,)):
            return f"yes if below 100 * {_summarise_operand(probability)}"
        case Call("shuffle"):
            return f"item {remainder + 1} of the {modulus} left to shuffle"
        case Call("pick", (List(items),)):
            return summarise_node(items[remainder])
    return f"item {remainder + 1} of {modulus} in {summarise_node(node)}"


def summarise_value(value: Any) -> str:
    """Format a subtree's `value`, truncated to MAX_SUMMARY_LENGTH."""
    if isinstance(value, list):
        text = f"[{', '.join(map(summarise_value, value[:8]))}{', …' * (len(value) > 8)}]"
    else:
        text = format_value(value) if isinstance(value, str | float) else "…"
    return _truncate_text(text)


def summarise_node(node: Node) -> str:
    """Format enough of `node` to recognise it in the grammar's source."""
    match node:
        case Constant(value):
            return "nothing" if node == EMPTY_TEXT else _format_literal(value)
        case Name(name):
            return name
        case Range(low, high, step):
            bounds = f"{_summarise_operand(low)}..{_summarise_operand(high)}"
            return bounds if step == Constant(1.0) else f"{bounds} by {_summarise_operand(step)}"
        case Call(name, (left, right)) if not name.isidentifier():
            return _truncate_text(f"{_summarise_operand(left)} {name} {_summarise_operand(right)}")
        case Call(name, arguments):
            return _truncate_text(f"{name}({', '.join(map(summarise_node, arguments[:4]))})")
        case Concatenation(parts):
            return _truncate_text(" ".join(map(summarise_node, parts[:8])))
        case Choice(options):
            return _truncate_text(f"({' | '.join(map(summarise_node, options[:8]))})")
    return _truncate_text(" ".join([*map(summarise_node, get_children(node)[:2]), "…"]))


def _summarise_operand(node: Node) -> str:
    is_operator = isinstance(node, Call) and not node.name.isidentifier()
    return f"({summarise_node(node)})" if is_operator else summarise_node(node)


def _format_literal(value: str | float) -> str:
    return f'"{_truncate_text(value)}"' if isinstance(value, str) else format_value(value)


def _describe_band(site: GrammarSite, outcome: int) -> str:
    """Return a prefix that gives the remainders of `outcome`, or "" if `site` is not weighted."""
    if not site.band_ends:
        return ""
    band = get_band(site.band_ends, outcome)
    return f"in {band.start} to {band.stop - 1}: "


def _truncate_text(text: str) -> str:
    return text if len(text) <= MAX_SUMMARY_LENGTH else text[: MAX_SUMMARY_LENGTH - 1] + "…"
