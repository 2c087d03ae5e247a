"""A CPU time limit for Python code that runs in the calling thread, for the command and the library.

A watchdog thread samples the caller's CPU clock and raises an asynchronous exception in it. That needs no
signal handler and no check in the limited code. Native code is interrupted only when it returns, so
rendering belongs in a worker process. The watchdog exits when no call is active.
"""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterable

from ..errors import LimitError
from ..settings import get_settings, get_variable_name

POLL_SECONDS = 0.05
RETRY_SECONDS = 1.0  # of CPU time before the next interrupt, since a finaliser can swallow one


class _Interrupt(BaseException):
    """Not an Exception, so that the limited code's handlers do not catch it."""


class _Call:
    """One limited call, with its thread and its limit of `seconds` of CPU time."""

    __slots__ = ("expires_at", "is_expired", "seconds", "thread_id")

    def __init__(self, seconds: float):
        self.seconds, self.thread_id, self.is_expired = seconds, threading.get_ident(), False
        self.expires_at: float | None = None  # on the thread's CPU clock; set by the watchdog's next poll


class _Watchdog:
    """Polls the active calls from a daemon thread, and interrupts those that have expired."""

    def __init__(self) -> None:
        self.reset_state()

    def reset_state(self) -> None:
        self._lock, self._calls, self._is_running = threading.Lock(), set[_Call](), False

    def add_call(self, call: _Call) -> None:
        with self._lock:
            self._calls.add(call)
            if not self._is_running:
                threading.Thread(target=self._poll_calls, name="svgarden-deadline", daemon=True).start()
                self._is_running = True

    def remove_call(self, call: _Call) -> None:
        """After this returns, no interrupt is pending for `call`."""
        with self._lock:
            self._calls.discard(call)
            if call.is_expired:
                _set_async_exception(call.thread_id, None)

    def _poll_calls(self) -> None:
        while True:
            time.sleep(POLL_SECONDS)
            with self._lock:
                if not self._calls:
                    self._is_running = False
                    return
                for call in self._calls:
                    _check_call(call)


_watchdog = _Watchdog()
os.register_at_fork(after_in_child=_watchdog.reset_state)


def run_with_deadline[T](operation: str, function: Callable[[], T], scale: float = 1) -> T:
    """Return `function()`. Raise LimitError naming `operation` after `scale` * `render_seconds` CPU time."""
    return map_with_deadline(operation, lambda _: function(), [None], scale)[0]


def map_with_deadline[A, T](
    operation: str, function: Callable[[A], T], arguments: Iterable[A], scale: float = 1
) -> list[T]:
    """As `run_with_deadline`, with a separate deadline for each item of `arguments`."""
    call, results = _Call(scale * get_settings().render_seconds), []
    try:
        try:
            _watchdog.add_call(call)
            for argument in arguments:
                call.expires_at = None
                results.append(function(argument))
        finally:
            _watchdog.remove_call(call)
    except BaseException as error:
        _watchdog.remove_call(call)  # the exception may have been raised inside the first removal
        if not (call.is_expired and isinstance(error, _Interrupt | Exception)):
            raise
        limit = f"{call.seconds:.3g} s of CPU time (see {get_variable_name('render_seconds')})"
        raise LimitError(f"{operation} takes too long: the limit is {limit}.") from None
    return results


def _check_call(call: _Call) -> None:
    now, expires_at = _get_cpu_seconds(call.thread_id), call.expires_at
    if expires_at is None:
        call.expires_at = now + call.seconds
    elif now >= expires_at and not _is_importing(call.thread_id):
        call.is_expired, call.expires_at = True, now + RETRY_SECONDS
        _set_async_exception(call.thread_id, _Interrupt)


def _get_cpu_seconds(thread_id: int) -> float:
    if hasattr(time, "pthread_getcpuclockid"):
        return time.clock_gettime(time.pthread_getcpuclockid(thread_id))
    return time.process_time()  # macOS does not expose another thread's clock


def _is_importing(thread_id: int) -> bool:
    """Whether the limited code is inside an import. An interrupted NumPy import cannot be repeated."""
    frame = sys._current_frames().get(thread_id)
    while frame and frame.f_code is not map_with_deadline.__code__:
        if frame.f_code.co_filename.startswith("<frozen importlib"):
            return True
        frame = frame.f_back
    return False


def _set_async_exception(thread_id: int, exception: type[BaseException] | None) -> None:
    """An `exception` of None cancels the pending one."""
    import ctypes

    ctypes.pythonapi.PyThreadState_SetAsyncExc(
        ctypes.c_ulong(thread_id), ctypes.py_object(exception) if exception else None
    )
