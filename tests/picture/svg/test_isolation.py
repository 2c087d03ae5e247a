"""An export can be inlined beside any other, stays inside its frame, and survives reformatting."""

import io
import re
import subprocess
import textwrap

import cairosvg
import numpy as np
import pytest
from lxml import etree
from support.images import COFFEE, create_cutout
from support.server import decode_rgba
from svgarden.design.export import DesignMetadata, encode_data_uri, export_svg, read_metadata
from svgarden.design.style import Style
from svgarden.fitting.animation import create_animated_svg
from svgarden.grammar import builtins
from svgarden.picture.finish import finish
from svgarden.picture.raster.placeholder import create_placeholder
from svgarden.picture.render import png

OVERFLOWING = (
    '<svg viewBox="-30 20 200 100"><rect x="-30" y="20" width="200" height="100" fill="#fc0"/>'
    '<circle cx="70" cy="70" r="300" fill="#06c"/></svg>'
)


@pytest.fixture(scope="module")
def blank_page(browser):
    with browser.new_page(viewport={"width": 400, "height": 200}) as page:
        yield page


def take_screenshot(page, html):
    page.set_content(f"<body style='margin:0;display:flex;align-items:start;background:#f0f'>{html}")
    return decode_rgba(page.screenshot()).astype(int)[..., :3]


def export_markup(text):
    return export_svg(finish(text))


def export_style(name, seed):
    return export_svg(Style.create(builtins.load_builtin(name)).generate_design(seed).picture, width=200)


def render_with_librsvg(svg):
    return subprocess.run(["rsvg-convert"], input=svg.encode(), capture_output=True, check=True).stdout


@pytest.mark.parametrize("name", ["mountains", "wallpaper", "op-art", "truchet"])
def test_an_inlined_export_is_unaffected_by_an_earlier_one(blank_page, name):
    first, second = export_style(name, "a"), export_style(name, "b")
    expected = take_screenshot(blank_page, "<div style='width:200px'></div>" + second)
    assert abs(take_screenshot(blank_page, first + second) - expected)[:, 200:].max() <= 2


@pytest.mark.parametrize("name", builtins.list_names("styles"))
def test_an_export_renders_like_its_source_document(name):
    document = Style.create(builtins.load_builtin(name), {"headline": "url(#a)"}).generate_design("a").picture
    actual, expected = (
        decode_rgba(png(svg, 160)).astype(int) for svg in (export_svg(document), document.svg)
    )
    assert abs(actual - expected).mean() < 0.2  # antialiasing differs within a clipped group


def test_text_that_resembles_a_reference_is_unchanged():
    text = 'url(#a) id="a" href="#a" @keyframes a{*{'
    root = etree.fromstring(
        export_markup(
            f'<svg viewBox="0 0 90 90"><text id="a" aria-label="url(#a) id=" data-note="url(#a) href=" '
            f'y="9">{text}</text></svg>'
        )
    )
    element = root.find(".//{*}text")
    assert (element.text, element.get("y")) == (text, "9")
    assert (element.get("aria-label"), element.get("data-note")) == ("url(#a) id=", "url(#a) href=")


def test_smil_and_aria_references_follow_their_ids():
    root = etree.fromstring(
        export_markup(
            '<svg viewBox="0 0 90 90" aria-labelledby="t"><title id="t">T</title><rect class="a b" width="9" '
            'height="9"><set id="a" attributeName="x" to="1" begin="1.5s;a.end+0.5s; click"/></rect>'
            '<set attributeName="opacity" to=".5" begin="9s"/></svg>'
        )
    )
    animation = root.find(".//{*}rect/{*}set")
    prefix = animation.get("id").removesuffix("a")
    assert prefix
    assert animation.get("begin") == f"1.5s;{prefix}a.end+0.5s; click"
    assert animation.getparent().get("class") == f"{prefix}a {prefix}b"
    assert root.get("aria-labelledby") == root.find("{*}title").get("id") == f"{prefix}t"
    assert root.find("{*}set").get("attributeName") == "opacity"


@pytest.mark.parametrize("name", ["fade", "linear"])
def test_keyframes_of_the_same_name_stay_separate(blank_page, name):
    template = (
        '<svg viewBox="0 0 90 90"><style>@keyframes NAME{from,to{opacity:VALUE}}</style>'
        '<circle r="9" style="animation:linear 99s NAME"/></svg>'
    ).replace("NAME", name)
    blank_page.set_content("".join(export_markup(template.replace("VALUE", value)) for value in (".2", ".7")))
    script = "circles => circles.map(circle => getComputedStyle(circle).opacity)"
    assert blank_page.eval_on_selector_all("circle", script) == ["0.2", "0.7"]


def test_the_reduced_motion_rule_applies_only_to_the_animated_svg(browser):
    html = "<style>@keyframes a{to{opacity:0}}</style><p style='animation:a 99s'>text</p>"
    script = "document.getAnimations().map(animation => animation.effect.target.localName).sort()"
    with browser.new_page() as page:
        for preference, expected in ("no-preference", ["circle", "p"]), ("reduce", ["p"]):
            page.emulate_media(reduced_motion=preference)
            page.set_content(html + create_animated_svg(finish(OVERFLOWING).svg))
            assert page.evaluate(script) == expected


@pytest.mark.parametrize(
    "create_svg",
    [
        lambda: export_markup(OVERFLOWING),
        lambda: create_animated_svg(
            finish(OVERFLOWING).svg.replace('<rect x="-30"', '<rect stroke="red" x="-30"')
        ),
        lambda: create_placeholder(COFFEE, 200, 100),
    ],
    ids=["export", "build-up", "placeholder"],
)
def test_nothing_is_drawn_outside_the_frame(blank_page, create_svg):
    svg = create_svg()
    for html in f'<img src="{encode_data_uri(svg)}">', svg:
        pixels = take_screenshot(blank_page, f"<style>img,svg{{width:200px;height:200px}}</style>{html}")
        assert (pixels[:50] == (255, 0, 255)).all() and (pixels[150:] == (255, 0, 255)).all()
        assert (pixels[50:150, :200] != (255, 0, 255)).any(axis=2).all()


@pytest.mark.parametrize("attributes", ["", 'width="200" height="200"', 'visibility="hidden"'])
@pytest.mark.parametrize("render", [png, render_with_librsvg, lambda svg: cairosvg.svg2png(svg.encode())])
def test_the_clip_changes_no_pixel_at_native_size(render, attributes):
    document = finish(
        OVERFLOWING.replace("<svg", f"<svg {attributes}").replace(" r=", ' visibility="visible" r=')
    )
    assert np.array_equal(decode_rgba(render(export_svg(document))), decode_rgba(render(document.svg)))


def test_an_export_used_as_markup_is_not_clipped_again():
    assert export_markup(export_markup(OVERFLOWING)).count("<clipPath") == 1


@pytest.mark.parametrize("image", [COFFEE, create_cutout()], ids=["opaque", "cut-out"])
def test_librsvg_draws_a_placeholder(image):
    svg = create_placeholder(image, *image.size)
    actual, expected = decode_rgba(render_with_librsvg(svg)).astype(int), np.asarray(image.convert("RGBA"))
    assert len(svg) < 1000
    assert abs(actual - expected)[..., 3].mean() < 25
    assert abs(actual - expected)[expected[..., 3] > 0][:, :3].mean() < 22


def test_placeholders_have_distinct_ids():
    svgs = (
        create_placeholder(COFFEE, 96, 64),
        create_placeholder(COFFEE, 960, 640),
        create_placeholder(create_cutout(), 96, 64),
    )
    assert len({re.search(' id="([^"]*)"', svg)[1] for svg in svgs}) == 3


@pytest.mark.parametrize("separator", [" ", "\n    ", "\r\n\t"])
def test_a_reformatted_export_has_the_same_metadata(separator):
    metadata = DesignMetadata(
        "waves", "0" * 24, {"headline": "One  two three\n   four\\ five "}, [1, 22, 333]
    )
    root = etree.parse(io.StringIO(export_svg(finish(OVERFLOWING), metadata))).getroot()
    for element in root.iter("{*}parameters", "{*}codons"):
        words = textwrap.wrap(element.text, 1, break_long_words=False)
        element.text = separator.join(["", *words, ""])
    assert read_metadata(etree.tostring(root, pretty_print=True), "reformatted.svg") == metadata
