"""Decodes a photo file to a downscaled, upright sRGB image without metadata."""

import io
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from ...errors import InputError, SvgardenError
from ...settings import check_limit
from .colour_encoding import ColourEncoding, convert_to_srgb
from .png_chunks import read_cicp_chunk, remove_oversized_text

# Pillow opens dozens of formats, some by running other programs. Only these are tried.
_COMMON_FORMATS = ("JPEG", "PNG", "GIF", "BMP")
_PLUGIN_FORMATS = ("WEBP", "AVIF", "HEIF", "TIFF")
_FORMAT_NAMES = "JPEG, PNG, WebP, HEIC, AVIF, GIF, TIFF or BMP"
_ORIENTATION_TAG = 0x0112
_TRANSPOSED_ORIENTATIONS = (5, 6, 7, 8)
_BAND_PIXELS = 1_000_000  # converted at a time, so that a large photo is never fully copied


@dataclass(frozen=True)
class Photo:
    """A decoded, downscaled photo, and the size of the original."""

    image: Image.Image  # RGB, or RGBA if any pixel is not opaque
    width: int  # of the upright original
    height: int

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    def to_png(self) -> bytes:
        """Encode `image` as a PNG, with fast compression."""
        self.image.save(file := io.BytesIO(), "PNG", compress_level=1)
        return file.getvalue()

    @classmethod
    def from_png(cls, png: bytes, width: int, height: int) -> Photo:
        """Decode `png`, the output of `to_png`. `width` and `height` are those of the original."""
        return cls(Image.open(io.BytesIO(png), formats=["PNG"]).copy(), width, height)


def limit_size(width: float, height: float, max_side: float) -> tuple[int, int]:
    """Return `width` and `height`, scaled down proportionally if either exceeds `max_side`."""
    scale = min(1, max_side / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))


def read_photo(content: bytes, name: str, max_side: int) -> Photo:
    """Decode the file `content`, downscaled to `max_side`. `name` is used only in error messages.

    The format is detected from `content`, and only the primary frame is read. Raise InputError if `content`
    is not a valid photo or exceeds a limit.
    """
    check_limit("max_upload_bytes", len(content), f"bytes in {name}")
    if not content:
        raise InputError(f"{name} is empty.")
    with _guard_decoding(name), _open_image(remove_oversized_text(content)) as original:
        width, height = original.size
        check_limit("max_photo_pixels", width * height, f"pixels in {name}, which is {width:,} by {height:,}")
        original.draft(None, limit_size(width, height, max_side))  # JPEG can decode at a reduced scale
        original.load()
        image = _downscale_image(original, limit_size(width, height, max_side))
        image = _apply_colour_space(image, _read_colour_space(original, content))
        image.info = {}
        orientation = _read_orientation(original)
    if orientation != 1:
        image.getexif()[_ORIENTATION_TAG] = orientation
        image = Image.fromarray(np.asarray(ImageOps.exif_transpose(image)))
    return Photo(image, *((height, width) if orientation in _TRANSPOSED_ORIENTATIONS else (width, height)))


def convert_to_png(content: bytes, name: str, max_side: int) -> tuple[bytes, tuple[int, int]]:
    """Decode `content` as `read_photo` does. Return its PNG and original size, for `Photo.from_png`."""
    photo = read_photo(content, name, max_side)
    return photo.to_png(), photo.size


@contextmanager
def _guard_decoding(name: str) -> Iterator[None]:
    """Convert decoder exceptions to an InputError that names the file `name`."""
    pillow_limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None  # `max_photo_pixels` applies instead
    try:
        with warnings.catch_warnings(action="ignore"):  # the warnings concern discarded metadata
            yield
    except SvgardenError, MemoryError:
        raise
    except UnidentifiedImageError:
        raise InputError(f"{name} is damaged, or is not a photo in {_FORMAT_NAMES} format.") from None
    except Exception as error:  # each decoder raises different exception types
        raise InputError(f"{name} is damaged or truncated: {str(error).strip().rstrip('.')}.") from None
    finally:
        Image.MAX_IMAGE_PIXELS = pillow_limit


def _open_image(content: bytes) -> Image.Image:
    with suppress(UnidentifiedImageError):  # naming any other format makes Pillow import them all
        return Image.open(io.BytesIO(content), formats=_COMMON_FORMATS)
    from pillow_heif import register_heif_opener

    register_heif_opener()
    return Image.open(io.BytesIO(content), formats=_PLUGIN_FORMATS)


def _read_orientation(image: Image.Image) -> int:
    """Return the EXIF orientation of `image`. Corrupt EXIF gives 1 (upright), as in image viewers."""
    try:
        return int(image.getexif().get(_ORIENTATION_TAG, 1))
    except SyntaxError, ValueError, TypeError, OSError:
        return 1


def _downscale_image(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    """Resize `image` to `size`, band by band, as 8-bit grey, RGB or CMYK with any alpha channel."""
    x_factor, y_factor = max(1, image.width // size[0]), max(1, image.height // size[1])
    band_height = y_factor * max(1, _BAND_PIXELS // (image.width * y_factor))
    white_level = _get_white_level(image)
    bands = [
        _convert_to_8_bits(
            image.crop((0, top, image.width, min(top + band_height, image.height))), white_level
        ).reduce((x_factor, y_factor))
        for top in range(0, image.height, band_height)
    ]
    reduced = Image.new(bands[0].mode, (bands[0].width, math.ceil(image.height / y_factor)))
    for index, band in enumerate(bands):
        reduced.paste(band, (0, index * band_height // y_factor))
    return reduced.resize(
        size, Image.Resampling.LANCZOS, (0, 0, image.width / x_factor, image.height / y_factor)
    )


def _get_white_level(image: Image.Image) -> float:
    """Return the white level of a high-bit-depth grey `image`. For 32 bits, infer it from the maximum."""
    if image.mode not in ("I", "F"):
        return 65_535
    brightest = float(np.max(image.getextrema()))
    return next(
        (white_level for white_level in (1, 255, 65_535) if brightest <= white_level * 1.5), brightest
    )


def _convert_to_8_bits(band: Image.Image, white_level: float) -> Image.Image:
    if band.mode[0] in "IF":  # Pillow would clip these, and not scale them
        values = np.nan_to_num(np.asarray(band, np.float32))
        grey = Image.fromarray((values * (255 / white_level) + 0.5).clip(0, 255).astype(np.uint8))
        if "transparency" in band.info:
            grey.putalpha(Image.fromarray(values != band.info["transparency"]))
        return grey
    if band.mode == "CMYK":
        return band
    mode = "L" if band.mode in ("1", "L", "LA") else "RGB"
    return band.convert(f"{mode}A" if band.has_transparency_data else mode)


def _read_colour_space(image: Image.Image, content: bytes) -> bytes | ColourEncoding:
    """Return an ICC profile or an encoding. The PNG precedence is cICP, ICC, sRGB, then gAMA and cHRM."""
    if cicp := read_cicp_chunk(content):
        return ColourEncoding.from_cicp(cicp[0], cicp[1], is_full_range=bool(cicp[3]))
    if profile := image.info.get("icc_profile"):
        return bytes(profile)
    if image.format == "PNG":
        return ColourEncoding.from_png_info(image.info)
    if nclx := _read_avif_nclx(content) if image.format == "AVIF" else image.info.get("nclx_profile"):
        # The decoder has already applied the matrix coefficients and the range.
        return ColourEncoding.from_cicp(nclx["color_primaries"], nclx["transfer_characteristics"])
    return ColourEncoding()


def _read_avif_nclx(content: bytes) -> dict[str, int] | None:
    """Return the nclx profile of the AVIF `content`, which Pillow does not expose, without decoding it."""
    from pillow_heif import open_heif

    try:
        nclx: dict[str, int] | None = open_heif(content).info.get("nclx_profile")
    except (
        ValueError,
        SyntaxError,
        RuntimeError,
        EOFError,
        OSError,
    ):  # libavif accepted it, so read it as sRGB
        return None
    return nclx


def _apply_colour_space(image: Image.Image, colour_space: bytes | ColourEncoding) -> Image.Image:
    """Convert `image` from `colour_space` to sRGB. The result is RGBA only if a pixel is not opaque."""
    alpha = image.getchannel("A") if image.mode in ("LA", "RGBA") else None
    colours = image.convert(image.mode[:-1]) if alpha else image
    if isinstance(colour_space, ColourEncoding):
        colours = convert_to_srgb(colours.convert("RGB"), colour_space)
    else:
        from PIL import ImageCms

        with suppress(ImageCms.PyCMSError):  # browsers also ignore an invalid profile
            srgb = ImageCms.createProfile("sRGB")
            colours = (
                ImageCms.profileToProfile(colours, io.BytesIO(colour_space), srgb, outputMode="RGB")
                or colours
            )
    colours = colours.convert("RGB")
    if alpha and alpha.getextrema() != (255, 255):
        colours.putalpha(alpha)
    return colours
