"""Builds one generation's offspring for a Python search, and finds those whose fitness is not cached."""

from collections.abc import Sequence
from hashlib import blake2b
from random import Random
from typing import Any

from ..design.deadlines import DERIVE_OPERATION
from ..evolution.config import GeneticConfig
from ..evolution.population import OffspringSpec
from ..evolution.scores import Score
from ..jobs.deadline import map_with_deadline
from ..mapping.derivation import Derivation
from ..mapping.mapper import Mapper
from .search_space import SearchSpace


class OffspringBatch:
    """The offspring of one generation, between `Search.ask` and `Search.tell`."""

    def __init__(
        self,
        specs: Sequence[OffspringSpec[Derivation]],
        space: SearchSpace[Any],
        mapper: Mapper,
        config: GeneticConfig,
        cache: dict[str, Score],
    ):
        """Build a child for each of `specs`. `cache` holds fitness by phenotype hash."""
        self._space, self._mapper, self._operators = space, mapper, config.create_operator_config()
        self._use_cache, self._cache = config.use_cache, cache if config.use_cache else {}
        self._max_retries = config.max_duplicate_retries if config.mutation_probability else 0
        self._rng = Random(specs[0].seed)  # shared, since seeding takes as long as mapping a small child
        self._keys: list[str] = []
        self.offspring: list[Derivation] = []
        self.unscored: dict[str, Derivation] = {}  # by cache key
        self.retry_count = 0
        map_with_deadline(DERIVE_OPERATION, self._add_child, specs)

    def complete_scores(self, scores: Sequence[Score]) -> list[Score]:
        """Cache `scores`, one for each unscored child, and return the fitness of all the offspring."""
        self._cache.update(zip(self.unscored, scores, strict=True))
        return [self._cache[key] for key in self._keys]

    def _add_child(self, spec: OffspringSpec[Derivation]) -> None:
        """Build the child of `spec`. A duplicate adds no information, so it is mutated again."""
        operators, mapper = self._operators, self._mapper
        if spec.parents:
            child = operators.apply_operators(mapper, spec.parents, self._rng)
        else:
            child = operators.create_offspring(mapper, (), spec.seed)
        remaining_retries = self._max_retries
        while (key := self._compute_key(child)) in self.unscored or key in self._cache:
            if not remaining_retries:
                break
            self.retry_count, remaining_retries = self.retry_count + 1, remaining_retries - 1
            child = operators.mutate(mapper, child, self._rng)
        else:
            self.unscored[key] = child
        self._keys.append(key)
        self.offspring.append(child)

    def _compute_key(self, child: Derivation) -> str:
        """Return the hash of the phenotype of `child`, or with the cache off a key that is always new."""
        if not self._use_cache:
            return str(len(self.offspring))
        phenotype = self._space.get_phenotype(child)
        return blake2b(phenotype.encode(errors="surrogatepass"), digest_size=12).hexdigest()
