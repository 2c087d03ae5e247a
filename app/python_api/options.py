"""The keyword arguments of `Search` and `evolve`: their static types, and their conversion and validation.

evolution/config.py defines the options' defaults and bounds, and docs/python.md explains each name.
"""

import math
from collections.abc import Collection, Mapping
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, SupportsFloat, TypedDict

from ..errors import InputError
from ..evolution.algorithm import StopCriteria
from ..evolution.config import SEARCH_PRESET, GeneticConfig, Option
from ..evolution.scores import Score, convert_score
from ..grammar.source import suggest_name
from ..settings import check_limit

DEFAULT_MAX_GENERATIONS = 100  # for a run with no limit other than a target


class SearchOptions(TypedDict, total=False):
    """The options of SEARCH_PRESET, written out for type checkers."""

    seed: str | int
    minimise: bool
    population: int
    elites: int
    distinct_elites: bool
    selection: str
    tournament_size: int
    parsimony: bool
    patience: int
    crossover: str
    crossover_probability: float
    crossover_points: int
    mutation: str
    mutation_probability: float
    strength: float
    codon_probability: float
    start_size: int
    max_size: int
    cache: bool
    retries: int


class RunLimits(TypedDict, total=False):
    """The public names of the stop criteria of one run."""

    generations: int
    evaluations: int
    stalled: int
    seconds: float
    target: SupportsFloat


class EvolveOptions(SearchOptions, RunLimits):
    """The keyword arguments of `evolve`."""


def create_search_config(options: Mapping[str, Any]) -> GeneticConfig:
    """Validate `options`, which is keyed by public name, and fill in the defaults."""
    if limit_names := sorted(options.keys() & RunLimits.__annotations__.keys()):
        raise InputError(f"{limit_names[0]!r} is a limit of one run. Give it to run() or evolve().")
    check_option_names(options, SEARCH_PRESET.options)
    values = {name: _convert_value(SEARCH_PRESET.options[name], value) for name, value in options.items()}
    population_size = values.get("population", SEARCH_PRESET.defaults["population"])
    check_limit("max_search_population", population_size, "members in a population")
    scaled_defaults = {
        "elites": population_size // 2,
        "tournament_size": max(2, min(population_size // 8, SEARCH_PRESET.defaults["tournament_size"])),
    }
    return SEARCH_PRESET.create_config(scaled_defaults | values, replace_best_on_tie=True)


def create_stop_criteria(limits: Mapping[str, Any], fitness_sign: int) -> StopCriteria:
    """Validate `limits`, which is keyed by public name. The target is multiplied by `fitness_sign`."""
    check_option_names(limits, RunLimits.__annotations__)
    values: dict[str, Any] = {
        name: _require_number(name, value) for name, value in limits.items() if value is not None
    }
    target = values.pop("target", fitness_sign * math.inf)
    for name, value in values.items():
        if value <= 0:
            raise InputError(f"{name!r} must be above 0, got {limits[name]}.")
    return StopCriteria(
        max_generations=values.get("generations", math.inf if values else DEFAULT_MAX_GENERATIONS),
        max_evaluations=values.get("evaluations", math.inf),
        max_stagnant_generations=values.get("stalled", math.inf),
        time_limit_seconds=values.get("seconds", math.inf),
        target_fitness=fitness_sign * target,
        is_target_rounded=isinstance(limits.get("target"), float) and not target.is_integer(),
    )


def check_option_names(names: Collection[str], valid_names: Collection[str]) -> None:
    """Raise InputError, with a suggestion, for the first of `names` that is not in `valid_names`."""
    for name in names:
        if name not in valid_names:
            hint = suggest_name(name, valid_names) or f"The options are: {', '.join(valid_names)}."
            raise InputError(f"Unknown option {name!r:.40}. {hint}")


def require_integer(name: str, value: Any, minimum: float | None = None) -> int:
    """Return `value` as an int. Raise InputError for the parameter `name` if it is not one, or too small."""
    if not isinstance(value, Integral) or (minimum is not None and int(value) < minimum):
        bound = "" if minimum is None else f" of at least {minimum}"
        raise InputError(f"{name!r} must be an integer{bound}, got {value!r:.40}.")
    return int(value)


def _require_number(name: str, value: Any) -> Score:
    if not isinstance(value, Real | Decimal) or value != value:
        raise InputError(f"{name!r} must be a number, got {value!r:.40}.")
    return convert_score(value)


def _convert_value(option: Option, value: Any) -> Any:
    """Return `value` as the option's built-in type, so that a NumPy scalar can be stored as JSON."""
    if option.value_type is int:
        return require_integer(option.name, value, option.minimum)
    if option.value_type is bool and value not in (True, False):
        raise InputError(f"{option.name!r} must be True or False, got {value!r:.40}.")
    if option.value_type is float:
        option.check_value(_require_number(option.name, value))  # before float(), which could overflow
    return option.value_type(value)
