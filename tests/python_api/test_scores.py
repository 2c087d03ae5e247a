"""Exact scores, and stored scores that another fitness function produced."""

import math
from decimal import Decimal
from fractions import Fraction
from random import Random

import numpy as np
import pytest
from svgarden import Bits, Search, SvgardenError, evolve
from svgarden.evolution.selection import select_by_roulette, select_by_universal_sampling

OPTIONS = {"population": 20, "seed": 7}


def decode_integer(bits):
    return int("".join(map(str, bits)), 2)


def count_zeros(bits):
    return bits.count(0)


@pytest.mark.parametrize(
    "convert",
    [int, np.uint64, Decimal, lambda value: Fraction(value, 3**50), lambda value: value + 10**5000],
    ids=["int", "numpy", "decimal", "fraction", "huge"],
)
def test_an_exact_target_is_reached_exactly_through_a_checkpoint(tmp_path, convert):
    def compute_fitness(bits):
        return convert(decode_integer(bits))

    path, target = tmp_path / "run.json", convert(2**64 - 1)
    first = evolve(Bits(64), compute_fitness, generations=3, seed=1, checkpoint=path)
    assert Search.load(path, Bits(64)).history == first.history
    search = evolve(Bits(64), compute_fitness, target=target, generations=300, checkpoint=path)
    assert search.best == [1] * 64
    assert search.generation < 300
    last = search.history[-1]
    assert search.best_fitness == last.best == target
    assert last.deviation > 0
    assert "best fitness" in repr(search)


def test_a_float_target_matches_the_fraction_that_it_approximates():
    assert evolve(Bits(2), lambda bits: Fraction(sum(bits), 20), target=0.1, **OPTIONS).generation == 1


@pytest.mark.parametrize("select", [select_by_roulette, select_by_universal_sampling])
@pytest.mark.parametrize(
    "fitness",
    [[-1e308, 0.0, 1e308], [0.0, 8e307, 1.6e308], [-(10**400), 0.0, 10**400], [2**64, 2**64 + 1, 2**64 + 2]],
)
def test_proportional_selection_works_at_any_magnitude(select, fitness):
    indexes = select([*fitness, -math.inf], 3000, Random(1))
    assert [round(indexes.count(index) / 1000) for index in range(4)] == [0, 1, 2, 0]


def test_statistics_do_not_overflow():
    search = evolve(
        Bits(8), lambda bits: 1e308 if bits[0] else -1e308, selection="roulette", generations=3, **OPTIONS
    )
    assert all(math.isfinite(row.mean) and math.isfinite(row.deviation) for row in search.history)


def test_a_checkpoint_of_another_fitness_is_rejected_and_unchanged(tmp_path):
    evolve(Bits(31), sum, generations=5, checkpoint=(path := tmp_path / "run.json"), **OPTIONS)
    original = path.read_bytes()
    with pytest.raises(SvgardenError, match="another fitness function"):
        evolve(Bits(31), count_zeros, generations=5, checkpoint=path, **OPTIONS)
    assert path.read_bytes() == original


@pytest.mark.parametrize("generations", [5, 8])
@pytest.mark.parametrize("source", ["memory", "file", "uncached checkpoint"])
def test_continuing_with_another_fitness_leaves_no_stale_score(tmp_path, source, generations):
    path, has_cache = tmp_path / "run.json", source != "uncached checkpoint"
    search = evolve(Bits(31), sum, generations=5, checkpoint=path, cache=has_cache, **OPTIONS)
    if source == "file":
        search = Search.load(path, Bits(31))
    if has_cache:
        search.run(count_zeros, generations=generations)
    else:
        search = evolve(Bits(31), count_zeros, generations=generations, checkpoint=path)
    assert search.generation == generations
    assert all(score == count_zeros(bits) for bits, score in search.population)
    assert search.best_fitness == count_zeros(search.best) >= search.population[0][1]


def test_a_noisy_fitness_resumes(tmp_path):
    noise, path = Random(1), tmp_path / "run.json"
    for generations in 3, 6:
        search = evolve(
            Bits(9), lambda bits: sum(bits) + noise.random(), generations=generations, checkpoint=path
        )
    assert search.generation == 6


def test_verification_costs_at_most_eight_calls_and_only_after_loading(tmp_path):
    candidates = []

    def record_call(bits):
        candidates.append(bits)
        return sum(bits)

    search = evolve(Bits(30), record_call, generations=2, seed=1).run(record_call, generations=3)
    assert len(candidates) == search.calls
    search.save(tmp_path / "run.json")
    resumed = Search.load(tmp_path / "run.json", Bits(30)).run(record_call, generations=4)
    assert 0 < len(candidates) - resumed.calls <= 8
