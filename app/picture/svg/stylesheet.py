"""Parses the CSS of an SVG and computes the cascade, so that renderers need no selector support."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import chain, groupby
from math import comb
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from ...settings import check_limit
from .allowlist import GEOMETRY_PROPERTIES, PROPERTIES, STYLE_ONLY_PROPERTIES
from .attribute_types import COLOUR, PAINT
from .css_keywords import CSS_WIDE_KEYWORDS
from .css_syntax import (
    MAX_SELECTOR_LENGTH,
    Declarations,
    ParentSelector,
    serialise_tokens,
    split_on_commas,
    tokenise_css,
)
from .markup import measure_depth
from .media_queries import MediaEvaluator
from .use_expansion import UseExpander
from .warnings import WarningList, quote_excerpt

_REDUCED_MOTION_RULE = "@media (prefers-reduced-motion:reduce){*{animation:none!important}}"
_ANIMATABLE_PROPERTIES = {
    *PROPERTIES,
    *GEOMETRY_PROPERTIES,
    "rotate",
    "scale",
    "translate",
    "animation-timing-function",
}
_ALLOWED_FUNCTIONS = re.compile(
    r"(?:translate|scale|rotate|skew)(?:[xyz]|3d)?|matrix|calc|var|cubic-bezier|steps|linear|rgba?|hsla?"
    r"|blur|brightness|contrast|grayscale|hue-rotate|invert|opacity|saturate|sepia|drop-shadow|"
)
_VARIABLE = re.compile(r"var\(\s*+(--[\w-]++)\s*+(?:,((?:[^()]++|\([^()]*+\))*+))?\)")
_MAX_VALUE_LENGTH = 2_000
_MAX_LOOPING_COMBINATORS = 10  # descendant and subsequent-sibling combinators in one selector
_FONT_LONGHANDS = [f"font-{part}" for part in ("style", "variant", "weight", "stretch", "size", "family")]
_SHORTHANDS = {
    "marker": ["marker-start", "marker-mid", "marker-end"],
    "font": [*_FONT_LONGHANDS, "line-height"],
    "all": sorted(
        {*PROPERTIES, *STYLE_ONLY_PROPERTIES, *GEOMETRY_PROPERTIES, "text-shadow"}
        - {"direction", "unicode-bidi"}
    ),
}
_FONT_SHORTHAND = re.compile(r"((?:(?:[a-z-]++|[1-9]00) )*)([0-9.]++[a-z%]++)(?: ?/ ?([^ ]++))? (.+)", re.I)


class _DeclarationBlock(NamedTuple):
    """Consecutive declarations of a style rule, shared by all its selectors."""

    normal: Declarations
    important: Declarations
    step_count: int  # to apply them to one element


class _StyleRule(NamedTuple):
    selectors: list[tuple[Any, str]]  # (compiled selector, source text)
    as_parent: ParentSelector


def is_safe_css_value(value: str) -> bool:
    """Return whether `value` can remain CSS: it loads no resource and cannot escape its declaration."""
    return (
        bool(re.fullmatch(r"[\w .,%#()+*/-]{1,2000}", value, re.A))
        and "/*" not in value
        and value.count("(") == value.count(")")
        and all(
            _ALLOWED_FUNCTIONS.fullmatch(name.lower()) for name in re.findall(r"(?<![\w-])([\w-]*+)\(", value)
        )
    )


def substitute_variables(value: str, variables: Mapping[str, str]) -> str:
    """Replace each `var()` in `value` from `variables`.

    An undefined, cyclic or oversized reference is left in the result, which no attribute type accepts.
    """
    for _ in range(8):
        if "var(" not in value or len(value) > _MAX_VALUE_LENGTH:
            break
        if sum(len(variables.get(name, "")) for name, _ in _VARIABLE.findall(value)) > _MAX_VALUE_LENGTH:
            break
        previous, value = value, _VARIABLE.sub(lambda reference: _get_variable(reference, variables), value)
        if value == previous:
            break
    return value


def _get_variable(reference: re.Match[str], variables: Mapping[str, str]) -> str:
    value = variables.get(reference[1], "initial")  # a custom property's initial value is "undefined"
    return (reference[2] or reference[0] if value == "initial" else value).strip()


def expand_shorthand(name: str, value: str) -> Declarations:
    """Return the longhands of the declaration `name: value`, or the declaration if it is no shorthand."""
    if name == "marker" or (name in _SHORTHANDS and value.lower() in CSS_WIDE_KEYWORDS):
        return [(longhand, value) for longhand in _SHORTHANDS[name]]
    if name == "font" and len(value) < _MAX_VALUE_LENGTH and (font := _FONT_SHORTHAND.fullmatch(value)):
        properties_by_keyword = {
            "italic": "font-style",
            "oblique": "font-style",
            "small-caps": "font-variant",
        }
        keyword_declarations = [
            (properties_by_keyword.get(keyword, "font-weight"), keyword)
            for keyword in font[1].lower().split()
        ]
        return [
            *keyword_declarations,
            ("font-size", font[2]),
            ("line-height", font[3] or "normal"),
            ("font-family", font[4]),
        ]
    return [(name, value)]


def _parse_declarations(block: Any) -> tuple[Declarations, Declarations]:
    """Return the normal and the important declarations in `block`, which is CSS text or tokens."""
    if isinstance(block, str) and not re.search(r"""[\\!"'{]|/\*|data:""", block):
        pairs = [part.partition(":") for part in block.split(";")]
        return [
            (_normalise_property_name(name), " ".join(value.split())) for name, colon, value in pairs if colon
        ], []
    import tinycss2

    tokens = tokenise_css(block) if isinstance(block, str) else block
    return _split_by_importance(tinycss2.parse_blocks_contents(tokens, True, True))


def _split_by_importance(items: Iterable[Any]) -> tuple[Declarations, Declarations]:
    declarations: tuple[Declarations, Declarations] = [], []
    for item in items:
        if item.type == "declaration":
            declarations[item.important].append(
                (_normalise_property_name(item.name), serialise_tokens(item.value))
            )
    return declarations


def _count_descendant_combinators(selector: str) -> int:
    return len(re.findall(r"[^ >+~,] ++(?=[^ >+~,])", re.sub(r"\\.", "x", selector)))


def _normalise_property_name(name: str) -> str:
    name = name.strip()
    return name if name.startswith("--") else name.lower()


class Stylesheet:
    """The rules of all <style> elements in `root`, matched against its elements on construction.

    Construction also gives a <use> its own copy of the target where CSS variables require it.
    """

    def __init__(self, root: Element, warnings: WarningList) -> None:
        self._warnings = warnings
        self._matched_declarations: dict[Element, tuple[Declarations, Declarations]] = {}
        self._root = root
        self._blocks: dict[
            tuple[tuple[tuple[str, str], ...], ...], _DeclarationBlock
        ] = {}  # interned by content
        self._rules: dict[
            tuple[str, int], tuple[Any, _DeclarationBlock]
        ] = {}  # by selector and id() of the block
        self._step_count = 0
        self.keyframes: dict[str, list[tuple[str, Declarations]]] = {}
        self._first_keyframes: dict[str, Declarations] = {}
        self._respects_reduced_motion = False
        for style in root.iter("style"):
            self._read_style_element(style)
        if self._rules:
            self._match_selectors(root)
        if next(root.iter("use"), None) is not None and self._has_variables(root):
            UseExpander(root, self.get_declarations, self._set_declarations)
        self.matched_elements = self._matched_declarations.keys()
        self.keyframe_variables = set(re.findall(r"var\( ?(--[\w-]+)", self.serialise_keyframes()))

    def get_declarations(self, element: Element) -> Declarations:
        """Return the matched and inline declarations of `element`, in ascending order of precedence."""
        normal, important = self._matched_declarations.get(element, ([], []))
        inline = _parse_declarations(element.get("style", ""))
        return normal + inline[0] + important + inline[1]

    def get_first_keyframe(self, name: str) -> Declarations:
        """Return the first keyframe of animation `name`, limited to properties that its last also sets.

        The values of other properties depend on the animated element.
        """
        if name not in self._first_keyframes:
            first, last = (
                dict(
                    pair
                    for offsets, pairs in self.keyframes[name]
                    if endpoint_offsets & {*offsets.split(",")}
                    for pair in pairs
                )
                for endpoint_offsets in ({"from", "0%"}, {"to", "100%"})
            )
            self._first_keyframes[name] = [pair for pair in first.items() if pair[0] in last]
        return self._first_keyframes[name]

    def serialise_keyframes(self) -> str:
        """Return the CSS that remains in the output: the keyframes, and a reduced-motion rule if needed."""
        css = ""
        for name, frames in self.keyframes.items():
            serialised_frames = (
                f"{offsets}{{{';'.join(map(':'.join, declarations))}}}" for offsets, declarations in frames
            )
            css += f"@keyframes {name}{{{''.join(serialised_frames)}}}"
        return css + _REDUCED_MOTION_RULE if css and self._respects_reduced_motion else css

    def _has_variables(self, root: Element) -> bool:
        in_rules = (name for block in self._blocks.values() for name, _ in block.normal + block.important)
        inline = (element.get("style", "") for element in root.iter())
        return any("--" in text or "text-shadow" in text for text in chain(in_rules, inline))

    def _set_declarations(self, element: Element, declarations: Declarations) -> None:
        if declarations:
            self._matched_declarations[element] = declarations, []

    @cached_property
    def _media(self) -> MediaEvaluator:
        return MediaEvaluator(self._root, self._warnings)

    def _add_steps(self, step_count: int) -> None:
        self._step_count += step_count
        check_limit("max_style_steps", self._step_count, "steps to apply the CSS")

    def _read_style_element(self, style: Element) -> None:
        import tinycss2

        media = style.get("media", "")
        self._respects_reduced_motion |= "prefers-reduced-motion" in media
        if style.get("type", "").lower() in ("", "text/css") and self._media.match_queries(media):
            css = "".join([style.text or "", *(child.tail or "" for child in style)])
            self._read_rules(tinycss2.parse_stylesheet(tokenise_css(css), True, True))

    def _read_rules(self, items: list[Any], parent: _StyleRule | None = None) -> None:
        """Read `items`, a rule list or the contents of the style rule `parent`, in source order."""
        for is_declaration, run in groupby(items, key=lambda item: item.type == "declaration"):
            if is_declaration and parent:
                self._add_block(parent, *_split_by_importance(run))
                continue
            for rule in run:
                if rule.type == "at-rule":
                    self._read_at_rule(rule, parent)
                elif rule.type == "qualified-rule":
                    self._read_style_rule(rule, parent)

    def _read_at_rule(self, rule: Any, parent: _StyleRule | None) -> None:
        import tinycss2

        prelude, keyword = serialise_tokens(rule.prelude), rule.lower_at_keyword
        parse = tinycss2.parse_blocks_contents if parent else tinycss2.parse_rule_list
        children = parse(rule.content or [], True, True)
        self._respects_reduced_motion |= "prefers-reduced-motion" in prelude
        if keyword.endswith("keyframes") and re.fullmatch(r"[\w-]+", prelude, re.A) and not parent:
            self.keyframes[prelude] = [frame for child in children if (frame := self._parse_keyframe(child))]
        elif keyword == "media":
            if self._media.match_queries(prelude):
                self._read_rules(children, parent)
        elif keyword in ("import", "font-face"):
            self._warnings.add(
                f"Removed the CSS {quote_excerpt(f'@{keyword} {prelude}')}: nothing is fetched from outside."
            )
        else:
            self._warnings.add(
                f"Removed the CSS {quote_excerpt(f'@{keyword} {prelude}')}, which a PNG cannot follow."
            )

    def _read_style_rule(self, rule: Any, parent: _StyleRule | None) -> None:
        import tinycss2
        from cssselect2 import SelectorError, compile_selector_list

        selectors = []
        for source in map(serialise_tokens, split_on_commas(rule.prelude)):
            text = parent.as_parent.resolve_nesting(source) if parent and source else source
            try:
                if not text or len(text) > MAX_SELECTOR_LENGTH or ":has(" in text.lower():
                    raise SelectorError(source)
                # cssselect2 nests an any() for each of these, and CPython compiles each level twice.
                loop_count = _count_descendant_combinators(text) + text.count("~")
                if loop_count > _MAX_LOOPING_COMBINATORS:
                    raise SelectorError(source)
                self._add_steps(20 * 2**loop_count - 20)
                selectors += [(selector, text) for selector in compile_selector_list(text)]
            except SelectorError, SyntaxError, ValueError, RuntimeError, StopIteration, AttributeError:
                self._warnings.add(f"Removed the CSS rule for {quote_excerpt(source)}, which cannot be read.")
        if selectors:
            style_rule = _StyleRule(selectors, ParentSelector([text for _, text in selectors]))
            self._read_rules(tinycss2.parse_blocks_contents(rule.content, True, True), style_rule)

    def _add_block(self, rule: _StyleRule, normal: Declarations, important: Declarations) -> None:
        step_count = sum(1 + len(value) // 20 for _, value in normal + important)
        block = self._blocks.setdefault(
            (tuple(normal), tuple(important)), _DeclarationBlock(normal, important, step_count)
        )
        self._add_steps(len(rule.selectors))
        for selector, text in rule.selectors:
            self._rules.pop((text, id(block)), None)  # only the last of identical rules has an effect
            self._rules[text, id(block)] = selector, block

    def _parse_keyframe(self, rule: Any) -> tuple[str, Declarations] | None:
        """Return the offsets and the permitted declarations of the keyframe `rule`, or None if invalid."""
        if rule.type != "qualified-rule":
            return None
        offsets = "".join(
            token.serialize() for token in rule.prelude if token.type not in ("whitespace", "error")
        )
        if not re.fullmatch(r"(?:(?:from|to|[0-9.]++%),?)++", offsets := offsets.lower()):
            return None
        declarations = []
        for name, value in _parse_declarations(rule.content)[0]:
            if PROPERTIES.get(name) in (PAINT, COLOUR):
                value = PAINT.sanitise_value(value, self._warnings) or value
            if name in _ANIMATABLE_PROPERTIES and is_safe_css_value(value):
                declarations.append((name, value))
            else:
                self._warnings.add(f"Removed {quote_excerpt(f'{name}: {value}')} from an animation.")
        return offsets, declarations

    def _match_selectors(self, root: Element) -> None:
        from cssselect2 import ElementWrapper, Matcher

        self._check_matching_cost(root)
        matcher = Matcher()
        for selector, block in self._rules.values():
            matcher.add_selector(selector, block)
        for wrapper in ElementWrapper.from_xml_root(root).iter_subtree():
            if blocks := [match[3] for match in matcher.match(wrapper) if not match[2]]:
                self._matched_declarations[wrapper.etree_element] = (
                    [declaration for matched_block in blocks for declaration in matched_block[0]],
                    [declaration for matched_block in blocks for declaration in matched_block[1]],
                )

    def _check_matching_cost(self, root: Element) -> None:
        """Raise LimitError if the estimated cost of matching the rules exceeds `max_style_steps`.

        Each combinator multiplies the number of elements visited.
        """
        counts: Counter[str] = Counter()
        attribute_lengths: Counter[str] = Counter()
        depth, max_child_count = measure_depth(root), 1
        has_attribute_selectors = any("[" in text for text, _ in self._rules)
        for element in root.iter():
            classes = [f".{name}" for name in element.get("class", "").split()]
            counts.update(["*", element.tag.lower(), f"#{element.get('id')}", *classes])
            max_child_count = max(max_child_count, len(element))
            if has_attribute_selectors:
                attribute_lengths.update({name: len(value) for name, value in element.items()})
        for (text, _), (selector, block) in self._rules.items():
            key = (
                f"#{selector.id}"
                if selector.id
                else f".{selector.class_name}"
                if selector.class_name
                else None
            )
            ancestor_scan_count = min(_count_descendant_combinators(text), depth // 2)
            sibling_scan_count = len(re.findall(r"~(?!=)|-of-type| of ", text.lower()))
            visit_count = (
                comb(depth, ancestor_scan_count)
                * (1 + max_child_count // 20) ** min(sibling_scan_count, 1)
                * max_child_count ** max(sibling_scan_count - 1, 0)
            )
            self._add_steps(
                counts[key or selector.lower_local_name or "*"] * (visit_count + block.step_count)
            )
            for name in re.findall(r"\[ ?([\w-]++)", text):  # `~=` and `*=` scan the whole value
                self._add_steps(visit_count * (attribute_lengths[name] // 200))
