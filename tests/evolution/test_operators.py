"""Mutation and crossover: what each operator changes, and what it must preserve."""

from itertools import pairwise
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from svgarden.errors import InputError
from svgarden.evolution.operators.crossover import cross_at_middle, cross_at_points, cross_trees
from svgarden.evolution.operators.mutation import mutate_codons, mutate_creep, mutate_tree, resample_subtree
from svgarden.evolution.operators.registry import CROSSOVERS, MUTATIONS, OperatorConfig
from svgarden.grammar.loader import read_grammar
from svgarden.mapping.derivation import SubtreeNode
from svgarden.mapping.mapper import Mapper

seeds = st.integers(0, 10**9)

# Its subtrees read different numbers of codons, and `ink` is evaluated at the first `dot`, wherever that is.
GARDEN = """
@param width : int = 100;
garden : bed{2,5} 'fence'?;
bed    : '[' plant+60 ']';
plant  : dot | '(' plant plant ')' | stem^40;
@motif  dot  : 'o' ink 1..9;
@layout stem : '|' 0..width ('/' 0..width)*30;
@palette ink = 100..999;
"""


def create_mapper(text, **parameters):
    return Mapper(read_grammar(text, "test.ebnf"), parameters)


def index_choices(subtree, skipped=None, path=()):
    """Return the choices in `subtree` by tree path, without those in the subtree `skipped`."""
    choices, occurrences = {}, {}
    for node in subtree.children:
        occurrences[node.site.key] = occurrences.get(node.site.key, -1) + 1
        tree_path = (*path, node.site.key, occurrences[node.site.key])
        if not isinstance(node, SubtreeNode):
            choices[tree_path] = node
        elif node is not skipped:
            choices |= index_choices(node, skipped, tree_path)
    return choices


GARDEN_MAPPER = create_mapper(GARDEN)


@given(seeds, st.data())
def test_resampling_a_subtree_preserves_every_choice_outside_it(seed, data):
    parent = GARDEN_MAPPER.map_seed(str(seed))
    subtree = data.draw(st.sampled_from(parent.tree.list_subtrees()[1:]))
    offspring = GARDEN_MAPPER.map(resample_subtree(GARDEN_MAPPER, parent, subtree, Random(seed)).codons)
    after = index_choices(offspring.tree)
    for tree_path, choice in index_choices(parent.tree, skipped=subtree).items():
        if tree_path[0] != "ink" or tree_path in after:  # an unused value is not evaluated
            assert after[tree_path].codon == choice.codon


@given(seeds)
def test_mutation_of_strength_zero_changes_one_subtree(seed):
    parent = GARDEN_MAPPER.map_seed(str(seed))
    offspring = GARDEN_MAPPER.map(mutate_tree(GARDEN_MAPPER, parent, Random(seed), strength=0).codons)
    before, after = index_choices(parent.tree), index_choices(offspring.tree)
    changed = {
        tree_path
        for tree_path in before.keys() & after.keys()
        if before[tree_path].codon != after[tree_path].codon
    }
    assert changed
    assert len({tree_path[:2] for tree_path in changed}) == 1


@given(seeds, st.sampled_from(["palette", "layout", "motif"]))
def test_crossover_and_mutation_preserve_locked_traits(seed, trait):
    parents = GARDEN_MAPPER.map_seed(str(seed)), GARDEN_MAPPER.map_seed(f"{seed}'")
    crossed = cross_trees(GARDEN_MAPPER, *parents, Random(seed), [trait])
    for offspring in crossed, mutate_tree(GARDEN_MAPPER, parents[0], Random(seed), 1, [trait]):
        after = index_choices(offspring.tree)
        for tree_path, choice in index_choices(parents[0].tree).items():
            assert choice.trait != trait or after.get(tree_path, choice).codon == choice.codon


def test_number_mutation_is_local_and_does_not_wrap_around():
    mapper = create_mapper("s : 0..100;")
    values = [int(mutate_tree(mapper, mapper.map([100]), Random(seed), 0).text) for seed in range(200)]
    assert max(values) < 100
    assert sum(value > 75 for value in values) > 170


def test_replay_under_other_parameters_rescales_numbers_to_their_new_range():
    text = "@param top : int = 10; @param n : int = 2; s : (0..top ' '){n} 'end ' 0..9;"
    parent = create_mapper(text).map([5, 10, 7])
    tokens = create_mapper(text, top=1000, n=3).replay(parent, {}, Random(0)).text.split()
    assert (tokens[:2], tokens[3:]) == (["500", "1000"], ["end", "7"])


ROW_MAPPER = create_mapper("s : cell{20}; cell : digit digit ' '; digit : 0..9;")
ZEROS, NINES = ROW_MAPPER.map([0]), ROW_MAPPER.map([9])


def test_tree_crossover_uses_both_parents_and_no_new_values():
    texts = [cross_trees(ROW_MAPPER, ZEROS, NINES, Random(seed)).text for seed in range(30)]
    assert all(set(text) == set("09 ") for text in texts)
    assert len(set(texts)) == 30


def test_middle_crossover_cuts_between_iterations_at_40_to_60_percent():
    cuts = set()
    for seed in range(60):
        cells = cross_at_middle(ROW_MAPPER, ZEROS, NINES, Random(seed)).text.split()
        assert cells == sorted(cells) and set(cells) == {"00", "99"}
        cuts.add(cells.count("00"))
    assert cuts == {8, 9, 10, 11, 12}


@given(seeds, st.integers(1, 6))
def test_point_crossover_switches_parent_at_each_point(seed, point_count):
    codons = cross_at_points(ROW_MAPPER, ZEROS, NINES, Random(seed), point_count).codons
    assert codons[0] == 0
    assert sum(a != b for a, b in pairwise(codons)) == point_count


def test_codon_mutation_follows_its_probability():
    changed = [
        codon != 0
        for seed in range(100)
        for codon in mutate_codons(ROW_MAPPER, ZEROS, Random(seed), 0.25).codons
    ]
    assert sum(changed) / len(changed) == pytest.approx(0.25, abs=0.03)


@pytest.mark.parametrize("mutation", MUTATIONS)
@pytest.mark.parametrize("crossover", CROSSOVERS)
@pytest.mark.parametrize(
    "text", [GARDEN, "s : 'fixed';", "s : 'a' | 'b';"], ids=["garden", "no choice", "one choice"]
)
def test_offspring_codons_reproduce_the_offspring_for_every_operator(text, crossover, mutation):
    mapper, config = create_mapper(text), OperatorConfig(crossover, 1, 4, mutation, 1)
    for seed in range(10):
        offspring = config.create_offspring(
            mapper, [mapper.map_seed(f"a{seed}"), mapper.map_seed(f"b{seed}")], str(seed)
        )
        assert mapper.map(offspring.codons).text == offspring.text


def test_zero_probabilities_copy_the_first_parent():
    config = OperatorConfig(crossover_probability=0, mutation_probability=0)
    assert config.create_offspring(ROW_MAPPER, [ZEROS, NINES], "seed").text == ZEROS.text


def test_unknown_operator_error_lists_the_known_operators():
    with pytest.raises(InputError, match="two-point"):
        OperatorConfig(crossover="uniform")


def test_creep_mutation_changes_many_numbers_and_seldom_a_single_use_option():
    mapper = Mapper(read_grammar("s : ('a' | 'b' | 'c')" + " ' ' 0..99" * 10 + ";"))
    parent = mapper.map_seed("parent")
    offspring_tokens = [mutate_creep(mapper, parent, Random(seed), 0.5).text.split() for seed in range(100)]
    letter_change_count, *number_change_counts = (
        sum(tokens[index] != token for tokens in offspring_tokens)
        for index, token in enumerate(parent.text.split())
    )
    assert letter_change_count < 15
    assert all(35 < count < 65 for count in number_change_counts)
    assert mutate_creep(mapper, parent, Random(0), 0).text != parent.text
