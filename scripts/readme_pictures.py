"""Draws docs/images/styles.jpg: one design from each built-in style."""

import io
from pathlib import Path

from PIL import Image, ImageDraw
from svgarden.design.style import Style
from svgarden.grammar import builtins
from svgarden.picture.render import png

OUTPUT_PATH = Path(__file__).parent.parent / "docs/images/styles.jpg"
COLUMNS, WIDTH, HEIGHT, GAP, CORNER_RADIUS = 4, 400, 225, 12, 10
OVERSAMPLING = 3  # keeps grain and hairlines as they look at full size

# Style, seed and headline, in an order that alternates light and dark.
DESIGNS = [
    ("geometric", "geometric-3", ""),
    ("mountains", "mountains-4", "Above the tree line"),
    ("blobs", "second/2", "Soft launch"),
    ("mesh-gradients", "mesh-gradients-2", ""),
    ("plants", "plants-8", "The night garden"),
    ("waves", "waves-2", ""),
    ("flow-fields", "flow-fields-8", "Go with the flow"),
    ("wallpaper", "wallpaper-6", ""),
    ("low-poly", "low-poly-1", ""),
    ("mandalas", "mandalas-8", "A quiet hour"),
    ("avatars", "avatars-3", ""),
    ("orbits", "orbits-3", ""),
    ("terrazzo", "terrazzo-1", ""),
    ("cut-outs", "cut-outs-3", "Spring fair"),
    ("op-art", "op-art-8", ""),
    ("contours", "contours-2", "Field notes"),
    ("truchet", "truchet-1", ""),
    ("radial-gradients", "third/10", ""),
    ("creatures", "creatures-3", ""),
    ("full-svg", "full-svg-7", ""),
]


def render_card(name: str, seed: str, headline: str) -> Image.Image:
    style = Style.create(builtins.load_builtin(name), {"width": 1600, "height": 900, "headline": headline})
    image = Image.open(io.BytesIO(png(style.generate_design(seed).picture.svg, WIDTH * OVERSAMPLING)))
    mask = Image.new("L", image.size)
    ImageDraw.Draw(mask).rounded_rectangle((0, 0, *image.size), CORNER_RADIUS * OVERSAMPLING, fill=255)
    image.putalpha(mask)
    return image.resize((WIDTH, HEIGHT), Image.Resampling.LANCZOS)


rows = -(-len(DESIGNS) // COLUMNS)
sheet = Image.new("RGB", (COLUMNS * (WIDTH + GAP) + GAP, rows * (HEIGHT + GAP) + GAP), "white")
for index, design in enumerate(DESIGNS):
    row, column = divmod(index, COLUMNS)
    picture = render_card(*design)
    sheet.paste(picture, (GAP + column * (WIDTH + GAP), GAP + row * (HEIGHT + GAP)), picture)
OUTPUT_PATH.parent.mkdir(exist_ok=True)
sheet.save(OUTPUT_PATH, quality=72, optimize=True, progressive=True)
print(f"{OUTPUT_PATH.name}: {OUTPUT_PATH.stat().st_size // 1000} KB")
