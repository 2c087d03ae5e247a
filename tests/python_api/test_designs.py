"""Python's `Grammar` and `Design`: loading, generating, rendering and saving."""

import subprocess
import sys

import pytest
import svgarden
from support.server import PHOTOS, decode_rgba

DISC_GRAMMAR = """
@param size : int 1..9 = 4 'Radius';
picture : `<svg viewBox="0 0 20 10"><circle cx="{5..15}" cy="5" r="{size}" fill="red"/></svg>`;
"""


def test_importing_loads_nothing_and_evolving_loads_neither_the_web_stack_nor_numba():
    program = """
import sys, svgarden
assert [name for name in sys.modules if name.startswith("svgarden.")] == []
from svgarden import *
evolve(parse("<s> ::= a | b"), lambda design: 1, generations=2)
assert not {"numba", "fastapi", "sqlalchemy", "cairosvg"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_design_matches_the_command_and_is_regenerated_from_its_export(command, tmp_path):
    design = svgarden.load("radial-gradients", width=300).grow(5)
    assert (
        command("generate", "radial-gradients", "--seed", 5, "--set", "width=300").stdout == design.svg + "\n"
    )
    design.save(tmp_path / "design.svg")
    assert svgarden.load_design(tmp_path / "design.svg").svg == design.svg


def test_a_design_is_rendered_and_saved(tmp_path):
    (tmp_path / "disc.ebnf").write_text(DISC_GRAMMAR)
    grammar = svgarden.load(tmp_path / "disc.ebnf").using(size=2)
    design = grammar.map([5])
    assert grammar.parameters == {"size": 2}
    assert design.pixels(20)[5, [2, 10]].tolist() == [[255, 255, 255], [255, 0, 0]]
    assert decode_rgba(design.png(40)).shape == (20, 40, 4)
    design.save(tmp_path / "disc.PNG", width=40)
    assert (tmp_path / "disc.PNG").read_bytes() == design.png(40)


def test_a_notebook_shows_a_picture_or_else_the_text():
    picture_design, text_design = svgarden.parse(DISC_GRAMMAR).grow(1), svgarden.parse("s : '1 < 2';").grow()
    assert "<circle" in picture_design._repr_svg_()
    assert picture_design._repr_html_().startswith('<img src="data:image/svg+xml,')
    assert (text_design._repr_svg_(), text_design._repr_html_()) == (None, "<pre>1 &lt; 2</pre>")


def test_a_fit_matches_the_command(command):
    photo = min(PHOTOS.glob("*.[jp][pn]g"))
    fit = svgarden.fit(photo, shapes=5, effort="quick", seed=3)
    result = command("fit", photo, "--shapes", 5, "--effort", "quick", "--seed", 3)
    assert result.stdout == fit.svg + "\n"
    assert f"RMSE {fit.rmse:.2f}" in result.stderr


@pytest.mark.parametrize(
    ("operation", "message"),
    [
        (lambda: svgarden.load("geometrik"), "Did you mean 'geometric'"),
        (lambda: svgarden.load("<s> ::= a"), r"use parse\(\)"),
        (lambda: svgarden.parse(DISC_GRAMMAR, sise=2), "Did you mean 'size'"),
        (lambda: svgarden.parse(DISC_GRAMMAR).map([1.5]), "whole numbers"),
        (lambda: svgarden.parse(DISC_GRAMMAR).grow().save("disc.bmp"), "names no format"),
        (lambda: svgarden.parse(DISC_GRAMMAR).grow().pixels(0), "whole number of pixels"),
        (lambda: svgarden.fit("absent.jpg"), "cannot be read"),
        (lambda: svgarden.fit("absent.jpg", shape=3), "Did you mean 'shapes'"),
    ],
)
def test_invalid_input_raises_an_error_that_names_it(operation, message):
    with pytest.raises(svgarden.SvgardenError, match=message):
        operation()
