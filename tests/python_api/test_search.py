"""`Search` and `evolve`: seeding, limits, caching, checkpoints, workers and error messages."""

import json
import math
import os
import threading

import pytest
import svgarden
from svgarden import Bits, Search, SvgardenError, evolve

SUMS = svgarden.parse("<e> ::= <e>+<e> | <n>\n<n> ::= 1 | 5 | 25")
OPTIONS = {"population": 20, "seed": 7}


def compute_error(design):
    return abs(sum(map(int, design.text.split("+"))) - 117)


def get_outcome(search):
    return search.history, [(member.codons, score) for member, score in search.population]


def test_it_minimises_to_a_target_and_the_best_is_an_ordinary_chromosome():
    search = evolve(SUMS, compute_error, minimise=True, target=0, seed=1)
    assert (search.best_fitness, compute_error(search.best)) == (0, 0)
    assert SUMS.map(search.best.codons).text == search.best.text
    assert search.history[0].worst > search.history[0].mean > search.history[0].best >= 0


def test_a_seed_repeats_a_run_and_an_unseeded_run_reports_its_seed():
    first, second = (evolve(SUMS, compute_error, generations=4, population=20) for _ in range(2))
    repeated = evolve(SUMS, compute_error, generations=4, population=20, seed=first.options["seed"])
    assert get_outcome(repeated) == get_outcome(first) != get_outcome(second)


def test_ask_and_tell_is_the_same_search():
    search = Search(SUMS, **OPTIONS)
    for _ in range(5):
        assert [child.text for child in search.ask()] == [child.text for child in search.ask()]
        search.tell(map(compute_error, search.ask()))
    assert get_outcome(search) == get_outcome(evolve(SUMS, compute_error, generations=5, **OPTIONS))


def test_no_phenotype_is_scored_twice_unless_the_cache_is_off():
    for cache in True, False:
        candidates = []
        search = evolve(
            Bits(3), lambda bits, candidates=candidates: candidates.append(bits) or 1, cache=cache, **OPTIONS
        )
        assert search.calls == len(candidates) == (8 if cache else search.evaluations)


def test_each_limit_ends_a_run():
    assert evolve(Bits(30), sum, evaluations=55, **OPTIONS).evaluations == 50
    assert evolve(Bits(30), len, stalled=3, **OPTIONS).generation == 4
    assert evolve(Bits(30), sum, seconds=1e-9, **OPTIONS).generation == 1
    assert evolve(Bits(3), sum, target=4, **OPTIONS).generation == 100


def test_a_callback_sees_each_generation_and_stops_only_by_raising_stop_iteration():
    def stop_after_second_generation(search):
        if search.generation == 2:
            raise StopIteration
        return True

    assert evolve(Bits(30), sum, callback=stop_after_second_generation, **OPTIONS).generation == 2


def test_duplicates_are_mutated_again_and_counted():
    without_retries, with_retries = (
        evolve(Bits(16), sum, generations=15, retries=count, **OPTIONS).history[-1] for count in (0, 3)
    )
    assert without_retries.evaluations == with_retries.evaluations
    assert without_retries.retries == 0 < with_retries.retries
    assert without_retries.calls < with_retries.calls


def test_the_best_survives_a_restart():
    search = evolve(Bits(8), sum, patience=2, generations=20, **OPTIONS)
    assert search.evaluations > 20 + 19 * 10
    assert search.best_fitness == sum(search.best) == max(row.best for row in search.history)


@pytest.mark.parametrize("options", [{}, {"patience": 1}, {"crossover": "tree", "mutation": "tree"}])
def test_a_saved_search_resumes_to_the_same_result(tmp_path, options):
    options = options | OPTIONS | {"minimise": True}
    partial = evolve(SUMS, compute_error, generations=4, **options)
    partial.ask()
    partial.save(tmp_path / "run.json")
    assert json.loads((tmp_path / "run.json").read_text())["options"]["seed"] == "7"
    resumed = Search.load(tmp_path / "run.json", SUMS).run(compute_error, generations=9)
    assert get_outcome(resumed) == get_outcome(evolve(SUMS, compute_error, generations=9, **options))


def test_a_checkpoint_survives_an_interruption(tmp_path):
    path, calls = tmp_path / "run.json", iter(range(100))

    def interrupt_at_call_40(design):
        if next(calls) == 40:
            raise KeyboardInterrupt
        return compute_error(design)

    with pytest.raises(KeyboardInterrupt):
        evolve(SUMS, interrupt_at_call_40, generations=9, checkpoint=path, **OPTIONS)
    assert 1 < Search.load(path, SUMS).generation < 9
    resumed = evolve(SUMS, compute_error, generations=9, checkpoint=path, **OPTIONS)
    assert get_outcome(resumed) == get_outcome(evolve(SUMS, compute_error, generations=9, **OPTIONS))
    with pytest.raises(SvgardenError, match="saved with seed='7'"):
        evolve(SUMS, compute_error, checkpoint=path, seed=8)
    with pytest.raises(SvgardenError, match="another grammar"):
        Search.load(path, Bits(3))


def test_a_checkpoint_never_replaces_an_unrelated_file(tmp_path):
    (path := tmp_path / "notes.json").write_text("[1]")
    with pytest.raises(SvgardenError, match="not a search"):
        evolve(Bits(3), sum, checkpoint=path)
    assert path.read_text() == "[1]"


def test_a_lambda_runs_in_other_processes_with_the_same_result():
    parent_pid = os.getpid()
    score_in_worker = lambda design: len(design.text) * (os.getpid() != parent_pid)  # noqa: E731
    parallel = evolve(SUMS, score_in_worker, workers=2, generations=4, **OPTIONS)
    assert get_outcome(parallel) == get_outcome(
        evolve(SUMS, lambda design: len(design.text), generations=4, **OPTIONS)
    )


@pytest.mark.parametrize("workers", [1, 2])
def test_a_fitness_functions_own_error_names_its_candidate(workers):
    with pytest.raises(ZeroDivisionError) as raised:
        evolve(Bits(1), lambda bits: 1 / bits[0], workers=workers, **OPTIONS)
    assert "given [0]" in raised.value.__notes__[0]


@pytest.mark.parametrize("minimise", [False, True])
def test_nan_is_the_worst_in_both_directions(minimise):
    search = evolve(Bits(2), lambda bits: 5 if bits == [1, 0] else math.nan, minimise=minimise, **OPTIONS)
    assert (search.best, search.best_fitness, search.history[-1].mean) == ([1, 0], 5, 5)


@pytest.mark.parametrize(
    ("operation", "message"),
    [
        (lambda: evolve(Bits(3), sum, minimize=True), "Did you mean 'minimise'"),
        (lambda: evolve(Bits(3), sum, population=2.5), "must be an integer"),
        (lambda: evolve(Bits(3), sum, population=10**9), "SVGARDEN_MAX_SEARCH_POPULATION"),
        (lambda: evolve(Bits(3), sum, generations=0), "above 0"),
        (lambda: evolve(Bits(3), sum, evaluations=5), "at least 'population'"),
        (lambda: evolve(Bits(3), sum, selection="best"), "tournament"),
        (lambda: evolve("geometric", sum), r"load\(\)"),
        (lambda: evolve(Bits(3), lambda bits: None), "lack a return"),
        (lambda: evolve(Bits(3), lambda bits: "1"), "one number"),
        (lambda: evolve(Bits(3), lambda _, lock=threading.Lock(): 1, workers=2), "cannot be sent"),  # noqa: B008
        (lambda: Search(Bits(3)).tell([1]), r"Call ask\(\)"),
        (lambda: Search(Bits(3), generations=5), r"Give it to run\(\)"),
        (lambda: Search(Bits(3)).best, "Nothing has been scored"),
    ],
)
def test_invalid_input_has_a_specific_message(operation, message):
    with pytest.raises(SvgardenError, match=message):
        operation()
