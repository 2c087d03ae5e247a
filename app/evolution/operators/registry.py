"""The operators by their public names, and the configuration that applies them to create offspring."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random

from ...errors import InputError
from ...mapping.derivation import Derivation
from ...mapping.mapper import Mapper
from .context_free import cross_subtrees, mutate_subtree
from .crossover import cross_at_middle, cross_at_points, cross_trees
from .mutation import mutate_codons, mutate_genes, mutate_tree


@dataclass(frozen=True)
class OperatorConfig:
    """Which operators create offspring, and how often. The field names are those of the public options."""

    crossover: str = "tree"
    crossover_probability: float = 0.7
    crossover_points: int = 4  # for "multi-point"
    mutation: str = "tree"
    mutation_probability: float = 0.9  # that an offspring is mutated at all
    strength: float = 0.1  # for "tree" mutation
    codon_probability: float = 0.02  # for "codon" mutation
    locked: frozenset[str] = frozenset()  # traits that the "tree" operators do not change
    start_size: int | None = None  # individuals with no parent get a growth limit from 1 to this

    def __post_init__(self) -> None:
        for field_name, operators in ("crossover", CROSSOVERS), ("mutation", MUTATIONS):
            if (name := getattr(self, field_name)) not in operators:
                raise InputError(
                    f"There is no {field_name} named {name!r:.40}. Choose from: {', '.join(operators)}."
                )
        for name in "crossover_probability", "mutation_probability", "strength", "codon_probability":
            if not 0 <= getattr(self, name) <= 1:
                raise InputError(
                    f"The {name.replace('_', ' ')} must be from 0 to 1, not {getattr(self, name)}."
                )
        if self.crossover_points < 1:
            raise InputError(f"crossover_points must be at least 1, not {self.crossover_points}.")

    def create_offspring(self, mapper: Mapper, parents: Sequence[Derivation], seed: str) -> Derivation:
        """Apply the operators to one or two `parents`, seeded by `seed`. With no parents, map `seed`."""
        if not parents:
            if self.start_size:
                mapper = mapper.with_growth_limit(Random(seed).randint(1, self.start_size))
            return mapper.map_seed(seed)
        return self.apply_operators(mapper, parents, Random(seed))

    def apply_operators(self, mapper: Mapper, parents: Sequence[Derivation], rng: Random) -> Derivation:
        """Cross `parents` if they differ, then mutate the result, each with its configured probability."""
        offspring = parents[0]
        if offspring is not parents[-1] and rng.random() < self.crossover_probability:
            offspring = CROSSOVERS[self.crossover](self, mapper, offspring, parents[-1], rng)
        if rng.random() < self.mutation_probability:
            offspring = MUTATIONS[self.mutation](self, mapper, offspring, rng)
        return offspring

    def mutate(self, mapper: Mapper, parent: Derivation, rng: Random) -> Derivation:
        """Apply the configured mutation to `parent`, whatever `mutation_probability` is."""
        return MUTATIONS[self.mutation](self, mapper, parent, rng)


CROSSOVERS: dict[str, Callable[[OperatorConfig, Mapper, Derivation, Derivation, Random], Derivation]] = {
    "tree": lambda config, mapper, first, second, rng: cross_trees(mapper, first, second, rng, config.locked),
    "subtree": lambda _, mapper, first, second, rng: (
        cross_subtrees(mapper, first, second, rng) or cross_trees(mapper, first, second, rng)
    ),
    "middle": lambda _, mapper, first, second, rng: cross_at_middle(mapper, first, second, rng),
    "one-point": lambda _, mapper, first, second, rng: cross_at_points(mapper, first, second, rng, 1),
    "two-point": lambda _, mapper, first, second, rng: cross_at_points(mapper, first, second, rng, 2),
    "multi-point": lambda config, mapper, first, second, rng: cross_at_points(
        mapper, first, second, rng, config.crossover_points
    ),
}
MUTATIONS: dict[str, Callable[[OperatorConfig, Mapper, Derivation, Random], Derivation]] = {
    "tree": lambda config, mapper, parent, rng: mutate_tree(
        mapper, parent, rng, config.strength, config.locked
    ),
    "subtree": lambda config, mapper, parent, rng: (
        mutate_subtree(mapper, parent, rng) or mutate_tree(mapper, parent, rng, config.strength)
    ),
    "gene": lambda _, mapper, parent, rng: mutate_genes(mapper, parent, rng),
    "codon": lambda config, mapper, parent, rng: mutate_codons(mapper, parent, rng, config.codon_probability),
}
