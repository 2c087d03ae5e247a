"""For <text> elements, the normalised SVG and the PNG must match Chromium's rendering of the original."""

import io
import os
import shutil

import numpy as np
import pytest
from conftest import CHROMIUM_FLAGS
from PIL import Image, ImageFilter
from svgarden.picture import font_registry
from svgarden.picture.finish import finish
from svgarden.picture.render import png

WIDTH, HEIGHT = 400, 140
HEBREW, ARABIC = "שלום עולם", "صباح الخير"
ARC = "<path id='arc' d='M20 120Q200 0 380 120' fill='none'/>"
RTL = "x='380' y='70' direction='rtl'"
CASES = {
    "rtl start": f"<text {RTL}>{HEBREW}!</text>",
    "rtl middle": f"<text x='200' y='70' direction='rtl' text-anchor='middle'>{HEBREW} (SVG) 12.</text>",
    "rtl end": "<text x='20' y='70' direction='rtl' text-anchor='end'>Hello, world!</text>",
    "rtl inherited": f"<g style='direction:rtl'><text x='380' y='70'>{ARABIC} 25%</text></g>",
    "rtl through use": f"<defs><text id='t' x='200' y='50'>{HEBREW}!</text><g id='g'><use href='#t'/>"
    "</g></defs>"
    "<use href='#t'/><use href='#g' y='50' direction='rtl' font-size='20'/>",
    "rtl lines": f"<text direction='rtl' y='40'><tspan x='95%'>{HEBREW},</tspan> "
    f"<tspan x='95%' dy='1.4em'>abc {ARABIC}?</tspan></text>",
    "rtl span inside a word": f"<text {RTL}>صب<tspan fill='red'>اح ال</tspan>خير</text>",
    "rtl dx and dy": f"<text {RTL}>שלום<tspan dx='-40' dy='30'>עולם</tspan></text>",
    "rtl y without x": f"<text {RTL}>שלום<tspan y='110'>עולם</tspan></text>",
    "rtl on a path": f"{ARC}<text direction='rtl' dy='20'><textPath href='#arc' startOffset='80%'>"
    f"{HEBREW} 12!</textPath></text>",
    "rtl chunk in ltr text": f"<text x='20' y='40'>abc<tspan x='300' y='90' direction='rtl'>"
    f"{HEBREW}!</tspan></text>",
    "rtl span without embedding": f"<text x='200' y='70'><tspan direction='rtl'>{HEBREW}!</tspan></text>",
    "embed": f"<text x='20' y='70'>a <tspan direction='rtl' unicode-bidi='embed'>"
    f"{HEBREW} b!</tspan> c</text>",
    "override": f"<text {RTL} unicode-bidi='bidi-override'>Mirror (it)</text>",
    "isolate characters": f"<text x='20' y='70'>a \u2067{HEBREW}!\u2069 12</text>",
    "rtl animated": f"<text {RTL}>{HEBREW}!<set attributeName='font-size' to='18pt'/></text>",
    "rtl in a symbol": "<symbol id='s' viewBox='0 0 200 70'>"
    "<text x='90%' y='50%' font-size='15'>abc!</text></symbol>"
    "<use href='#s' direction='rtl'/>",
    "dx middle": "<text x='200' y='70' text-anchor='middle'>Left<tspan dx='90'>right</tspan></text>",
    "dx end": "<g text-anchor='end'><text x='300' y='50'>Upper<tspan dx='-2em' dy='1em'>low</tspan>"
    "</text></g>",
    "dx list": "<text x='200' y='70' text-anchor='middle' dx='30 10 20 30' rotate='0 20'>Steps</text>",
    "dx lines": "<text y='40' text-anchor='middle'>\n  <tspan x='200'>one <tspan dx='50'>two</tspan>"
    "</tspan>\n"
    "  <tspan x='200' dy='50' dx='20' font-size='150%'>three</tspan>\n</text>",
    "dx on a path": f"{ARC}<text text-anchor='middle'><textPath href='#arc' startOffset='50%'>"
    "up<tspan dx='90' dy='15'>down</tspan></textPath></text>",
    "dx with spacing": "<text x='380' y='70' text-anchor='end' letter-spacing='5' word-spacing='20'>"
    "a b<tspan dx='40' display='none'>x</tspan><tspan dx='30' font-weight='bold'>cd e</tspan></text>",
    "dx with baselines": "<text x='200' y='70' text-anchor='middle' dominant-baseline='hanging'>"
    "H<tspan dx='60' baseline-shift='10' text-decoration='underline'>two</tspan></text>",
    "dy vertical": "<text x='200' y='70' writing-mode='tb' text-anchor='middle'>ab<tspan dy='40'>"
    "cd</tspan></text>",
    "length over spans": "<text x='20' y='70' textLength='350'>ab <tspan fill='red'>cd</tspan> e</text>",
    "length middle": "<text x='200' y='70' textLength='300' text-anchor='middle'><tspan>wide</tspan></text>",
    "length glyphs end": "<text x='380' y='70' textLength='300' lengthAdjust='spacingAndGlyphs' "
    "text-anchor='end'>ab<tspan font-size='50'>cd</tspan></text>",
    "length shorter": "<text x='20' y='70' textLength='120' lengthAdjust='spacingAndGlyphs'>"
    "<a>compressed</a> words</text>",
    "length of a span": "<text x='20' y='70'>a<tspan textLength='200'>b<tspan>cd</tspan></tspan>e</text>",
    "length nested": "<text x='20' y='70' textLength='350'>"
    "ab<tspan textLength='90' lengthAdjust='spacingAndGlyphs'>c</tspan>ef</text>",
    "length over lines": "<text y='40' textLength='350'><tspan x='20'>abc</tspan>"
    "<tspan x='20' dy='50'>de</tspan></text>",
    "length over a path": f"{ARC}<text textLength='340'><textPath href='#arc'>round top</textPath></text>",
    "length glyphs on a path": f"{ARC}<text><textPath href='#arc' textLength='300' "
    "lengthAdjust='spacingAndGlyphs'>ar<tspan>ch</tspan></textPath></text>",
    "length rtl": f"<text {RTL} textLength='340'>שלום <tspan fill='red'>עולם</tspan></text>",
    "length with ligatures": "<text x='20' y='70' textLength='350' font-family='DejaVu Sans'>"
    "<tspan>office fly</tspan></text>",
    "symbol": "<text x='20' y='70' font-family='Tinos' font-weight='bold'>Evening ☾ star ★</text>",
    "symbol middle": "<text x='200' y='70' font-family='Cousine' text-anchor='middle'>✓ done ✓</text>",
    "symbol on a path": f"{ARC}<text><textPath href='#arc'>Evening ☾ star</textPath></text>",
    "symbol with a gradient": "<linearGradient id='g'><stop stop-color='red'/>"
    "<stop offset='1' stop-color='blue'/>"
    "</linearGradient><text x='20' y='70' fill='url(#g)' xml:space='preserve'>  Red   ★ blue</text>",
    "symbol in a clip path": "<clipPath id='c'><text x='20' y='70'>Evening ☾ star</text></clipPath>"
    "<rect width='400' height='140' clip-path='url(#c)'/>",
}


@pytest.fixture(scope="module")
def take_screenshot(browser, tmp_path_factory):
    """Yield a function that renders SVG in a Chromium with only the bundled fonts."""
    directory = tmp_path_factory.mktemp("fontconfig")
    for pattern in "Arimo-*", "Tinos-*", "Cousine-*", "DejaVuSans-*":
        for path in font_registry.FONT_DIRECTORY.glob(pattern):
            shutil.copy(path, directory)
    config = directory / "fonts.conf"
    config.write_text(f"<fontconfig><dir>{directory}</dir><cachedir>{directory}</cachedir></fontconfig>")
    with browser.browser_type.launch(
        executable_path=shutil.which("chromium"),
        args=[*CHROMIUM_FLAGS, "--font-render-hinting=none", "--disable-lcd-text"],
        env={**os.environ, "FONTCONFIG_FILE": str(config)},
    ) as chromium:
        page = chromium.new_page(viewport={"width": WIDTH, "height": HEIGHT})

        def capture_svg(svg):
            page.set_content(f"<body style='margin:0;overflow:hidden'>{svg}")
            return page.screenshot()

        yield capture_svg


def build_svg(body):
    return (
        f"<svg xmlns='http://www.w3.org/2000/svg' width='{WIDTH}' height='{HEIGHT}' font-family='Arimo' "
        "font-size='30' text-rendering='geometricPrecision'>"
        f"<rect width='100%' height='100%' fill='white'/>{body}</svg>"
    )


def count_mismatched_pixels(first_png, second_png):
    """Count the pixels that are much darker, in any channel, than all within 1 pixel in the other PNG."""
    images = [Image.open(io.BytesIO(data)).convert("RGB") for data in (first_png, second_png)]
    return sum(
        (np.asarray(other.filter(ImageFilter.MinFilter(3)), int) - np.asarray(image) > 110).any(axis=2).sum()
        for image, other in (images, images[::-1])
    )


@pytest.mark.parametrize("name", CASES)
def test_text_matches_chromium(take_screenshot, name):
    original = build_svg(CASES[name])
    expected, normalised = take_screenshot(original), finish(original).svg
    assert count_mismatched_pixels(expected, png(finish(build_svg("")).svg)) > 100
    assert count_mismatched_pixels(expected, take_screenshot(normalised)) == 0
    assert count_mismatched_pixels(expected, png(normalised)) < 25
