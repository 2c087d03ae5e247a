"""Parses one Tracery rule string: text, #tags.with.modifiers# and [actions]."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import pairwise

from ..functions.choices import format_missing_symbol
from ..functions.strings import MODIFIERS
from ..model import EMPTY_TEXT, Call, Constant, If, Name, Node, concatenate_nodes
from ..source import SourceFile, suggest_name

DELIMITERS = re.compile(r"(?s)\\.|[#\[\]]")
UNCLOSED_TAG = re.compile(r"""(?<![('"&])#(?![0-9a-fA-F]{3,8}\b)\w""")  # not a colour, link or entity
MAX_NESTING_DEPTH = 40
MAX_WARNING_COUNT = 10  # for each symbol
MAX_HINTS = 50
MAX_HINT_COMPARISONS = 20_000
MAX_REPLACEMENT_RATIO = 32  # of the text that $& inserts to the length of its modifier


@dataclass
class TraceryRuleParser:
    """Parses the rule strings of `file`, and records their `references` and `warnings`."""

    file: SourceFile
    defined_names: set[str]
    pushed_names: set[str]  # names that some action pushes
    references: dict[str, None] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    offset: int = 0
    hint_count: int = 0

    def parse_rule(self, rule: str, offset: int) -> Node:
        """Return the node for `rule`, whose string literal starts at `offset` in the file."""
        self.offset = offset
        return self._parse_sections(rule, 0) if DELIMITERS.search(rule) else Constant(rule)

    def _parse_sections(self, rule: str, depth: int) -> Node:
        if depth > MAX_NESTING_DEPTH:
            raise self.file.create_error(
                self.offset, f"Actions nest more than {MAX_NESTING_DEPTH} levels deep here."
            )
        spans = _find_outer_delimiters(rule)
        closers = dict(pairwise(start for start, _ in spans if rule[start] == "#"))
        parts: list[Node] = []
        position = 0
        for start, end in spans:
            if start < position:
                continue
            if rule[start] == "[":
                node: Node | None = self._parse_action(rule[start + 1 : end - 1], depth)[0]
            else:
                end = closers.get(start, start) + 1
                node = self._parse_tag(rule[start + 1 : end - 1], depth)
                if node is None and UNCLOSED_TAG.match(rule, start):
                    self._warn(f"the # of {rule[start : start + 20]!r} opens no tag, and is kept as text.")
            if node is not None:
                parts += [*_parse_literal(rule[position:start]), node]
                position = end
        return concatenate_nodes([*parts, *_parse_literal(rule[position:])])

    def _parse_tag(self, content: str, depth: int) -> Node | None:
        """Parse the `content` between two hashes. Return None if it is no tag, as in a colour or url(#id)."""
        action_spans = _find_outer_delimiters(content)
        edges = [0, *(edge for span in action_spans for edge in span), len(content)]
        reference = "".join(content[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
        name, *modifiers = re.split(r"\.(?![^()]{0,200}\))", reference)
        is_known = name in self.defined_names or name in self.pushed_names
        if not (is_known or re.fullmatch(r"[\w-]+", name) or (action_spans and not reference)):
            return None

        actions = [self._parse_action(content[start + 1 : end - 1], depth) for start, end in action_spans]
        value = self._build_reference(name) if reference else EMPTY_TEXT
        for modifier in modifiers:
            value = self._apply_modifier(value, modifier)
        pops = [Call("pop", (Constant(key),), self.offset) for _, key in actions if key is not None]
        return concatenate_nodes([*(action for action, _ in actions), value, *pops])

    def _build_reference(self, name: str) -> Node:
        """Return the node for `#name#`. A pushed value takes precedence over the symbol's definition."""
        key = (Constant(name),)
        if name in self.defined_names:
            self.references[name] = None
            if name not in self.pushed_names:
                return Name(name, self.offset)
            return If(
                Call("pushed", key, self.offset),
                Call("recall", key, self.offset),
                Name(name, self.offset),
                self.offset,
            )
        if name in self.pushed_names:
            return Call("recall", key, self.offset)
        self._warn(f"there is no symbol '{name}'. {self._suggest_name(name, self.defined_names)}".strip())
        return Constant(format_missing_symbol(name))

    def _apply_modifier(self, value: Node, modifier: str) -> Node:
        if match := re.match(r"replace\(([^,)]*),([^,)]*)", modifier):
            old, new = (re.sub(r"\\(.)", r"\1", part) for part in match.groups())
            if new.count("$&") * len(old) > MAX_REPLACEMENT_RATIO * len(modifier):
                problem = f"$& makes this replacement over {MAX_REPLACEMENT_RATIO} times as long as written."
                raise self.file.create_error(self.offset, problem, "Use fewer $& in replace().")
            # $& and $$ expand as in JavaScript.
            new = re.sub(r"\$([$&])", lambda delimiter: old if delimiter[1] == "&" else "$", new)
            return Call("replace", (value, Constant(old), Constant(new)), self.offset)
        if modifier in MODIFIERS:
            return Call("modify", (value, Constant(modifier)), self.offset)
        self._warn(f"there is no modifier '{modifier}'. {self._suggest_name(modifier, MODIFIERS)}".strip())
        return concatenate_nodes([value, Constant(f"((.{modifier}))")])

    def _parse_action(self, content: str, depth: int) -> tuple[Node, str | None]:
        """Parse the `content` between brackets. Return its node, and the name that it pushes or None."""
        name, *values = _split_outside_brackets(content, ":")
        if not values:
            return If(self._parse_sections(content, depth + 1), EMPTY_TEXT, EMPTY_TEXT, self.offset), None
        if len(values) > 1:
            self._warn(f"[{name}:…] ends at its second colon, as in Tracery. Write \\\\: to keep one.")
        if values[0] == "POP":
            return Call("pop", (Constant(name),), self.offset), None
        self.pushed_names.add(name)
        options = [
            self._parse_sections(option, depth + 1) for option in _split_outside_brackets(values[0], ",")
        ]
        return Call("push", (Constant(name), *options), self.offset), name

    def _suggest_name(self, name: str, known_names: Collection[str]) -> str:
        """Each hint compares `name` with all of `known_names`, so a large grammar gets fewer hints."""
        if self.hint_count >= MAX_HINTS or self.hint_count * len(known_names) > MAX_HINT_COMPARISONS:
            return ""
        self.hint_count += 1
        return suggest_name(name, known_names)

    def _warn(self, warning: str) -> None:
        if len(self.warnings) < MAX_WARNING_COUNT:
            self.warnings.append(f"Line {self.file.get_line_number(self.offset)}: {warning}")


def _find_outer_delimiters(text: str) -> list[tuple[int, int]]:
    """Return the span of each outermost bracket pair and each hash outside one. A lone bracket is text."""
    spans: list[tuple[int, int]] = []
    open_brackets = []
    for delimiter in DELIMITERS.finditer(text):
        if delimiter[0] == "#":
            spans.append(delimiter.span())
        elif delimiter[0] == "[":
            open_brackets.append((delimiter.start(), len(spans)))
        elif delimiter[0] == "]" and open_brackets:
            start, count = open_brackets.pop()
            spans[count:] = [(start, delimiter.end())]
    return spans


def _split_outside_brackets(text: str, separator: str) -> list[str]:
    """Split `text` at each `separator` outside brackets, so that rgb(1,2,3) stays whole."""
    separator_offsets: list[int] = []
    open_brackets = []
    for delimiter in re.finditer(rf"(?s)\\.|[()\[\]{separator}]", text):
        if delimiter[0] == separator:
            separator_offsets.append(delimiter.start())
        elif delimiter[0] in "([":
            open_brackets.append(len(separator_offsets))
        elif delimiter[0] in ")]" and open_brackets:
            del separator_offsets[open_brackets.pop() :]
    return [
        text[start + 1 : end]
        for start, end in zip([-1, *separator_offsets], [*separator_offsets, len(text)], strict=True)
    ]


def _parse_literal(text: str) -> list[Node]:
    """Unescape `text` as Tracery does: drop every escaping backslash but the last, then unescape again."""
    if "\\" in text:
        escape_count = len(re.findall(r"(?s)\\.", text))
        first_pass = re.sub(r"(?s)\\(.)", r"\1", text, count=escape_count - 1) if escape_count > 1 else text
        text = re.sub(r"\\(\\?)", r"\1", first_pass)
    return [Constant(text)] if text else []
