"""Iterates over the results of a long batch of tasks in constant memory."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future
from typing import Any

from ..errors import SvgardenError
from ..settings import get_worker_count
from .executor import Executor, get_result_or_error


def map_lazily[T](
    executor: Executor,
    function: Callable[..., T],
    argument_tuples: Iterable[tuple[Any, ...]],
    timeout_seconds: float | None = None,
) -> Generator[T | SvgardenError]:
    """Yield what `executor.map` would return, holding at most `executor.window_size` results.

    Closing the generator cancels the pending tasks.
    """
    pending, window_size = deque[Future[T]](), executor.window_size
    try:
        for args in argument_tuples:
            pending.append(executor.submit(function, *args, timeout_seconds=timeout_seconds))
            while pending and (pending[0].done() or len(pending) >= window_size):
                yield get_result_or_error(pending.popleft())
        while pending:
            yield get_result_or_error(pending.popleft())
    finally:
        for future in pending:
            future.cancel()


def iterate_results[T](futures: Iterable[Future[T]]) -> Iterator[T]:
    """Yield the results of `futures` in order, raising the first error.

    `futures` must submit lazily: it is advanced only enough to keep every local worker busy.
    """
    pending, max_pending_count = deque[Future[T]](), 2 * get_worker_count()
    for future in futures:
        pending.append(future)
        if len(pending) > max_pending_count:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
