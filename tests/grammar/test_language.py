"""Expressions and built-in functions of the grammar language."""

import itertools
import math

import pytest
from coloraide import Color
from hypothesis import given
from hypothesis import strategies as st
from svgarden.grammar.loader import read_grammar
from svgarden.grammar.source import GrammarError
from svgarden.mapping.mapper import Mapper


def evaluate_expression(expression, definitions="", codons=(0,)):
    return (
        Mapper(read_grammar(f"s : @len([v]); v = {expression}; {definitions}", "test.ebnf"))
        .map(codons)
        .tree.list_subtrees()[1]
        .value
    )


def generate_text(grammar, codons=(0,)):
    return Mapper(read_grammar(grammar, "test.ebnf")).map(codons).text


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("1 + 2*3 - -2 ** 2", "11"),
        ("10 / 3", "3.33"),
        ("1 / 300", "0.0033"),
        ("round(10 / 3, 5)", "3.33333"),
        ("[1 / 0, 5 % 0, -1 % 3, sqrt(-4), log(0), (-8) ** 0.5 > 2, 9 ** 999]", "0 0 2 2 0 1 0"),
        ("'big' if 2 > 1 and not 0 else 'small'", "big"),
        ("[] or [7]", "7"),
        ("[4, 5, 6][4]", "5"),
        ("[[x, y] for x in 2 for y in [3, 4] if x + y != 4]", "0,3 1,4"),
        ("@let([a, b] = polar(2, 90), c = a + b) c", "2"),
        ("[min(3, 1), max([3, 1]), clamp(7), floor(-0.5), ceil(0.2), atan2(1, 0)]", "1 3 1 -1 1 90"),
        ("concat(reverse(range(3)), sort([5, 6], [2, 1]), slice([7, 8, 9], 1, 2))", "2 1 0 6 5 8"),
        ("join([`{i}{c}` for [i, c] in enumerate(['a', 'b'])], '-')", "0a-1b"),
        ("mix([0, 0], [4, 8], 0.25)", "1 2"),
        ("ramp(['#000', '#f00', '#fff'], 0.5)", "#ff0000"),
        ("contrast('#000', '#fff')", "21"),
        ("moved([[1, 0]], 10, 20, 90, 2)", "10,22"),
        ("polyline([[0, 0], [10.04, 5.55]], true)", "M0 0 10 5.5Z"),
        ("curve([[0, 0], [10, 0], [10, 10]])", "M0 0Q10 0 10 10"),
        (
            "spline([[1, 0], [0, 1], [-1, 0], [0, -1]], true)",
            "M1 0C1 0.6 0.6 1 0 1 -0.6 1 -1 0.6 -1 0 -1 -0.6 -0.6 -1 0 -1 0.6 -1 1 -0.6 1 0Z",
        ),
    ],
)
def test_expression_gives_the_expected_text(expression, expected):
    assert generate_text(f"s : @({expression});") == expected


def test_values_are_lazy_and_memoised_but_functions_are_not():
    assert (
        generate_text(
            "s : v v @f() @f() @if(false) unneeded; v = 0..9; f() = 0..9; unneeded = 0..9;", [1, 2, 3]
        )
        == "1123"
    )


def test_rules_take_arguments_and_loops_bind_their_index():
    grammar = "s : @for(i in 1..3) @nest(i) '.'; nest(n) : @if(n) ('(' @nest(n - 1) ')') @else 'o';"
    assert generate_text(grammar, [2]) == "o(o)((o))."


def test_pick_chance_and_shuffle_read_codons():
    assert (
        generate_text(
            "s : @pick([5, 6, 7]) @chance(0.3) @chance(0.3) @shuffle([1, 2, 3]);", [4, 29, 30, 2, 0]
        )
        == "6103 2 1"
    )


@pytest.mark.parametrize("call", ["@lit('grass', 0.1)", "@lit(ink, 0.1) @shade([1, 'a'])"])
def test_error_in_an_import_is_reported_at_the_call_site(call):
    with pytest.raises(GrammarError, match=r"fault in palettes\.ebnf, line \d+: .* cannot work on") as raised:
        generate_text(f"@import 'palettes';\ns : inner;\ninner : {call};")
    error = raised.value
    assert (error.file, error.line, error.column) == ("test.ebnf", 3, len("inner : ") + call.rindex("@") + 1)


def test_overriding_an_imported_name_affects_the_import():
    assert 'fill="#123456"' in generate_text("@import 'canvas'; s : @canvas(''); ground = '#123456';")


@given(st.floats(0.05, 0.98), st.floats(0, 0.4), st.integers(0, 359))
def test_oklch_gamut_mapping_reduces_only_chroma(lightness, chroma, hue):
    actual = Color(evaluate_expression(f"oklch({lightness:.4f}, {chroma:.4f}, {hue})"))
    expected = Color("oklch", [lightness, chroma, hue])
    if expected.in_gamut("srgb") and lightness > 0.2:
        assert actual.delta_e(expected, method="ok") < 0.006
    elif lightness > 0.2:
        assert actual.get("oklch.l") == pytest.approx(lightness, abs=0.006)


def test_noise_is_smooth_and_spans_its_range():
    heights = evaluate_expression("[noise(i / 50, 0.3, i / 170) for i in 3000]")
    assert max(abs(a - b) for a, b in itertools.pairwise(heights)) < 0.12
    assert -1.6 < min(heights) < -0.6 < 0.6 < max(heights) < 1.6


def test_random_is_uniform_and_deterministic():
    numbers = evaluate_expression("[random(7, i % 1000) for i in 2000]")
    assert numbers[:1000] == numbers[1000:]
    assert all(
        70 < sum(decile <= number * 10 < decile + 1 for number in numbers[:1000]) < 130
        for decile in range(10)
    )


def test_scattered_discs_do_not_overlap_even_across_a_wrapped_edge():
    discs = evaluate_expression("scatter([0, 0, 100, 100], [12 - i / 10 for i in 100], 3, true)")
    assert len(discs) > 25
    for (x, y, r), (other_x, other_y, other_r) in itertools.combinations(discs, 2):
        dx, dy = abs(x - other_x), abs(y - other_y)
        assert math.hypot(min(dx, 100 - dx), min(dy, 100 - dy)) >= r + other_r


def test_streamlines_follow_their_field_and_keep_their_spacing():
    lines = evaluate_expression(
        "streamlines(vortex, [-200, -200, 400, 400], 20, 300, 1)",
        "vortex(x, y) = atan2(y, x) + 90;",
    )
    outer = [line for line in lines if math.hypot(*line[0]) > 60]
    assert len(outer) > 10
    for line in outer:
        radii = [math.hypot(*point) for point in line]
        assert max(radii) - min(radii) < 4
    assert min(math.dist(p, q) for a, b in itertools.combinations(lines, 2) for p in a for q in b) > 10


def test_contours_of_a_cone_are_circles():
    levels = evaluate_expression(
        "contours(cone, [-100, -100, 200, 200], [0.5, 0.8], 4)", "cone(x, y) = max(0, 100 - hypot(x, y));"
    )
    for (ring,), radius in zip(levels, (50, 20), strict=True):
        assert [math.hypot(*point) for point in ring] == pytest.approx([radius] * len(ring), abs=0.5)
