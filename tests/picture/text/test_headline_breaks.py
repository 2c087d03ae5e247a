"""Line breaks and bidirectional order in headlines."""

import unicodedata
from itertools import pairwise

import pytest
from svgarden.picture.finish import Finish, finish
from svgarden.picture.overlay.layout import lay_out_overlay
from svgarden.picture.svg.geometry import Box
from svgarden.picture.text.bidi_levels import is_right_to_left, reorder_runs, resolve_levels
from svgarden.picture.text.segmentation import find_line_breaks
from svgarden.picture.text.shaping import FONT_STACKS, normalise_text, shape_line

NARROW, WIDE = 260, 5000


def lay_out_headline(text, width):
    return [
        positioned.shaped
        for positioned in lay_out_overlay(
            normalise_text(text), "", "sans", Box(0, 0, width, 600), "start", Box(0, 0, 600, 600)
        )
    ]


def shape_visual_text(text):
    """Shapes `text` from left to right as written, with no reordering or mirroring."""
    return shape_line(text, FONT_STACKS["sans"][0], (0,) * len(text))


def get_glyph_ids(line):
    return [(glyph.font_name, glyph.glyph_id) for glyph in line.glyphs]


def assert_lines(text, width, expected):
    actual = [get_glyph_ids(line) for line in lay_out_headline(text, width)]
    assert actual == [get_glyph_ids(shape_visual_text(line)) for line in expected]


def split_at_breaks(text):
    breaks = find_line_breaks(text)
    return [text[start.offset : end.offset] + "=" * end.has_hyphen for start, end in pairwise(breaks)]


def test_a_break_at_a_soft_hyphen_draws_a_hyphen():
    assert_lines("Garten\xadmöbel", NARROW, ["Garten-", "möbel"])


def test_a_break_at_a_zero_width_space_draws_nothing():
    assert_lines("Garten\u200bmöbel", NARROW, ["Garten", "möbel"])


@pytest.mark.parametrize("control", ["\xad", "\u200b", "\u2060"])
def test_an_unused_break_control_changes_neither_glyphs_nor_title(control):
    svg = "<svg viewBox='0 0 900 200' data-quiet='0 0 900 200'><rect width='900' height='200'/></svg>"
    assert finish(svg, Finish(headline=f"A{control}V {control}")) == finish(svg, Finish(headline="AV"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a" * 31, ["a" * 10 + "="] * 2 + ["a" * 11]),
        ("C++ f(x)(y)", ["C++ ", "f(x)(y)"]),
        ("a" * 30, ["a" * 30]),
        ("ж\u0301" * 31, ["ж\u0301" * 10 + "="] * 2 + ["ж\u0301" * 11]),
        ("ب\u064e" * 31, ["ب\u064e" * 10] * 2 + ["ب\u064e" * 11]),
        ("1" * 31, ["1" * 10] * 2 + ["1" * 11]),
        ("a" * 27 + "@b.org", ["a" * 10] * 2 + ["a" * 7 + "@b.org"]),
        (
            "😀 e-mail well-known 2024-25 — oui !",
            ["😀 ", "e-mail ", "well-", "known ", "2024-", "25 — ", "oui !"],
        ),
        ("well-\u2060known a\xa0b", ["well-\u2060known ", "a\xa0b"]),
    ],
)
def test_break_opportunities(text, expected):
    assert split_at_breaks(text) == expected


def test_a_split_word_is_hyphenated():
    assert_lines("n" * 31, NARROW, ["n" * 10 + "-"] * 2 + ["n" * 11])


def test_direction_is_resolved_before_lines_are_broken():
    assert_lines("Old Yafo (יפו העתיקה) 1909", 400, ["Old Yafo (ופי", "הקיתעה) 1909"])


def test_spaces_around_brackets_keep_their_side():
    [line] = lay_out_headline("ספר (Rust) 2031", WIDE)
    expected = shape_visual_text("2031 (Rust) רפס")
    assert [glyph.font_name for glyph in line.glyphs] == [glyph.font_name for glyph in expected.glyphs]
    actual_steps, expected_steps = (
        [right.x - left.x for left, right in pairwise(shaped.glyphs)] for shaped in (line, expected)
    )
    assert actual_steps == pytest.approx(expected_steps, abs=100)  # a space is over 200 units wide


def test_isolates_are_kept():
    assert_lines("a \u2067אב!\u2069 12", WIDE, ["a !בא 12"])
    assert not is_right_to_left("\u2067אב\u2069\nabc")


@pytest.mark.parametrize("sign", ["\u06dd", "\u0600"])
@pytest.mark.parametrize("digits", ["١٢", "12"])
def test_a_number_sign_spans_its_digits(sign, digits):
    [without_digits], [line] = (lay_out_headline(f"ب {sign}{suffix}", WIDE) for suffix in ("", digits))
    assert len(line.glyphs) == len(without_digits.glyphs) + 2
    assert len(without_digits.glyphs) > len(shape_visual_text("ب").glyphs)
    assert line.width < without_digits.width + shape_visual_text(digits).width / 2


@pytest.mark.parametrize(
    "text",
    [
        "ספר (Rust) 2031",
        "Old Yafo (יפו העתיקה) 1909",
        "אב [c (d) ג] 3.5% e",
        "a \u2068אב c!\u2069 1 \u202bd ג\u202c.",
        "levels: [7] 𝐀 אב 12",
    ],
)
def test_visual_order_matches_chromium(browser, text):
    indexes = [index for index, character in enumerate(text) if unicodedata.category(character) != "Cf"]
    with browser.new_page() as page:
        page.set_content(f"<p dir='auto'>{''.join(f'<span>{character}</span>' for character in text)}</p>")
        offsets = page.eval_on_selector_all(
            "span", "spans => spans.map(span => span.getBoundingClientRect().x)"
        )
    levels = resolve_levels(text, is_right_to_left(text))
    assert reorder_runs(indexes, [levels[index] for index in indexes]) == sorted(
        indexes, key=offsets.__getitem__
    )
