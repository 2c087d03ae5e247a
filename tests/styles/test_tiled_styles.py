"""Tiled styles have no hairlines between equal colours, and no stretched motifs."""

import re

import numpy as np
import pytest
from lxml import etree
from support.server import decode_rgba
from svgarden.design.style import Style
from svgarden.grammar import builtins
from svgarden.picture.render import png

MIN_LINE_LENGTH = 25  # pixels


def generate_svg(name, seed, **parameters):
    return Style.create(builtins.load_builtin(name), parameters).generate_design(seed).picture.svg


def has_hairline(pixels):
    """Return whether a straight run of pixels differs from the matching colours on both of its sides."""
    for rows in pixels, pixels.swapaxes(0, 1):
        before, centre, after = rows[:-4], rows[2:-2], rows[4:]
        is_line = (abs(before - after).max(axis=2) < 4) & (abs(before - centre).max(axis=2) > 10)
        totals = is_line.cumsum(axis=1)
        if (totals[:, MIN_LINE_LENGTH:] - totals[:, :-MIN_LINE_LENGTH] == MIN_LINE_LENGTH).any():
            return True
    return False


def get_scale_ratio(transform):
    factors = [float(factor) for factor in re.search(r"scale\((.*?)\)", transform)[1].split()]
    return factors[0] / factors[-1]


@pytest.mark.parametrize("width", [480, 803, 1111])
@pytest.mark.parametrize(("name", "seed"), [("geometric", "c"), ("geometric", "g"), ("truchet", "h")])
def test_equal_colours_meet_without_a_hairline(name, seed, width):
    assert not has_hairline(decode_rgba(png(generate_svg(name, seed), width)).astype(np.int16))


def test_geometric_tiles_are_square():
    root = etree.fromstring(generate_svg("geometric", "brand/7", width=1200, height=630))
    assert get_scale_ratio(root.find("{*}g").get("transform")) == 1


@pytest.mark.parametrize("seed", ["0", "1", "3", "7"])
def test_wallpaper_motifs_cancel_the_stretch_of_their_tile(seed):
    pattern = etree.fromstring(generate_svg("wallpaper", seed)).find("{*}pattern")
    _, _, width, height = map(float, pattern.get("viewBox").split())
    stretch = float(pattern.get("width")) / width * height / float(pattern.get("height"))
    transform = pattern.xpath(".//@transform[contains(., ') scale(') and not(contains(., 'rotate'))]")
    transform = transform or pattern.xpath("*[local-name() = 'use']/@transform")
    assert abs(stretch - 1) > 0.02
    assert stretch * get_scale_ratio(transform[0]) == pytest.approx(1, abs=0.001)
