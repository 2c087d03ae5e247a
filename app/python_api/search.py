"""`Search` and `evolve`: the genetic algorithm for Python programs, by fitness function or by ask and tell.

evolution/algorithm.py drives the search. This module adds scoring, statistics and saving to a file.
"""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any, SupportsFloat, Unpack

from ..design.batch import generate_seed
from ..design.files import check_output_path
from ..errors import ConflictError, InputError
from ..evolution.algorithm import GeneticAlgorithm, SearchState
from ..evolution.config import SEARCH_PRESET
from ..evolution.population import OffspringSpec
from ..evolution.scores import Score, compute_mean_and_deviation, replace_nan
from ..mapping.derivation import Derivation
from .checkpoints import SavedSearch, deserialise_search, read_checkpoint, serialise_search, write_checkpoint
from .designs import FilePath
from .evaluation import BatchScorer, Fitness, open_scorer, require_score, run_callback
from .offspring import OffspringBatch
from .options import (
    EvolveOptions,
    RunLimits,
    SearchOptions,
    check_option_names,
    create_search_config,
    create_stop_criteria,
)
from .rescoring import find_score_mismatch, is_different_function
from .search_space import SearchSpace
from .statistics import Statistics

CHECKPOINT_INTERVAL_SECONDS = 10


class Search[T]:
    """A genetic search of `space`. The same space, options and scores always give the same search."""

    def __init__(self, space: SearchSpace[T], **options: Unpack[SearchOptions]):
        _check_space(space)
        explicit_options = {name: value for name, value in options.items() if value is not None}
        config = create_search_config({"seed": generate_seed(), **space.default_options, **explicit_options})
        self.space = space
        self.options: Mapping[str, Any] = SEARCH_PRESET.serialise_config(config)
        self.history: list[Statistics] = []
        self._algorithm = GeneticAlgorithm(
            config, count_codons=_count_codons, on_generation=self._record_generation
        )
        self._mapper = space.mapper.with_growth_limit(config.max_size)
        self._sign = -1 if config.minimise else 1  # the driver always maximises
        self._cache: dict[str, Score] = {}
        self._pending_batch: OffspringBatch | None = None  # built by `ask`, and not yet scored
        self._verified_fitness: Fitness[T] | None = None  # known to reproduce the stored scores

    @property
    def best(self) -> T:
        """The best individual of any generation so far."""
        return self.space.decode(self._require_best()[0])

    @property
    def best_fitness(self) -> Score:
        """The fitness of `best`."""
        return self._sign * self._require_best()[1]

    @property
    def population(self) -> list[tuple[T, Score]]:
        """Each current member with its fitness, best first."""
        ranked = self._algorithm.rank_members()
        return [(self.space.decode(member), self._sign * fitness) for member, fitness in ranked]

    @property
    def generation(self) -> int:
        """The count of generations scored."""
        return len(self.history)

    @property
    def evaluations(self) -> int:
        """The count of children scored, whether from the cache or not."""
        return self.history[-1].evaluations if self.history else 0

    @property
    def calls(self) -> int:
        """The count of evaluations that called the fitness function."""
        return self.history[-1].calls if self.history else 0

    def ask(self) -> list[T]:
        """Return the next generation's children whose fitness is not yet known. There may be none."""
        return self._prepare_candidates(self._algorithm.ask())

    def tell(self, scores: Iterable[SupportsFloat]) -> Statistics:
        """Complete the generation with `scores`, one for each child from `ask`. NaN is the worst."""
        self._algorithm.tell(*self._complete_batch(scores))
        return self.history[-1]

    def run(
        self,
        fitness: Fitness[T],
        *,
        workers: int = 1,
        callback: Callable[[Search[T]], object] | None = None,
        checkpoint: FilePath | None = None,
        **limits: Unpack[RunLimits],
    ) -> Search[T]:
        """Continue until one of `limits` is reached, or `callback` raises StopIteration after a generation.

        `fitness` runs in `workers` processes. The search is saved periodically to the file `checkpoint`.
        """
        return self._run_to_limit(fitness, workers, callback, checkpoint, limits, allow_new_fitness=True)

    def save(self, path: FilePath) -> None:
        """Write the whole search to `path` as JSON, except its space and its fitness function."""
        check_output_path(Path(path), self.space.input_paths)
        write_checkpoint(Path(path), self._serialise())

    @classmethod
    def load(cls, path: FilePath, space: SearchSpace[T]) -> Search[T]:
        """Return the search of `space` saved in `path`, which continues exactly as it would have."""
        _check_space(space)
        stored = read_checkpoint(Path(path), space.identity)
        try:
            return cls._deserialise(space, stored)
        except KeyError, TypeError, ValueError, ZeroDivisionError:
            raise InputError(f"The search in {path} is damaged.") from None

    def __reduce__(self) -> tuple[Any, ...]:
        return self._deserialise, (self.space, self._serialise())

    def __repr__(self) -> str:
        best = ""
        if self.history:
            score = self.best_fitness  # an int can exceed the float range
            best = f", best fitness {Decimal(score) if isinstance(score, int) else score:.6g}"
        return f"<Search: {self.generation} generations, {self.evaluations:,} evaluations{best}>"

    def _run_to_limit(
        self,
        fitness: Fitness[T],
        worker_count: int,
        callback: Callable[[Search[T]], object] | None,
        checkpoint: FilePath | None,
        limits: RunLimits,
        allow_new_fitness: bool,
    ) -> Search[T]:
        """Implement `run`. Unless `allow_new_fitness`, `fitness` must reproduce the stored scores."""
        stop, population_size = create_stop_criteria(limits, self._sign), self.options["population"]
        if not self.history and stop.max_evaluations < population_size:
            raise InputError(
                f"'evaluations' must be at least 'population' ({population_size}), "
                f"got {limits['evaluations']}."
            )
        if checkpoint:
            check_output_path(Path(checkpoint), self.space.input_paths)
        start_time = save_time = time.monotonic()
        with open_scorer(fitness, worker_count) as score_batch:
            if self.history and fitness != self._verified_fitness:
                self._refresh_scores(score_batch, None if allow_new_fitness else checkpoint)
            self._verified_fitness = fitness

            def breed(specs: list[OffspringSpec[Derivation]]) -> tuple[list[Derivation], list[Score]]:
                return self._complete_batch(score_batch(self._prepare_candidates(specs)))

            try:
                for _ in self._algorithm.run_generations(breed, stop, lambda: time.monotonic() - start_time):
                    is_save_due = time.monotonic() - save_time > CHECKPOINT_INTERVAL_SECONDS
                    if checkpoint and (self.generation == 1 or is_save_due):
                        self.save(checkpoint)
                        save_time = time.monotonic()
                    if run_callback(callback, self):
                        break
            finally:
                if checkpoint and self.history:
                    self.save(checkpoint)
        return self

    def _prepare_candidates(self, specs: list[OffspringSpec[Derivation]]) -> list[T]:
        """Build the offspring of `specs`, unless they are already pending, and decode the unscored ones."""
        if self._pending_batch is None:
            config = self._algorithm.config
            self._pending_batch = OffspringBatch(specs, self.space, self._mapper, config, self._cache)
        return [self.space.decode(child) for child in self._pending_batch.unscored.values()]

    def _complete_batch(self, scores: Iterable[SupportsFloat]) -> tuple[list[Derivation], list[Score]]:
        """Return the pending offspring and their fitness, given the `scores` of the unscored ones."""
        batch = self._require_pending_batch()
        fitness = self._convert_scores(scores)
        if len(fitness) != len(batch.unscored):
            raise InputError(
                f"'scores' must have one value for each child from ask() ({len(batch.unscored)}), "
                f"got {len(fitness)}."
            )
        return batch.offspring, batch.complete_scores(fitness)

    def _record_generation(self, state: SearchState[Derivation]) -> None:
        """Append the statistics of the new `state` to `history`, and release the pending batch."""
        batch = self._require_pending_batch()
        members, fitness = state.population.members, state.population.fitness
        mean, standard_deviation = compute_mean_and_deviation([self._sign * score for score in fitness])
        row = Statistics(
            generation=state.generation_count,
            evaluations=state.evaluation_count,
            calls=self.calls + len(batch.unscored),
            retries=(self.history[-1].retries if self.history else 0) + batch.retry_count,
            best=self._sign * state.best_fitness,
            mean=mean,
            deviation=standard_deviation,
            worst=self._sign * min(fitness),
            distinct=len(set(map(self.space.get_phenotype, members))),
            mean_codons=sum(map(_count_codons, members)) / len(members),
        )
        self._pending_batch = None
        self.history.append(row)

    def _refresh_scores(self, score_batch: BatchScorer[T], checkpoint: FilePath | None) -> None:
        """Replace stored scores that `score_batch` does not reproduce.

        With `checkpoint`, which was resumed implicitly, a different deterministic function is an error.
        """

        def score_members(members: Sequence[Derivation]) -> list[Score]:
            return replace_nan(self._convert_scores(score_batch([*map(self.space.decode, members)])))

        best_individual, best_fitness = self._require_best()
        population = self._algorithm.state.population
        mismatch = find_score_mismatch(best_individual, best_fitness, population, score_members)
        if mismatch is None:
            return
        if checkpoint and self.options["cache"] and is_different_function(mismatch, score_members):
            raise InputError(
                f"{checkpoint} was saved with another fitness function: this one gives a stored member "
                "a different score. For a new search, name another file. To continue with this function, "
                "use Search.load(path, space).run(fitness)."
            )
        best_fitness, *fitness = score_members([best_individual, *population.members])
        self._algorithm.replace_fitness(best_fitness, fitness)
        self._cache, self._pending_batch = {}, None

    def _convert_scores(self, scores: Iterable[SupportsFloat]) -> list[Score]:
        """Return the user's `scores` as the driver's fitness, where higher is better."""
        return [self._sign * require_score(score) for score in scores]

    def _require_best(self) -> tuple[Derivation, Score]:
        state = self._algorithm.state
        if state.best_individual is None:
            raise ConflictError("Nothing has been scored yet. Call run(), or ask() and tell().")
        return state.best_individual, state.best_fitness

    def _require_pending_batch(self) -> OffspringBatch:
        if self._pending_batch is None:
            raise ConflictError("There are no children to score. Call ask() before each tell().")
        return self._pending_batch

    def _serialise(self) -> dict[str, Any]:
        state = self._algorithm.state
        return serialise_search(
            SavedSearch(self.space.identity, self.options, state, self.history, self._cache)
        )

    @classmethod
    def _deserialise(cls, space: SearchSpace[T], stored: dict[str, Any]) -> Search[T]:
        saved = deserialise_search(stored, space.mapper)
        search = cls(space, **saved.options)
        search._algorithm.state, search.history, search._cache = saved.state, saved.history, saved.cache
        return search


def evolve[T](
    space: SearchSpace[T],
    fitness: Fitness[T],
    *,
    workers: int = 1,
    callback: Callable[[Search[T]], object] | None = None,
    checkpoint: FilePath | None = None,
    **options: Unpack[EvolveOptions],
) -> Search[T]:
    """Create a Search of `space` and run it with `fitness`. If the file `checkpoint` exists, resume from it.

    `options` holds both the options of `Search` and the limits of `Search.run`.
    """
    check_option_names(options, EvolveOptions.__annotations__)
    search_options: Any = {name: value for name, value in options.items() if value is not None}
    limits: Any = {
        name: search_options.pop(name) for name in RunLimits.__annotations__ if name in search_options
    }
    search = Search(space, **search_options)
    if checkpoint and Path(checkpoint).exists():
        requested, search = search.options, Search.load(checkpoint, space)
        for name in search_options:
            if requested[name] != search.options[name]:
                raise InputError(
                    f"{checkpoint} was saved with {name}={search.options[name]!r}, not {requested[name]!r}. "
                    "For a new search, name another file."
                )
    return search._run_to_limit(fitness, workers, callback, checkpoint, limits, allow_new_fitness=False)


def _check_space(space: object) -> None:
    if not isinstance(space, SearchSpace):
        raise InputError(
            f"'space' must be a grammar from load() or parse(), or an encoding such as Bits, "
            f"got {space!r:.40}."
        )


def _count_codons(member: Derivation) -> int:
    return len(member.codons)
