"""The configuration's validation, and its agreement with the operators, the static types and the manual."""

import math
import re
from typing import get_args

import pytest
from support.server import ROOT
from svgarden.errors import InputError
from svgarden.evolution import config
from svgarden.evolution.config import FIT_PRESET, SEARCH_PRESET
from svgarden.evolution.operators.registry import CROSSOVERS, MUTATIONS
from svgarden.evolution.selection import PROPORTIONAL_SELECTIONS
from svgarden.python_api.options import SearchOptions


def test_the_choices_are_the_implemented_operators():
    assert set(config.CROSSOVER_NAMES) == CROSSOVERS.keys()
    assert set(config.MUTATION_NAMES) == MUTATIONS.keys()
    assert set(config.SELECTION_NAMES) == {"tournament", *PROPORTIONAL_SELECTIONS}


def test_the_static_option_types_match_the_search_preset():
    types = {name: (*get_args(hint), hint)[0] for name, hint in SearchOptions.__annotations__.items()}
    assert types == {name: option.value_type for name, option in SEARCH_PRESET.options.items()}


def test_the_manual_lists_every_fit_option():
    documented = re.findall(r"`--([a-z-]+)`", (ROOT / "docs/genetic.md").read_text(encoding="utf-8"))
    assert {name.replace("-", "_") for name in documented} == FIT_PRESET.options.keys()


def test_patience_has_the_unit_of_its_preset():
    search, fit = (preset.create_config({"patience": 7}) for preset in (SEARCH_PRESET, FIT_PRESET))
    assert (search.restart_after_generations, search.restart_evaluations_per_codon) == (7, 0)
    assert (fit.restart_after_generations, fit.restart_evaluations_per_codon) == (0, 7)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"population": 8, "elites": 8}, r"'elites' must be less than 'population' \(8\), got 8"),
        ({"elites": -1}, "'elites' must be a number of at least 0, got -1"),
        ({"strength": math.nan}, "'strength' must be a number from 0 to 1, got nan"),
        ({"patience": math.inf}, "'patience' must be a number of at least 0, got inf"),
        ({"metric": "sum"}, "'metric' must be one of squared, distance, got 'sum'"),
    ],
)
def test_an_invalid_value_is_reported_under_its_public_name(options, message):
    with pytest.raises(InputError, match=message):
        FIT_PRESET.create_config(options)
