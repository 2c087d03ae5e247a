"""The driver: stop criteria, restarts, the best individual so far, and resuming from its state."""

import pytest
from svgarden.evolution.algorithm import GeneticAlgorithm, StopCriteria
from svgarden.evolution.config import SELECTION_NAMES, GeneticConfig
from svgarden.evolution.operators.registry import OperatorConfig
from svgarden.grammar.loader import read_grammar
from svgarden.mapping.mapper import Mapper

BITS = Mapper(read_grammar("s : (0 | 1){24};"))


def breed_by_ones(specs):
    offspring = [OperatorConfig().create_offspring(BITS, spec.parents, spec.seed) for spec in specs]
    return offspring, [child.text.count("1") for child in offspring]


def run_search(stop, state=None, **fields):
    config = GeneticConfig(**{"seed": "seed", "population_size": 20, "elite_count": 2} | fields)
    algorithm = GeneticAlgorithm(config, state, seed_suffix="")
    return list(algorithm.run_generations(breed_by_ones, stop))


def create_algorithm(on_generation=None, **fields):
    config = GeneticConfig(population_size=2, elite_count=0, **fields)
    return GeneticAlgorithm(config, count_codons=len, on_generation=on_generation)


@pytest.mark.parametrize("selection", SELECTION_NAMES)
def test_each_selection_finds_the_optimum_and_elites_preserve_the_best(selection):
    stop = StopCriteria(max_generations=100, target_fitness=24)
    states = run_search(stop, population_size=30, selection=selection)
    best_fitness = [state.population.best_fitness for state in states]
    assert best_fitness == sorted(best_fitness)
    assert best_fitness.count(24) == 1
    assert states[-1].best_individual.text == "1" * 24
    assert {len(state.population.members) for state in states} == {30}


def test_each_stop_criterion_ends_the_search():
    assert len(run_search(StopCriteria(max_generations=3))) == 3
    assert run_search(StopCriteria(max_evaluations=56))[-1].evaluation_count == 20 + 18 + 18
    assert run_search(StopCriteria(max_evaluations=55))[-1].evaluation_count == 20 + 18
    assert run_search(StopCriteria(max_stagnant_generations=4))[-1].stagnant_generations == 4
    assert len(run_search(StopCriteria(time_limit_seconds=0))) == 1


def test_progress_is_the_largest_fraction_of_any_limit():
    algorithm, stop = create_algorithm(), StopCriteria(max_generations=4, time_limit_seconds=10)
    algorithm.tell("ab", [1, 2])
    assert [algorithm.compute_progress(stop, seconds) for seconds in (1, 5, 11)] == [0.25, 0.5, 1]


def test_a_search_resumed_from_its_state_is_identical():
    uninterrupted = run_search(StopCriteria(max_generations=6))
    resumed = run_search(StopCriteria(max_generations=6), state=uninterrupted[2])
    assert len(resumed) == 3
    actual, expected = (states[-1].population.members for states in (resumed, uninterrupted))
    assert [member.codons for member in actual] == [member.codons for member in expected]


@pytest.mark.parametrize(
    ("fields", "stagnant_generations"),
    [({"restart_after_generations": 2}, 2), ({"restart_evaluations_per_codon": 2}, 3)],
)
def test_a_stagnant_population_restarts_with_new_seeds_and_keeps_the_best(fields, stagnant_generations):
    algorithm = create_algorithm(**fields)
    initial_seeds = {spec.seed for spec in algorithm.ask()}
    algorithm.tell(["abc", "d"], [5, 1])
    for _ in range(stagnant_generations):
        assert all(spec.parents for spec in algorithm.ask())
        algorithm.tell(["efg", "h"], [4, 1])
    assert not any(spec.parents or spec.seed in initial_seeds for spec in algorithm.ask())
    state = algorithm.tell(["i", "j"], [0, 1])
    assert (state.best_individual, state.best_fitness, state.restart_count) == ("abc", 5, 1)
    assert (state.population.generation_count, state.generation_count) == (1, stagnant_generations + 2)


def test_a_population_that_loses_every_member_restarts():
    algorithm = create_algorithm()
    algorithm.tell("ab", [1, 2])
    assert algorithm.tell([], []).best_individual == "b"
    assert algorithm.tell("cd", [0, 0]).restart_count == 1


@pytest.mark.parametrize(("replace_best_on_tie", "expected"), [(False, "b"), (True, "c")])
def test_a_tie_replaces_the_best_only_if_configured(replace_best_on_tie, expected):
    algorithm = create_algorithm(replace_best_on_tie=replace_best_on_tie)
    algorithm.tell("ab", [1, 2])
    state = algorithm.tell("cd", [2, 0])
    assert (state.best_individual, state.stagnant_generations) == (expected, 1)


def test_an_interrupted_observer_leaves_the_state_unchanged():
    def interrupt(state):
        raise KeyboardInterrupt

    algorithm = create_algorithm(on_generation=interrupt)
    with pytest.raises(KeyboardInterrupt):
        algorithm.tell("ab", [1, 2])
    assert algorithm.state.generation_count == 0
