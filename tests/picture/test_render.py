"""Rendering: agreement between Chromium, resvg and CairoSVG, output formats, fonts and errors."""

import base64
import io
import random
import re

import numpy as np
import pytest
from PIL import Image
from support.server import ROOT
from svgarden.errors import InputError, LimitError, RenderError
from svgarden.picture.finish import finish
from svgarden.picture.render import pixels, png, thumbnail
from svgarden.picture.renderers.cairo_support import is_supported_by_cairo

CIRCLES = "<circle cx='40' cy='50' r='30' fill='#e63'/><circle cx='60' cy='50' r='30' fill='#26c'/>"
STOPS = "<stop stop-color='hsl(20 80% 50%)'/><stop offset='1' stop-color='#26c8'/>"
SQUARE = "<rect x='10' y='10' width='80' height='80'"
MID_ANIMATION_TIMING = "begin='-400s' dur='999s' repeatCount='indefinite'"


def build_svg(body, attributes="viewBox='0 0 100 100'"):
    return f"<svg xmlns='http://www.w3.org/2000/svg' {attributes}>{body}</svg>"


def build_filtered_group(primitives):
    return f"<filter id='f'>{primitives}</filter><g filter='url(#f)'>{CIRCLES}</g>"


def decode_on_white(content):
    rendered = Image.open(io.BytesIO(content)).convert("RGBA")
    return np.asarray(Image.alpha_composite(Image.new("RGBA", rendered.size, "white"), rendered), int)[
        ..., :3
    ]


CASES = {
    "radial": f"<radialGradient id='g' r='30%' spreadMethod='reflect'>{STOPS}</radialGradient>"
    f"{SQUARE} fill='url(#g)'/>",
    "point gradient": f"<linearGradient id='g' x2='0'>{STOPS}</linearGradient>{SQUARE} fill='url(#g)'/>",
    "stroked and translucent": f"{SQUARE} fill='red' stroke='blue' stroke-width='20' opacity='50%'/>",
    "mask": f"<mask id='m'>{CIRCLES}</mask>{SQUARE} mask='url(#m)'/>",
    "blend": f"{SQUARE} fill='gold'/><g style='mix-blend-mode:difference'>{CIRCLES}</g>",
    "css": f"<style>:root{{--c:teal;background:gold}} rect{{fill:var(--c);rotate:.05turn}}</style>{SQUARE}/>",
    "origin": f"{SQUARE} style='transform:scale(50%) rotate(30deg);transform-origin:center'/>",
    "dangling references": f"{SQUARE} fill='url(#x) teal' filter='url(#y)' mask='url(#z)'/>",
    "malformed path": "<path d='M0 0L90 20L10 95Z 5 5L50 50'/>",
    "negative size": "<rect x='90' width='-80' height='80'/><circle r='-50'/>",
    "lighting": build_filtered_group(
        "<feDiffuseLighting lighting-color='teal'><feDistantLight elevation='50'/></feDiffuseLighting>"
    ),
    "displacement": build_filtered_group(
        "<feTurbulence baseFrequency='.03'/>"
        "<feDisplacementMap in='SourceGraphic' scale='-12' xChannelSelector='R' yChannelSelector='G'/>"
    ),
    "first frame": "<circle r='5'><animate attributeName='r' values='40;41' dur='999s'/>"
    "<animateMotion path='M50 50h1' dur='999s'/></circle>",
    "mid-animation": f"{SQUARE}>"
    f"<animate attributeName='fill' values='red;blue;gold' keyTimes='0;.8;1' {MID_ANIMATION_TIMING}/>"
    f"<animateTransform attributeName='transform' type='rotate' from='0 50 50' to='90 50 50' "
    f"{MID_ANIMATION_TIMING}/>"
    f"<animate attributeName='width' values='80;10' keyTimes='0;1' calcMode='spline' "
    f"keySplines='.9 0 1 1' {MID_ANIMATION_TIMING}/></rect>",
    "mid-animation in CSS": "<style>@keyframes k{to{transform:rotate(var(--turn));fill:gold}}"
    "g{--turn:60deg}rect{animation:k 999s infinite alternate;animation-delay:-1600s}</style>"
    f"<g>{SQUARE} fill='teal'/></g>",
    "delayed": f"{SQUARE}><animate attributeName='x' to='90' begin='99s' dur='1s' fill='freeze'/></rect>",
    "intro animation": f"{SQUARE} opacity='0'>"
    "<animate id='a' attributeName='opacity' to='1' dur='1ms' fill='freeze'/>"
    "<set attributeName='fill' to='teal' begin='a.end'/>"
    "<animate attributeName='x' to='70' dur='1ms'/></rect>",
    "intro animation in CSS": "<style>@keyframes in{to{stroke-dashoffset:0;opacity:1}}"
    "rect{opacity:0;stroke-dasharray:400;stroke-dashoffset:400;animation:in 1ms ease-out forwards}</style>"
    f"{SQUARE} fill='gold' stroke='red' stroke-width='9'/>",
    "variables through use": "<style>.dot{fill:var(--c,gold)}.cool{--c:blue}</style>"
    "<defs><circle id='d' class='dot' cx='25' cy='25' r='25'/><g id='pair'><use href='#d'/>"
    "<use href='#d' x='50' style='--c:var(--second)'/></g></defs>"
    "<use href='#pair' style='--c:red;--second:teal'/><g class='cool'><use href='#d' y='50'/></g>"
    "<use href='#d' x='50' y='50'/><use href='#pair' x='-25' y='25' style='--c:pink;--second:lime'/>",
}


@pytest.fixture(scope="module")
def render_in_chromium(browser):
    with browser.new_page(viewport={"width": 200, "height": 200}) as page:

        def render_svg(text):
            data_uri = f"data:image/svg+xml;base64,{base64.b64encode(text.encode()).decode()}"
            page.set_content(f"<body style='margin:0'><img width=200 height=200 src='{data_uri}'>")
            page.wait_for_timeout(150 * ("1ms" in text))  # until the intro animation ends
            return decode_on_white(page.screenshot())

        yield render_svg


@pytest.mark.parametrize("name", CASES)
def test_original_normalised_png_and_fitness_renderings_match(render_in_chromium, name):
    normalised = finish(build_svg(CASES[name])).svg
    expected = render_in_chromium(normalised)
    for actual in (
        render_in_chromium(build_svg(CASES[name])),
        decode_on_white(png(normalised, 200)),
        pixels(normalised, 200, 200),
    ):
        assert np.abs(expected - actual).mean() < 3


def test_the_documented_example_renders_a_png():
    [program] = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/rendering.md").read_text())
    exec(program, namespace := {})
    assert decode_on_white(namespace["file"]).shape == (315, 600, 3)


def generate_random_svg(seed):
    rng = random.Random(seed)

    def generate_numbers(count):
        return " ".join(str(rng.randint(-10, 110)) for _ in range(count))

    def generate_path_command():
        letter = rng.choice("LlHhVvCcSsQqAaZMm")
        if letter in "Aa":
            radii = f"{rng.randint(0, 60)} {rng.randint(0, 60)}"
            rotation, flags = generate_numbers(1), rng.choice(["0 1", "1 0", "11"])
            return f"{letter}{radii} {rotation} {flags} {generate_numbers(2)}"
        return letter + generate_numbers(
            {"H": 1, "V": 1, "C": 6, "S": 4, "Q": 4, "Z": 0}.get(letter.upper(), 2)
        )

    def generate_style():
        options = {
            "fill": ["url(#g)", "#26c", "#e638", "none"],
            "stroke": ["#000", "url(#g)"],
            "stroke-width": ["4", "5%"],
            "stroke-linejoin": ["round", "bevel"],
            "fill-rule": ["evenodd"],
            "opacity": [".5"],
            "fill-opacity": [".5"],
            "transform": ["rotate(20 50 50)", "skewX(20) scale(.7,1)", "scale(0)", "translate(9)"],
        }
        return "".join(
            f" {name}='{rng.choice(values)}'" for name, values in options.items() if rng.random() < 0.3
        )

    shapes = [
        f"path d='M{generate_numbers(2)}{''.join(generate_path_command() for _ in range(4))}'",
        f"polygon points='{generate_numbers(8)}'",
        f"polyline points='{generate_numbers(8)}'",
        f"circle cx='{generate_numbers(1)}%' cy='50' r='{generate_numbers(1)}'",
        f"ellipse cx='50' cy='{generate_numbers(1)}' rx='40' ry='{generate_numbers(1)}'",
        f"rect x='{generate_numbers(1)}' width='60%' height='{generate_numbers(1)}'",
    ]
    tag = rng.choice(["linearGradient", "radialGradient"])
    geometry = "".join(
        f" {name}='{generate_numbers(1)}%'" for name in rng.sample(["x1", "y2", "cx", "r", "fx", "fy"], 3)
    )
    units = rng.choice(["userSpaceOnUse", "objectBoundingBox"])
    spread = rng.choice(["pad", "reflect"])
    gradient = f"<{tag} id='g'{geometry} gradientUnits='{units}' spreadMethod='{spread}'>{STOPS}</{tag}>"
    graphics = "".join(f"<{shape}{generate_style()}/>" for shape in rng.sample(shapes, 2))
    return finish(build_svg(f"{gradient}<g{generate_style()}>{graphics}</g>", "viewBox='-5 5 110 90'")).svg


def test_cairosvg_matches_resvg_on_supported_documents():
    supported = [svg for svg in map(generate_random_svg, range(300)) if is_supported_by_cairo(svg)]
    assert len(supported) > 80
    for svg in supported:
        assert np.abs(pixels(svg, 120, 120).astype(int) - thumbnail(svg, 120, 120)).mean() < 3, svg


def test_cairosvg_supports_polygons_and_simple_gradients():
    assert is_supported_by_cairo(
        finish(build_svg("<polygon points='0,0 9,0 5,9' fill='#123456' fill-opacity='.5'/>")).svg
    )
    assert is_supported_by_cairo(finish(build_svg(CASES["radial"])).svg)
    assert not is_supported_by_cairo(finish(build_svg(CASES["mask"])).svg)


@pytest.mark.parametrize("render", [pixels, thumbnail])
def test_pixels_are_rgb_on_white_and_fill_the_size(render):
    rendered = render(finish(build_svg("<rect width='50' height='100' fill='#102030'/>")).svg, 40, 10)
    assert (rendered.shape, rendered.dtype) == ((10, 40, 3), np.uint8)
    assert (rendered[:, :20] == (16, 32, 48)).all()
    assert (rendered[:, 20:] == 255).all()


def test_a_png_keeps_its_transparency_and_proportions():
    svg = finish(build_svg(CIRCLES, "viewBox='0 0 200 100'")).svg
    image = Image.open(io.BytesIO(png(svg, 50)))
    assert (image.size, image.getpixel((49, 0))[3]) == ((50, 25), 0)
    assert Image.open(io.BytesIO(png(svg))).size == (200, 100)


def test_each_generic_family_maps_to_a_distinct_bundled_font():
    rendered = {
        png(finish(build_svg(f"<text y='50' font-size='30' {family}>Grow</text>")).svg)
        for family in ("", "font-family='serif'", "font-family='sans-serif'", "font-family='monospace'")
    }
    assert len(rendered) == 3
    assert all(decode_on_white(content).min() < 50 for content in rendered)


@pytest.mark.parametrize(
    "body",
    [
        "<circle r='1e30'/>",
        "<text y='99' font-size='1000000'>A</text>",
        f"<pattern id='p' width='1e6' height='1e6' patternUnits='userSpaceOnUse'>{CIRCLES}</pattern>"
        f"{SQUARE} fill='url(#p)'/>",
        "<path d='M0 50H100' stroke='teal' stroke-linecap='round' stroke-dasharray='.00001'/>",
        build_filtered_group("<feTurbulence baseFrequency='.1' numOctaves='9999999'/>"),
        build_filtered_group("<feMorphology operator='dilate' radius='999999'/>"),
        "<g>" * 390 + CIRCLES,
    ],
    ids=["radius", "font", "tile", "dashes", "octaves", "morphology", "nesting"],
)
def test_extreme_sizes_are_rendered(body):
    svg = finish(build_svg(body)).svg
    assert pixels(svg, 32, 32).shape == decode_on_white(png(svg, 32)).shape


def test_invalid_sizes_and_markup_raise_specific_errors():
    svg = finish(build_svg(CIRCLES)).svg
    with pytest.raises(LimitError, match="MAX_PNG_PIXELS"):
        png(svg, 100_000)
    with pytest.raises(InputError, match="at least one pixel"):
        png(svg, 0)
    with pytest.raises(RenderError, match="cannot be rendered"):
        png(svg[:-3])
