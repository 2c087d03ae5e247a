"""The `ParallelMap` protocol, through which a search uses worker processes without importing `jobs`."""

import math
import time
from collections.abc import Callable, Iterable
from itertools import takewhile
from typing import Any, Protocol

from ..errors import SvgardenError

BATCH_CPU_SECONDS = 0.1  # CPU time after which a batch starts no further task and releases its worker


class ParallelMap(Protocol):
    """Calls `function` with each of `argument_tuples`. The result of a failed task is its error."""

    def __call__[T](
        self,
        function: Callable[..., T],
        argument_tuples: Iterable[tuple[Any, ...]],
        timeout_seconds: float | None = None,
    ) -> list[T | SvgardenError]: ...


def map_in_process[T](
    function: Callable[..., T],
    argument_tuples: Iterable[tuple[Any, ...]],
    timeout_seconds: float | None = None,
) -> list[T | SvgardenError]:
    """Implement ParallelMap sequentially in this process, where `timeout_seconds` cannot be enforced."""
    results: list[T | SvgardenError] = []
    for arguments in argument_tuples:
        try:
            results.append(function(*arguments))
        except SvgardenError as error:
            results.append(error)
    return results


def make_batched_map(parallel_map: ParallelMap, worker_count: int) -> ParallelMap:
    """Wrap `parallel_map` so that it sends at most `worker_count` batches.

    Tasks of a batch that fails, or that are not started within BATCH_CPU_SECONDS, are resubmitted singly.
    """

    def map_in_batches[T](
        function: Callable[..., T],
        argument_tuples: Iterable[tuple[Any, ...]],
        timeout_seconds: float | None = None,
    ) -> list[T | SvgardenError]:
        results: dict[int, T | SvgardenError] = {}
        if len(tasks := list(argument_tuples)) > worker_count:
            starts = range(0, len(tasks), size := math.ceil(len(tasks) / worker_count))
            batches = parallel_map(
                _run_batch, [(function, tasks[offset : offset + size]) for offset in starts], timeout_seconds
            )
            for start, batch_results in zip(starts, batches, strict=True):
                results.update(enumerate(batch_results, start) if isinstance(batch_results, list) else ())
        pending_indexes = [index for index in range(len(tasks)) if index not in results]
        pending_results = parallel_map(function, [tasks[index] for index in pending_indexes], timeout_seconds)
        results.update(zip(pending_indexes, pending_results, strict=True))
        return [results[index] for index in range(len(tasks))]

    return map_in_batches


def _run_batch[T](function: Callable[..., T], tasks: list[tuple[Any, ...]]) -> list[T | SvgardenError]:
    """Return the results of the leading `tasks` that start within BATCH_CPU_SECONDS."""
    deadline = time.process_time() + BATCH_CPU_SECONDS
    return map_in_process(function, takewhile(lambda _: time.process_time() < deadline, tasks))
