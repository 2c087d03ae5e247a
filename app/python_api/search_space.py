"""The base class of what a Python search explores: a grammar's designs, or an encoding such as `Bits`."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from ..mapping.derivation import Derivation
from ..mapping.mapper import Mapper


class SearchSpace[T](ABC):
    """Maps chromosomes to the values of type T that a fitness function receives."""

    input_paths: tuple[Path, ...] = ()  # the files that it was read from, which no output may replace

    @property
    @abstractmethod
    def mapper(self) -> Mapper:
        """The mapper from codons to derivations."""

    @property
    @abstractmethod
    def default_options(self) -> dict[str, Any]:
        """The search options, by public name, that this space uses unless the caller overrides them."""

    @property
    @abstractmethod
    def identity(self) -> str:
        """A key that is equal in every process, with which a saved search verifies its space."""

    @abstractmethod
    def decode(self, derivation: Derivation) -> T:
        """Return the value that a fitness function receives for `derivation`."""

    def get_phenotype(self, derivation: Derivation) -> str:
        """Return a cache key that is equal for derivations that a fitness function cannot distinguish."""
        return derivation.text
