"""Extracts a palette from the photo, when the `colours` option is a count."""

import re
from dataclasses import replace

import numpy as np
from PIL import Image

from ..errors import InputError
from ..grammar.parameters import MAX_COLOUR_COUNT
from ..picture.raster.photo import Photo
from .options import FitOptions
from .target import build_target

SAMPLE_PIXEL_COUNT = 5_000


def resolve_palette(options: FitOptions, photo: Photo) -> FitOptions:
    """If `options.colours` is a count, replace it with that many cluster centres of `photo`'s visible pixels.

    A photo with fewer distinct colours gives a shorter palette.
    """
    if not re.fullmatch(r"\s*[0-9]{1,2}\s*", str(options.colours)):  # three digits are a colour in hex
        return options
    if not 1 <= (colour_count := int(options.colours)) <= MAX_COLOUR_COUNT:
        raise InputError(f"A count of colours must be from 1 to {MAX_COLOUR_COUNT}, not {colour_count}.")
    target = build_target(photo, None, options, photo.size)
    pixels = target.pixels.reshape(-1, 3)
    if target.cutout_pixels is not None:
        alpha = target.cutout_pixels[..., 3]
        pixels = target.cutout_pixels[alpha >= alpha.max() / 2][:, :3]
    sample = pixels[np.linspace(0, len(pixels) - 1, SAMPLE_PIXEL_COUNT).astype(int)]
    quantised = Image.fromarray(sample[None]).quantize(colour_count, Image.Quantize.MAXCOVERAGE, kmeans=1)
    centres = np.unique(np.asarray(quantised.convert("RGB"))[0], axis=0)
    return replace(options, colours=",".join(f"#{bytes(centre).hex()}" for centre in centres))
