"""Parsing and mapping of Tracery: tags, actions, modifiers, lenient JSON, warnings and errors."""

import json

import pytest
from svgarden.grammar.loader import read_grammar
from svgarden.grammar.source import GrammarError
from svgarden.mapping.mapper import Mapper

SYMBOLS = {"w": "fern", "n": ["1", "2", "3"], "set": "[k:deep]", "show": "<#k#>", "hex": "\\#f00 \\#00f"}


def build_grammar(origin, **extra_symbols):
    return read_grammar(json.dumps({"origin": origin, **SYMBOLS, **extra_symbols}), "test.json")


@pytest.mark.parametrize(
    ("origin", "codons", "expected"),
    [
        ("#n##w##n#", [2, 4], "3fern2"),
        ("[k:#n#]#k##k##n#", [1, 2], "223"),
        ("[k:#n#,x]#k##k#", [2, 1, 0], "x3"),
        ("[w:a][w:b]#w#[w:POP]#w#[w:POP]#w#[w:POP]#w#", [], "bafernfern"),
        ("[k:0][k:#k#x][k:#k#y]#k#", [], "0xy"),
        ("#[k:a]show# #k#", [], "<a> ((k))"),
        ("#[#set#]show# #k#", [], "<deep> deep"),
        ("a[note]b[k:]#k#c", [], "abc"),
        ("[k:#[w:oak]w#]#k# #w#", [], "oak fern"),
        ("[k:rgb(1,2,3)]#k#", [1], "rgb(1,2,3)"),
        ("[k:#hex#]#k#", [], "#f00 #00f"),
        ("\\##w# \\[x\\] a\\\\b", [], "#fern [x] a\\b"),
        ("url(#g) '#abc' '##n#' &#9;", [0], "url(#g) '#abc' '#1' &#9;"),
        ("a]b #w# [c #w#", [], "a]b fern [c fern"),
        ("#w.replace(r,0.5).s.capitalize#", [], "Fe0.5ns"),
        ("#w.shout.s# #lost#", [], "fern((.shout))s ((lost))"),
    ],
)
def test_rules_expand(origin, codons, expected):
    assert Mapper(build_grammar(origin)).map(codons).text == expected


@pytest.mark.parametrize(
    ("modifier", "words", "expected"),
    [
        ("a", "owl|unit|user|hour", "an owl|a unit|an user|a hour"),
        ("s", "fox|city|bay|moss|leaf", "foxes|cities|bays|mosses|leafs"),
        ("ed", "rake|dry|plant", "raked|dried|planted"),
        ("firstS", "bed of moss", "beds of moss"),
        ("capitalizeAll", "it's 3rd old-time", "It'S 3rd Old-Time"),
    ],
)
def test_modifiers_follow_the_reference(modifier, words, expected):
    mapper = Mapper(build_grammar(f"#w.{modifier}#", w=words.split("|")))
    assert [mapper.map([index]).text for index in range(words.count("|") + 1)] == expected.split("|")


def test_each_derivation_starts_with_empty_stacks():
    mapper = Mapper(build_grammar("#w#[w:oak]"))
    assert [mapper.map([]).text for _ in range(2)] == ["fern", "fern"]


@pytest.mark.parametrize(
    "text",
    [
        '{"origin": "#a#\\n\\u00e9\\ud83c\\udf31", "a": [1, 2.5]}',
        "\ufeff{ // note\r\n origin: ['#a#\r\né🌱',], /* x */ a: [1,2.5,], }\r\n",
        'top : "#a#\né🌱"\n  a : ["1", "2.5"],',
        'var rules = {"notes": {"any": [[1]]}, "origin": `#a#\né🌱`\n, "a": [1, 2.5]};',
        'bot: {"origin": "#a#\\né🌱", "a": [1, 2.5]},',
    ],
)
def test_lenient_json_is_detected_and_parsed(text):
    assert Mapper(read_grammar(text.encode(), "pasted.txt")).map([1]).text == "2.5\né🌱"


def test_start_defaults_to_the_largest_root_without_origin():
    text = '{"note": "by me", "leaf": "x", "tree": "#leaf##leaf#"}'
    assert (read_grammar(text).start, read_grammar(text, start="leaf").start) == ("tree", "leaf")


def test_only_reachable_symbols_produce_warnings():
    warnings = read_grammar(
        '{"origin": "#colur# #colour# #open",\n"colour": "#fff",\n"old": "#gone#"}'
    ).warnings
    assert len(warnings) == 3
    assert "Did you mean 'colour'?" in warnings[0]
    assert "'#open'" in warnings[1]
    assert warnings[2].startswith("Line 3")


@pytest.mark.parametrize(
    ("text", "line", "expected_message"),
    [
        ('{"origin": ["a"\n"b"]}', 2, "commas"),
        ('{"origin": ["a",\n', 1, "ends too soon"),
        ('{"origin": "#a#",\n"a": [["x"]]}', 2, "'a' has a list inside"),
        ('{"origin": "#a#",\n"a": "x#a#"}', 2, "can never end"),
        ('{"origin": red}', 1, "quotes"),
        ('{"origin": "' + "[" * 50 + "]" * 50 + '"}', 1, "40 levels"),
        ("{}", 1, "no symbols"),
    ],
)
def test_error_reports_its_line(text, line, expected_message):
    with pytest.raises(GrammarError, match=expected_message) as raised:
        read_grammar(text, "test.json")
    assert raised.value.line == line


def test_duplicate_key_keeps_the_last_definition_and_warns_with_its_lines():
    text = '{"origin": "#c#", "//": 1, "//": 2,\n"c": ["red", "green"],\nc: [],\n"\\u0063": ["blue"]}'
    grammar = read_grammar(text, "g.json")
    assert Mapper(grammar).map([0]).text == "blue"
    assert grammar.warnings == (
        "Line 4: the key 'c' is defined 3 times. Only the last definition is used, "
        "so the earlier options on lines 2, 3 are ignored. Merge them into one list.",
        "Line 1: the rule '//' is never used.",
    )
