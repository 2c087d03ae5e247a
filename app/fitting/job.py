"""The input of a photo fit, which is plain data that can be sent to a worker, and its progress reports."""

from dataclasses import dataclass
from typing import Protocol

from ..design.style import Style
from ..grammar.parameters import ParameterValue
from .options import FitOptions
from .target import TargetImage


@dataclass(frozen=True)
class InitialSolution:
    """An existing design that a fit continues from. Its parameters are the job's, except for `shapes`."""

    parameters: dict[str, ParameterValue]
    codons: list[int]


@dataclass(frozen=True)
class FitJob:
    """A request to find the codons with which `style` best reproduces `target`."""

    style: Style
    target: TargetImage
    options: FitOptions
    initial_solution: InitialSolution | None = None


class FitProgress(Protocol):
    """The best design so far, as the compiled search and the genetic algorithm both report it."""

    @property
    def fraction(self) -> float:
        """The fraction of the search that is complete. It is 1 in the last report and in no other."""

    @property
    def rmse(self) -> float:
        """The design's error, as the search itself measures it."""

    @property
    def parameters(self) -> dict[str, ParameterValue]:
        """Overrides of the job's parameters, since fewer shapes than requested may be placed so far."""

    @property
    def codons(self) -> list[int]:
        """The design's chromosome."""

    @property
    def checkpoint(self) -> bytes:
        """The serialised search state, from which `run_fit` can resume."""
