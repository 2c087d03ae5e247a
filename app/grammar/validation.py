"""Validates a ParsedGrammar of any notation: names, arity, nesting depth and termination."""

import math
import re
from collections import Counter
from collections.abc import Mapping

from . import functions
from .costs import compute_rule_costs
from .model import (
    Call,
    Constant,
    For,
    Grammar,
    Let,
    Name,
    Node,
    ParsedGrammar,
    ProbabilisticRepeat,
    Rule,
    get_children,
)
from .source import MAX_HINT_NAME_LENGTH, GrammarSource, suggest_name

MAX_NESTING_DEPTH = 200
MAX_WARNING_COUNT = 50
UNBOUNDED_REPEAT = "\0*"  # a pseudo-reference for x* and x+, which are unbounded like recursion


def validate_grammar(source: GrammarSource, parsed: ParsedGrammar) -> Grammar:
    """Build the Grammar for `parsed`, with its rule costs and warnings, or raise GrammarError."""
    rules = parsed.rules
    if parsed.start not in rules or rules[parsed.start].arguments:
        problem = f"There is no rule '{parsed.start}' to start from."
        raise source.file.create_error(0, problem, suggest_name(parsed.start, rules))
    references = {name: _collect_references(rule, parsed) for name, rule in rules.items()}
    reachable_names = find_reachable(parsed.start, references)
    referrers: dict[str, list[str]] = {name: [] for name in [*reachable_names, UNBOUNDED_REPEAT]}
    for name in reachable_names:
        for other in references[name]:
            referrers[other].append(name)

    costs = _compute_costs({name: rules[name] for name in reachable_names})
    if math.inf in costs.values():
        raise _create_nontermination_error(rules, references, costs)
    unused = [
        rule for name, rule in rules.items() if name not in reachable_names and rule.file is source.file
    ]
    warnings = parsed.warnings + [
        f"Line {rule.file.get_line_number(rule.offset)}: the rule '{rule.name}' is never used."
        for rule in unused[: MAX_WARNING_COUNT + 1]
    ]
    if len(warnings) > MAX_WARNING_COUNT:
        warnings[MAX_WARNING_COUNT:] = ["There are more warnings than are shown."]
    unbounded = _find_unbounded_rules(reachable_names, references, referrers)
    return Grammar(source, rules, parsed.start, parsed.parameters, tuple(warnings), costs, unbounded)


def _collect_references(rule: Rule, parsed: ParsedGrammar) -> dict[str, None]:
    """Return the rules that `rule` refers to, in order. Raise GrammarError for an unknown name or arity."""
    referenced: dict[str, None] = {}
    rules, parameters = parsed.rules, parsed.parameters
    local_counts = Counter(rule.arguments)  # the number of enclosing bindings of each name

    def visit(node: Node, depth: int) -> None:
        if depth > MAX_NESTING_DEPTH:
            problem = f"'{rule.name}' nests more than {MAX_NESTING_DEPTH} levels deep."
            raise rule.file.create_error(rule.offset, problem, "Move a part of it into a rule of its own.")
        match node:
            case Name(name, offset):
                if local_counts.get(name) or name in parameters:
                    return
                if rule.file.text.startswith(f"{name}(", offset) and _takes_arguments(name, rules):
                    raise rule.file.create_error(
                        offset, "Among items, a call begins with @.", f"Write @{name}(…)."
                    )
                if name in rules:
                    referenced[name] = None
                elif name not in functions.CONSTANTS:
                    hint = (
                        _suggest_import(name, parsed)
                        or suggest_name(name, [*rules, *parameters, *+local_counts])
                        or "Define it, or put it in quotes."
                    )
                    raise rule.file.create_error(offset, f"There is no rule or value named '{name}'.", hint)
                return
            case Call():
                if _check_call(node, rule, parsed):
                    referenced[node.name] = None
            case ProbabilisticRepeat():
                referenced[UNBOUNDED_REPEAT] = None
            case Let(bindings, body):
                for pattern, value in bindings:
                    visit(value, depth + 1)
                    local_counts.update(pattern)
                visit(body, depth + 1)
                local_counts.subtract(name for pattern, _ in bindings for name in pattern)
                return
            case For(pattern, items, body):
                visit(items, depth + 1)
                local_counts.update(pattern)
                visit(body, depth + 1)
                local_counts.subtract(pattern)
                return
        for child in get_children(node):
            if type(child) is not Constant:
                visit(child, depth + 1)

    visit(rule.body, 0)
    return referenced


def _takes_arguments(name: str, rules: Mapping[str, Rule]) -> bool:
    return bool(rules[name].arguments if name in rules else functions.find_function(name))


def _suggest_import(name: str, parsed: ParsedGrammar) -> str:
    """Return a hint with the library files that define `name`, or ""."""
    if len(name) > MAX_HINT_NAME_LENGTH:
        return ""
    definition = re.compile(rf"(?m)^(@\w+ +)?{re.escape(name)}(\(.*?\))? *[:=]")
    imports = [f"@import '{stem}';" for stem, file in parsed.library.items() if definition.search(file.text)]
    return f"The library has it. Add {' or '.join(imports)}" if imports else ""


def find_called_rule(call: Call, rules: Mapping[str, Rule]) -> Rule | None:
    """Return the rule that `call` invokes, or None.

    Only a rule with arguments shadows a built-in function, so `hue` can also name a value.
    """
    rule = rules.get(call.name)
    return rule if rule and (rule.arguments or not (call.arguments or rule.is_memoised)) else None


def _check_call(call: Call, caller: Rule, parsed: ParsedGrammar) -> bool:
    """Check the name and arity of `call`. Return True if it invokes a rule and False for a built-in."""
    rules = parsed.rules
    if rule := find_called_rule(call, rules):
        names, min_count, max_count = rule.arguments, len(rule.arguments), len(rule.arguments)
    elif function := functions.find_function(call.name):
        names = function.arguments
        min_count = function.min_argument_count
        max_count = function.max_argument_count
    elif call.name in rules:
        raise caller.file.create_error(
            call.offset, f"'{call.name}' takes no arguments.", "Write its name alone."
        )
    else:
        hint = _suggest_import(call.name, parsed) or suggest_name(
            call.name, [*rules, *functions.list_names()]
        )
        raise caller.file.create_error(
            call.offset, f"There is no rule or function named '{call.name}'.", hint
        )
    if not min_count <= len(call.arguments) <= max_count:
        problem = f"'{call.name}' cannot take {len(call.arguments)} arguments."
        raise caller.file.create_error(call.offset, problem, f"It is {call.name}({', '.join(names)}).")
    return rule is not None


def find_reachable(start: str, references: Mapping[str, Mapping[str, None]]) -> dict[str, None]:
    """Return `start` and every rule that it reaches through `references`, as an ordered set."""
    visited, stack = {start: None}, [start]
    while stack:
        for name in references[stack.pop()]:
            if name not in visited and name != UNBOUNDED_REPEAT:
                visited[name] = None
                stack.append(name)
    return visited


def _compute_costs(rules: dict[str, Rule]) -> dict[str, float]:
    # Costs decide which option ends a recursion, so they are part of the format. In it, a call of a built-in
    # counts as a call of the rule with the same name, unless a cost would then be infinite.
    costs = compute_rule_costs(rules, lambda _: True)
    if math.inf in costs.values():
        costs = compute_rule_costs(rules, lambda call: find_called_rule(call, rules) is not None)
    return costs


def _create_nontermination_error(
    rules: dict[str, Rule], references: dict[str, dict[str, None]], costs: dict[str, float]
) -> Exception:
    """Follow references among rules of infinite cost, and return an error for the first cycle found."""
    name = next(name for name in costs if costs[name] == math.inf)
    path: dict[str, int] = {}
    while name not in path:
        path[name] = len(path)
        name = next(other for other in references[name] if costs.get(other) == math.inf)
    cycle = " → ".join([*list(path)[path[name] :][:10], name])
    problem = f"The rule '{name}' can never end: {cycle}."
    return rules[name].file.create_error(
        rules[name].offset, problem, "Give it an option that does not lead back to it."
    )


def _find_unbounded_rules(
    reachable_names: dict[str, None], references: dict[str, dict[str, None]], referrers: dict[str, list[str]]
) -> frozenset[str]:
    """Return the rules that remain after repeatedly removing those that refer only to removed rules."""
    pending_counts = {name: len(references[name]) for name in reachable_names}
    bounded = [name for name, count in pending_counts.items() if not count]
    for name in bounded:
        for referrer in referrers[name]:
            pending_counts[referrer] -= 1
            if not pending_counts[referrer]:
                bounded.append(referrer)
    return frozenset(reachable_names).difference(bounded)
