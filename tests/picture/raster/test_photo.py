"""Photo decoding: formats, orientation, colour profiles, transparency, downscaling and invalid files."""

import io
import struct
import zlib

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageCms, ImageOps
from support.images import COFFEE, create_cutout, encode_image
from svgarden.errors import InputError, LimitError
from svgarden.picture.raster.photo import read_photo

GREY = COFFEE.convert("L")


def compute_mean_error(photo, expected):
    return np.abs(np.asarray(photo.image, float) - np.asarray(expected.convert(photo.image.mode))).mean()


def create_exif(orientation):
    tags = Image.Exif()
    tags[0x0112] = orientation
    return tags


def encode_heic(image, **options):
    pillow_heif.from_pillow(image).save(file := io.BytesIO(), quality=95, **options)
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        *(
            (encode_image(COFFEE, image_format, quality=95), COFFEE)
            for image_format in ("JPEG", "WEBP", "AVIF", "GIF", "BMP")
        ),
        (encode_heic(COFFEE), COFFEE),
        (encode_image(COFFEE.convert("CMYK"), "JPEG", quality=95), COFFEE),
        (encode_image(COFFEE.convert("LAB"), "TIFF"), COFFEE),
        (encode_image(COFFEE, "MPO", quality=95, save_all=True, append_images=[GREY.convert("RGB")]), COFFEE),
        (encode_image(COFFEE, icc_profile=b"not a profile"), COFFEE),
        (encode_image(COFFEE, exif=b"Exif\0\0not a table"), COFFEE),
        (encode_image(COFFEE.convert("RGBA")), COFFEE),
        (encode_image(GREY.convert("1")), GREY.convert("1")),
        (encode_image(Image.fromarray(np.asarray(GREY, np.uint16) * 257)), GREY),
        (encode_image(Image.fromarray((np.asarray(GREY, np.uint16) * 257).astype(">u2")), "TIFF"), GREY),
        (encode_image(Image.fromarray(np.asarray(GREY, np.float32) / 255), "TIFF"), GREY),
    ],
    ids=lambda value: repr(value[:12]) if isinstance(value, bytes) else "",
)
def test_every_format_and_mode_decodes_to_the_same_image(content, expected):
    photo = read_photo(content, "misnamed.txt", 256)
    assert (photo.size, photo.image.mode) == (COFFEE.size, "RGB")
    assert compute_mean_error(photo, expected) < 4


@pytest.mark.parametrize("image_format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
@pytest.mark.parametrize("orientation", [2, 3, 6, 7])
def test_exif_orientation_is_applied_once(image_format, orientation):
    upright = ImageOps.exif_transpose(
        Image.open(io.BytesIO(encode_image(COFFEE, exif=create_exif(orientation))))
    )
    photo = read_photo(encode_image(COFFEE, image_format, exif=create_exif(orientation)), "turned", 256)
    assert photo.size == photo.image.size == upright.size
    assert compute_mean_error(photo, upright) < 7


def test_heic_orientation_is_applied_once():
    photo = read_photo(
        encode_heic(COFFEE.rotate(90, expand=True), exif=create_exif(6).tobytes()), "phone.heic", 256
    )
    assert photo.size == COFFEE.size
    assert compute_mean_error(photo, COFFEE) < 4


def test_a_colour_profile_is_applied():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"tXYZ").replace(b"bXYZ", b"rXYZ").replace(b"tXYZ", b"bXYZ")
    stored = Image.merge("RGB", COFFEE.split()[::-1])
    assert (
        compute_mean_error(read_photo(encode_image(stored, icc_profile=swapped), "wide.png", 256), COFFEE) < 1
    )


@pytest.mark.parametrize(
    "image", [create_cutout(), create_cutout().convert("LA"), create_cutout().quantize()]
)
def test_transparency_is_preserved(image):
    alpha = read_photo(encode_image(image), "cut.png", 256).image.getchannel("A")
    assert np.array_equal(alpha, create_cutout().getchannel("A"))


def test_a_large_photo_is_downscaled_in_bands_without_seams():
    large = COFFEE.resize((2403, 1601), Image.Resampling.BICUBIC)
    photo = read_photo(encode_image(large, "BMP"), "large.bmp", 96)
    assert photo.size == (2403, 1601)
    assert compute_mean_error(photo, large.resize((96, 64), Image.Resampling.BOX)) < 1


def test_downscaled_height_is_at_least_one_pixel():
    assert read_photo(encode_image(Image.new("RGB", (4000, 1))), "strip.png", 256).image.size == (256, 1)


@pytest.mark.parametrize("image_format", ["JPEG", "PNG", "WEBP"])
def test_metadata_is_removed(image_format):
    tags = create_exif(6)
    tags.get_ifd(0x8825)[27] = b"at home"
    content = encode_image(COFFEE, image_format, exif=tags, xmp=b"<x>at home</x>")
    assert b"at home" in content
    stored = Image.open(io.BytesIO(read_photo(content, "home", 256).to_png()))
    stored.load()
    assert stored.info == {}


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"not a picture",
        b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n",
        encode_image(COFFEE, "PCX"),
        *(
            encode_image(COFFEE, image_format)[:700]
            for image_format in ("JPEG", "PNG", "WEBP", "AVIF", "TIFF")
        ),
        encode_heic(COFFEE)[:700],
    ],
    ids=lambda content: repr(content[:12]),
)
def test_invalid_or_truncated_content_raises_an_error_with_the_file_name(content):
    with pytest.raises(InputError, match=r"^holiday\.jpg is"):
        read_photo(content, "holiday.jpg", 256)


def test_an_oversized_photo_is_rejected_from_its_header():
    content = bytearray(encode_image(COFFEE))
    content[16:24] = struct.pack(">II", 60_000, 60_000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    with pytest.raises(LimitError, match=r"vast\.png.*SVGARDEN_MAX_PHOTO_PIXELS"):
        read_photo(bytes(content), "vast.png", 256)
