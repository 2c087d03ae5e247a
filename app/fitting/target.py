"""The target image of a fit: the photo cropped and resized, its pixel weights, and the error metrics."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ..errors import InputError
from ..grammar.parameters import Parameter
from ..picture.raster.photo import Photo, limit_size
from .options import FitOptions

MAX_PIXEL_WEIGHT = 16  # of a pixel that is white in the weight mask, relative to a black one
MASK_ASPECT_TOLERANCE = 0.03  # the fraction by which a mask's aspect ratio may differ from its photo's

Pixels = NDArray[np.uint8]


@dataclass(frozen=True, eq=False)
class TargetImage:
    """The pixels that a search compares its pictures with."""

    pixels: Pixels  # height x width x RGB, composited on the background
    weights: NDArray[np.float32] | None = None  # of each pixel, up to 1
    cutout_pixels: Pixels | None = None  # RGBA, if the picture will be clipped to the photo's outline

    @property
    def size(self) -> tuple[int, int]:
        """The width and height in pixels."""
        return self.pixels.shape[1], self.pixels.shape[0]

    def compute_rmse(self, rendered: Pixels) -> float:
        """Return the unweighted RMSE of `rendered` over red, green and blue, from 0 to 255."""
        return float(np.sqrt(self._compute_squared_errors(rendered).mean(dtype=float) / 3))

    def compute_loss(self, rendered: Pixels, metric: str) -> float:
        """Return the weighted RMSE of `rendered`, or for `metric` "distance" the weighted distance sum."""
        squared_errors = self._compute_squared_errors(rendered).astype(float)
        if metric == "distance":
            return float((np.sqrt(squared_errors) * (1 if self.weights is None else self.weights)).sum())
        return float(np.sqrt(np.average(squared_errors, weights=self.weights) / 3))

    def _compute_squared_errors(self, rendered: Pixels) -> NDArray[np.int32]:
        differences = np.subtract(rendered, self.pixels, dtype=np.int32)
        squared_errors: NDArray[np.int32] = np.einsum("yxc,yxc->yx", differences, differences)
        return squared_errors


def build_target(
    photo: Photo, weight_mask: Photo | None, options: FitOptions, output_size: tuple[int, int]
) -> TargetImage:
    """Crop `photo` and `weight_mask` to the aspect ratio of `output_size`, at `options.working_size`."""
    image = crop_and_resize(photo, output_size, options.working_size)
    weights = None
    if weight_mask:
        mask = crop_and_resize(replace(photo, image=weight_mask.image), output_size, options.working_size)
        mask = mask.resize(image.size)
        # A brush on a transparent layer paints with alpha, whatever its colour.
        levels = np.asarray(mask.getchannel("A") if mask.mode == "RGBA" else mask.convert("L"))
        weights = ((1 + (MAX_PIXEL_WEIGHT - 1) / 255 * levels) / MAX_PIXEL_WEIGHT).astype(np.float32)
    cutout_pixels = np.asarray(image) if options.keeps_transparency and image.mode == "RGBA" else None
    return TargetImage(np.asarray(composite_on_background(image, options)), weights, cutout_pixels)


def crop_and_resize(photo: Photo, output_size: tuple[int, int], max_side: int) -> Image.Image:
    """Crop `photo` about its centre to the aspect ratio of `output_size`, and reduce it to `max_side`."""
    width_fraction, height_fraction = compute_crop_fractions(photo, output_size)
    width, height = photo.image.size
    crop_box = (
        width * (1 - width_fraction) / 2,
        height * (1 - height_fraction) / 2,
        width * (1 + width_fraction) / 2,
        height * (1 + height_fraction) / 2,
    )
    max_side = min(max_side, max(width, height))
    size = limit_size(photo.width * width_fraction, photo.height * height_fraction, max_side)
    return photo.image.resize(size, Image.Resampling.LANCZOS, crop_box)


def compute_crop_fractions(photo: Photo, output_size: tuple[int, int]) -> tuple[float, float]:
    """Return the fractions of `photo`'s width and height that `output_size` shows.

    A difference of one pixel, as rounding causes, crops nothing.
    """
    output_width, output_height = output_size
    scale = max(output_size) / max(photo.width, photo.height)
    if abs(photo.width * scale - output_width) <= 1 and abs(photo.height * scale - output_height) <= 1:
        return 1, 1
    relative_aspect_ratio = output_width * photo.height / (output_height * photo.width)
    return min(1, relative_aspect_ratio), min(1, 1 / relative_aspect_ratio)


def get_background_colour(options: FitOptions) -> str:
    """Return `options.background` in hex. A transparent one is white, on which every picture is scored."""
    colour = "" if options.keeps_transparency else options.background
    return str(Parameter("background", "colour", "").parse_value(colour or "#ffffff"))


def composite_on_background(image: Image.Image, options: FitOptions) -> Image.Image:
    """Return `image` as RGB on the background of `options`, which is validated even if `image` is opaque."""
    colour = get_background_colour(options)
    if image.mode == "RGB":
        return image
    composite = Image.new("RGB", image.size, colour)
    composite.paste(image, mask=image)
    return composite


def validate_mask_size(mask_size: tuple[int, int], photo_size: tuple[int, int], mask_name: str) -> None:
    """Raise an InputError that names `mask_name` unless both sizes have about the same aspect ratio."""
    scale = max(mask_size) / max(photo_size)
    if any(
        abs(mask_side - photo_side * scale) > 1 + MASK_ASPECT_TOLERANCE * mask_side
        for mask_side, photo_side in zip(mask_size, photo_size, strict=True)
    ):
        raise InputError(
            f"{mask_name} is {mask_size[0]} by {mask_size[1]}, but a focus mask needs the proportions of "
            f"its photo, which is {photo_size[0]} by {photo_size[1]}."
        )
