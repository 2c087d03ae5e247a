"""Small photos for tests, and their error as an independent renderer measures it."""

import io

import cairosvg
import numpy as np
from PIL import Image, ImageDraw
from support.server import PHOTOS, decode_rgba

COFFEE = Image.open(PHOTOS / "coffee.png").convert("RGB").resize((96, 64))


def encode_image(image, image_format="PNG", **options):
    image.save(file := io.BytesIO(), image_format, **options)
    return file.getvalue()


def create_cutout():
    """Return the photo with an alpha channel in the shape of an elliptical ring."""
    alpha = Image.new("L", COFFEE.size)
    ImageDraw.Draw(alpha).ellipse((12, 4, 84, 60), fill=255)
    ImageDraw.Draw(alpha).ellipse((40, 24, 56, 40), fill=0)
    return Image.merge("RGBA", [*COFFEE.split(), alpha])


def render_svg(svg, size=COFFEE.size, background="white"):
    content = svg.encode() if isinstance(svg, str) else svg
    width, height = size
    return decode_rgba(
        cairosvg.svg2png(content, output_width=width, output_height=height, background_color=background)
    )


def compute_rmse(svg, image=COFFEE, region=np.s_[:]):
    differences = render_svg(svg, image.size)[..., :3] - np.asarray(image, float)
    return np.sqrt((differences[region] ** 2).mean())
