"""Finds the nodes of a grammar whose derivation tree has a fixed shape, and builds their format templates."""

from collections.abc import Container, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any

from ...grammar.model import Choice, Concatenation, Constant, CountedRepeat, Grammar, Name, Node, Range, Rule
from ...grammar.values import format_value
from ..format_template import MAX_TEMPLATE_SIZE, FormatTemplate
from ..semantics import RangeSteps, list_bands, resolve_constant_range
from ..sites import SiteIndex

MAX_TABLE_LENGTH = 200  # for fractions and weighted options, whose tables must be written out


class FormatTemplateBuilder:
    """Builds the templates of `grammar`. In every method, names in `local_names` shadow rules."""

    def __init__(self, grammar: Grammar):
        self.grammar = grammar
        self._sites: dict[str, SiteIndex] = {}
        self._rule_templates: dict[str, FormatTemplate | None] = {}

    def get_sites(self, rule: Rule) -> SiteIndex:
        """Return the site index of `rule`."""
        if rule.name not in self._sites:
            self._sites[rule.name] = SiteIndex(rule)
        return self._sites[rule.name]

    def merge_parts(
        self, node: Concatenation, rule: Rule, local_names: Container[str]
    ) -> list[FormatTemplate | Node]:
        """Return the parts of `node`, in `rule`, with consecutive parts merged into templates if possible."""
        merged: list[FormatTemplate | Node] = []
        pairs = [(part, self.build_template(part, rule, local_names)) for part in node.parts]
        for has_template, group in groupby(pairs, key=lambda pair: pair[1] is not None):
            if not has_template:
                merged += [part for part, _ in group]
                continue
            templates = [template for _, template in group if template]
            fits = sum(template.size for template in templates) <= MAX_TEMPLATE_SIZE
            merged += [FormatTemplate.concatenate(templates)] if fits else templates
        return merged

    def build_template(
        self, node: Node, rule: Rule, local_names: Container[str] = ()
    ) -> FormatTemplate | None:
        """Return the template of `node`, in `rule`, or None if its shape varies or it is too large."""
        match node:
            case Constant(value):
                return FormatTemplate(format_value(value).replace("%", "%%"))
            case Choice() | Range() if table := _build_table(node):
                event = self.get_sites(rule).create_choice_site(node), len(table)
                return FormatTemplate("%s", (table,), (len(table),), (event,))
            case Name(name) if name not in local_names and (callee := self._get_rule_template(name)):
                site = self.get_sites(rule).create_call_site(node, self.grammar.rules[name])
                return callee.wrap_in_subtree(site)
            case CountedRepeat(body, Constant(float(count))) if iteration := self.build_template(
                body, rule, local_names
            ):
                iteration = iteration.wrap_in_subtree(self.get_sites(rule).create_iteration_site(node))
                fits = iteration.size * count <= MAX_TEMPLATE_SIZE
                return FormatTemplate.concatenate([iteration] * int(count)) if fits else None
            case Concatenation(parts):
                templates, size = [], 0
                for part in parts:
                    template = self.build_template(part, rule, local_names)
                    if not template or (size := size + template.size) > MAX_TEMPLATE_SIZE:
                        return None
                    templates.append(template)
                return FormatTemplate.concatenate(templates)
        return None

    def _get_rule_template(self, name: str) -> FormatTemplate | None:
        if name not in self._rule_templates:
            rule = self.grammar.rules.get(name)
            is_too_large = (
                name in self.grammar.unbounded_rules
                or self.grammar.costs.get(name, 0) > MAX_TEMPLATE_SIZE / 2
            )
            if rule is None or rule.is_memoised or rule.arguments or is_too_large:
                self._rule_templates[name] = None
            else:
                self._rule_templates[name] = self.build_template(rule.body, rule)
        return self._rule_templates[name]


def _build_table(node: Choice | Range) -> Sequence[Any] | None:
    """Return what `node` prints for each remainder, or None if that is not a small table of constants."""
    if steps := resolve_constant_range(node):
        return _build_range_table(steps)
    match node:
        case Choice(options, weights) if sum(weights) <= max(MAX_TABLE_LENGTH, len(options)):
            texts = [format_value(option.value) for option in options if isinstance(option, Constant)]
            if len(texts) == len(options) and max(map(len, texts)) <= MAX_TEMPLATE_SIZE:
                return [text for text, band in zip(texts, list_bands(weights), strict=True) for _ in band]
    return None


@lru_cache(maxsize=1_000)
def _build_range_table(steps: RangeSteps) -> Sequence[Any] | None:
    low, step, value_count = steps
    if value_count == 1:
        return None
    if low.is_integer() and step.is_integer() and max(-low, low + value_count * step) < 2**53:
        return range(int(low), int(low) + value_count * int(step), int(step))
    if value_count > MAX_TABLE_LENGTH:
        return None
    return [format_value(steps.get_value(remainder)) for remainder in range(value_count)]
