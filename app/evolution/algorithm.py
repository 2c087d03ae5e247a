"""The genetic algorithm's driver, as ask and tell. Python's `evolve`, the genetic fit and autopilot use it.

The driver owns selection, replacement, restarts, the best individual so far and the stop criteria. Its caller
builds and scores the offspring. It reads no clock, and its state is plain data that the caller can store.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction

from ..mapping.codons import derive_batch_seed
from .config import GeneticConfig
from .population import (
    OffspringSpec,
    Population,
    SizeFunction,
    count_offspring,
    plan_offspring,
    replace_population,
)
from .scores import MAX_EXACT_INTEGER, Score

# Builds and scores the offspring of some specifications. It may omit children that failed.
type BreedFunction[T] = Callable[[list[OffspringSpec[T]]], tuple[Sequence[T], Sequence[Score]]]


@dataclass(frozen=True)
class SearchState[T]:
    """A search between two generations. The best individual and the counts persist across restarts."""

    population: Population[T] = field(default_factory=Population)
    best_individual: T | None = None
    best_fitness: Score = -math.inf
    generation_count: int = 0
    evaluation_count: int = 0
    stagnant_generations: int = 0  # since `best_fitness` last improved
    restart_count: int = 0


@dataclass(frozen=True)
class StopCriteria:
    """A search stops when it reaches any one of these limits."""

    max_generations: float = math.inf
    max_evaluations: float = math.inf  # never exceeded: a generation that would exceed it is not started
    max_stagnant_generations: float = math.inf
    time_limit_seconds: float = math.inf
    target_fitness: Score = math.inf
    # Whether a Fraction that rounds to `target_fitness` reaches it. The float 0.1 exceeds Fraction(1, 10).
    is_target_rounded: bool = False

    def is_target_reached(self, fitness: Score) -> bool:
        """Return whether `fitness` is at least `target_fitness`."""
        if self.is_target_rounded and isinstance(fitness, Fraction) and abs(fitness) < MAX_EXACT_INTEGER:
            return float(fitness) >= self.target_fitness
        return fitness >= self.target_fitness


class GeneticAlgorithm[T]:
    """A generational genetic algorithm over individuals of type T, which maximises fitness.

    The same configuration, state and scores always give the same search.
    """

    def __init__(
        self,
        config: GeneticConfig,
        state: SearchState[T] | None = None,
        *,
        count_codons: SizeFunction[T] | None = None,
        on_generation: Callable[[SearchState[T]], None] | None = None,
        seed_suffix: str = "/",
    ):
        """Start a search, or continue from `state`.

        `count_codons` measures an individual, for parsimony and `restart_evaluations_per_codon`.
        `on_generation` receives each new state before it replaces `self.state`, so if it is interrupted,
        the search is unchanged. `seed_suffix` follows the seed of each restart, which keeps that seed
        distinct from those of the previous population's members.
        """
        self.config = config
        self.state = state or SearchState[T]()
        self._count_codons, self._on_generation, self._seed_suffix = count_codons, on_generation, seed_suffix
        self._get_size = count_codons if config.use_parsimony else None

    def ask(self) -> list[OffspringSpec[T]]:
        """Return the parents and the seed of each child of the next generation. The state is unchanged."""
        state = self.get_starting_state()
        seed = derive_batch_seed(self.config.seed, state.restart_count) + self._seed_suffix
        return plan_offspring(state.population, self.config, seed, self._get_size)

    def tell(self, offspring: Sequence[T], fitness: Sequence[Score]) -> SearchState[T]:
        """Complete the generation with `offspring` and their `fitness`, and return the new state."""
        previous = self.get_starting_state()
        population = replace_population(previous.population, self.config, offspring, fitness, self._get_size)
        has_improved = population.best_fitness > previous.best_fitness
        state = SearchState(
            population,
            *self._choose_best(population, previous.best_individual, previous.best_fitness),
            generation_count=previous.generation_count + 1,
            evaluation_count=previous.evaluation_count + len(offspring),
            stagnant_generations=0 if has_improved else previous.stagnant_generations + 1,
            restart_count=previous.restart_count,
        )
        if self._on_generation:
            self._on_generation(state)
        self.state = state
        return state

    def run_generations(
        self,
        breed: BreedFunction[T],
        stop: StopCriteria | None = None,
        get_elapsed_seconds: Callable[[], float] = lambda: 0.0,
    ) -> Iterator[SearchState[T]]:
        """Ask, `breed` and tell, yielding each new state, until `stop` is reached or iteration ceases."""
        while not (stop and self.is_finished(stop, get_elapsed_seconds())):
            yield self.tell(*breed(self.ask()))

    def is_finished(self, stop: StopCriteria, elapsed_seconds: float) -> bool:
        """Return whether `stop` forbids another generation. The first generation is always allowed."""
        state = self.get_starting_state()
        return state.generation_count > 0 and (
            state.generation_count >= stop.max_generations
            or state.stagnant_generations >= stop.max_stagnant_generations
            or elapsed_seconds >= stop.time_limit_seconds
            or stop.is_target_reached(state.best_fitness)
            or state.evaluation_count + count_offspring(state.population, self.config) > stop.max_evaluations
        )

    def compute_progress(self, stop: StopCriteria, elapsed_seconds: float) -> float:
        """Return the largest fraction of any limit in `stop` that is used, which is 1 only when finished."""
        if self.is_finished(stop, elapsed_seconds):
            return 1.0
        return max(
            self.state.generation_count / stop.max_generations,
            self.state.evaluation_count / stop.max_evaluations,
            self.state.stagnant_generations / stop.max_stagnant_generations,
            elapsed_seconds / stop.time_limit_seconds,
        )

    def get_starting_state(self) -> SearchState[T]:
        """Return the state that the next generation starts from: without members if a restart is due."""
        if self._is_restart_due():
            return replace(self.state, population=Population(), restart_count=self.state.restart_count + 1)
        return self.state

    def rank_members(self) -> list[tuple[T, Score]]:
        """Return each member of the current population with its fitness, best first."""
        population = self.state.population
        indexes = population.rank_indexes(self._get_size)
        return [(population.members[index], population.fitness[index]) for index in indexes]

    def replace_fitness(self, best_fitness: Score, fitness: Sequence[Score]) -> None:
        """Replace the scores of the best individual and of the members, after the objective has changed."""
        population = replace(self.state.population, fitness=fitness, stagnant_generations=0)
        best_individual, best_fitness = self._choose_best(
            population, self.state.best_individual, best_fitness
        )
        self.state = replace(
            self.state,
            population=population,
            best_individual=best_individual,
            best_fitness=best_fitness,
            stagnant_generations=0,
        )

    def _choose_best(
        self, population: Population[T], incumbent: T | None, incumbent_fitness: Score
    ) -> tuple[T | None, Score]:
        """Return the better of `incumbent` and the best member of `population`, with its fitness."""
        fitness = population.best_fitness
        wins_tie = self.config.replace_best_on_tie and fitness == incumbent_fitness
        if population.members and (fitness > incumbent_fitness or wins_tie):
            index = population.rank_indexes(self._get_size)[0]
            return population.members[index], population.fitness[index]
        return incumbent, incumbent_fitness

    def _is_restart_due(self) -> bool:
        """Return whether the population has stagnated for too long, or has lost all its members."""
        config, population = self.config, self.state.population
        if not population.members:
            return population.generation_count > 0
        if 0 < config.restart_after_generations <= population.stagnant_generations:
            return True
        if not (config.restart_evaluations_per_codon and self._count_codons):
            return False
        # A long chromosome has more choices to try, so it rarely reaches this threshold.
        threshold = config.restart_evaluations_per_codon * max(self._count_codons(population.best), 1)
        return population.stagnant_generations * config.population_size >= threshold
