"""Sanitises SMIL animations, and computes the first frame of SMIL and CSS animations for static viewers."""

import math
import re
from xml.etree.ElementTree import Element

from .allowlist import ANIMATION_TAGS, ELEMENTS
from .attribute_types import LENGTH, NON_NEGATIVE_LENGTH, NUMBER_LIST, SIZE, TRANSFORM, AttributeType
from .css_keywords import CSS_WIDE_KEYWORDS, INHERITED_PROPERTIES
from .css_syntax import Declarations
from .stylesheet import Stylesheet
from .warnings import WarningList, quote_excerpt

_NON_ANIMATABLE = re.compile("href|id|class|role|lang|systemLanguage|aria-.*|xml:.*")
_SECONDS_PER_UNIT = {"h": 3600, "min": 60, "s": 1, "ms": 0.001, "": 1}
_MAX_TRANSFORM_LENGTH = 1000  # characters; each additive animation parses the transform again
_MIN_PERSISTENT_SECONDS = 60  # a shorter, non-repeating animation is treated as an intro animation


def sanitise_animations(root: Element, warnings: WarningList) -> None:
    """Remove the invalid SMIL animations in `root`, and write first frames to the targets' base values."""
    elements_by_id = {element.get("id"): element for element in reversed(list(root.iter()))}
    for parent in list(root.iter()):
        invalid_animations = set()
        for animation in parent:
            if animation.tag in ANIMATION_TAGS:
                target = elements_by_id.get(animation.get("href", "#")[1:], parent)
                if not _sanitise_values(animation, target, warnings):
                    warnings.add(
                        f"Removed an animation of {quote_excerpt(animation.get('attributeName', 'motion'))}."
                    )
                    invalid_animations.add(animation)
        if invalid_animations:
            parent[:] = [child for child in parent if child not in invalid_animations]
    replaced: set[tuple[Element, str]] = set()
    for parent in root.iter():
        for animation in parent:
            target = (
                elements_by_id.get(animation.get("href", "#")[1:], parent)
                if animation.tag in ANIMATION_TAGS
                else root
            )
            if target is not root:
                _apply_first_frame(animation, target, replaced, warnings)


def _get_value_type(animation: Element, target: Element) -> AttributeType | None:
    """Return the type of the values of `animation`, or None if it may not animate `target`."""
    if animation.tag == "animateMotion":
        return NUMBER_LIST
    name = animation.get("attributeName", "id")
    if _NON_ANIMATABLE.fullmatch(name) or target.tag in ANIMATION_TAGS:
        return None
    attribute_type = ELEMENTS[target.tag].attributes.get(name)
    if animation.tag == "animateTransform":
        return NUMBER_LIST if attribute_type is TRANSFORM else None
    return (
        LENGTH if attribute_type in (SIZE, NON_NEGATIVE_LENGTH) else attribute_type
    )  # An animation value may be negative, although a size may not.


def _sanitise_values(animation: Element, target: Element, warnings: WarningList) -> bool:
    """Sanitise `values`, `from`, `to` and `by` of `animation` in place. Return whether all are valid."""
    if not (attribute_type := _get_value_type(animation, target)):
        return False
    for name in "values", "from", "to", "by":
        if (text := animation.get(name)) is not None:
            values = [
                _resolve_value_keyword(animation, value_text.strip())
                for value_text in text.rstrip("; ").split(";")
            ]
            sanitised_values = [attribute_type.sanitise_value(value, warnings) for value in values]
            if not all(sanitised_values):
                return False
            animation.set(name, ";".join(filter(None, sanitised_values)))
    return True


def _resolve_value_keyword(animation: Element, value_text: str) -> str:
    """Resolve `value_text` if it is a CSS-wide keyword that is independent of the target's ancestors."""
    name = animation.get("attributeName", "")
    if name == "display" and value_text in CSS_WIDE_KEYWORDS:
        return "inline"
    return INHERITED_PROPERTIES.get(name, value_text) if value_text == "initial" else value_text


def _apply_first_frame(
    animation: Element, target: Element, replaced: set[tuple[Element, str]], warnings: WarningList
) -> None:
    """Write the first value of `animation` to `target`, if it is persistent and begins at time 0.

    `replaced` records the (element, attribute) pairs already written, to which an additive transform is
    appended.
    """
    begin_times = animation.get("begin", "0").split(";")
    if animation.tag in ("animateMotion", "animateColor") or not {"0", "0s", "0ms"} & {
        *map(str.strip, begin_times)
    }:
        return
    first_value = (
        animation.get("to") if animation.tag == "set" else animation.get("values") or animation.get("from")
    )
    if not first_value or not _is_persistent(animation):
        return
    name, first_value = animation.attrib["attributeName"], first_value.partition(";")[0]
    is_additive = animation.get("additive") == "sum"
    if animation.tag == "animateTransform":
        first_value = f"{animation.get('type', 'translate')}({first_value})"
        if is_additive and (target, name) in replaced and len(target.attrib[name]) < _MAX_TRANSFORM_LENGTH:
            first_value, is_additive = f"{target.get(name)} {first_value}", False
    if not is_additive and (
        value := ELEMENTS[target.tag].attributes[name].sanitise_value(first_value, warnings)
    ):
        target.set(name, value)
        replaced.add((target, name))


def _is_persistent(animation: Element) -> bool:
    """Return whether `animation` repeats indefinitely or lasts at least _MIN_PERSISTENT_SECONDS."""
    if "indefinite" in (animation.get("repeatCount"), animation.get("repeatDur")):
        return "dur" in animation.attrib
    if "dur" not in animation.attrib:
        return animation.tag == "set"
    try:
        return _MIN_PERSISTENT_SECONDS <= parse_clock_value(animation.attrib["dur"]) < math.inf
    except ValueError:
        return False


def parse_clock_value(clock: str) -> float:
    """Parse `clock` as a SMIL or CSS time in seconds, or as a repeat count. Raise ValueError if invalid."""
    if clock in ("indefinite", "infinite"):
        return math.inf
    if not (match := re.fullmatch(r"([-+]?)([0-9:.]+)(h|min|s|ms|)", clock)):
        raise ValueError(f"clock must be a time or a repeat count, got {clock!r}.")
    parts = reversed(match[2].split(":")[-3:])
    seconds: float = (
        sum(float(part) * 60**index for index, part in enumerate(parts)) * _SECONDS_PER_UNIT[match[3]]
    )
    return -seconds if match[1] == "-" else seconds


def get_initial_declarations(style: dict[str, str], stylesheet: Stylesheet) -> Declarations:
    """Return the first keyframe of the CSS animation in `style`, if it is infinite and has no delay."""
    tokens = style.get("animation", "").split()
    times = [token for token in tokens if re.fullmatch(r"-?[0-9.]+m?s", token)]
    if (
        "infinite" not in tokens
        or len(times) != 1
        or "reverse" in style["animation"]
        or "animation-delay" in style
    ):
        return []
    declarations = next(
        (stylesheet.get_first_keyframe(token) for token in tokens if token in stylesheet.keyframes), []
    )
    return [
        (name, value) for name, value in declarations if name != "transform" or "transform-box" not in style
    ]
