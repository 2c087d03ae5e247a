"""Parsing and mapping of BNF, including the GE_RANGE and GECodonValue extensions."""

import tracemalloc
from random import Random

import pytest
from svgarden.evolution.operators.mutation import mutate_tree
from svgarden.grammar.loader import read_grammar
from svgarden.grammar.notations import bnf
from svgarden.grammar.notations.ebnf_writer import format_ebnf
from svgarden.grammar.source import GrammarError
from svgarden.mapping.mapper import Mapper


@pytest.mark.parametrize(
    ("text", "codons", "expected"),
    [
        ("<s> ::= <a>  <a><a> \n<a> ::= x | y", [0, 1, 3], "x  yy"),
        ("# top\n<s> ::=\n  | a # first\n#bad\n  | b\n    c |\n", [1], "b c"),
        ("<s> ::= '<g id=\"'<a>'\"/>' \"|\"\n<a> ::= '' | 'x y'", [1], '<g id="x y"/> |'),
        (
            '<s> ::= <g><rect x="<n>" y="<n>" fill="#<n>00"/></g>\n<n> ::= 1|2',
            [0, 1, 1],
            '<g><rect x="1" y="2" fill="#200"/></g>',
        ),
        ("<s> ::= a='<n> #x' b='<n>' # note\n<n> ::= 7", [], "a='7 #x' b='7'"),
        ("<s> ::= #f00 | #<d>0f # blue\n<d> ::= 0", [1], "#00f"),
        ("<s> ::= if(a<b) {<x y>}\\n\\d\n<x y> ::= it's", [], "if(a<b) {it's}\n\\d"),
        ("<s> ::= <n> <m>\n<n> ::= GE_RANGE:1000000\n<m> ::= GE_RANGE:3 | z", [1000123, 3], "123 z"),
        (
            "<s> ::= <GECodonValue> <GECodonValue[-3,3]> <GECodonValue(0,3)> <GECodonValue-5+6>",
            [99, 8, 2, 1],
            "99 -2 1 6",
        ),
        ("<s> ::= <GECodonValue[1.0, 2.0]><GEXOMarker><GECodonValue{p,q}>", [2500, 1], "1.25q"),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_codons_map_to_the_expected_text(text, codons, expected, line_end):
    assert Mapper(read_grammar(text.replace("\n", line_end).encode(), "pasted")).map(codons).text == expected


@pytest.mark.parametrize(
    ("text", "line", "expected_message"),
    [
        ("<s> ::= <digit>\n<digit> ::= <digt>", 2, "Did you mean 'digit'"),
        ("<s> ::= a\n<s> ::= b", 2, "already defined"),
        ("<s> ::= a<s>", 1, "can never end"),
        ("<s> ::= # nothing", 1, "no options"),
        ("\ns ::= a\n<t> ::= b", 2, "must begin"),
        ("<s> ::= GE_RANGE:dataset_n_vars", 1, "dataset_n_vars"),
        ("<s> ::= <GECodonValue[9,1]>", 1, "no range"),
    ],
)
def test_error_reports_its_line(text, line, expected_message):
    with pytest.raises(GrammarError, match=expected_message) as raised:
        read_grammar(text, "test.bnf")
    assert raised.value.line == line


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("#e63946   # red\n | #1d3557 # navy\n | teal", ["#e63946", "#1d3557", "teal"]),
        ("\n  #ace # blue\n | # next\n  #fff solid", ["#ace", "#fff solid"]),
        ("border: 1px #f00 solid | none", ["border: 1px #f00 solid", "none"]),
        ("mix(red, #f00, #00ff0080) | #f00 #0f0 #00f", ["mix(red, #f00, #00ff0080)", "#f00 #0f0 #00f"]),
        ("#ff<d> | #f<d>0 solid", ["#ff0", "#f00 solid"]),
        ("a #add more | b\n | c #2024 edition\n | d #f00d1 note\n | e #123: note", ["a", "c", "d", "e"]),
        ("a\n  #f00 was too bright\n#00f\n | b #bad, remove", ["a", "b"]),
    ],
)
def test_hash_begins_a_colour_or_a_comment(body, expected):
    mapper = Mapper(read_grammar(f"<s> ::= {body}\n<d> ::= 0", "g.bnf"))
    assert [mapper.map([codon]).text for codon in range(2 * len(expected))] == expected * 2


def test_memory_does_not_depend_on_range_sizes():
    tracemalloc.start()
    try:
        grammar = read_grammar("<s> ::= x" + " | GE_RANGE:99999" * 30, "g.bnf")
        converted = read_grammar(format_ebnf(grammar), "g.ebnf")
        codons = [0, 1, 12_500, 12_501, 99_999, 100_000, 30 * 99_999, 30 * 99_999 + 1]
        texts = [[Mapper(variant).map([codon]).text for codon in codons] for variant in (grammar, converted)]
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert texts == [["x", "0", "12499", "12500", "99998", "0", "99998", "x"]] * 2
    assert peak_bytes < 20_000_000


def test_bands_map_like_enumerated_options_even_past_the_growth_budget(monkeypatch):
    def build_text(first_range, second_range):
        return f"<e> ::= {'(<e>,<e>,<n><e>) | ' * 30}{first_range} | z\n<n> ::= y | {second_range}"

    monkeypatch.setattr(bnf, "MAX_ENUMERATED_VALUES", 0)
    banded = read_grammar(build_text("GE_RANGE:21", "GE_RANGE:100"), "g.bnf")
    enumerated = read_grammar(build_text(*("|".join(map(str, range(n))) for n in (21, 100))), "g.bnf")
    assert "band_value" in format_ebnf(banded)
    for grammar in banded, read_grammar(format_ebnf(banded), "g.ebnf"):
        for seed in "abcdefgh":
            for size in 10, 2_000:
                actual, expected = (
                    Mapper(g).with_growth_limit(size).map_seed(seed) for g in (grammar, enumerated)
                )
                assert (actual.text, actual.codons) == (expected.text, expected.codons)


def test_mutation_changes_the_value_of_a_large_range():
    mapper = Mapper(read_grammar("<s> ::= x | GE_RANGE:100000", "g.bnf"))
    parent = mapper.map([500])
    assert len({mutate_tree(mapper, parent, Random(seed), 0).text for seed in range(10)}) == 10
