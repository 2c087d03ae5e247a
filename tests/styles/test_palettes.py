"""The colour roles that the palette library derives from the `colours` parameter."""

from coloraide import Color
from hypothesis import example, given
from hypothesis import strategies as st
from svgarden.grammar.loader import read_grammar
from svgarden.mapping.mapper import Mapper

ROLES_GRAMMAR = read_grammar(
    "@import 'palettes'; s : `{deep} {mid} {paper} ` @for(c in tones) `{c} `;", "roles.ebnf"
)


def is_olive(colour):
    lightness, chroma, hue = Color(colour).convert("oklch").coords(nans=False)
    return lightness < 0.77 and chroma > 0.02 and 75 < hue < 125


@given(st.lists(st.binary(min_size=3, max_size=3).map(lambda rgb: f"#{rgb.hex()}"), min_size=1, max_size=6))
@example(["#ffd400"])
@example(["#ffff00"])
@example(["#0b1f4b", "#f5c400"])
@example(["#1d3557", "#e63946", "#ffb703"])
@example(["#ffffff", "#000000"])
def test_colours_are_preserved_and_the_midtone_is_neither_pale_nor_olive(colours):
    deep, mid, *others = Mapper(ROLES_GRAMMAR, {"colours": ",".join(colours)}).map_seed("1").text.split()
    assert {deep, mid, *others} >= set(colours)
    assert Color(mid).get("oklch.l") < 0.77
    assert not is_olive(mid) or any(map(is_olive, colours))
