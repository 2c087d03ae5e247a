"""The classic chromosome encodings. Each is a one-line grammar of integers with a decoder."""

import json
import math
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from functools import lru_cache
from hashlib import sha256
from itertools import accumulate
from operator import xor
from typing import Any

from ..errors import InputError
from ..grammar.loader import read_grammar
from ..grammar.values import CODON_COUNT
from ..mapping.derivation import Derivation
from ..mapping.mapper import Mapper
from ..settings import check_limit
from .options import require_integer
from .search_space import SearchSpace

EXPECTED_MUTATED_GENES = 1.5  # per mutation, in encodings whose adjacent gene values are unrelated


class Encoding[T](SearchSpace[list[T]]):
    """A chromosome of `gene_count` codons, each read as `codon mod value_count`.

    `identity` hashes the instance attributes by name, so renaming one invalidates saved searches.
    """

    def __init__(self, gene_count: int, value_count: int):
        self._genes, self._values = require_integer("length", gene_count, 1), value_count
        check_limit("max_genes", gene_count, "genes in a chromosome")

    @abstractmethod
    def _decode_genes(self, genes: list[int]) -> list[T]:
        """Return the list that `genes` encodes."""

    def map(self, codons: Sequence[int]) -> list[T]:
        """Return the list that `codons` encodes."""
        return self.decode(self.mapper.map(codons))

    @property
    def mapper(self) -> Mapper:
        return _build_mapper(self._genes, self._values)

    @property
    def default_options(self) -> dict[str, Any]:
        return {"crossover": "two-point", "mutation": "gene"}

    @property
    def identity(self) -> str:
        # An item that is not plain data is hashed by its class, since its repr can differ between processes.
        fields = json.dumps(vars(self), default=lambda item: type(item).__name__, skipkeys=True)
        return f"{type(self).__name__} {sha256(fields.encode()).hexdigest()[:24]}"

    def decode(self, derivation: Derivation) -> list[T]:
        return self._decode_genes(_parse_genes(derivation))


class Bits(Encoding[int]):
    """A list of 0s and 1s."""

    def __init__(self, length: int):
        super().__init__(length, 2)

    def _decode_genes(self, genes: list[int]) -> list[int]:
        return genes


class Gray(Encoding[int]):
    """Integers from 0 to 2**bits - 1, each in Gray code, where neighbouring values are one bit apart."""

    def __init__(self, length: int, bits: int):
        self.bits = require_integer("bits", bits, 1)
        super().__init__(require_integer("length", length, 1) * self.bits, 2)

    def _decode_genes(self, genes: list[int]) -> list[int]:
        words = (genes[offset : offset + self.bits] for offset in range(0, len(genes), self.bits))
        return [int("".join(map(str, accumulate(word, xor))), 2) for word in words]


class Integers(Encoding[int]):
    """Integers from `low` to `high`, both included."""

    def __init__(self, length: int, low: int, high: int):
        self.low = require_integer("low", low)
        value_count = require_integer("high", high, self.low) - self.low + 1
        if value_count > CODON_COUNT:
            raise InputError(
                f"'low' to 'high' must span at most {CODON_COUNT:,} values, got {low} to {high}. Use Gray."
            )
        super().__init__(length, value_count)

    def _decode_genes(self, genes: list[int]) -> list[int]:
        return [self.low + gene for gene in genes]


class Floats(Encoding[float]):
    """Numbers from `low` to `high`, both included, in 2**32 even steps."""

    def __init__(self, length: int, low: float = 0.0, high: float = 1.0):
        if not 0 <= high - low < math.inf:
            raise InputError(f"'low' and 'high' must be finite and in that order, got {low} and {high}.")
        self.low, self.high = float(low), float(high)
        super().__init__(length, CODON_COUNT)

    def _decode_genes(self, genes: list[int]) -> list[float]:
        span = self.high - self.low
        return [min(self.low + span * (gene / (CODON_COUNT - 1)), self.high) for gene in genes]


class _ItemEncoding[T](Encoding[T]):
    """An encoding whose genes refer to `items`, so a mutation resamples a gene."""

    items: list[T]

    @property
    def default_options(self) -> dict[str, Any]:
        probability = min(0.5, EXPECTED_MUTATED_GENES / self._genes)
        return {"crossover": "two-point", "mutation": "codon", "codon_probability": probability}


class Indexes[T](_ItemEncoding[T]):
    """A list of `length` of `items`, selected by index. An item may repeat."""

    def __init__(self, length: int, items: Iterable[T]):
        self.items = _require_items(items)
        super().__init__(length, len(self.items))

    def _decode_genes(self, genes: list[int]) -> list[T]:
        return [self.items[gene] for gene in genes]


class Permutation[T](_ItemEncoding[T]):
    """All the items, sorted by a codon each, so that no crossover can lose or repeat one."""

    def __init__(self, items: Iterable[T]):
        self.items = _require_items(items)
        super().__init__(len(self.items), CODON_COUNT)

    def _decode_genes(self, genes: list[int]) -> list[T]:
        return [self.items[index] for index in _argsort(genes)]

    def get_phenotype(self, derivation: Derivation) -> str:
        return str(_argsort(_parse_genes(derivation)))


@lru_cache(maxsize=64)
def _build_mapper(gene_count: int, value_count: int) -> Mapper:
    return Mapper(read_grammar(f"genes : ' ' (0..{value_count - 1} ' '){{{gene_count}}};", "genes.ebnf"))


def _parse_genes(derivation: Derivation) -> list[int]:
    return [*map(int, derivation.text.split())]


def _argsort(keys: list[int]) -> list[int]:
    return sorted(range(len(keys)), key=keys.__getitem__)


def _require_items[T](items: Iterable[T]) -> list[T]:
    if isinstance(items, set | frozenset) or not isinstance(items, Iterable):
        raise InputError(f"'items' must have a fixed order, as a list or a range has, got {items!r:.40}.")
    if not (item_list := list(items)):
        raise InputError("'items' must contain at least one item, got none.")
    return item_list
