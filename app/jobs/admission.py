"""Load policy for a shared server: measuring load, limiting each user's tasks, and speculative work."""

import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from typing import Any

from ..settings import get_worker_count
from .executor import Executor

IDLE_LOAD, OVERLOAD = 0.2, 0.35  # thresholds, in tasks per core
LOAD_AVERAGE_SECONDS = 5  # the time constant of the load average


class LoadMonitor:
    """Measures the load of the process pool that reports to it.

    A monitor that no pool reports to is always idle. A single-user server uses one, because that user's
    work competes with nobody else's.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._unfinished: set[Future[Any]] = set()
        self._average = 0.0, time.monotonic()  # the average count of busy workers, and when it was computed

    @property
    def load(self) -> float:
        """The number of queued and running tasks, or the average of busy workers if that is higher."""
        return max(len(self._unfinished), self._get_load_average())

    @property
    def is_overloaded(self) -> bool:
        """Whether optional work should be skipped."""
        return self.load / get_worker_count() > OVERLOAD

    @property
    def is_idle(self) -> bool:
        """Whether there is capacity for speculative work."""
        return self.load / get_worker_count() < IDLE_LOAD

    def add_task(self, future: Future[Any]) -> None:
        """Count the task of `future` until it is done."""
        self._unfinished.add(future)
        future.add_done_callback(self._unfinished.discard)

    def exclude_task(self, future: Future[Any]) -> None:
        """Stop counting the task of `future`. Its run time still enters the load average when it is done."""
        self._unfinished.discard(future)

    def record_busy_time(self, busy_seconds: float) -> None:
        """Add a task that has just occupied a worker for `busy_seconds` to the load average."""
        with self._lock:
            increment = min(busy_seconds / LOAD_AVERAGE_SECONDS, 1)
            self._average = self._get_load_average() + increment, time.monotonic()

    def _get_load_average(self) -> float:
        average, computed_at = self._average
        return average * math.exp((computed_at - time.monotonic()) / LOAD_AVERAGE_SECONDS)


class BoundedExecutor(Executor):
    """Keeps at most `max_task_count` tasks in a shared `executor`, so that one user cannot occupy it all."""

    def __init__(self, executor: Executor, max_task_count: int):
        self._executor, self.max_task_count = executor, max_task_count
        self._semaphore = threading.Semaphore(max_task_count)

    @property
    def window_size(self) -> int:
        return self._executor.window_size

    def submit[T](
        self, function: Callable[..., T], *args: Any, timeout_seconds: float | None = None
    ) -> Future[T]:
        """Block until fewer than `max_task_count` tasks are unfinished, then submit `function(*args)`."""
        self._semaphore.acquire()
        return self._submit_acquired(function, args, timeout_seconds)

    def try_submit[T](self, function: Callable[..., T], *args: Any) -> Future[T] | None:
        """Submit `function(*args)`, or return None if `submit` would block."""
        if not self._semaphore.acquire(blocking=False):
            return None
        return self._submit_acquired(function, args, None)

    def close(self) -> None:
        """Do nothing: the underlying executor is shared."""

    def _submit_acquired[T](
        self, function: Callable[..., T], args: tuple[Any, ...], timeout_seconds: float | None
    ) -> Future[T]:
        try:
            future = self._executor.submit(function, *args, timeout_seconds=timeout_seconds)
        except BaseException:
            self._semaphore.release()
            raise
        future.add_done_callback(lambda _: self._semaphore.release())
        return future


class SpeculativeExecutor(Executor):
    """Runs work on `executor` whose result may never be needed.

    Until `commit` is called, `load_monitor` does not count its tasks and `close` cancels them.
    """

    def __init__(self, executor: Executor, load_monitor: LoadMonitor):
        self._executor, self._load_monitor = executor, load_monitor
        self._is_closed = self._is_committed = False
        self._unfinished: set[Future[Any]] = set()

    def submit[T](
        self, function: Callable[..., T], *args: Any, timeout_seconds: float | None = None
    ) -> Future[T]:
        if self._is_closed:
            raise CancelledError
        future = self._executor.submit(function, *args, timeout_seconds=timeout_seconds)
        self._unfinished.add(future)
        future.add_done_callback(self._unfinished.discard)
        if not self._is_committed:
            self._load_monitor.exclude_task(future)
        return future

    def commit(self) -> None:
        """Mark the work as needed: later tasks count as load, and `close` has no effect."""
        self._is_committed = True

    def close(self) -> None:
        """Unless committed, cancel the queued tasks and make `submit` raise CancelledError."""
        if not self._is_committed:
            self._is_closed = True
            for future in self._unfinished.copy():
                future.cancel()
