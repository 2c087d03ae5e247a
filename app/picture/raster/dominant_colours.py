"""Finds the dominant colours of a thumbnail, and maps one list of colours to another by lightness."""

import numpy as np
from PIL import Image

from .features import CHROMA_WEIGHT, convert_to_oklab
from .photo import read_photo
from .thumbnails import THUMBNAIL_PIXEL_COUNT, Thumbnail

MAX_DOMINANT_COLOUR_COUNT = 6  # the number of roles in a palette
QUANTISED_COLOUR_COUNT = 48
MIN_COLOUR_DISTANCE = 0.1  # in OKLab
MIN_PIXEL_FRACTION = 0.004


def create_photo_thumbnail(content: bytes, name: str) -> Thumbnail:
    """Decode the photo file `content` to a square thumbnail on white. Run it in a worker."""
    photo = read_photo(content, name, 256).image.convert("RGBA")
    on_white = Image.alpha_composite(Image.new("RGBA", photo.size, "white"), photo).convert("RGB")
    side = round(THUMBNAIL_PIXEL_COUNT**0.5)
    return np.array(on_white.resize((side, side), Image.Resampling.BOX))


def find_dominant_colours(thumbnail: Thumbnail) -> list[str]:
    """Return up to MAX_DOMINANT_COLOUR_COUNT hex colours of `thumbnail`, the most frequent first.

    Each further colour maximises its distance from those selected times the square root of its frequency, so
    that small accents are included.
    """
    quantised = (
        Image.fromarray(thumbnail)
        .quantize(QUANTISED_COLOUR_COUNT, Image.Quantize.MAXCOVERAGE, kmeans=3)
        .convert("RGB")
    )
    rgb, counts = np.unique(np.asarray(quantised).reshape(-1, 3), axis=0, return_counts=True)
    lab, fractions = convert_to_oklab(rgb) * (1, CHROMA_WEIGHT, CHROMA_WEIGHT), counts / counts.sum()
    selected_indexes = [int(fractions.argmax())]
    while len(selected_indexes) < MAX_DOMINANT_COLOUR_COUNT:
        distances = np.linalg.norm(lab[:, None] - lab[selected_indexes], axis=-1).min(axis=1)
        scores = (
            distances
            * np.sqrt(fractions)
            * (distances > MIN_COLOUR_DISTANCE)
            * (fractions > MIN_PIXEL_FRACTION)
        )
        if not scores.any():
            break
        selected_indexes.append(int(scores.argmax()))
    return [f"#{rgb[index].tobytes().hex()}" for index in selected_indexes]


def map_colours_by_lightness(source_colours: list[str], target_colours: list[str]) -> list[str]:
    """Map each of `source_colours`, by relative lightness, onto a gradient through `target_colours`."""
    source_rgb, stops = (
        np.array([list(bytes.fromhex(colour[1:])) for colour in colours], np.uint8)
        for colours in (source_colours, target_colours)
    )
    if len(stops) == 1:  # a single colour would make all shapes indistinguishable
        stops = np.array([stops[0] // 4, stops[0], 191 + stops[0] // 4])
    stops = stops[np.argsort(convert_to_oklab(stops)[:, 0])]
    lightnesses, knots = convert_to_oklab(source_rgb)[:, 0], convert_to_oklab(stops)[:, 0]
    positions = np.interp(lightnesses, (lightnesses.min(), lightnesses.max() + 1e-6), (knots[0], knots[-1]))
    mapped_rgb = np.stack([np.interp(positions, knots, channel) for channel in stops.T], axis=1).round()
    return [f"#{rgb.tobytes().hex()}" for rgb in mapped_rgb.astype(np.uint8)]
