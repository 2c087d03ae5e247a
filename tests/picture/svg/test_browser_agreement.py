"""The normalised SVG and the PNG must match Chromium's rendering of the original markup."""

import base64
import io

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageFilter
from svgarden.picture.finish import finish
from svgarden.picture.render import png

WIDTH, HEIGHT = 240, 120
XHTML = "http://www.w3.org/1999/xhtml"
BOX = "x='20' y='20' width='80' height='80'"
RECT = f"<rect {BOX}/>"
TEAL = f"<rect {BOX} fill='teal'/>"
RED = "<rect x='130' y='20' width='80' height='80' fill='red'/>"
SYMBOL = "<symbol id='s' viewBox='0 0 10 10' {}><circle cx='5' cy='5' r='6' fill='teal'/></symbol>"
TEXT = "x='20' y='80' font-size='60' font-family='DejaVu Sans'"


def build_svg(body):
    size = f"width='{WIDTH}' height='{HEIGHT}' viewBox='0 0 {WIDTH} {HEIGHT}'"
    return f"<svg xmlns='http://www.w3.org/2000/svg' {size}>{body}</svg>"


def build_styled(css, attributes=""):
    return f"<style {attributes}>{css}</style><g class='a'><rect class='b' {BOX}/>{RED}</g>"


def build_html(style, content="Plums", outer_style=""):
    return (
        f"<foreignObject width='240' height='120'><div xmlns='{XHTML}'"
        f" style='font:24px/28px DejaVu Sans;{outer_style}'><div style='{style}'>{content}</div></div>"
        "</foreignObject>"
    )


def build_image(image_format, orientation):
    image = Image.new("RGB", (96, 48), "teal")
    image.paste("red", (0, 0, 32, 16))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    image.save(output := io.BytesIO(), image_format, exif=exif)
    data_uri = f"data:image/{image_format};base64,{base64.b64encode(output.getvalue()).decode()}"
    return f"<image x='10' y='10' width='120' height='96' href='{data_uri}'/>"


MEDIA_QUERIES = [
    *[
        "print",
        "screen",
        "not print",
        "only screen, print",
        "not all",
        "",
        "tv",
        "(unknown)",
        "not (unknown)",
    ],
    *[
        "(min-width:200px)",
        "screen and (max-width: 10em)",
        "(100px &lt; width &lt;= 240px)",
        "(min-resolution:2x)",
    ],
    *["(prefers-color-scheme:dark)", "(orientation:landscape) and (min-aspect-ratio:3/2)"],
    *["((width:1px) or (height:120px))", "not screen and (min-width:900px)"],
]
CASES = {
    "switch: unknown extension": f"<switch><foreignObject requiredExtensions='urn:x'/>{TEAL}{RED}</switch>",
    "switch: empty extensions": f"<switch><g requiredExtensions=''>{RED}</g>{TEAL}</switch>",
    "switch: XHTML": f"<switch><g requiredExtensions='{XHTML}'>{TEAL}</g>{RED}</switch>",
    "switch: features": f"<switch><g requiredFeatures='urn:x'>{TEAL}</g>{RED}</switch>",
    "switch: language": f"<switch><foreignObject systemLanguage='es-419'/>{TEAL}</switch>",
    "switch: gradient first": f"<switch><linearGradient/>{RED}</switch>{TEAL}",
    "switch: title first": f"<switch><title>t</title>{RED}</switch>{TEAL}",
    "outside a switch": f"<g requiredExtensions='urn:x'>{RED}<g id='a'>{TEAL}</g></g><use href='#a'/>",
    "symbol: size": SYMBOL.format("width='40' height='40'") + "<use href='#s' x='20' y='20'/>",
    "symbol: use overrides": SYMBOL.format("width='40' height='90'") + "<use href='#s' width='90'/>",
    "symbol: position": SYMBOL.format("x='30' y='10%' width='25%'") + "<use href='#s' x='20'/>",
    **{f"media={query}": build_styled(".b{fill:teal}", f"media='{query}'") for query in MEDIA_QUERIES},
    "@media": build_styled("@media (min-width:9px){.b{fill:teal} @media print{.b{fill:red}}}"),
    "style type": build_styled(".b{fill:teal}", "type='text/plain'"),
    "nesting: descendant": build_styled(".a{stroke:blue;.b{fill:teal}}"),
    "nesting: combinators": build_styled("svg{> g{&amp; > rect:first-child{fill:teal; + rect{fill:blue}}}}"),
    "nesting: suffix": build_styled("rect{&amp;.b{fill:teal} .a &amp;{stroke:blue;stroke-width:9}}"),
    "nesting: specificity": build_styled("#none,.a{.b{fill:teal}} .a .b.b{fill:red}"),
    "nesting: order": build_styled(".b{fill:red;@media screen{fill:blue;opacity:.5} fill:teal}"),
    **{
        f"{declaration}:{keyword}": (
            "<g fill='teal' stroke='blue' stroke-width='12' opacity='.6' transform='translate(20)'>"
            f"<rect {BOX} fill='red' stroke='gold' opacity='.3' transform='scale(.8)'"
            f" style='{declaration}:{keyword}'/></g>"
        )
        for declaration in ("fill", "stroke-width", "opacity", "transform")
        for keyword in ("initial", "inherit", "unset", "revert", "revert-layer")
    },
    "keyword in an attribute": f"<g fill='teal'><rect {BOX} fill='INITIAL' display='initial'/></g>",
    "all": "<g fill='teal'><polygon points='0 0 99 0 0 99' fill='red' opacity='.2' style='all:unset'/></g>",
    "variable: initial": f"<g style='--c:red'><rect {BOX} style='--c:initial;fill:var(--c,teal)'/></g>",
    "variable: inherit": f"<g style='--c:red'><rect {BOX} style='--c:inherit;fill:var(--c,teal)'/></g>",
    "empty declaration": f"<rect {BOX} fill='teal' style='fill:'/>",
    "overflow: initial": f"<svg width='40' height='40' style='overflow:initial'>{TEAL}</svg>",
    "stop-color: inherit": "<linearGradient id='g' stop-color='teal' stop-opacity='.5'>"
    "<stop stop-color='inherit'/><stop offset='1' style='stop-opacity:inherit'/></linearGradient>"
    f"<rect {BOX} fill='url(#g)'/>",
    "flood-color: inherit": "<filter id='f' flood-color='teal'><feFlood flood-color='inherit'/></filter>"
    f"<rect {BOX} filter='url(#f)'/>",
    "inherit from a use": f"<defs><rect id='r' {BOX} opacity='inherit'/></defs><use href='#r' opacity='.5'/>",
    **{f"JPEG orientation {number}": build_image("jpeg", number) for number in range(1, 9)},
    "PNG orientation": build_image("png", 6),
    "WebP orientation": build_image("webp", 6),
    "shadow: several": f"<text {TEXT} fill='#fff' style='text-shadow:4px 4px red,blue 8px 8px'>Snow</text>",
    "shadow: blur": f"<text {TEXT} fill='#fff' style='text-shadow:0 0 12px navy,0 0 4px red'>Snow</text>",
    "shadow: narrow text": f"<text {TEXT} dx='60' style='text-shadow:0 0 30px red,0 0 30px red'>l</text>",
    "shadow: inherited": "<g color='red' font-size='20' style='text-shadow:.5em .5em'>"
    f"<text {TEXT} transform='rotate(-9) scale(.8)' opacity='.6'>Snow</text></g>",
    "shadow: viewBox": "<svg viewBox='0 0 120 60'><text x='9' y='40' font-size='30' font-family='DejaVu Sans'"
    " style='text-shadow:9px 20px 2px red'>Snow</text></svg>",
    "shadow: spans": f"<text {TEXT} style='text-shadow:0 20px red'>a<tspan style='text-shadow:none'>b</tspan>"
    "<tspan fill='teal' style='text-shadow:0 -20px blue'>c</tspan>d</text>",
    "shadow: stroke": f"<text {TEXT} fill='none' stroke='teal' stroke-width='3'"
    " style='text-shadow:9px 20px red'>Snow</text>",
    "shadow: translucent": f"<text {TEXT} fill='#0004' style='text-shadow:0 30px red'>Snow</text>",
    "shadow: fill-opacity": f"<text {TEXT} fill-opacity='.3' style='text-shadow:0 30px red'>Snow</text>",
    "shadow: use": f"<defs><text id='t' {TEXT}>Sn</text></defs><use href='#t' x='99'/>"
    "<use href='#t' style='text-shadow:0 20px red'/>",
    "shadow: HTML": build_html("color:#fff;text-shadow:2px 2px #000,0 0 4px red", "Plums <b>and</b> pears"),
    "shadow: transparent HTML": build_html("color:transparent", outer_style="text-shadow:9px 9px 1px #000"),
    "shadow: HTML currentColor": build_html("color:red;text-shadow:0 1.5em"),
    "right and bottom": build_html("position:absolute;right:10px;bottom:10px"),
    "right with a width": build_html("position:absolute;right:10%;top:50%;width:120px;text-align:right"),
    "right with two lines": build_html("position:absolute;right:0;padding:9px;margin:5px", "Plums<br/>a"),
    "right with wrapping": build_html("position:absolute;right:60px", "Plums and pears too"),
    "inset": build_html("position:absolute;inset:30px 10px 0 90px;text-align:center"),
    "bottom with a height": build_html("position:absolute;bottom:0;left:9px;height:70px"),
    "translated": build_html("position:absolute;right:50%;bottom:50%;transform:translate(50%, 50%)"),
    "absolute span": build_html("", "a<span style='position:absolute;right:0;bottom:0'>Plums</span>"),
    "containing block": build_html(
        "position:absolute;right:0;bottom:0", outer_style="position:relative;width:150px;height:70px"
    ),
    "relative": build_html("position:relative;right:-50px;bottom:-30px"),
    "HTML color: initial": build_html("color:initial", outer_style="color:#fff"),
}


def decode_png(data):
    """Return `data` as RGB on white, blurred to remove differences in antialiasing and hinting."""
    image = Image.open(io.BytesIO(data)).convert("RGBA")
    opaque = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    return np.asarray(opaque.filter(ImageFilter.GaussianBlur(2)), dtype=float)


@pytest.fixture(scope="module")
def render_in_chromium(browser):
    with browser.new_context(viewport={"width": WIDTH, "height": HEIGHT}, locale="en-US") as context:
        page = context.new_page()

        def render(svg):
            data_uri = f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"
            page.set_content(f"<body style='margin:0'><img style='display:block' src='{data_uri}'>")
            assert page.evaluate("document.images[0].naturalWidth") == WIDTH
            return decode_png(page.screenshot())

        yield render


@pytest.mark.parametrize("name", CASES)
def test_svg_and_png_match_the_original_in_chromium(render_in_chromium, name):
    original = build_svg(CASES[name])
    normalised = finish(original).svg
    expected = render_in_chromium(original)
    assert expected.min() < 230
    renderings = {"SVG": render_in_chromium(normalised), "PNG": decode_png(png(normalised))}
    for output_format, actual in renderings.items():
        differing_pixel_count = (np.abs(actual - expected).max(axis=2) > 32).sum()
        assert differing_pixel_count < 30, output_format
    assert finish(normalised).svg == normalised


@pytest.mark.parametrize(
    ("body", "expected_warning"),
    [
        (build_styled("@media (max-width:99px){.b{fill:teal}}"), "Removed the CSS for the media query"),
        (build_styled(".b{fill:teal}", "media='(min-width:9px)'"), "Applied the CSS for the media query"),
        (build_styled(".a{@container (width:9px){fill:teal}}"), "@container"),
        (build_styled(".a{" + "&amp; &amp;{" * 12 + "fill:teal"), "cannot be read"),
        ("<text style='text-shadow:1px red'>a</text>", "Ignored text-shadow"),
        (f"<text style='text-shadow:{'1px 1px,' * 64}2px 2px'>a</text>", "first 64 shadows"),
    ],
    ids=["media removed", "media applied", "nested at-rule", "long selector", "invalid shadow", "65 shadows"],
)
def test_unsupported_css_produces_a_warning(body, expected_warning):
    assert expected_warning in " ".join(finish(build_svg(body)).notes)
