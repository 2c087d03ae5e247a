"""The `/lessons` routes."""

import json

import pytest
import svgarden
from svgarden.library import knapsack


def get_codon_origins(api, **probabilities):
    demo = api.post("/lessons/gradients", json=probabilities).raise_for_status().json()
    return [[codon["origin"] for codon in child["codons"]] for child in demo["children"]]


def test_each_probability_decides_where_codons_come_from(api):
    assert get_codon_origins(api, mutation=0, crossover=0) == [["mother"] * 8] * 6
    assert get_codon_origins(api, mutation=1, crossover=0) == [["mutation"] * 8] * 6
    for child in get_codon_origins(api, mutation=0, crossover=1):
        assert (child[0], child[-1]) == ("mother", "father")
        assert child == sorted(child, reverse=True)


@pytest.mark.parametrize("selection", ["tournament", "roulette", "sus"])
def test_a_run_matches_the_python_api(api, selection):
    response = api.post("/lessons/runs", json={"problem": "knapsack", "selection": selection, "seed": 4})
    *reports, end = map(json.loads, response.text.splitlines())
    search = svgarden.evolve(
        svgarden.Bits(7),
        knapsack.score,
        population=6,
        patience=10,
        selection=selection,
        seed=4,
        target=51,
        evaluations=1_000,
    )
    assert [report["mean"] for report in reports] == [row.mean for row in search.history]
    assert [report["champion"] for report in reports if "champion" in report][-1]["bits"] == search.best
    assert end == {"solved": True}


def test_an_invalid_request_is_rejected(api):
    assert api.post("/lessons/gradients", json={"mutation": 2}).status_code == 422
    assert api.post("/lessons/runs", json={"problem": "chess"}).status_code == 422
