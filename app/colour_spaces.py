"""Conversions between sRGB and OKLab (Björn Ottosson's matrices), and WCAG contrast. Channels are 0 to 1.

A colour library takes about a hundred times as long for each colour, and a design can have hundreds.
"""

import math

Triple = tuple[float, float, float]
GAMUT_BISECTION_STEPS = 9  # finds the largest in-gamut chroma to within half a step of 8-bit colour


def linearise_channel(channel: float) -> float:
    """Convert a gamma-encoded sRGB `channel` to linear light."""
    return channel / 12.92 if channel <= 0.04045 else ((channel + 0.055) / 1.055) ** 2.4


def compute_luminance(rgb: Triple) -> float:
    """Return the WCAG relative luminance of the sRGB colour `rgb`."""
    return (
        0.2126 * linearise_channel(rgb[0])
        + 0.7152 * linearise_channel(rgb[1])
        + 0.0722 * linearise_channel(rgb[2])
    )


def compute_contrast_ratio(first_luminance: float, second_luminance: float) -> float:
    """Return the WCAG contrast ratio, from 1 to 21, of two relative luminances."""
    return (max(first_luminance, second_luminance) + 0.05) / (min(first_luminance, second_luminance) + 0.05)


def to_oklab(rgb: Triple) -> Triple:
    """Convert the sRGB colour `rgb` to OKLab's (lightness, a, b)."""
    red, green, blue = map(linearise_channel, rgb)
    long = math.cbrt(0.4122214708 * red + 0.5363325363 * green + 0.0514459929 * blue)
    medium = math.cbrt(0.2119034982 * red + 0.6806995451 * green + 0.1073969566 * blue)
    short = math.cbrt(0.0883024619 * red + 0.2817188376 * green + 0.6299787005 * blue)
    return (
        0.2104542553 * long + 0.7936177850 * medium - 0.0040720468 * short,
        1.9779984951 * long - 2.4285922050 * medium + 0.4505937099 * short,
        0.0259040371 * long + 0.7827717662 * medium - 0.8086757660 * short,
    )


def from_oklab(lightness: float, a: float, b: float) -> Triple:
    """Convert an OKLab colour to sRGB, reducing its chroma until it is in gamut."""
    lightness = min(max(lightness, 0.0), 1.0)
    if not _is_in_gamut(linear_rgb := _oklab_to_linear_rgb(lightness, a, b)):
        chroma_scale, step = 0.0, 0.5
        for _ in range(GAMUT_BISECTION_STEPS):
            if _is_in_gamut(
                _oklab_to_linear_rgb(lightness, a * (chroma_scale + step), b * (chroma_scale + step))
            ):
                chroma_scale += step
            step /= 2
        linear_rgb = _oklab_to_linear_rgb(lightness, a * chroma_scale, b * chroma_scale)
    encoded = (
        12.92 * channel if channel <= 0.0031308 else 1.055 * channel ** (1 / 2.4) - 0.055
        for channel in linear_rgb
    )
    red, green, blue = (min(max(channel, 0.0), 1.0) for channel in encoded)
    return red, green, blue


def _oklab_to_linear_rgb(lightness: float, a: float, b: float) -> Triple:
    long = (lightness + 0.3963377774 * a + 0.2158037573 * b) ** 3
    medium = (lightness - 0.1055613458 * a - 0.0638541728 * b) ** 3
    short = (lightness - 0.0894841775 * a - 1.2914855480 * b) ** 3
    return (
        4.0767416621 * long - 3.3077115913 * medium + 0.2309699292 * short,
        -1.2684380046 * long + 2.6097574011 * medium - 0.3413193965 * short,
        -0.0041960863 * long - 0.7034186147 * medium + 1.7076147010 * short,
    )


def _is_in_gamut(channels: Triple) -> bool:
    return min(channels) >= -0.0005 and max(channels) <= 1.0005
