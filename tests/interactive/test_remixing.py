"""Trait transfer and interpolation between designs."""

import re

import numpy as np
import pytest
from svgarden.design.style import Style
from svgarden.errors import InputError
from svgarden.grammar import builtins
from svgarden.grammar.loader import read_grammar
from svgarden.interactive.interpolation import interpolate_designs
from svgarden.interactive.trait_transfer import apply_colours, transfer_trait
from svgarden.picture.raster import dominant_colours, thumbnails

BRAND_COLOURS = ["#10243c", "#e63946", "#f6f1e7"]


def load_style(name, **parameters):
    return Style.create(builtins.load_builtin(name), parameters)


def get_geometry(design):
    return set(re.findall(r' (?:d|points|cx|cy|r|transform)="[^"]*"', design.picture.svg))


def get_named_value(style, design, name):
    return next(
        subtree.value
        for subtree in style.derive(design.codons).tree.list_subtrees()
        if subtree.site.key == name
    )


def run_transfer(recipient, source, trait, seed):
    before, source_design = recipient.generate_design(seed), source.generate_design(f"other {seed}")
    style, after = transfer_trait(recipient, before.codons, source, source_design, trait)
    assert style.generate_design(after.codons).picture == after.picture
    return before, source_design, style, after


@pytest.mark.parametrize(
    ("recipient", "source"), [("waves", "orbits"), ("orbits", "geometric"), ("waves", "waves")]
)
@pytest.mark.parametrize("seed", "abc")
def test_palette_transfers_between_styles_without_changing_geometry(recipient, source, seed):
    source = load_style(source)
    before, source_design, style, after = run_transfer(load_style(recipient), source, "palette", seed)
    assert [get_named_value(style, after, name) for name in ("palette", "dark")] == [
        get_named_value(source, source_design, name) for name in ("palette", "dark")
    ]
    assert get_geometry(after) == get_geometry(before)


def test_palette_transfer_replaces_the_colours_parameter():
    branded, plain = load_style("waves", colours=BRAND_COLOURS), load_style("orbits")
    assert run_transfer(plain, branded, "palette", "a")[2].parameters["colours"] == BRAND_COLOURS
    assert "colours" not in run_transfer(branded, plain, "palette", "a")[2].parameters


@pytest.mark.parametrize("seed", "abcd")
def test_texture_transfers_between_styles_that_share_the_library(seed):
    source = load_style("mountains")
    before, source_design, style, after = run_transfer(load_style("waves"), source, "texture", seed)
    assert get_named_value(style, after, "surface") == get_named_value(source, source_design, "surface")
    assert re.findall("<path .*?>", after.picture.svg) == re.findall("<path .*?>", before.picture.svg)


def test_texture_error_names_both_styles():
    with pytest.raises(InputError, match="'waves' and 'radial-gradients'"):
        run_transfer(load_style("waves"), load_style("radial-gradients"), "texture", "a")


@pytest.mark.parametrize(
    ("recipient", "source"), [("radial-gradients", "waves"), ("waves", "radial-gradients")]
)
def test_style_without_the_palette_library_transfers_dominant_colours(recipient, source):
    before, source_design, style, after = run_transfer(
        load_style(recipient), load_style(source), "palette", "a"
    )
    assert style.parameters["colours"] == dominant_colours.find_dominant_colours(
        thumbnails.render_thumbnail(source_design.picture)
    )
    assert get_geometry(after) == get_geometry(before)


@pytest.mark.parametrize("parameters", [{}, {"colours": "black,grey,white"}])
def test_recoloured_fit_keeps_its_luminance(parameters):
    style = load_style("triangles", shapes=30, **parameters)
    before = style.generate_design("a")
    after = apply_colours(style, before.codons, BRAND_COLOURS)[1]
    luminances = [
        thumbnail @ (0.3, 0.6, 0.1)
        for thumbnail in (thumbnails.render_thumbnail(before.picture), after.thumbnail)
    ]
    assert np.corrcoef(luminances[0].ravel(), luminances[1].ravel())[0, 1] > 0.9
    assert get_geometry(after) == get_geometry(before)
    assert after.picture != before.picture


def test_dominant_colours_include_a_small_accent():
    thumbnail = np.full((50, 50, 3), 240, np.uint8)
    thumbnail[:25], thumbnail[30:36, :6] = (20, 30, 60), (230, 40, 40)
    assert set(dominant_colours.find_dominant_colours(thumbnail)) == {"#f0f0f0", "#141e3c", "#e62828"}


@pytest.mark.parametrize("name", builtins.list_names("styles"))
def test_interpolation_ends_at_its_two_designs(name):
    first_style, second_style = load_style(name), load_style(name, width=600, height=600)
    first_design, second_design = first_style.generate_design("one"), second_style.generate_design("other")
    ends = [
        interpolate_designs(
            first_style, first_design.codons, second_style, second_design.codons, factor
        ).picture
        for factor in (0, 1)
    ]
    assert ends == [first_design.picture, second_design.picture]


def test_numeric_choices_are_interpolated_linearly():
    text = """s : '<svg viewBox="0 0 99 99"><circle r="' 0..80 '"/></svg>';"""
    style = Style.create(read_grammar(text, "disc.ebnf"))
    svgs = [
        interpolate_designs(style, [20], style, [81 + 60], factor).picture.svg for factor in (0.25, 0.5, 0.75)
    ]
    assert [re.search(' r="(.*?)"', svg)[1] for svg in svgs] == ["30", "40", "50"]
