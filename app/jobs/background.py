"""Low-priority workers for long jobs, separate from the workers that serve requests."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from typing import Any

from ..errors import ConflictError, SvgardenError
from .executor import CLOSED_MESSAGE, Executor
from .factory import create_batch_executor

NICENESS = 19
CANCEL_TIMEOUT_SECONDS = 1.0  # for a cancelled task to finish, before its process is replaced
TASK_TIMEOUT_SECONDS = 86_400.0


class BackgroundExecutor:
    """One process that `warm_up` prepares for `run`, and a pool for `map` that starts on first use.

    If a Dask scheduler is configured, both run on the cluster.
    """

    def __init__(self, warm_up: Callable[[], object]):
        self._warm_up = warm_up
        self._lock = threading.Lock()
        self._is_closed = False
        self._pool: Executor | None = None
        self._start_warm_executor()

    @property
    def is_warm(self) -> bool:
        """Whether `warm_up` has finished."""
        return self._warm_up_future.done()

    def run[T](self, cancel_event: threading.Event, function: Callable[..., T], *args: Any) -> T:
        """Return `function(*args)` from the warm process. Raise ConflictError if `cancel_event` stops it."""
        future: Future[T] = self._warm_executor.submit(
            _run_at_low_priority, function, *args, timeout_seconds=TASK_TIMEOUT_SECONDS
        )
        while not wait([future], CANCEL_TIMEOUT_SECONDS).done:
            if cancel_event.is_set() and future.cancel():
                raise ConflictError("The task was cancelled.")
            if cancel_event.is_set():
                with self._lock:
                    self._warm_executor.close()
                    if not self._is_closed:
                        self._start_warm_executor()
        return future.result()

    def map[T](
        self,
        function: Callable[..., T],
        argument_tuples: Iterable[tuple[Any, ...]],
        timeout_seconds: float | None = None,
    ) -> list[T | SvgardenError]:
        """As `Executor.map`, on the low-priority pool."""
        with self._lock:
            if self._is_closed:
                raise ConflictError(CLOSED_MESSAGE)
            executor = self._pool = self._pool or create_batch_executor()
        return executor.map(
            _run_at_low_priority, [(function, *args) for args in argument_tuples], timeout_seconds
        )

    def shut_down_pool(self) -> None:
        """Stop the pool to free its memory. The next `map` restarts it."""
        with self._lock:
            if self._pool:
                self._pool.close()
            self._pool = None

    def close(self) -> None:
        """Stop the warm process and the pool."""
        with self._lock:
            self._is_closed = True
            self._warm_executor.close()
        self.shut_down_pool()

    def _start_warm_executor(self) -> None:
        self._warm_executor = create_batch_executor(1)
        self._warm_up_future = self._warm_executor.submit(
            _run_at_low_priority, self._warm_up, timeout_seconds=TASK_TIMEOUT_SECONDS
        )


def _run_at_low_priority[T](function: Callable[..., T], *args: Any) -> T:
    """Return `function(*args)`. Sets the niceness per task, because a restarted worker has the default."""
    os.nice(max(0, NICENESS - os.nice(0)))
    return function(*args)
