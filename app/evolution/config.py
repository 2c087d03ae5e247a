"""The genetic algorithm's configuration, and the presets that expose it as public options.

Python's `evolve`, the options of `svgarden fit` and the fields of `POST /fits` all take their names,
defaults, bounds and help from here. The command imports this module at start-up, so its imports are light.
"""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

from ..errors import InputError

if TYPE_CHECKING:
    from .operators.registry import OperatorConfig

SELECTION_NAMES = ("tournament", "roulette", "sus")
CROSSOVER_NAMES = ("tree", "subtree", "middle", "one-point", "two-point", "multi-point")
MUTATION_NAMES = ("tree", "subtree", "gene", "codon")
METRIC_NAMES = ("squared", "distance")


def check_choice(name: str, value: str, choices: Collection[str]) -> None:
    """Raise InputError unless `value`, given for the option `name`, is one of `choices`."""
    if value not in choices:
        raise InputError(f"{name!r} must be one of {', '.join(choices)}, got {value!r:.40}.")


def check_range(name: str, value: float | None, minimum: float, maximum: float = math.inf) -> None:
    """Raise InputError unless `value` is None, or finite and from `minimum` to `maximum` inclusive."""
    if value is not None and not (minimum <= value <= maximum and value < math.inf):
        bounds = f"from {minimum} to {maximum}" if maximum < math.inf else f"of at least {minimum}"
        raise InputError(f"{name!r} must be a number {bounds}, got {value!s:.40}.")


class Option:
    """The public name, value type, help text and valid values of one GeneticConfig field."""

    def __init__(
        self,
        name: str,
        value_type: type,
        help: str,
        minimum: float | None = None,
        maximum: float = math.inf,
        choices: tuple[str, ...] = (),
    ):
        self.name, self.value_type = name, value_type
        self.minimum, self.maximum, self.choices = minimum, maximum, choices
        self.help = f"{help}: {', '.join(choices[:-1])} or {choices[-1]}" if choices else help

    def check_value(self, value: Any) -> None:
        """Raise InputError if `value` is not among the choices or is out of bounds."""
        if self.choices:
            check_choice(self.name, value, self.choices)
        elif self.minimum is not None:
            check_range(self.name, value, self.minimum, self.maximum)


def _define_option(default: Any, *arguments: Any, **keywords: Any) -> Any:
    """Return a dataclass field with `default`, whose metadata is `Option(*arguments, **keywords)`."""
    return field(default=default, metadata={"option": Option(*arguments, **keywords)})


@dataclass(frozen=True, kw_only=True)
class GeneticConfig:
    """Every parameter of a genetic search. An invalid value raises InputError with its public name."""

    seed: str = _define_option("", "seed", str, "Text that determines every random choice")
    minimise: bool = _define_option(False, "minimise", bool, "Whether lower fitness is better")

    # Selection and replacement
    population_size: int = _define_option(50, "population", int, "Members in each generation", 1)
    elite_count: int | None = _define_option(
        None, "elites", int, "Best members that are copied unchanged to the next generation", 0
    )
    # With distinct elites, variants of one good individual cannot displace all the others.
    use_distinct_elites: bool = _define_option(
        False, "distinct_elites", bool, "Whether every elite must have a different fitness"
    )
    selection: str = _define_option("tournament", "selection", str, "Selection", choices=SELECTION_NAMES)
    tournament_size: int = _define_option(4, "tournament_size", int, "Members in each tournament", 1)
    use_parsimony: bool = _define_option(
        False, "parsimony", bool, "Whether shorter chromosomes win ties and are selected more often"
    )
    replace_best_on_tie: bool = False  # whether a later individual of equal fitness becomes the best so far

    # Restarts. Both have the public name `patience`, and a preset exposes only one of them.
    restart_after_generations: int = _define_option(
        0, "patience", int, "Restart after this many generations without improvement. 0 means never", 0
    )
    restart_evaluations_per_codon: float = _define_option(
        0.0,
        "patience",
        float,
        "Restart after this many evaluations per codon (not generations) without improvement. 0 means never",
        0,
    )

    # Offspring construction
    crossover: str = _define_option("tree", "crossover", str, "Crossover", choices=CROSSOVER_NAMES)
    crossover_probability: float = _define_option(
        0.7, "crossover_probability", float, "Probability that a child has two parents", 0, 1
    )
    crossover_point_count: int = _define_option(
        4, "crossover_points", int, "Cut points in a multi-point crossover", 1
    )
    mutation: str = _define_option("tree", "mutation", str, "Mutation", choices=MUTATION_NAMES)
    mutation_probability: float = _define_option(
        0.9, "mutation_probability", float, "Probability that a child is mutated", 0, 1
    )
    mutation_strength: float = _define_option(
        0.1, "strength", float, "Strength of a tree mutation, from 0 to 1", 0, 1
    )
    codon_probability: float = _define_option(
        0.02, "codon_probability", float, "Probability that a codon mutation replaces each codon", 0, 1
    )
    max_initial_size: int | None = _define_option(
        None, "start_size", int, "Maximum count of recursive choices in a first-generation member", 1
    )
    max_size: int = _define_option(200, "max_size", int, "Maximum count of recursive choices in a child", 1)

    # Evaluation in a Python search
    use_cache: bool = _define_option(True, "cache", bool, "Whether each phenotype is scored only once")
    max_duplicate_retries: int = _define_option(
        0, "retries", int, "Times that a child whose score is cached is mutated again", 0
    )

    # Evaluation and stop criteria in a photo fit. Any of the three maximums replaces the fit's `effort`.
    metric: str = _define_option("squared", "metric", str, "Error of a pixel in RGB", choices=METRIC_NAMES)
    max_render_count: int | None = _define_option(
        None, "renders", int, "Stop after rendering this many pictures", 1
    )
    max_generations: int | None = _define_option(
        None, "generations", int, "Stop after this many generations", 1
    )
    max_stagnant_generations: int | None = _define_option(
        None, "stalled", int, "Stop after this many generations without improvement", 1
    )
    target_rmse: float = _define_option(0.0, "good_enough", float, "Stop early at this RMSE", 0)

    def __post_init__(self) -> None:
        for field_name, option in _OPTIONS.items():
            option.check_value(getattr(self, field_name))
        if self.get_elite_count() >= self.population_size:
            raise InputError(
                f"'elites' must be less than 'population' ({self.population_size}), got {self.elite_count}."
            )

    def get_elite_count(self) -> int:
        """Return `elite_count`, or a sixth of the population if it is None."""
        return round(self.population_size / 6) if self.elite_count is None else self.elite_count

    def create_operator_config(self) -> OperatorConfig:
        """Return the crossover and mutation operators that this configuration selects."""
        from .operators.registry import OperatorConfig

        return OperatorConfig(
            crossover=self.crossover,
            crossover_probability=self.crossover_probability,
            crossover_points=self.crossover_point_count,
            mutation=self.mutation,
            mutation_probability=self.mutation_probability,
            strength=self.mutation_strength,
            codon_probability=self.codon_probability,
            start_size=self.max_initial_size,
        )


_OPTIONS: dict[str, Option] = {
    config_field.name: config_field.metadata["option"]
    for config_field in fields(GeneticConfig)
    if config_field.metadata
}


class Preset:
    """The GeneticConfig fields that one interface exposes as options, with that interface's defaults."""

    def __init__(self, **defaults: Any):
        """`defaults` is keyed by field name, in the order in which the options are listed and stored."""
        self._field_names = {_OPTIONS[field_name].name: field_name for field_name in defaults}
        self.options = {name: _OPTIONS[field_name] for name, field_name in self._field_names.items()}
        self.defaults = {name: defaults[field_name] for name, field_name in self._field_names.items()}

    def create_config(self, options: Mapping[str, Any], **private_fields: Any) -> GeneticConfig:
        """Return the defaults overridden by `options`, which is keyed by public name."""
        values = {self._field_names[name]: value for name, value in {**self.defaults, **options}.items()}
        return GeneticConfig(**values, **private_fields)

    def serialise_config(self, config: GeneticConfig) -> dict[str, Any]:
        """Return the exposed fields of `config` by public name, as saved searches and fits store them."""
        return {name: getattr(config, field_name) for name, field_name in self._field_names.items()}


# Many elites of different fitness preserve the partial solutions that crossover recombines. That diversity
# permits large tournaments, and retrying duplicates permits a low mutation probability.
# benchmarks/classics.py measures these defaults.
SEARCH_PRESET = Preset(
    seed="",
    minimise=False,
    population_size=100,
    elite_count=50,  # half of any population
    use_distinct_elites=True,
    selection="tournament",
    tournament_size=12,  # or an eighth of a smaller population
    use_parsimony=True,
    restart_after_generations=0,
    crossover="tree",
    crossover_probability=0.9,
    crossover_point_count=4,
    mutation="tree",
    mutation_probability=0.3,
    mutation_strength=0.1,
    codon_probability=0.02,
    max_initial_size=20,
    max_size=200,
    use_cache=True,
    max_duplicate_retries=3,
)

# benchmarks/genetic.py measures these defaults.
FIT_PRESET = Preset(
    population_size=20,
    elite_count=None,
    selection="tournament",
    crossover="tree",
    crossover_probability=0.7,
    crossover_point_count=4,
    mutation="tree",
    mutation_probability=0.9,
    mutation_strength=0.1,
    codon_probability=0.02,
    metric="squared",
    restart_evaluations_per_codon=3.0,
    max_render_count=None,
    max_generations=None,
    max_stagnant_generations=None,
    target_rmse=0.0,
)
