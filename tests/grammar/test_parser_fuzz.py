"""For any input, each notation's reader returns a grammar or raises an SvgardenError."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from svgarden.errors import SvgardenError
from svgarden.grammar import functions
from svgarden.grammar.loader import read_grammar
from svgarden.grammar.notations.ebnf_writer import format_ebnf
from svgarden.mapping.mapper import Mapper


def build_text_strategy(tokens, max_token_count=14):
    return st.lists(st.sampled_from([*tokens.split(" "), " ", "\n", "é"]), max_size=max_token_count).map(
        "".join
    )


ebnf = build_text_strategy(
    "a b : ; = | ^3 ? *9 + ( ) { } 2 .. -1.5 by ' \" ` \\ 'x' @( @if( @for( @let( in , [ ] @else // /* @param"
)
tracery_rules = build_text_strategy(
    "# #a# #b# #if# [ ] [a: [k: #k# , POP : .s .a .replace(x,y) \\ ( ) x ' \" ` { } f00", 10
)
tracery = st.fixed_dictionaries(
    {name: st.lists(tracery_rules, max_size=3) for name in ("origin", "a", "b", "if")}
)
bnf_rules = build_text_strategy(
    "<a> <b-1> | \" ' # = < > \\ x <g> </g> GE_RANGE:3 <GECodonValue[1,4]> <GECodonValue{p,q}>"
)
bnf = st.tuples(bnf_rules, bnf_rules).map("<a> ::= %s | y\n<b-1> ::= %s".__mod__)
atoms = st.sampled_from(
    [
        "0",
        "1",
        "-2.5",
        "999999999 ** 34",
        "'x'",
        "'#f00'",
        "[]",
        "[1, 2]",
        "[[0, 0], [3, 4], [9, 1]]",
        "[0, 0, 50, 50]",
        "f",
    ]
)


def read_and_map(text, name):
    """Return the grammar of `text` and two derivations, or None if it is rejected."""
    with suppress(SvgardenError):
        grammar = read_grammar(text, name)
        return grammar, [Mapper(grammar).map_seed(seed) for seed in "ab"]
    return None


@settings(max_examples=400)
@given(ebnf, st.sampled_from(["g.ebnf", "g.json", "g.bnf", "g"]))
def test_random_tokens_are_parsed_or_rejected(fragment, name):
    for text in fragment, f"a : {fragment}; b : 'y';", f"a : @({fragment}); b = 2;":
        if result := read_and_map(text, name):
            assert Mapper(result[0]).map(result[1][0].codons).text == result[1][0].text


VALID_GRAMMARS = [
    "@param n : int 1..9 = 3; s : hue{n} | (s^3 | `x{1 + n}`)*20 0..1 by 0.5; hue = hue('#f00'); // note",
    '{"origin": ["#a.replace(x,$&)# [k:#a#,z]#k#"], "a": 1, "a": "\\u00e9"}',
    '<s> ::= <g x="<n>"></g> | 1px #f00 solid # note\n<n> ::= GE_RANGE:99999 | <GECodonValue[1,2.5]>',
]


@settings(max_examples=300)
@given(
    st.sampled_from(VALID_GRAMMARS),
    st.integers(0, 100),
    st.integers(0, 5),
    build_text_strategy("' # ( ] \\ 1e999 |", 2),
)
def test_edited_valid_grammar_is_parsed_or_rejected(text, offset, deleted_length, inserted):
    if result := read_and_map(text[:offset] + inserted + text[offset + deleted_length :], "pasted"):
        assert Mapper(result[0]).map(result[1][0].codons).text == result[1][0].text


@pytest.mark.parametrize("name", [name for name in functions.list_names() if name.isidentifier()])
@settings(max_examples=25)
@given(data=st.data())
def test_every_function_returns_or_rejects_any_arguments(name, data):
    function = functions.find_function(name)
    arguments = data.draw(
        st.lists(atoms, min_size=function.min_argument_count, max_size=min(function.max_argument_count, 6))
    )
    if result := read_and_map(f"s : @{name}({', '.join(arguments)}); f(x, y) = x / y;", "g.ebnf"):
        assert "nan" not in result[1][0].text


@settings(max_examples=300)
@given(st.one_of(tracery.map(json.dumps), bnf))
def test_a_converted_grammar_gives_the_same_text_from_the_same_codons(text):
    if result := read_and_map(text, "g.json" if text[0] == "{" else "g.bnf"):
        converted = Mapper(read_grammar(format_ebnf(result[0]), "g.ebnf"))
        for derivation in result[1]:
            remapped = converted.map(derivation.codons)
            assert (remapped.text, remapped.codons) == (derivation.text, derivation.codons)


def test_the_command_converts_repeated_options_to_weights(command, tmp_path):
    (tmp_path / "bot.json").write_text('{"origin": "#palette#!", "palette": ["red", "red", "blue"]}')
    assert "@palette palette : 'red'^2 | 'blue'^1;" in command("convert", "bot.json").stdout
