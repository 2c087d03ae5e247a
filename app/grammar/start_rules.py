"""Finds the rules that a grammar could start from, so that the editor can offer them."""

import re

from .model import Call, Constant, Grammar, Name, get_children
from .validation import find_reachable

SVG_ELEMENT = re.compile(r"<(?:svg|rect|circle|ellipse|line|polyline|polygon|path)(?![\w-])", re.IGNORECASE)
MAX_CANDIDATE_COUNT = 20  # each costs a traversal of the grammar


def list_start_rules(grammar: Grammar) -> list[str]:
    """Return the rules in the main file of `grammar` that take no arguments."""
    main_file = grammar.source.file
    return [name for name, rule in grammar.rules.items() if not rule.arguments and rule.file == main_file]


def find_drawing_start(grammar: Grammar) -> str | None:
    """Return an unreferenced rule that emits SVG elements, if the start rule of `grammar` emits none."""
    references: dict[str, dict[str, None]] = {name: {} for name in grammar.rules}
    drawing_rules = set()
    for name, rule in grammar.rules.items():
        stack = [rule.body]
        while stack:
            stack.extend(get_children(node := stack.pop()))
            if isinstance(node, Name | Call) and node.name in references and node.name != name:
                references[name][node.name] = None
            elif isinstance(node, Constant) and SVG_ELEMENT.search(str(node.value)):
                drawing_rules.add(name)
    if not drawing_rules or not drawing_rules.isdisjoint(grammar.costs):
        return None
    referenced = {other for others in references.values() for other in others}
    unreferenced = [
        name
        for name in list_start_rules(grammar)
        if name not in referenced and (references[name] or name in drawing_rules)
    ]
    candidates = sorted(unreferenced, key=lambda name: (name not in drawing_rules, -len(references[name])))[
        :MAX_CANDIDATE_COUNT
    ]
    reachable_by_root = {root: find_reachable(root, references) for root in candidates}
    roots = [
        root
        for root, reachable_names in reachable_by_root.items()
        if not drawing_rules.isdisjoint(reachable_names)
    ]
    return max(roots, key=lambda root: len(reachable_by_root[root]), default=None)
