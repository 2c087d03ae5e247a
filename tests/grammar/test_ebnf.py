"""Parsing and mapping of weighted EBNF: codon rules, error messages, parameters and limits."""

import pytest
from svgarden.errors import InputError, LimitError
from svgarden.grammar.loader import read_grammar
from svgarden.grammar.source import GrammarError
from svgarden.mapping.mapper import Mapper


def map_grammar(text, codons=(0,), **parameters):
    return Mapper(read_grammar(text, "test.ebnf"), parameters).map(codons)


@pytest.mark.parametrize(
    ("text", "codons", "expected", "codon_count"),
    [
        ("wind : 'north' | \"east\" | 'west';", [7], "east", 1),
        ("s : w w w w; w : 'a'^3 | 'b'^1 | 'c'^6;", [2, 3, 4, 10], "abca", 4),
        ("s : w w w; w : 'a' | 'b'^90 | 'c';", [4, 5, 95], "abc", 3),
        ("s : w w; w : 'a'^200 | 'b';", [199, 200], "ab", 2),
        ("s : 'a'?30 'b'?30 'c'? 'd'?;", [29, 130, 49, 50], "ac", 4),
        ("s : 'a'*10 'b'+10;", [9, 9, 10, 9, 99], "aabb", 5),
        ("s : 'a'* 10 'b'? 1..3;", [10, 0, 1], "b2", 3),
        ("s : 'a'{3} 'b'{1,3} 'c'{2,2};", [5], "aaabbbcc", 1),
        ("s : -2..2 ' ' 0..1 by 0.1 ' ' 4..4 ' ' 0..0.001 by 0.00001;", [5, 7, 3], "-2 0.7 4 0.00003", 3),
        ("s : 10..95 by 20;", [4], "90", 1),
        ("s : d d d d d; d : 0 | 1 | 2;", [2, 1], "21212", 5),
        ("s : 'x' | ;", [1], "", 1),
        ("s : 'a' | 'b';", [], "a", 1),
        ("# one\ns : 'a#b' /* two */ '//'; // three", [0], "a#b//", 0),
        (r"s : 'it\'s\n\d';", [0], "it's\n\\d", 0),
        ("if : in(' ' in){2}; in : 'x';", [0], "x x x", 0),
        ("größe : 'é';", [0], "é", 0),
    ],
)
def test_codons_map_as_documented(text, codons, expected, codon_count):
    derivation = map_grammar(text, codons)
    assert (derivation.text, len(derivation.codons)) == (expected, codon_count)


@pytest.mark.parametrize(
    ("text", "line", "column", "expected_message"),
    [
        ("a : 'x'\nb : 'y';", 2, 3, "; missing"),
        ("a : 'x;\nb : 'y';", 1, 5, "quote"),
        ("a : ('x';", 1, 9, ")"),
        ("a : 'x'", 1, 8, "ends in the middle"),
        ("a : “x”;", 1, 5, "straight quotes"),
        ("a : petl;\npetal : 'x';", 1, 5, "Did you mean 'petal'?"),
        ("a : 'x' | b;\nb : c;\nc : 'y' b;", 2, 1, "b → c → b"),
        ("a : a^1 | 'x'^0;", 1, 1, "can never end"),
        ("a : 'x';\na : 'y';", 2, 1, "already defined on line 1"),
        ("a : 9..1;", 1, 6, "backwards"),
        ("a : 0.1..0.9;", 1, 8, "by"),
        ("a : 'x'?120;", 1, 8, "0 to 100"),
        ("a : 'x'^0.5 | 'y';", 1, 8, "whole number"),
        ("@param n : int 1..5 = 9; a : n;", 1, 8, "from 1 to 5"),
        ("@import 'canvs'; a : 'x';", 1, 9, "Did you mean 'canvas'?"),
        ("@import canvas; a : 'x';", 1, 9, "in quotes"),
        ("a : @spectrum(0);", 1, 5, "Add @import 'spectrum';"),
        ("a : `{ground}`;", 1, 7, "Add @import 'palettes';"),
        ("a : b(1); b(x) : x;", 1, 5, "Write @b("),
        ("a : sin(1);", 1, 5, "Write @sin("),
        ("a : @for([i, [x, y]] in 3) i;", 1, 14, "one level at a time"),
        ("a : @for(i in 3) { i };", 1, 18, "round brackets"),
        ("a : `{1 > 2 ? 3 : 4}`;", 1, 13, "a if test else b"),
        ("a : `{1 && 2}`;", 1, 9, "Write and"),
        ("a : `.b { fill: red }`;", 1, 15, "Write \\{"),
        ("a : @sine(1);", 1, 5, "Did you mean 'sin'?"),
        ("a : @b(1, 2); b(x) : x;", 1, 5, "b(x)"),
        ("a : @pick([1], 2);", 1, 5, "It is pick(items)."),
        ("a : @outline('garden-1');", 1, 5, "It is outline(model, name, freedom)."),
        ("@param p : outline = ''; a : p;", 1, 12, "one of: int, number, flag, text, colour, colours."),
        ("a : @('x' * 2);", 1, 11, "text and a number"),
        ("a : @b(1); b(x) : @if(x) @b(x);", 1, 12, "1,000 levels"),
        ("a : " + "('x' " * 300 + ")" * 300 + ";", 1, 1, "200 levels"),
        ("// nothing", 1, 1, "no rule"),
    ],
)
def test_error_has_a_line_column_excerpt_and_suggestion(text, line, column, expected_message):
    with pytest.raises(GrammarError) as raised:
        map_grammar(text)
    error = raised.value
    assert (error.line, error.column) == (line, column)
    assert expected_message in str(error)
    excerpt_line, marker = error.excerpt.split("\n")
    assert excerpt_line[len(marker) - 1 :][:5] == text.split("\n")[line - 1][column - 1 :][:5]


def test_an_unused_rule_is_a_warning_but_not_in_an_import():
    grammar = read_grammar("@import 'canvas';\na : 'x';\nspare : 'y';", "test.ebnf")
    assert grammar.warnings == ("Line 3: the rule 'spare' is never used.",)


def test_crlf_and_byte_order_mark_do_not_change_the_digest():
    unix_text = "s : `a\n  b` t; // note\nt : 'é';\n"
    windows_bytes = ("\ufeff" + unix_text.replace("\n", "\r\n")).encode()
    assert (
        read_grammar(windows_bytes, "S.EBNF").source.digest == read_grammar(unix_text, "pasted").source.digest
    )


def test_non_utf8_file_is_rejected_by_name():
    with pytest.raises(InputError, match=r"old\.ebnf is not UTF-8"):
        read_grammar("s : 'é';".encode("utf-16"), "old.ebnf")


PARAMETERISED_GRAMMAR = """
@param n : int 1..9 = 2; @param top : number = 1.5; @param on : flag = false; @param words : text = 'hi';
@param ink : colour = 'teal'; @param inks : colours = ''; @param mood : 'calm' | 'busy' = 'calm';
s : '<p>' 'x'{n} ' ' 0..n ' ' top on words ink @join(inks) mood;
"""


def test_parameters_are_usable_in_text_counts_and_ranges():
    assert map_grammar(PARAMETERISED_GRAMMAR, [5]).text == "<p>xx 2 1.50hi#008080calm"
    values = {"n": "4", "on": "Yes", "ink": "#F00", "inks": "rgb(0, 0, 255), 0f0", "mood": "Busy"}
    assert (
        map_grammar(PARAMETERISED_GRAMMAR, [5], **values).text == "<p>xxxx 0 1.51hi#ff0000#0000ff#00ff00busy"
    )


def test_text_parameter_is_escaped_only_in_markup():
    assert "&quot;&gt;&lt;g&gt;" in map_grammar(PARAMETERISED_GRAMMAR, words='"><g>').text
    assert map_grammar("@param words : text = ''; s : words;", words="a & b").text == "a & b"


@pytest.mark.parametrize(
    "values",
    [
        {"n": 0},
        {"n": 1.5},
        {"top": "nan"},
        {"on": "perhaps"},
        {"ink": "tael"},
        {"words": "\0"},
        {"wrods": ""},
    ],
)
def test_invalid_parameter_error_names_the_parameter(values):
    with pytest.raises(InputError, match=next(iter(values))):
        map_grammar(PARAMETERISED_GRAMMAR, **values)


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("s : 'x'{999999999999};", "MAX_STEPS"),
        ("s : @len(range(999999999999));", "MAX_STEPS"),
        ("".join(f"r{i} : r{i + 1} r{i + 1};" for i in range(60)) + "r60 : '';", "MAX_STEPS"),
        ("s : @let(a = 'x') " + "@let(a = `{a}{a}`) " * 60 + "a;", "MAX_SVG_CHARACTERS"),
    ],
)
def test_oversized_design_error_names_the_limit(text, limit, override_settings):
    override_settings(max_steps=20_000, max_svg_characters=100_000)
    with pytest.raises(LimitError, match=limit):
        map_grammar(text)
