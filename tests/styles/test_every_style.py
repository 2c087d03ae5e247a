"""Checks that apply to every built-in style."""

import numpy as np
import pytest
from support.server import decode_rgba
from svgarden.design.style import Style
from svgarden.grammar import builtins
from svgarden.grammar.model import TRAITS
from svgarden.picture.raster import thumbnails
from svgarden.picture.render import png

pytestmark = pytest.mark.parametrize("name", builtins.list_names("styles"))


def create_style(name, **parameters):
    return Style.create(builtins.load_builtin(name), parameters)


def test_style_has_a_description_and_no_warning(name):
    assert 10 < len(builtins.read_description(name)) <= 70
    assert builtins.load_builtin(name).warnings == ()


@pytest.mark.parametrize("size", [(1600, 900), (1080, 1080), (900, 1600), (1500, 300)])
def test_any_size_gives_a_reproducible_non_blank_picture(name, size):
    style = create_style(name, width=size[0], height=size[1])
    for seed in range(5):
        design = style.generate_design(f"{size} {seed}")
        assert (design.picture.width, design.picture.height, design.picture.notes) == (*size, ())
        assert (
            thumbnails.compute_contrast(thumbnails.render_thumbnail(design.picture))
            > thumbnails.BLANK_CONTRAST_THRESHOLD
        )
        assert style.generate_design(design.codons) == design


@pytest.mark.parametrize("codons", [[0], [2**32 - 1], [1, 99]])
def test_extreme_chromosomes_and_canvases_give_a_picture(name, codons):
    for width, height in (16, 16), (8000, 200), (200, 8000):
        assert create_style(name, width=width, height=height).generate_design(codons).picture.width == width


def test_style_applies_headline_colours_and_transparency(name):
    assert "Slow gardening" in create_style(name, headline="Slow gardening").generate_design("1").picture.svg
    transparent_style = create_style(name, transparent=True)
    assert any(
        decode_rgba(png(transparent_style.generate_design(str(seed)).picture.svg, 64))[..., 3].min() < 200
        for seed in range(6)
    )
    green_style = create_style(name, colours="#0b6e2e")
    red, green, blue = np.mean(
        [
            thumbnails.render_thumbnail(green_style.generate_design(str(seed)).picture).mean((0, 1))
            for seed in range(6)
        ],
        0,
    )
    assert green > max(red, blue) + 3


def test_every_trait_has_a_choice(name):
    style = create_style(name)
    traits = {choice.trait for seed in range(20) for choice in style.derive(str(seed)).tree.list_choices()}
    assert traits >= set(TRAITS)
