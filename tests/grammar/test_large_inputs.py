"""Inputs on which a quadratic algorithm would run for minutes. benchmarks/fuzz_grammars.py times more."""

import pytest
from svgarden.grammar.loader import read_grammar
from svgarden.grammar.source import GrammarError, suggest_name
from svgarden.mapping.mapper import Mapper


@pytest.mark.parametrize(
    ("prefix", "fragment", "suffix"),
    [("", "\\'", ""), ("", '\\"', ""), ("", "\\`", ""), ("", "/* ", ""), ("s : 'x'?", "1", "..;")],
)
def test_repeated_unclosed_token_is_a_syntax_error(prefix, fragment, suffix):
    with pytest.raises(GrammarError, match="line 1"):
        read_grammar(prefix + fragment * 300_000 + suffix, "pasted")


def test_costs_of_a_rule_that_uses_every_rule_of_a_chain():
    rule_count = 10_000
    chain = "".join(f"r{index} : r{index - 1};" for index in range(rule_count - 1, 0, -1))
    references = " ".join(f"r{index}" for index in range(rule_count))
    grammar = read_grammar(f"t : s; s : {references}; {chain} r0 : 'z';", "g.ebnf")
    assert grammar.costs["t"] == 2 + rule_count * (rule_count + 1) / 2


def test_value_may_call_the_built_in_with_its_own_name():
    assert Mapper(read_grammar("s : hue; hue = round(hue('#f00'));", "g.ebnf")).map([0]).text == "29"


def test_hint_is_found_among_many_names_and_omitted_for_a_huge_name():
    assert (
        suggest_name("coluor", [*(f"colour{i}" for i in range(5_000)), "Colour"]) == "Did you mean 'Colour'?"
    )
    assert suggest_name("ab" * 90, ["ba" * 90]) == ""


def test_replacement_that_expands_quadratically_is_rejected():
    with pytest.raises(GrammarError, match="32 times"):
        read_grammar(f'{{"a": "x", "origin": "#a.replace({"x" * 1_000},{"$&" * 1_000})#"}}', "g.json")


def test_unnamed_ebnf_with_a_long_first_rule_is_not_read_as_tracery():
    assert read_grammar(f"picture : {'dot ' * 4_000}; dot : 'x';").source.notation == "ebnf"
