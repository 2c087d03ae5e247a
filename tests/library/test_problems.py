"""The benchmark problems: the knapsack and the Santa Fe ant."""

from itertools import product

import pytest
from svgarden import SvgardenError, parse
from svgarden.library import ant, knapsack


def test_the_best_selection_scores_51_and_is_within_the_budget():
    selections = sorted(product((0, 1), repeat=7), key=knapsack.score)
    assert knapsack.totals(selections[-1]) == (knapsack.BEST, 19)
    assert knapsack.score(selections[-2]) < knapsack.score(selections[-1]) == 51


def test_kozas_program_eats_all_89_in_545_steps():
    walk = ant.walk(ant.KOZA)
    assert (walk.eaten, walk.steps) == (89, 545)
    assert ant.walk(ant.KOZA, 544).eaten == 88


def test_edges_wrap_and_turns_cost_a_step():
    assert ant.walk("left move", 4).cells == [(0, 0), (0, 0), (0, 31), (0, 31), (31, 31)]
    assert (ant.walk("move").eaten, ant.walk("move").steps) == (3, 615)


def test_a_nested_condition_reads_the_same_cell():
    nested = "if food { if food { move } else { left } } else { if food { left } else { right move } }"
    assert ant.walk(nested) == ant.walk("if food { move } else { right move }")


@pytest.mark.parametrize("name", ant.GRAMMARS)
def test_every_sentence_of_each_grammar_is_a_program(name):
    grammar = parse(ant.GRAMMARS[name])
    assert {ant.walk(grammar.grow(seed).text, 20).steps for seed in range(20)} == {20}


@pytest.mark.parametrize("program", ["", "print(1)", "move }", "if food { move }", "if food { } else { }"])
def test_an_invalid_program_is_rejected(program):
    with pytest.raises(SvgardenError, match="'program' must consist of"):
        ant.walk(program)
