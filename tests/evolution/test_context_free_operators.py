"""Growth limits, and the subtree operators that splice the table mapper's expansions."""

from random import Random

import pytest
from svgarden.evolution.operators.context_free import cross_subtrees, mutate_subtree
from svgarden.evolution.operators.registry import OperatorConfig
from svgarden.grammar.loader import read_grammar
from svgarden.mapping.compiler.compiled_grammar import compile_grammar
from svgarden.mapping.mapper import Mapper
from svgarden.mapping.semantics import DEPTH_BUDGET, GROWTH_BUDGET
from svgarden.mapping.table_mapper import get_table_mapper, is_context_free

PAIR_MAPPER = Mapper(read_grammar("<s> ::= <a>,<b>\n<a> ::= x | y | (<a><a>)\n<b> ::= 0 | 1 | [<b><b>]"))
TERNARY_TREE = "e : '(' e e e ')'^90 | 'x'^10;"
BINARY_TREE = "<e> ::= <pair> | x | ''\n<pair> ::= <inner>\n<inner> ::= (<e>+<e>)"
GROWING_GRAMMARS = [TERNARY_TREE, "s : ('a' | 'b')*99;", "e : '(' e{0,5} ')';"]
CONTEXT_FREE_GRAMMARS = [
    TERNARY_TREE,
    BINARY_TREE,
    "s : 'a' s 'b' ^199 | 'c' ^1;",  # often deeper than DEPTH_BUDGET
    "s : '<' (n | s ',' s | never^0) '>' 0..0.5 by 0.25; n : 1..4000000000 | 7..7 | 1.50;"
    "never : 'x' never | 'y';",
    "s : p ' ' p '.'; p : 0..9 ',' ('a'^3 | 'b');",
    "s : 'no choice';",
]


@pytest.mark.parametrize("text", GROWING_GRAMMARS)
def test_limited_design_is_small_and_maps_the_same_without_the_limit(text):
    mapper = Mapper(read_grammar(text))
    designs = [mapper.with_growth_limit(10).map_seed(str(seed)) for seed in range(10)]
    assert max(len(design.codons) for design in designs) < 60
    assert max(len(mapper.map_seed(str(seed)).codons) for seed in range(5)) > 100
    assert [mapper.map(design.codons).text for design in designs] == [design.text for design in designs]


@pytest.mark.parametrize("operator", ["tree", "subtree"])
def test_offspring_respect_the_growth_limit(operator):
    mapper = Mapper(read_grammar(TERNARY_TREE))
    limited = mapper.with_growth_limit(10)
    config = OperatorConfig(operator, 1, mutation=operator, start_size=10)
    offspring = config.create_offspring(limited, [], "first")
    for seed in map(str, range(50)):
        offspring = config.create_offspring(
            limited, [offspring, config.create_offspring(limited, [], seed)], seed
        )
        assert len(offspring.codons) <= 31
        assert mapper.map(offspring.codons).text == offspring.text


def test_growth_limit_is_not_raised_by_a_larger_one():
    mapper = Mapper(read_grammar(TERNARY_TREE)).with_growth_limit(3)
    assert max(len(mapper.with_growth_limit(20).map_seed(str(seed)).codons) for seed in range(10)) <= 10


def test_subtree_operators_change_one_subtree_only():
    changed_halves = set()
    for seed in range(100):
        first, second = (PAIR_MAPPER.with_growth_limit(9).map_seed(f"{seed}{suffix}") for suffix in "mf")
        mutated = mutate_subtree(PAIR_MAPPER, first, Random(seed))
        crossed = cross_subtrees(PAIR_MAPPER, first, second, Random(seed))
        for offspring in mutated, crossed:
            halves = zip(first.text.split(","), offspring.text.split(","), strict=True)
            changed_halves.add(tuple(old != new for old, new in halves))
        assert set(crossed.text) <= set(first.text + second.text)
    assert changed_halves - {(False, False)} == {(True, False), (False, True)}


def test_subtree_mutation_falls_back_to_tree_mutation_outside_context_free_grammars():
    assert is_context_free(PAIR_MAPPER.grammar)
    mapper = Mapper(read_grammar("s : @dot(0..9); dot(x) : x{x};"))
    assert mutate_subtree(mapper, parent := mapper.map([3]), Random(0)) is None
    config = OperatorConfig(mutation="subtree", mutation_probability=1)
    assert config.create_offspring(mapper, [parent], "a").text != "333"


@pytest.mark.parametrize("text", CONTEXT_FREE_GRAMMARS)
@pytest.mark.parametrize("growth_limit", [6, GROWTH_BUDGET])
def test_table_mapper_and_splicing_agree_with_the_compiled_rules(text, growth_limit):
    grammar, rng = read_grammar(text), Random(0)
    mapper = Mapper(grammar).with_growth_limit(growth_limit)
    table_mapper, compiled = get_table_mapper(grammar), compile_grammar(grammar)

    def is_mapped_by_table(derivation, codons):
        """Also check `derivation` against the compiled rules. Only they compute the log eagerly."""
        is_by_table = "log" not in vars(derivation)
        expected = compiled.map(codons, {}, growth_limit)
        assert (derivation.text, derivation.codons) == (expected.text, expected.codons)
        assert derivation.tree.choice_count == len(expected.codons)
        return is_by_table

    table_count = splice_count = 0
    previous = mapper.with_growth_limit(3).map_seed("first")
    for index in range(40):
        if index % 2:  # random codons mostly grow until a budget, which leaves them to the compiled rules
            codons = [rng.getrandbits(32) for _ in range(rng.randrange(30))]
        else:
            codons = Mapper(grammar).with_growth_limit(4 * index).map_seed(str(index)).codons
        parent = table_mapper.map(codons, {}, growth_limit)
        table_count += is_mapped_by_table(parent, codons)
        for offspring in mutate_subtree(mapper, parent, rng), cross_subtrees(mapper, parent, previous, rng):
            if offspring not in (None, parent):
                splice_count += is_mapped_by_table(offspring, offspring.codons)
                previous = offspring
    assert table_count >= 20
    assert splice_count >= 20 or not previous.codons


@pytest.mark.parametrize(
    ("text", "codons", "expected_text"),
    [
        ("s : 'a' s | 'b';", [0] * (DEPTH_BUDGET + 5) + [1], "a" * DEPTH_BUDGET + "b"),
        (
            f"s : {'e ' * (GROWTH_BUDGET + 5)}; e : 'x' | 'y' | '(' e ')';",
            [1],
            "y" * GROWTH_BUDGET + "x" * 5,
        ),
    ],
    ids=["depth", "growth"],
)
def test_table_mapper_falls_back_past_a_budget(text, codons, expected_text):
    table_mapper = get_table_mapper(read_grammar(text))
    derivation = table_mapper.map(codons, {}, GROWTH_BUDGET)
    assert derivation.text == expected_text
    assert table_mapper.get_expansions(derivation) is None


def test_wide_and_shallow_design_can_be_spliced():
    mapper, codons = Mapper(read_grammar(BINARY_TREE)), [1]
    for _ in range(7):
        codons = [0, *codons, *codons]
    assert mutate_subtree(mapper, mapper.map(codons), Random(0)) is not None
