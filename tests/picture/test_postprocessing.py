"""The post-processing stages: size, colours, transparency and text."""

import io
import random
import re
import unicodedata
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from svgarden import colour_spaces
from svgarden.errors import InputError, LimitError
from svgarden.picture.finish import Finish, finish, validate_text
from svgarden.picture.render import pixels, png, thumbnail
from svgarden.picture.svg import css_colour
from svgarden.picture.text.bidi_levels import resolve_levels
from svgarden.picture.text.shaping import FONT_STACKS, shape_line

TEXT_REGION = "data-quiet='40 40 300 220'"
HEADLINE = Finish(headline="Growing pictures from rules", subtitle="Notes on chance and taste")
SANS = FONT_STACKS["sans"][0]


def build_svg(body="", attributes="", fill="#f7f1e5"):
    backdrop = f"<rect width='600' height='300' fill='{fill}'/>"
    return f"<svg viewBox='0 0 600 300' {attributes}>{backdrop}{body}</svg>"


def build_discs(left, right):
    rng = random.Random(1)
    return "".join(
        f"<circle cx='{rng.randint(left, right)}' cy='{rng.randint(0, 300)}' r='14' fill='{fill}'/>"
        for fill in ["#123", "#e63", "#fff"] * 60
    )


def locate_text(picture):
    """Return the text colour, a mask of the glyphs' pixels, and the pixels without the text."""
    line_colours = re.findall(r'<g fill="(#\w+)" transform="translate[^>]*>(?:<use[^>]*>)+</g>', picture.svg)
    svg_without_text = re.sub(
        r'<g fill="#\w+" transform="translate[^>]*>(?:<use[^>]*>)+</g>', "", picture.svg
    )
    size = round(picture.width), round(picture.height)
    background = thumbnail(svg_without_text, *size)
    highlighted = thumbnail(picture.svg.replace(f'<g fill="{line_colours[0]}"', '<g fill="#f0f"'), *size)
    return line_colours[0], np.abs(highlighted.astype(int) - background).max(axis=2) > 40, background


def test_blank_text_only_normalises():
    assert finish(build_svg(), Finish(headline=" \n")) == finish(build_svg())


@pytest.mark.parametrize("size_attributes", ["", "width='300' height='300'"])
def test_a_new_size_is_covered_without_distortion(size_attributes):
    picture = finish(
        build_svg("<circle cx='300' cy='150' r='50' fill='#000'/>", size_attributes),
        Finish(width=200, height=400),
    )
    rows, columns = np.nonzero(pixels(picture.svg, 200, 400)[..., 0] < 99)
    assert (picture.width, picture.height) == (200, 400)
    assert abs(np.ptp(rows) - np.ptp(columns)) <= 1
    assert size_attributes or (pixels(picture.svg, 20, 40) < 255).all()


def test_one_side_alone_keeps_the_aspect_ratio():
    assert finish(build_svg(), Finish(width=100)).height == 50
    assert finish(build_svg(), Finish(height=100)).width == 200


@pytest.mark.parametrize("options", [Finish(width=0), Finish(height=10**9), Finish(colours=("#12", "#fff"))])
def test_an_invalid_size_or_colour_is_rejected(options):
    with pytest.raises(InputError):
        finish(build_svg(), options)


@pytest.mark.parametrize(
    "colours", [("#ff3366",), ("#f6f5ae", "#0b1f3a"), ("#000", "#28a", "#a52", "#fd8", "#fff")]
)
def test_recolouring_keeps_the_geometry_and_the_order_of_lightness(colours):
    body = "".join(f"<circle r='9' fill='{fill}'/>" for fill in ("#fc0", "teal", "#102"))
    before, after = finish(build_svg(body)).svg, finish(build_svg(body), Finish(colours=colours)).svg
    assert re.sub(r"#\w+", "", before) == re.sub(r"#\w+", "", after)
    fills = [css_colour.parse_colour(fill)[0] for fill in re.findall(r"#\w+", after)]
    lightnesses = [colour_spaces.to_oklab(fill)[0] for fill in fills]
    assert lightnesses == sorted(set(lightnesses), reverse=True)
    assert len({css_colour.parse_colour(colour)[0] for colour in colours} & {*fills}) == min(4, len(colours))


def test_recolouring_changes_the_default_fill_but_not_masks_or_ids():
    body = (
        "<mask id='abc'><rect width='600' height='300' fill='#fff'/></mask><circle r='99' mask='url(#abc)'/>"
    )
    picture = finish(build_svg(body), Finish(colours=("#800000", "#ffe0e0")))
    assert pixels(picture.svg, 60, 30)[0, 0].tolist() == [128, 0, 0]


@pytest.mark.parametrize(
    "text",
    [
        build_svg("<circle r='99'/>"),
        build_svg("<circle r='99'/>", "style='background:red'"),
        "<svg viewBox='0 0 600 300'><g><rect width='100%' height='100%'/></g><circle r='99'/></svg>",
    ],
)
def test_transparency_removes_only_the_backdrop(text):
    image = Image.open(io.BytesIO(png(finish(text, Finish(transparent=True)).svg)))
    assert (image.getpixel((9, 9))[3], image.getpixel((500, 200))[3]) == (255, 0)


def test_a_picture_that_is_only_a_backdrop_keeps_it_with_a_warning():
    picture = finish(build_svg(), Finish(transparent=True))
    assert "<rect" in picture.svg
    assert "backdrop" in picture.notes[0]


@pytest.mark.parametrize(
    "text",
    [
        build_svg(attributes=f"{TEXT_REGION} data-ink='#fc0'"),
        build_svg(attributes=f"{TEXT_REGION} data-ink='#777'", fill="#777"),
        build_svg(build_discs(0, 600), TEXT_REGION),
        build_svg(build_discs(0, 600), "stroke='#fff' opacity='.9'"),
        build_svg("<path d='M0 150.5H600M200.5 0V300' stroke='#000'/>", TEXT_REGION),
        build_svg(
            "<linearGradient id='g'><stop stop-color='#53c'/>"
            "<stop offset='1' stop-color='#f86'/></linearGradient>",
            fill="url(#g)",
        ),
        build_svg(
            "<pattern id='p' width='.005' height='.01'><path d='M0 0h1v1H0z'/></pattern>",
            TEXT_REGION,
            "url(#p)",
        ),
    ],
    ids=["light text", "grey", "busy", "inherited", "hairline", "gradient", "specks"],
)
def test_text_has_enough_contrast_with_every_background_pixel(text):
    picture = finish(text, HEADLINE)
    text_colour, text_mask, background = locate_text(picture)
    text_luminance = colour_spaces.compute_luminance(css_colour.parse_colour(text_colour)[0])
    background_luminances = [
        colour_spaces.compute_luminance(tuple(pixel / 255))
        for pixel in np.unique(background[text_mask], axis=0)
    ]
    assert text_mask.sum() > 1000
    assert (
        min(
            colour_spaces.compute_contrast_ratio(text_luminance, luminance)
            for luminance in background_luminances
        )
        >= 4.5
    )
    assert finish(picture.svg).svg == picture.svg


def test_a_legible_preferred_text_colour_is_used_without_a_panel():
    picture = finish(build_svg(attributes=f"{TEXT_REGION} data-ink='#17505b'"), HEADLINE)
    assert (locate_text(picture)[0], picture.svg.count("<rect")) == ("#17505b", 1)


@pytest.mark.parametrize("font", FONT_STACKS)
@pytest.mark.parametrize(
    "headline", ["I", "Ångström\nViệt Nam", "word " * 59, "W" * 300, "مرحبا بالعالم (SVG) 2027"]
)
def test_text_stays_inside_the_text_region(headline, font):
    picture = finish(
        build_svg(attributes=f"{TEXT_REGION} data-font='{font}'"),
        Finish(headline=headline, subtitle="Γειά, мир"),
    )
    rows, columns = np.nonzero(locate_text(picture)[1])
    assert 37 <= columns.min() < columns.max() <= 343
    assert 39 <= rows.min() < rows.max() <= 261


def test_without_a_text_region_the_side_with_least_detail_is_used():
    assert np.nonzero(locate_text(finish(build_svg(build_discs(0, 260)), HEADLINE))[1])[1].min() > 280
    assert np.nonzero(locate_text(finish(build_svg(build_discs(340, 600)), HEADLINE))[1])[1].max() < 320


def test_text_is_drawn_as_outlines_and_kept_in_the_title():
    picture = finish(build_svg(), Finish(headline='<b>&"', subtitle="more"))
    assert "<text" not in picture.svg
    assert ElementTree.fromstring(picture.svg).find("{*}title").text == '<b>&". more'


def test_accents_and_line_endings_are_normalised():
    unnormalised = unicodedata.normalize("NFD", "Café\r\n  Việt\u200b")
    assert finish(build_svg(), Finish(headline=unnormalised)) == finish(
        build_svg(), Finish(headline="Café\nViệt")
    )


def list_glyphs(text, right_to_left=False):
    return [
        (glyph.font_name, glyph.glyph_id)
        for glyph in shape_line(text, SANS, resolve_levels(text, right_to_left)).glyphs
    ]


def test_arabic_letters_join_except_across_a_non_joiner():
    assert set(list_glyphs("مم", True)).isdisjoint(list_glyphs("م", True))
    assert list_glyphs("م\u200cم", True) == list_glyphs("م", True) * 2


def test_mixed_directions_are_ordered_for_reading():
    assert list_glyphs("אב cd 12", True) == list_glyphs("cd12") + list_glyphs("ב") + list_glyphs("א")
    assert list_glyphs("cd אב ef") == list_glyphs("cd") + list_glyphs("ב") + list_glyphs("א") + list_glyphs(
        "ef"
    )
    assert list_glyphs("א c (d)", True) == list_glyphs("c(d)") + list_glyphs("א")


@pytest.mark.parametrize(
    ("text", "expected_message"), [("Hello 世界", "“世” (U+4E16"), ("a\x07", "U+0007"), ("\ud800", "U+D800")]
)
def test_a_character_that_no_font_has_is_rejected_by_name(text, expected_message):
    for operation in validate_text, lambda subtitle: finish(build_svg(), Finish(subtitle=subtitle)):
        with pytest.raises(InputError, match=re.escape(expected_message)):
            operation(text)


def test_text_length_is_limited():
    with pytest.raises(LimitError, match="MAX_HEADLINE_CHARACTERS"):
        validate_text("a" * 301)


@pytest.mark.parametrize("page_colour", ["#000", "#777", "#fff"])
@pytest.mark.parametrize(
    ("text", "transparent"),
    [
        (build_svg("<circle r='9'/>", f"{TEXT_REGION} data-ink='#123'"), True),
        (build_svg("<circle r='9'/>", f"{TEXT_REGION} data-ink='#fed'"), True),
        (build_svg(fill="rgba(250,240,200,0.5)"), False),
        ("<svg viewBox='0 0 600 300'><circle r='9'/></svg>", False),
    ],
    ids=["dark text", "light text", "translucent", "no backdrop"],
)
def test_text_on_a_transparent_background_is_legible_on_any_page(text, transparent, page_colour):
    picture = finish(text, replace(HEADLINE, transparent=transparent))
    assert "<rect" not in picture.svg.partition("data-words")[2]
    svg_on_page = picture.svg.replace(">", f'><rect width="600" height="300" fill="{page_colour}"/>', 1)
    text_colour, text_mask, background = locate_text(replace(picture, svg=svg_on_page))
    edge_mask = text_mask ^ (text_mask & np.roll(text_mask, 1, axis=1))
    edge_luminance = colour_spaces.compute_luminance(tuple(np.median(background[edge_mask], axis=0) / 255))
    assert (
        colour_spaces.compute_contrast_ratio(
            colour_spaces.compute_luminance(css_colour.parse_colour(text_colour)[0]), edge_luminance
        )
        >= 4.5
    )
