"""Runs a task inside a Dask worker. Each Dask thread owns a local worker, for the timeout and memory cap."""

import os
import pickle
import threading
from collections.abc import Callable
from concurrent.futures import wait
from typing import Any

from ..settings import get_settings, get_variable_name
from .workers import Workers

CANCEL_POLL_SECONDS = 1.0  # between checks for the cancellation of a running task

_thread_state = threading.local()


def serialise_task(function: Callable[..., Any], args: tuple[Any, ...]) -> bytes:
    """Pickle `function` and `args` with the sender's limits, so that the cluster enforces the same ones."""
    limits = {
        get_variable_name(name): str(value)
        for name, value in vars(get_settings()).items()
        if name.startswith("max_")
    }
    return pickle.dumps((limits, function, args), pickle.HIGHEST_PROTOCOL)


def run_task(message: bytes, timeout_seconds: float) -> tuple[bool, bytes]:
    """Run the task in `message`. Return whether it succeeded, and its pickled result or error."""
    if not hasattr(_thread_state, "workers"):
        _thread_state.workers = Workers(1)
    future = _thread_state.workers.submit(_run_serialised_task, message, timeout_seconds=timeout_seconds)
    while not wait([future], CANCEL_POLL_SECONDS).done:
        if _is_cancelled():
            vars(_thread_state).pop("workers").close()
    return (False, pickle.dumps(error)) if (error := future.exception()) else (True, future.result())


def _is_cancelled() -> bool:
    """Return whether the current task is cancelled. Dask only marks a running task, and cannot stop it."""
    from distributed import get_worker

    worker = get_worker()
    return bool(worker.state.tasks[worker.get_current_task()].state == "cancelled")


def _run_serialised_task(message: bytes) -> bytes:
    limits, function, args = pickle.loads(message)
    if any(os.environ.get(name) != value for name, value in limits.items()):
        os.environ.update(limits)
        get_settings.cache_clear()
    return pickle.dumps(function(*args), pickle.HIGHEST_PROTOCOL)
