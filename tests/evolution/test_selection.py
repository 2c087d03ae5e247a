"""Parent selection and elitist replacement."""

import math
from collections import Counter
from random import Random

import pytest
from svgarden.evolution.config import SELECTION_NAMES, GeneticConfig
from svgarden.evolution.population import Population, plan_offspring, replace_population
from svgarden.evolution.selection import (
    select_by_ranked_tournament,
    select_by_roulette,
    select_by_tournament,
    select_by_universal_sampling,
)


def test_universal_sampling_is_exactly_proportional_and_roulette_is_on_average():
    fitness = [-10.0, -9.0, -7.0, -4.0]
    for seed in range(20):
        assert Counter(select_by_universal_sampling(fitness, 10, Random(seed))) == {1: 1, 2: 3, 3: 6}
    counts = Counter(select_by_roulette(fitness, 10_000, Random(0)))
    assert [counts[index] / 10_000 for index in range(4)] == pytest.approx([0, 0.1, 0.3, 0.6], abs=0.02)


@pytest.mark.parametrize("selection", SELECTION_NAMES)
@pytest.mark.parametrize("fitness", [[1, 1], [math.nan, 2], [-math.inf, -math.inf], [math.inf, 0]])
def test_equal_or_non_finite_scores_still_give_parents(selection, fitness):
    config = GeneticConfig(population_size=6, elite_count=0, selection=selection)
    specs = plan_offspring(replace_population(Population(), config, "ab", fitness), config, "seed")
    assert [len(spec.parents) for spec in specs] == [2] * 6


def test_a_ranked_tournament_has_the_distribution_of_a_sampled_one():
    expected = Counter(select_by_tournament([3, 9, 1, 5], 20_000, Random(0), 3))
    actual = Counter(select_by_ranked_tournament([1, 3, 0, 2], 20_000, Random(0), 3))
    assert dict(actual) == pytest.approx(dict(expected), abs=300)


def test_distinct_elites_are_the_smallest_of_each_fitness():
    config = GeneticConfig(population_size=4, elite_count=2, use_distinct_elites=True)
    population = Population(["long", "a", "mid", "poor"], [5, 5, 5, 1])
    assert replace_population(population, config, ["x", "y"], [0, 0], len).members == ["a", "poor", "x", "y"]
