"""The interface that the local process pool, the Dask client and their wrappers implement."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from typing import Any, Self

from ..errors import SvgardenError, UnavailableError
from ..settings import get_worker_count

CLOSED_MESSAGE = "The workers have been shut down."


class Executor(ABC):
    """Runs functions in other processes. Thread-safe. Functions, arguments and results must be picklable."""

    @abstractmethod
    def submit[T](
        self, function: Callable[..., T], *args: Any, timeout_seconds: float | None = None
    ) -> Future[T]:
        """Schedule `function(*args)` and return its future.

        `timeout_seconds` is CPU time, counted from when a worker starts the task. It defaults to the
        `render_seconds` setting.
        """

    def run[T](self, function: Callable[..., T], *args: Any, timeout_seconds: float | None = None) -> T:
        """Submit `function(*args)`, wait for it, and return its result or raise its error."""
        return self.submit(function, *args, timeout_seconds=timeout_seconds).result()

    def map[T](
        self,
        function: Callable[..., T],
        argument_tuples: Iterable[tuple[Any, ...]],
        timeout_seconds: float | None = None,
    ) -> list[T | SvgardenError]:
        """Call `function` with each of `argument_tuples`, and return each result or error, in order."""
        results, pending = [], deque[Future[T]]()
        for args in argument_tuples:
            pending.append(self.submit(function, *args, timeout_seconds=timeout_seconds))
            while pending and pending[0].done():  # so that a long batch fails as soon as the cluster is lost
                results.append(get_result_or_error(pending.popleft()))
        return results + [get_result_or_error(future) for future in pending]

    @abstractmethod
    def close(self) -> None:
        """Release the executor's resources without waiting for unfinished tasks."""

    @property
    def window_size(self) -> int:
        """The number of submitted tasks that keeps every worker busy."""
        return 4 * get_worker_count()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def get_result_or_error[T](future: Future[T]) -> T | SvgardenError:
    """Wait for `future`, and return its result or the SvgardenError that its task raised."""
    try:
        return future.result()
    except UnavailableError:  # not caused by the task, so a search must not count it against a design
        raise
    except SvgardenError as error:
        return error
