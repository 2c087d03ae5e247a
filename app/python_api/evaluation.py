"""Calls the user's fitness function, in this process or in worker processes, and the user's callback."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pickle import PicklingError, loads
from typing import Any, SupportsFloat

from ..errors import InputError
from ..evolution.scores import Score, convert_score
from .options import require_integer

type Fitness[T] = Callable[[T], SupportsFloat]
type BatchScorer[T] = Callable[[Sequence[T]], list[SupportsFloat]]

CHUNKS_PER_WORKER = 4  # in each generation, which balances round trips against waiting for a slow chunk

_worker_fitness: Fitness[Any]  # set once in each worker process


@contextmanager
def open_scorer[T](fitness: Fitness[T], worker_count: int) -> Iterator[BatchScorer[T]]:
    """Yield a function that applies `fitness` to a list of candidates, in `worker_count` processes."""
    if not callable(fitness):
        raise InputError(f"'fitness' must be callable, got {fitness!r:.40}.")
    if require_integer("workers", worker_count, 1) == 1:
        yield lambda candidates: [_call_fitness(fitness, candidate) for candidate in candidates]
        return

    # loky sends lambdas and a notebook's functions by value, and never runs the caller's script again.
    from loky import ProcessPoolExecutor
    from loky.backend.reduction import dumps

    try:
        pickled_fitness = bytes(dumps(fitness))
    except (PicklingError, TypeError) as error:
        raise InputError(
            f"The fitness function cannot be sent to other processes: {error}. "
            "Create that object inside the function, or use workers=1."
        ) from None
    pool = ProcessPoolExecutor(worker_count, initializer=_initialise_worker, initargs=(pickled_fitness,))
    try:
        yield lambda candidates: list(
            pool.map(
                _score_in_worker,
                candidates,
                chunksize=math.ceil(len(candidates) / worker_count / CHUNKS_PER_WORKER) or 1,
            )
        )
    finally:
        pool.shutdown(kill_workers=True)


def require_score(score: Any) -> Score:
    """Return the user's `score` as a Score. Raise InputError if it is not one real number."""
    try:
        return convert_score(score)
    except TypeError, ValueError:
        pass
    hint = " Does the function lack a return?" if score is None else ""
    raise InputError(f"A fitness must be one number, got {score!r:.60}.{hint}")


def run_callback(callback: Callable[..., object] | None, *arguments: Any) -> bool:
    """Call `callback` with `arguments`, and return whether it raised StopIteration.

    Its return value is ignored, because a progress bar's `update` sometimes returns True.
    """
    try:
        if callback:
            callback(*arguments)
    except StopIteration:
        return True
    return False


def _call_fitness[T](fitness: Fitness[T], candidate: T) -> SupportsFloat:
    try:
        return fitness(candidate)
    except Exception as error:
        error.add_note(f"The fitness function was given {candidate!r:.300}")
        raise


def _initialise_worker(pickled_fitness: bytes) -> None:
    global _worker_fitness
    _worker_fitness = loads(pickled_fitness)


def _score_in_worker(candidate: Any) -> SupportsFloat:
    return _call_fitness(_worker_fitness, candidate)
