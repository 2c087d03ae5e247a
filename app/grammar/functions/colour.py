"""Built-in colour functions. Colours are hex text, and are interpolated in OKLab."""

import math
from functools import lru_cache
from typing import Any

from ...colour_spaces import Triple, compute_contrast_ratio, compute_luminance, from_oklab, to_oklab
from .definition import define_functions
from .lists import get_item, require_list


@lru_cache(maxsize=4096)
def _format_hex(lightness: float, a: float, b: float) -> str:
    return "#" + bytes(round(channel * 255) for channel in from_oklab(lightness, a, b)).hex()


def _parse_rgb(colour: str) -> Triple:
    if not isinstance(colour, str) or len(colour) not in (4, 7) or colour[0] != "#":
        raise ValueError("a colour must be hex text such as '#1d3557'")
    red, green, blue = bytes.fromhex(
        colour[1:] if len(colour) == 7 else "".join(digit * 2 for digit in colour[1:])
    )
    return red / 255, green / 255, blue / 255


@lru_cache(maxsize=4096)
def _parse_oklab(colour: str) -> Triple:
    return to_oklab(_parse_rgb(colour))


def format_oklch(lightness: float, chroma: float, hue: float) -> str:
    """Return the hex text of an OKLCH colour, with `chroma` reduced to fit sRGB."""
    chroma = min(max(chroma, 0.0), 0.5)
    return _format_hex(lightness, chroma * math.cos(math.radians(hue)), chroma * math.sin(math.radians(hue)))


def compute_chroma(colour: str) -> float:
    """Return the OKLCH chroma of `colour`."""
    return math.hypot(*_parse_oklab(colour)[1:])


def compute_hue(colour: str) -> float:
    """Return the OKLCH hue of `colour`, in degrees from 0 to 360."""
    _, a, b = _parse_oklab(colour)
    return math.degrees(math.atan2(b, a)) % 360


@lru_cache(maxsize=4096)
def _compute_hex_luminance(colour: str) -> float:
    return compute_luminance(_parse_rgb(colour))


def compute_contrast(first: str, second: str) -> float:
    """Return the WCAG contrast ratio of the colours `first` and `second`."""
    return compute_contrast_ratio(_compute_hex_luminance(first), _compute_hex_luminance(second))


def mix(start: Any, end: Any, fraction: Any) -> Any:
    """Interpolate linearly by `fraction` from `start` to `end`, which are numbers, points or colours."""
    if isinstance(start, str):
        return _format_hex(
            *(a + (b - a) * fraction for a, b in zip(_parse_oklab(start), _parse_oklab(end), strict=True))
        )
    if isinstance(start, list):
        return [a + (b - a) * fraction for a, b in zip(start, require_list(end), strict=True)]
    return start + (end - start) * fraction


def sample_ramp(stops: list[Any], fraction: float) -> Any:
    """Interpolate along evenly spaced `stops`, at `fraction` from 0 to 1."""
    position = min(max(fraction, 0.0), 1.0) * (len(require_list(stops)) - 1)
    return mix(get_item(stops, position), get_item(stops, position + 1), position % 1)


FUNCTIONS = define_functions(
    {
        "oklch": format_oklch,
        "lightness": lambda colour: _parse_oklab(colour)[0],
        "chroma": compute_chroma,
        "hue": compute_hue,
        "contrast": compute_contrast,
        "mix": mix,
        "ramp": sample_ramp,
    }
)
