"""Which grammars the compiled search supports, and that its model of them agrees with CairoSVG."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from svgarden.fitting.shapes.analysis.errors import UnsupportedGrammarError
from svgarden.fitting.shapes.analysis.shape_model import build_shape_model
from svgarden.fitting.shapes.search import search_shapes
from svgarden.grammar.builtins import list_names, load_builtin
from svgarden.grammar.loader import read_grammar
from svgarden.mapping.mapper import Mapper
from svgarden.picture.finish import finish
from svgarden.picture.render import pixels

PHOTO_PATH = Path(__file__).parents[3] / "benchmarks/photos/coffee.png"
TARGET = np.asarray(Image.open(PHOTO_PATH).convert("RGB").resize((120, 80), Image.LANCZOS))
MEAN_COLOUR_RMSE = np.sqrt(TARGET.var(axis=(0, 1)).mean())
SHARED_RULES = """
    n : 0..100;  p : `{n},{n}`;  c : `rgb({0..255},{0..255},{0..255})`;
    triangle : `<polygon points="{p} {p} {p}" fill="{c}"/>`;
"""
FRAME = """'<svg viewBox="0 0 100 100"><rect width="100%" height="100%" fill="' c '"/>' {} '</svg>'"""


def build_grammar(shape, repeat="shape{20}", frame=FRAME, extra_rules=""):
    """Return a grammar that puts `repeat` in `frame`, with `shape` as the body of the rule of that name."""
    return read_grammar(
        f"picture : {frame.replace('{}', repeat)}; shape : {shape}; {SHARED_RULES} {extra_rules}"
    )


def fit_and_verify(grammar, **parameters):
    """Fit `grammar` to TARGET, check the model against CairoSVG, and return the text and the RMSE."""
    model = build_shape_model(grammar, parameters, target_shape_count=20)
    *_, progress = search_shapes(model, TARGET, seed="1", quality_preset="quick", thread_count=1)
    derivation = Mapper(grammar, progress.parameters).map(progress.codons)
    assert derivation.codons == progress.codons
    rendered = pixels(finish(derivation.text).svg, 120, 80)
    rmse = np.sqrt(((rendered - TARGET.astype(float)) ** 2).mean())
    assert progress.rmse == pytest.approx(rmse, rel=0.015)
    assert model.encode_shapes(*model.decode_codons(progress.codons)) == progress.codons
    return derivation.text, rmse


@pytest.mark.parametrize("name", list_names("photo"))
def test_model_agrees_with_cairosvg_for_each_photo_grammar(name):
    text, rmse = fit_and_verify(load_builtin(name), shapes=30, width=120, height=80)
    assert text.count("/>") == 31
    assert rmse < 0.45 * MEAN_COLOUR_RMSE


SHAPES = {
    "stepped": '`<circle cx="{20..80 by 5}" cy="{n}" r="{4..12 by 2}" fill="{c}" opacity="0.8"/>`',
    "square": '@let(s = 2..50) `<rect x="{n}" y="{n}" width="{s}" height="{s}" fill="{c}"/>`',
    "rotated about its centre": """@let(x = n, y = n)
        `<ellipse cx="{x}" cy="{y}" rx="{1..40}" ry="{1..20}"
        transform="rotate({0..180} {x} {y})" fill="{c}"/>`""",
    "rotated about the origin": """`<rect x="{n}" y="{-50..100}" width="{n}" height="{n}"
        transform="rotate({0..45})" fill="{c}"/>`""",
    "stamp": """`<g transform="translate({p}) rotate({0..90}) scale({1..9 by 0.1})">
        <path d="M-3-1h2v-2h2v2h2v2H1v2h-2V1h-2z" fill="{c}"/></g>`""",
    "relative path": '@let(d = 0) `<path d="m{p}l{-40..40} {-40..40} {-40..40} {-40..40}z" fill="{c}"/>`',
    "offsets": """@let(x = n, y = n)
        `<polygon points="{[[x, y], [x + (0..40), y + (-20..20)], [x + (-20..20), y + (0..40)]]}"
        fill="{c}"/>`""",
    "leaf": '@let(a = p) `<path d="M{a}Q{p} {p}Q{p} {a}Z" fill="{c}"/>`',
    "blob": '`<path d="M{p}C{p} {p} {p}S{p} {p}" fill="{c}" fill-rule="evenodd"/>`',
    "line": '`<line x1="{n}" y1="{n}" x2="{n}" y2="{n}" stroke="{c}" stroke-width="{1..20}"/>`',
    "cubic": """`<path d="M{p}C{p} {p} {p}" fill="none" stroke="{c}" stroke-width="{3|8|20}"
        stroke-linecap="square" stroke-opacity="0.7"/>`""",
    "grey": '@let(v = 0..255) `<polygon points="{p} {p} {p}" fill="rgb({v},{v},{v})"/>`',
    "rgba": '`<polygon points="{p} {p} {p}" fill="rgba({n}%, {n}%, 15%, {0.2..0.9 by 0.1})"/>`',
    "style": '`<polygon points="{p} {p} {p}" style="fill: {c}; opacity: {30..90}%" fill-opacity=".9"/>`',
    "hues": '`<polygon points="{p} {p} {p}" fill="hsla({0..60 by 10},70%,{10..90 by 10}%,{0.5|0.9|1})"/>`',
    "computed colours": '`<polygon points="{p} {p} {p}" fill="{oklch(0.1..0.9 by 0.05, 0.1, 50)}"/>`',
    "hex digits": """@let(h = ['0','3','6','9','c','f'])
        `<circle cx="{n}%" cy="{n}%" r="{1..30}px" fill="#{pick(h)}{pick(h)}{pick(h)}"/>`""",
    "a weighted mix": """triangle^5 | `<circle cx="{n}" cy="{n}" r="{1..30}" fill="{c}"/>`^3 | ''^2""",
}


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_model_agrees_with_cairosvg_for_user_defined_shapes(shape):
    assert fit_and_verify(build_grammar(shape))[1] < 0.75 * MEAN_COLOUR_RMSE


@pytest.mark.parametrize(
    ("repeat", "count"),
    [
        ("shape{5,12}", 12),
        ("shape+90", 20),
        ("@for(i in 9) shape", 9),
        ("(shape{3}){4}", 12),
        ("shape shape shape shape shape shape", 6),
        ("list", 20),
        ("""'<g fill-opacity="0.6" transform="translate(5 5) scale(0.9)">' shape{8} '</g>'""", 8),
    ],
)
def test_every_form_of_repeat_is_supported(repeat, count):
    text, rmse = fit_and_verify(build_grammar("triangle", repeat, extra_rules="list : shape list | shape;"))
    assert text.count("<polygon") == count
    assert rmse < 0.75 * MEAN_COLOUR_RMSE


@pytest.mark.parametrize(
    "frame",
    [
        """'<svg viewBox="10 20 80 60">' {} '</svg>'""",
        """'<svg width="100" height="100" style="background: ' ('navy' | 'sienna') '">' {} '</svg>'""",
        """head {} '</svg>'; head : `<svg viewBox="0 0 100 100">
           <rect width="200" height="100" fill="{ink}"/>`;
           ink = c""",
    ],
)
def test_background_may_be_absent_or_chosen(frame):
    assert fit_and_verify(build_grammar("triangle", frame=frame))[1] < 0.75 * MEAN_COLOUR_RMSE


def test_tracery_with_digits_and_saved_values_is_supported():
    symbols = {
        "origin": "<svg viewBox='0 0 99 99'>#four##four##four#</svg>",
        "four": "#dot##dot##dot##dot#",
        "dot": "[v:#d##d#]<circle cx='#d##d#' cy='#d##d#' r='#r#' #paint#/>",
        "paint": "fill='rgb(#v#%,#v#%,#v#%)' opacity='0.#d#'",
        "d": list("0123456789"),
        "r": ["5", "10", "25", "80"],
    }
    text, rmse = fit_and_verify(read_grammar(json.dumps(symbols)))
    assert text.count("<circle") == 12
    assert rmse < 1.1 * MEAN_COLOUR_RMSE  # no grey comes nearer to this brown photo


def test_palette_restricts_the_fitted_colours():
    palette = ["#2b1608", "#8c3b12", "#d98a4a", "wheat", "white"]
    palette_rule = f"ink : {' | '.join(map(repr, palette))};"
    grammar = build_grammar(
        '`<polygon points="{p} {p} {p}" fill="{ink}"/>`',
        frame=FRAME.replace("' c '", "' ink '"),
        extra_rules=palette_rule,
    )
    text, rmse = fit_and_verify(grammar)
    used_colours = {part.partition('"')[0] for part in text.split('fill="')[1:]}
    assert len(used_colours) >= 4
    assert used_colours <= set(palette)
    assert rmse < 0.65 * MEAN_COLOUR_RMSE


@pytest.mark.parametrize("name", ["triangles", "strokes"])
def test_colours_parameter_gives_opaque_shapes_of_those_colours(name):
    text, _ = fit_and_verify(
        load_builtin(name), shapes=20, width=120, height=80, colours="#201008,#c06020,#f0e0d0"
    )
    assert "opacity" not in text
    assert {part[:6] for part in text.split('"#')[1:]} == {"201008", "c06020", "f0e0d0"}


CIRCLE_START = '<circle cx="{n}" cy="{n}" r="9"'


@pytest.mark.parametrize(
    ("grammar", "rule", "reason"),
    [
        (build_grammar(f'`{CIRCLE_START} fill="url(#a)"/>`'), "shape", "not a flat colour"),
        (
            build_grammar(f"`{CIRCLE_START}` blur '/>'", extra_rules="""blur : ' filter="blur(2px)"';"""),
            "blur",
            "'filter'",
        ),
        (build_grammar(f'`{CIRCLE_START} stroke="red"/>`'), "shape", "strokes something other"),
        (build_grammar(f'`{CIRCLE_START} style="mix-blend-mode:multiply"/>`'), "shape", "mix-blend-mode"),
        (build_grammar(f'`{CIRCLE_START} transform="skewX(9)"/>`'), "shape", "skewX"),
        (build_grammar(f'`{CIRCLE_START} fill="{{ink}}"/>`', extra_rules="ink = c;"), "ink", "chosen once"),
        (build_grammar(f'`{CIRCLE_START} fill="hsl({{0..360}},{{n}}%,50%)"/>`'), "shape", "1,024 colours"),
        (
            build_grammar(f'`{CIRCLE_START}><animate attributeName="r" to="1" dur="1s"/></circle>`'),
            "shape",
            "<animate>",
        ),
        (
            build_grammar('@let(v = 0..99) `<circle cx="{v}" r="9" fill="rgb({v},0,0)"/>`'),
            "shape",
            "one choice",
        ),
        (build_grammar('@let(v = 0..9) `<circle cx="{v}" cy="{v * v}" r="9"/>`'), "shape", "in proportion"),
        (build_grammar(f'`{CIRCLE_START} fill="rgb({{n}}%,9,9)"/>`'), "shape", "not a flat colour"),
        (build_grammar('`<circle r="1e30"/>`'), "shape", "beyond"),
        (build_grammar("triangle", "@for(i in 999999999) shape"), "picture", "too many steps"),
        (build_grammar('`<circle r="{-5..5}"/>`'), "shape", "negative"),
        (build_grammar('`<rect width="{n}" height="{n}" rx="4"/>`'), "shape", "'rx'"),
        (build_grammar('`<path d="M{p}A9 9 0 0 1 {p}"/>`'), "shape", "an arc"),
        (build_grammar('`<path d="M{p}l9 9v-9l-9 9z"/>`'), "shape", "crosses itself"),
        (build_grammar("""'<polygon points="' (p ' ')+80 '"/>'"""), "shape", "open repeat"),
        (build_grammar('`<text x="{n}">a</text>`'), "shape", "<text>"),
        (build_grammar("triangle", '@for(i in 9) `<circle cx="{i}" r="{n}"/>`'), "picture", "its index"),
        (build_grammar(f"`{CIRCLE_START}/>`", "triangle{4} shape{4}"), "shape", "second repeat"),
        (build_grammar(f"`{CIRCLE_START}/>`", "triangle{4} shape"), "shape", "more than a plain background"),
        (build_grammar("triangle", """'<g opacity="0.5">' shape{4} '</g>'"""), "picture", "as one group"),
        (
            build_grammar("triangle", """'<g fill-opacity="' 0..1 '">' shape{4} '</g>'"""),
            "picture",
            "whole picture",
        ),
        (build_grammar("triangle", """'<style>*{opacity:.5}</style>' shape{4}"""), "picture", "<style>"),
        (build_grammar("triangle", frame="'<svg>' {} '</svg>'"), "picture", "neither a viewBox nor a size"),
        (read_grammar("words : 'a' | 'b';"), "words", "no repeat"),
    ],
)
def test_unsupported_construct_is_rejected_with_its_rule(grammar, rule, reason):
    with pytest.raises(UnsupportedGrammarError, match=f"^The rule '{rule}' .*{reason}"):
        build_shape_model(grammar, {})


@pytest.mark.parametrize("name", list_names("styles"))
def test_each_style_is_rejected_with_one_of_its_rules(name):
    with pytest.raises(UnsupportedGrammarError) as raised:
        build_shape_model(load_builtin(name), {})
    assert raised.value.rule in load_builtin(name).rules


def test_search_does_not_import_numba():
    code = (
        "import sys, svgarden.fitting.shapes.search, svgarden.fitting.shapes.kernel_cache as cache;"
        "cache.compile_kernels(); sys.exit('numba' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    "radius",
    [
        "len(recall('x')) * 6",  # an empty stack gives ((x))
        "len(join([(1 / 3)..0])) * 2",  # a range of one value prints in full
    ],
)
def test_symbolic_executor_computes_the_same_value_as_the_mapper(radius):
    fit_and_verify(build_grammar(f'`<circle cx="{{n}}" cy="{{n}}" r="{{{radius}}}" fill="{{c}}"/>`'))


def test_symbolic_executor_rounds_a_fractional_count_as_the_mapper_does():
    grammar = build_grammar("triangle", "@for(i in 0.3..3 by 0.3) shape")  # 0.3 + 9 * 0.3 is just under 3
    model = build_shape_model(grammar, {}, target_shape_count=20)
    *_, progress = search_shapes(model, TARGET, seed="1", quality_preset="quick", thread_count=1)
    assert Mapper(grammar, progress.parameters).map(progress.codons).codons == progress.codons


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ("@push('1', 'a') @recall(`{0..1}`)", "a stack name that depends"),
        ("@let([a, b] = 'xy') ''", "cannot follow"),
        ("(@countdown(1)){1,2}", "grow without end"),
    ],
)
def test_symbolic_executor_rejects_what_the_mapper_evaluates_differently(statement, reason):
    repeat = f"(`{CIRCLE_START}/>` {statement}){{20}}"
    grammar = build_grammar("triangle", repeat, extra_rules="countdown(i) = countdown(i - 1) if i else '';")
    with pytest.raises(UnsupportedGrammarError, match=reason):
        build_shape_model(grammar, {})
