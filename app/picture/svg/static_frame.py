"""Computes the static frame of an animated SVG, for renderers that do not support animation.

An intro animation, which ends within MAX_INTRO_SECONDS, is sampled at its end. Any other animation is sampled
at time 0.
"""

import math
import re
from bisect import bisect_right
from collections import ChainMap, Counter
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple
from xml.etree.ElementTree import Element

from .allowlist import ANIMATION_TAGS, ELEMENTS
from .animation import parse_clock_value
from .attribute_types import convert_css_transform, parse_numbers
from .interpolation import EASINGS, apply_easing, interpolate_values
from .stylesheet import substitute_variables
from .warnings import WarningList

MAX_INTRO_SECONDS = 10
_DIRECTIONS = {"normal": (0, 0), "reverse": (1, 1), "alternate": (0, 1), "alternate-reverse": (1, 0)}
_INITIAL_VALUES = {
    "opacity": "1",
    "fill-opacity": "1",
    "stroke-opacity": "1",
    "stroke-width": "1",
    "fill": "#000000",
}

_MAX_DEPENDENT_ANIMATIONS = 64  # per attribute; each reads and copies the attribute's value

Keyframes = dict[str, list[tuple[float, str]]]  # per property, (offset, value) in ascending order


class AnimationTiming(NamedTuple):
    """The timing of a SMIL or CSS animation. `delay` and `duration` are in seconds."""

    delay: float
    duration: float
    iteration_count: float
    fills_forwards: bool  # whether the last frame persists after the end

    @property
    def end(self) -> float:
        return self.delay + (self.duration and self.duration * self.iteration_count)

    def get_static_progress(self) -> tuple[int, float] | None:
        """Return the iteration index and its progress in the static frame, or None if it has no effect."""
        if self.end < MAX_INTRO_SECONDS:
            iteration_count = self.iteration_count if self.duration else 1
            last_iteration = max(math.ceil(iteration_count) - 1, 0)
            return (last_iteration, iteration_count - last_iteration) if self.fills_forwards else None
        if self.delay > 0:
            return None
        iteration, progress = divmod(-self.delay / self.duration, 1)
        return int(iteration), progress


def apply_static_frame(root: Element) -> None:
    """Write the sampled value of each animation in `root` to its target. Skip malformed animations."""
    elements_by_id = {element.get("id"): element for element in root.iter()}
    keyframes_by_name = _parse_keyframes(root.findtext("style", ""))
    end_times: dict[str, float] = {}
    read_counts: Counter[tuple[Element, str]] = Counter()
    stack = [(root, root, ChainMap[str, str]())]
    while stack:
        element, parent, style = stack.pop()
        declarations = _parse_declarations(element.get("style", ""))
        style = style.new_child(declarations) if declarations else style
        with suppress(ValueError, LookupError, ArithmeticError):
            if element.tag in ANIMATION_TAGS and element.tag != "animateMotion":
                _apply_smil_animation(
                    element, elements_by_id.get(element.get("href", "#")[1:], parent), end_times, read_counts
                )
            elif declarations and keyframes_by_name:
                for animation in _parse_css_animations(
                    {name: substitute_variables(value, style) for name, value in declarations.items()}
                ):
                    _apply_css_animation(
                        element, animation, keyframes_by_name.get(animation["name"], {}), style
                    )
        stack += [(child, element, style) for child in reversed(element)]


def _parse_declarations(css: str) -> dict[str, str]:
    parts = (declaration.partition(":") for declaration in css.split(";"))
    return {name: value for name, colon, value in parts if colon}


def _apply_smil_animation(
    animation: Element,
    target: Element,
    end_times: dict[str, float],
    read_counts: Counter[tuple[Element, str]],
) -> None:
    """Write the sampled value of `animation` to `target`, and record its end time in `end_times`."""
    attributes = animation.attrib
    timing = _parse_smil_timing(attributes, end_times)
    end_times[attributes.get("id", "")] = timing.end
    if not (position := timing.get_static_progress()):
        return
    name, is_transform = attributes["attributeName"], animation.tag == "animateTransform"
    is_additive = attributes.get("additive") == "sum"
    if is_additive or not (animation.tag == "set" or "values" in attributes or "from" in attributes):
        read_counts[target, name] += 1
        if read_counts[target, name] > _MAX_DEPENDENT_ANIMATIONS:
            return
    base_value = None if is_transform else target.get(name, _INITIAL_VALUES.get(name, "0"))
    key_values = (
        attributes["values"].split(";")
        if "values" in attributes
        else [attributes.get("from", base_value), attributes["to"]]
    )
    is_discrete = attributes.get("calcMode") == "discrete"
    interval_count = max(len(key_values) - (not is_discrete), 1)
    times = parse_numbers(attributes.get("keyTimes", "")) or [
        index / interval_count for index in range(len(key_values))
    ]
    timing_functions = (
        attributes.get("keySplines", "").split(";") if attributes.get("calcMode") == "spline" else []
    )
    timing_functions = timing_functions or ["step-end" if is_discrete else "linear"]
    value = (
        attributes["to"]
        if animation.tag == "set"
        else _sample_keyframes(dict(zip(times, key_values, strict=True)), position[1], timing_functions)
    )
    if is_transform:
        _set_attribute(
            target,
            name,
            f"{target.get(name, '') * is_additive} {attributes.get('type', 'translate')}({value})",
        )
    else:
        _set_attribute(target, name, str(float(base_value or 0) + float(value)) if is_additive else value)


def _parse_smil_timing(attributes: Mapping[str, str], end_times: Mapping[str, float]) -> AnimationTiming:
    """Return the timing in SMIL `attributes`. `end_times` has the end of each earlier animation, by id."""
    begin, *later_begins = attributes.get("begin", "0").replace(" ", "").rstrip(";").split(";")
    if syncbase := re.fullmatch(r"(.+)\.end(.*)", begin):
        delay = end_times[syncbase[1]] + parse_clock_value(syncbase[2] or "0")
    else:
        delay = parse_clock_value(begin)
    if "dur" not in attributes:  # a <set> without a duration persists
        return AnimationTiming(delay, 0, 1, fills_forwards="end" not in attributes)
    duration = parse_clock_value(attributes["dur"])
    iteration_count = (
        parse_clock_value(attributes["repeatDur"]) / duration
        if "repeatDur" in attributes
        else parse_clock_value(attributes.get("repeatCount", "1"))
    )
    return AnimationTiming(
        delay, duration, math.inf if later_begins else iteration_count, attributes.get("fill") == "freeze"
    )


def _parse_css_animations(style: Mapping[str, str]) -> list[dict[str, str]]:
    """Return the longhands of each animation in `style`, keyed without the `animation-` prefix."""
    animations = [
        _parse_animation_shorthand(part)
        for part in _split_list(style.get("animation", style.get("animation-name", "")))
    ]
    for name, value in style.items():
        if name.startswith("animation-") and (values := _split_list(value)):
            for index, animation in enumerate(animations):
                animation[name.removeprefix("animation-")] = values[index % len(values)].strip()
    return animations


def _split_list(value: str) -> list[str]:
    """Split `value` at the commas outside parentheses."""
    return re.findall(r"(?:[^,()]|\([^()]*\))+", value)


def _parse_animation_shorthand(shorthand: str) -> dict[str, str]:
    longhands = {"name": ""}
    for token in re.findall(r"[^ (]+(?:\([^()]*\))?", shorthand):
        if re.fullmatch(r"-?[0-9.]+m?s", token):
            longhands["delay" if "duration" in longhands else "duration"] = token
        elif re.fullmatch(r"[0-9.]+|infinite", token):
            longhands["iteration-count"] = token
        elif token in _DIRECTIONS:
            longhands["direction"] = token
        elif token in ("forwards", "backwards", "both"):
            longhands["fill-mode"] = token
        elif token in EASINGS or "(" in token:
            longhands["timing-function"] = token
        elif token not in ("none", "running", "paused"):
            longhands["name"] = token
    return longhands


def _apply_css_animation(
    element: Element, longhands: dict[str, str], frames: Keyframes, style: ChainMap[str, str]
) -> None:
    """Write the sampled values of the animation with `longhands` and `frames` to `element`."""
    fill_mode = longhands.get("fill-mode")
    delay, duration = (
        parse_clock_value(longhands.get("delay", "0")),
        parse_clock_value(longhands.get("duration", "0")),
    )
    timing = AnimationTiming(
        delay,
        duration,
        parse_clock_value(longhands.get("iteration-count", "1")),
        fill_mode in ("forwards", "both"),
    )
    fills_backwards = timing.end >= MAX_INTRO_SECONDS and fill_mode in ("backwards", "both")
    if not (position := timing.get_static_progress() or (fills_backwards and (0, 0.0))):
        return
    iteration, progress = position
    progress = 1 - progress if _DIRECTIONS[longhands.get("direction", "normal")][iteration % 2] else progress
    for name, property_frames in frames.items():
        index = bisect_right(property_frames, progress, key=lambda frame: frame[0])
        adjacent = property_frames[max(0, index - 2) : index + 1]
        key_values: dict[float, str | None] = {
            offset: substitute_variables(value, style) for offset, value in adjacent
        }
        if name == "transform":
            key_values = {offset: convert_css_transform(value or "") for offset, value in key_values.items()}
            if None in key_values.values() or "transform-box" in style.maps[0]:
                continue
        base_value = element.get(name, _INITIAL_VALUES.get(name))
        timing_functions = [longhands.get("timing-function", "ease")]
        _set_attribute(
            element,
            name,
            _sample_keyframes({0.0: base_value, 1.0: base_value} | key_values, progress, timing_functions),
        )


def _parse_keyframes(css: str) -> dict[str, Keyframes]:
    """Parse `css`, the output of `Stylesheet.serialise_keyframes`, into keyframes by animation name."""
    keyframes_by_name: dict[str, Keyframes] = {}
    for rule in css.partition("@media")[0].split("@keyframes ")[1:]:
        name, _, frames = rule.partition("{")
        key_values: dict[str, dict[float, str]] = {}
        for frame in frames.split("}"):
            times, _, declarations = frame.partition("{")
            percents = parse_numbers(times.replace("from", "0").replace("to", "100"))
            for attribute, value in _parse_declarations(declarations).items():
                key_values.setdefault(attribute, {}).update({percent / 100: value for percent in percents})
        keyframes_by_name[name] = {
            attribute: sorted(values.items()) for attribute, values in key_values.items()
        }
    return keyframes_by_name


def _sample_keyframes(
    key_values: Mapping[float, str | None], progress: float, timing_functions: list[str]
) -> str:
    """Interpolate `key_values`, keyed by offset, at `progress`. `timing_functions` apply per interval."""
    times = sorted(key_values)
    index = min(max(bisect_right(times, progress) - 1, 0), len(times) - 2)
    start, end = times[index], times[index + 1]
    interval_progress = (
        1.0
        if progress >= end
        else apply_easing(timing_functions[index % len(timing_functions)], (progress - start) / (end - start))
    )
    return interpolate_values(key_values[start], key_values[end], interval_progress)


def _set_attribute(element: Element, name: str, value: str) -> None:
    """Set attribute `name` of `element`, if it is allow-listed and `value` is valid."""
    attribute_type = ELEMENTS[element.tag].attributes.get(name)
    if (
        attribute_type
        and name != "href"
        and (sanitised := attribute_type.sanitise_value(value.strip(), WarningList()))
    ):
        element.set(name, sanitised)
