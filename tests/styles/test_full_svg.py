"""The full-svg style covers all of SVG 1.1 that renders without scripts, embedded fonts or external files."""

import re
from xml.etree import ElementTree

import pytest
from svgarden.design.style import Style
from svgarden.grammar import builtins
from svgarden.picture.raster.thumbnails import BLANK_CONTRAST_THRESHOLD, compute_contrast, render_thumbnail

ELEMENTS = {
    "structure": "svg g defs symbol use switch a view title desc image",
    "shapes": "rect circle ellipse line polyline polygon path",
    "paint": "linearGradient radialGradient stop pattern marker clipPath mask",
    "text": "text tspan textPath",
    "filters": "filter feBlend feColorMatrix feComponentTransfer feComposite feConvolveMatrix"
    " feDiffuseLighting feDisplacementMap feFlood feGaussianBlur feImage feMerge feMorphology feOffset"
    " feSpecularLighting feTile feTurbulence",
    "filter parts": "feFuncR feFuncG feFuncB feFuncA feMergeNode feDistantLight fePointLight feSpotLight",
    "animation": "animate set animateColor animateMotion animateTransform mpath",
}
PATH_COMMANDS = "MmLlHhVvCcSsQqTtAaZz"
CLOCK_VALUES = [r"\d+s", r"\d+ms", r"[\d.]+min", r"[\d.]+h", r"\d\d:\d\d", r"\d\d:\d\d:\d\d"]
SAMPLE_COUNT = 300


@pytest.fixture(scope="module")
def pictures():
    style = Style.create(builtins.load_builtin("full-svg"))
    return [style.generate_design(str(seed)).picture for seed in range(SAMPLE_COUNT)]


@pytest.fixture(scope="module")
def elements(pictures):
    return [element for picture in pictures for element in ElementTree.fromstring(picture.svg).iter()]


def get_tag_name(element):
    return element.tag.removeprefix("{http://www.w3.org/2000/svg}")


@pytest.mark.parametrize("family", ELEMENTS)
def test_samples_contain_every_element(elements, family):
    assert set(ELEMENTS[family].split()) - {get_tag_name(element) for element in elements} == set()


def test_samples_use_every_path_command(elements):
    assert set(PATH_COMMANDS) - {letter for element in elements for letter in element.get("d", "")} == set()


@pytest.mark.parametrize("form", CLOCK_VALUES)
def test_animations_use_every_form_of_clock_value(elements, form):
    assert any(re.fullmatch(form, element.get("dur", "")) for element in elements)


def test_tref_is_replaced_by_its_referenced_text(elements):
    texts = [
        ["".join(child.itertext()) for child in group if get_tag_name(child) == "text"] for group in elements
    ]
    assert ["grow", "grow"] in texts


def test_style_sheet_is_inlined_as_attributes(elements):
    styled = [element for element in elements if element.get("class")]
    assert styled
    assert all(element.get("stroke-width") == "5" for element in styled)


def test_postprocessing_gives_no_warning(pictures):
    assert {note for picture in pictures for note in picture.notes} == set()


def test_no_sample_is_blank(pictures):
    assert (
        min(compute_contrast(render_thumbnail(picture)) for picture in pictures[:100])
        > BLANK_CONTRAST_THRESHOLD
    )
