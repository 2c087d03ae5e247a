"""Mapping: termination, the growth budgets, weights and the codon stream of a seed."""

from collections import Counter
from hashlib import shake_128

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from svgarden.errors import InputError
from svgarden.grammar.loader import read_grammar
from svgarden.grammar.source import GrammarError
from svgarden.mapping.mapper import Mapper
from svgarden.mapping.semantics import DEPTH_BUDGET, GROWTH_BUDGET

chromosomes = st.lists(st.integers(0, 2**32 - 1) | st.integers(0, 3), max_size=30)
rule_bodies = st.recursive(
    st.sampled_from(["'x'", "'y'", "1..9", "a", "b", "c"]),
    lambda inner: st.one_of(
        st.lists(inner, min_size=2, max_size=3).map(lambda parts: f"({' '.join(parts)})"),
        st.lists(inner, min_size=2, max_size=3).map(lambda parts: f"({' | '.join(parts)})"),
        st.tuples(inner, st.sampled_from(["?", "?100", "*100", "*90", "+", "{0,3}", "{2}"])).map(
            "(%s%s)".__mod__
        ),
    ),
    max_leaves=6,
)


def create_mapper(text):
    return Mapper(read_grammar(text, "test.ebnf"))


@given(st.tuples(rule_bodies, rule_bodies, rule_bodies), chromosomes)
def test_mapping_terminates_and_its_codons_reproduce_the_derivation(bodies, codons):
    try:
        mapper = create_mapper("".join(f"{name} : {body};" for name, body in zip("abc", bodies, strict=True)))
    except GrammarError as error:
        assume("can never end" not in error.problem)
        raise
    derivation = mapper.map(codons)
    remapped = mapper.map(derivation.codons)
    assert (remapped.text, remapped.codons) == (derivation.text, derivation.codons)
    assert sorted(choice.codon_index for choice in derivation.tree.list_choices()) == list(
        range(len(derivation.codons))
    )


@given(chromosomes)
def test_recursive_grammar_gives_a_complete_expression_for_any_chromosome(codons):
    text = create_mapper("e : '(' e '+' e ')' | '(' e '*' e ')' | '(-' e ')' | 'x';").map(codons).text
    assert text.count("(") == text.count(")")
    assert text.count("x") == text.count("+") + text.count("*") + 1


def test_only_growing_choices_stop_reading_codons_past_a_budget():
    deep = create_mapper("s : 'a' s | 1..9;").map([0])
    assert deep.text == "a" * DEPTH_BUDGET + "1"
    assert len(deep.codons) == DEPTH_BUDGET + 1
    long = create_mapper("s : 'a'* 1..9;").map([4])
    assert long.text == "a" * GROWTH_BUDGET + "5"


@given(st.lists(st.integers(0, 60), min_size=2, max_size=6).filter(any), st.integers(0, 10**6))
def test_option_frequencies_equal_their_weights(weights, first_codon):
    mapper = create_mapper(f"s : {' | '.join(f'{index}^{weight}' for index, weight in enumerate(weights))};")
    counts = Counter(mapper.map([codon]).text for codon in range(first_codon, first_codon + sum(weights)))
    assert [counts[str(index)] for index in range(len(weights))] == weights


def test_seeded_frequencies_match_the_weights():
    counts = Counter(create_mapper("s : (('a'^80 | 'b'^15 | 'c'^5) 'd'?20){20000};").map_seed("odds").text)
    assert [counts[letter] / 20000 for letter in "abcd"] == pytest.approx([0.8, 0.15, 0.05, 0.2], abs=0.01)


def test_seed_stream_matches_the_documented_format():
    second_block = shake_128(b"1:moss").digest(4)
    assert create_mapper("s : (0..1){33};").map_seed("moss").codons[32] == int.from_bytes(
        second_block, "little"
    )


@pytest.mark.parametrize("codon", [-1, 2**32])
def test_out_of_range_codon_is_rejected(codon):
    with pytest.raises(InputError, match=r"4294967295.* index 1 "):
        create_mapper("s : 0..1;").map([0, codon])
