"""The main loop of the compiled search, which fits a shape model to a target image and reports progress."""

import hashlib
import math
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from ...grammar.parameters import ParameterValue
from ...settings import get_worker_count
from .analysis.shape_model import ShapeModel
from .kernel_runner import KernelRunner
from .schedule import (
    SWEEP_COUNTS,
    AnnealingSchedule,
    QualityPreset,
    SweepConfig,
    make_schedule,
    plan_sweep,
    reinitialise_weakest,
)
from .state import ShapeSearchState, ShapeSolution, deserialise_state

REPORT_COUNT = 16  # per search; each repaints the picture once
MAX_REPORT_INTERVAL_SECONDS = 1.0  # in a timed search, so that a pause or Ctrl-C loses little work


@dataclass(frozen=True)
class ShapeSearchProgress:
    """An immutable snapshot of the best solution so far."""

    _model: ShapeModel
    _state: ShapeSearchState

    @property
    def fraction(self) -> float:
        """The search's progress, from 0 to 1."""
        return self._state.progress

    @property
    def rmse(self) -> float:
        """The error as the kernels compute it, from 0 to 255, with the pixels' weights."""
        return self._state.best_rmse

    @property
    def shape_count(self) -> int:
        """The number of shapes in the chromosome."""
        return max(len(self._state.best.shapes), self._model.min_shape_count)

    @property
    def parameters(self) -> dict[str, ParameterValue]:
        """The parameters for mapping `codons`: the model's, with `shapes` lowered if fewer are placed."""
        if self.shape_count == self._model.slot_count:
            return self._model.parameters
        return self._model.parameters | {"shapes": self.shape_count}

    @cached_property
    def codons(self) -> list[int]:
        """The chromosome of the best solution."""
        return self._model.encode_shapes(self._state.best.shapes, self._state.best.background)

    @cached_property
    def checkpoint(self) -> bytes:
        """The serialised state, which `search_shapes` accepts as `start`."""
        return self._state.serialise(self._model)


def search_shapes(
    model: ShapeModel,
    target: NDArray[np.uint8],
    *,
    weights: NDArray[Any] | None = None,
    seed: str,
    quality_preset: QualityPreset = "normal",
    time_limit_seconds: float | None = None,
    start: bytes | Sequence[int] | None = None,
    thread_count: int | None = None,
) -> Iterator[ShapeSearchProgress]:
    """Fit `model` to `target`, yielding at least one snapshot. The last has a `fraction` of 1.

    `start` is a checkpoint of a search with the same arguments, or the codons of a design whose parameters
    differ only in `shapes`. `time_limit_seconds` counts only the search's own time, and overrides
    `quality_preset`.
    """
    _validate_arguments(target, weights, quality_preset, time_limit_seconds)
    schedule = make_schedule(model, target.shape[0] * target.shape[1], quality_preset, time_limit_seconds)
    thread_count = thread_count or get_worker_count()
    with closing(KernelRunner(model, target, weights, schedule.final_scale, thread_count)) as runner:
        state = (
            deserialise_state(start, model)
            if isinstance(start, bytes)
            else _create_initial_state(model, runner, start)
        )
        # Computes the residual, by which new shapes are placed.
        runner.measure_rmse(state.current.shapes, state.current.background)
        while True:
            state = _advance_search(model, runner, schedule, state, seed)
            yield ShapeSearchProgress(model, state)
            if state.progress >= 1:
                return


def _validate_arguments(
    target: NDArray[np.uint8],
    weights: NDArray[Any] | None,
    quality_preset: str,
    time_limit_seconds: float | None,
) -> None:
    if target.ndim != 3 or target.shape[2] != 3 or not target.size:
        raise ValueError(f"target must have the shape (height, width, 3), got {target.shape}.")
    if quality_preset not in SWEEP_COUNTS:
        raise InputError(f"effort must be quick, normal or best, got {quality_preset!r:.40}.")
    if time_limit_seconds is not None and not 0 < time_limit_seconds < math.inf:
        raise InputError(f"seconds must be finite and greater than 0, got {time_limit_seconds}.")
    if weights is not None and (
        weights.shape != target.shape[:2] or not 0 <= weights.min() <= weights.max() < math.inf
    ):
        raise ValueError(f"weights must be finite, non-negative and of shape {target.shape[:2]}.")
    if weights is not None and not weights.any():
        raise InputError("No part of the photo is left to fit: all of it is transparent or out of focus.")


def _create_initial_state(
    model: ShapeModel, runner: KernelRunner, codons: Sequence[int] | None
) -> ShapeSearchState:
    solution = ShapeSolution(*model.decode_codons(codons or []))
    rmse = runner.measure_rmse(solution.shapes, solution.background) if codons else math.inf
    if not codons:
        runner.run_sweep(solution.shapes, solution.background, SweepConfig(), 0)
    return ShapeSearchState(0, 0.0, len(solution.shapes), solution, solution, rmse)


def _advance_search(
    model: ShapeModel, runner: KernelRunner, schedule: AnnealingSchedule, state: ShapeSearchState, seed: str
) -> ShapeSearchState:
    """Run sweeps from `state` until the next report is due, and return the new state."""
    start_time = time.perf_counter()
    next_report_progress = min((math.floor(state.progress * REPORT_COUNT) + 1) / REPORT_COUNT, 1)
    if schedule.time_limit_seconds:
        next_report_progress = min(
            next_report_progress, state.progress + MAX_REPORT_INTERVAL_SECONDS / schedule.time_limit_seconds
        )
    shapes, background = state.current.shapes.copy(), state.current.background.copy()
    sweep_count, progress = state.sweep_count, state.progress
    if progress >= 1:
        return state
    while progress < next_report_progress:
        sweep_count += 1
        if schedule.time_limit_seconds:
            progress = min(
                state.progress + (time.perf_counter() - start_time) / schedule.time_limit_seconds, 1.0
            )
        else:
            progress = min(sweep_count / schedule.sweep_count, 1.0)
        config = plan_sweep(schedule, progress, state.initial_shape_count, shapes)
        digest = hashlib.sha256(f"{sweep_count}:{seed}".encode(errors="surrogatepass")).digest()
        rng = np.random.PCG64(int.from_bytes(digest))
        shapes = reinitialise_weakest(shapes, config, rng)
        runner.run_sweep(shapes, background, config, int(rng.random_raw()))

    solution, rmse = ShapeSolution(shapes, background), runner.measure_rmse(shapes, background)
    state = replace(state, sweep_count=sweep_count, progress=progress, current=solution)
    if rmse <= state.best_rmse or len(state.best.shapes) < model.min_shape_count:
        return replace(state, best=solution, best_rmse=rmse)
    return state
