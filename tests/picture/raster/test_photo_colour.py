"""Colour information other than ICC profiles, and oversized PNG text."""

import io
import struct

import numpy as np
import pillow_heif
import pytest
from PIL import Image, PngImagePlugin
from support.images import encode_image
from svgarden.picture.raster.photo import read_photo

P3_CHROMATICITIES = struct.pack(">8I", 31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000)
LINEAR_GAMMA = struct.pack(">I", 100_000)


def encode_png(image, **chunks):
    content = encode_image(image)
    for chunk_type, data in chunks.items():
        PngImagePlugin.putchunk(file := io.BytesIO(), chunk_type.encode(), data)
        content = content[:33] + file.getvalue() + content[33:]  # after IHDR
    return content


def encode_cicp_png(image, primaries, transfer):
    return encode_png(image, cICP=bytes([primaries, transfer, 0, 1]))


def encode_heic(image, primaries, transfer):
    options = {"color_primaries": primaries, "transfer_characteristics": transfer, "matrix_coefficients": 6}
    pillow_heif.from_pillow(image).save(file := io.BytesIO(), quality=100, full_range_flag=1, **options)
    return file.getvalue()


def encode_avif(image, primaries, transfer):
    content = encode_image(image, "AVIF", quality=100)
    return content.replace(b"nclx\0\1\0\r", b"nclx" + struct.pack(">HH", primaries, transfer))


def create_solid_image(colour):
    return Image.new("RGB", (64, 64), colour)


def read_pixels(content):
    return np.asarray(read_photo(content, "photo", 64).image, int)


@pytest.mark.parametrize("encode", [encode_cicp_png, encode_heic, encode_avif])
@pytest.mark.parametrize(
    ("primaries", "transfer", "stored", "expected"),
    [
        (12, 13, (200, 80, 60), (216, 69, 50)),
        (2, 2, (200, 80, 60), (200, 80, 60)),
        (1, 8, (128,) * 3, (188,) * 3),
        (9, 16, (148,) * 3, (255,) * 3),  # the reference white and 26 cd/m² grey of ITU-R BT.2408
        (9, 16, (97,) * 3, (100,) * 3),
        (9, 18, (191,) * 3, (255,) * 3),
        (9, 18, (97,) * 3, (100,) * 3),
    ],
)
def test_cicp_is_converted_to_srgb(encode, primaries, transfer, stored, expected):
    assert abs(read_pixels(encode(create_solid_image(stored), primaries, transfer)) - expected).max() <= 3


@pytest.mark.parametrize(
    ("chunks", "expected"),
    [
        ({"gAMA": LINEAR_GAMMA}, (229, 152, 133)),
        ({"cHRM": P3_CHROMATICITIES}, (216, 69, 50)),
        ({"gAMA": struct.pack(">I", 45_455)}, (200, 80, 60)),
        ({"gAMA": LINEAR_GAMMA, "sRGB": b"\0"}, (200, 80, 60)),
        ({"gAMA": LINEAR_GAMMA, "cICP": bytes([12, 13, 0, 1])}, (216, 69, 50)),
        ({"cICP": bytes([1, 13, 0, 0])}, (214, 75, 51)),
        ({"gAMA": bytes(4), "cHRM": bytes(32)}, (200, 80, 60)),
    ],
)
def test_png_colour_chunks_apply_in_order_of_precedence(chunks, expected):
    assert abs(read_pixels(encode_png(create_solid_image((200, 80, 60)), **chunks)) - expected).max() <= 1


def test_hdr_highlights_stay_brighter_than_reference_white():
    (image := create_solid_image((148,) * 3)).putpixel((0, 0), (192,) * 3)
    pixels = read_pixels(encode_cicp_png(image, 9, 16))
    assert 240 < pixels[9, 9, 0] < pixels[0, 0, 0] == 255


def test_a_png_with_megabytes_of_xmp_is_read_upright():
    text, exif = PngImagePlugin.PngInfo(), Image.Exif()
    text.add_itxt("XML:com.adobe.xmp", "<rdf:li/>" * 500_000, zip=True)
    exif[0x0112] = 6
    assert read_photo(encode_image(Image.new("RGB", (8, 4)), pnginfo=text, exif=exif), "photo", 64).size == (
        4,
        8,
    )
