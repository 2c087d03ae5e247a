"""Parses CSS colours, and formats them in the notations that every renderer supports."""

import math
import re
from functools import lru_cache

from ...colour_spaces import Triple, from_oklab, to_oklab

_HEX = re.compile(r"#(?:[0-9a-fA-F]{3}){1,2}")
_RGB = re.compile(r"rgba?\((\d{1,3}), ?(\d{1,3}), ?(\d{1,3})(?:, ?([01]|0?\.\d+))?\)", re.A)
_MIX_OPERAND = r"([^ ,()]++(?:\([^()]*\))?)(?: ([0-9]{1,3}(?:\.[0-9]+)?)%)?"
_MIX = re.compile(
    rf"color-mix\( ?in (srgb|srgb-linear|hsl|hwb|oklab|oklch) ?, ?{_MIX_OPERAND} ?, ?{_MIX_OPERAND} ?\)"
)
_MAX_COLOUR_LENGTH = 100


def normalise_colour(css: str) -> str | None:
    """Return the colour `css` as hex, or as `rgba(r,g,b,a)` if translucent. Return None if invalid."""
    if _HEX.fullmatch(css):
        return css
    colour = parse_colour(css)
    return colour and format_colour(*colour)


def parse_colour(css: str) -> tuple[Triple, float] | None:
    """Return the sRGB channels and alpha of the colour `css`, each from 0 to 1, or None if invalid."""
    return _parse_colour_cached(css) if len(css) <= _MAX_COLOUR_LENGTH else None


@lru_cache(4096)
def _parse_colour_cached(css: str) -> tuple[Triple, float] | None:
    if _HEX.fullmatch(css):
        red, green, blue = bytes.fromhex(
            css[1:] if len(css) == 7 else "".join(digit + digit for digit in css[1:])
        )
        return (red / 255, green / 255, blue / 255), 1
    if rgb_match := _RGB.fullmatch(css):
        return _clamp_channels([int(channel) / 255 for channel in rgb_match.groups()[:3]]), float(
            rgb_match[4] or 1
        )
    if mix := _MIX.fullmatch(css):
        return _mix_colours(*mix.groups())
    if css[:3].lower() == "hsl" and "," in css and css.count("%") < 2:
        return None  # browsers require percentages in the comma syntax
    from tinycss2.color4 import parse_color

    try:
        colour = parse_color(css)
        if colour is None or isinstance(colour, str):
            return None
        channels = [channel or 0 for channel in colour.coordinates]
        if colour.space == "srgb":
            return _clamp_channels(channels), colour.alpha
        if colour.space == "hsl":
            from colorsys import hls_to_rgb

            saturation, lightness = (min(1, max(0, percentage / 100)) for percentage in channels[1:])
            return _clamp_channels(hls_to_rgb(channels[0] / 360 % 1, lightness, saturation)), colour.alpha
        from coloraide import Color

        return _clamp_channels(Color(css).convert("srgb").coords(nans=False)), colour.alpha
    except ValueError, ArithmeticError, IndexError:  # tinycss2 raises IndexError for `color()`
        return None


def _mix_colours(
    space: str,
    first_colour: str,
    first_percentage: str | None,
    second_colour: str,
    second_percentage: str | None,
) -> tuple[Triple, float] | None:
    """Evaluate `color-mix()` in the colour space `space`. Return None if an operand is invalid."""
    from coloraide import Color

    first_weight = float(first_percentage or 100 - float(second_percentage or 50))
    second_weight = float(second_percentage or 100 - first_weight)
    if (
        not (start := parse_colour(first_colour))
        or not (end := parse_colour(second_colour))
        or min(first_weight, second_weight) < 0
        or not first_weight + second_weight
    ):
        return None
    mix = Color("srgb", *start).mix(
        Color("srgb", *end), second_weight / (first_weight + second_weight), space=space, out_space="srgb"
    )
    return _clamp_channels(mix.coords(nans=False)), mix.alpha(nans=False) * min(
        1, (first_weight + second_weight) / 100
    )


def format_colour(rgb: Triple, alpha: float = 1) -> str:
    """Format `rgb` (channels from 0 to 1) as hex, or as `rgba(r,g,b,a)` if `alpha` is below 1."""
    red, green, blue = (int(channel * 255 + 0.5) for channel in rgb)
    if (alpha := round(alpha, 3)) >= 1:
        return f"#{red:02x}{green:02x}{blue:02x}"
    return f"rgba({red},{green},{blue},{alpha + 0.0:g})"


def _clamp_channels(channels: list[float] | Triple) -> Triple:
    red, green, blue = (min(1.0, max(0.0, channel)) for channel in channels)
    return red, green, blue


def set_lightness(rgb: Triple, lightness: float, max_chroma: float = 1) -> Triple:
    """Return the hue of `rgb` at OKLab `lightness`, with chroma limited by `max_chroma` and by sRGB."""
    _, a, b = to_oklab(rgb)
    chroma_scale = min(1, max_chroma / (math.hypot(a, b) or 1))
    return from_oklab(lightness, a * chroma_scale, b * chroma_scale)
