"""The main loop of a worker process, which `workers.py` starts."""

import fcntl
import gc
import os
import pickle
import resource
import signal
import sys
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection

from ..errors import LimitError, SvgardenError
from ..settings import check_limit, get_variable_name

GC_THRESHOLD = 20_000  # allocations per collection. A derivation makes thousands and frees them itself
WALL_CLOCK_TIMEOUT_MULTIPLIER = 10
PRELOADED_MODULES = (
    "resvg",
    "..picture.render",
    "..picture.finish",
    "numpy",
    "uharfbuzz",
    "..picture.overlay.builder",
    "PIL.PngImagePlugin",
    "cairosvg",
)


def serve_tasks() -> None:
    """Run tasks until the parent disconnects. `sys.argv` holds the socket's descriptor and the memory cap."""
    connection, memory_megabytes = Connection(int(sys.argv[1])), int(sys.argv[2])
    _apply_process_limits(memory_megabytes)
    gc.set_threshold(GC_THRESHOLD)
    pending_modules = list(PRELOADED_MODULES)
    while True:
        # Preload only while idle, so that a one-off command does not wait for modules that it never uses.
        while pending_modules and not connection.poll():
            with suppress(ImportError, OSError):  # the task that needs the module reports its absence
                import_module(pending_modules.pop(0), __package__)
        try:
            message = connection.recv_bytes()
        except EOFError:
            return
        connection.send_bytes(_run_task(message, memory_megabytes))


def _apply_process_limits(memory_megabytes: int) -> None:
    """Set limits that the operating system enforces, because a stuck renderer never returns to Python."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for signal_number in signal.SIGPROF, signal.SIGALRM, signal.SIGIO:
        signal.signal(signal_number, signal.SIG_DFL)
    # Standard input closes when the parent dies, which raises SIGIO here.
    fcntl.fcntl(0, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(0, fcntl.F_SETFL, os.O_ASYNC)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # macOS has no such cap, and a lower one may be in force already
        resource.setrlimit(resource.RLIMIT_AS, (memory_megabytes << 20, memory_megabytes << 20))


def _run_task(message: bytes, memory_megabytes: int) -> bytes:
    """Run the task pickled in `message`, and return the pickled pair (succeeded, result or error)."""
    try:
        function, args, timeout_seconds = pickle.loads(message)
        _set_timeout(timeout_seconds)
        result = pickle.dumps((True, function(*args)), pickle.HIGHEST_PROTOCOL)
        check_limit("max_result_bytes", len(result), "bytes in the result")
        return result
    except MemoryError:
        limit = f"{memory_megabytes:,} MB ({get_variable_name('worker_megabytes')})"
        return pickle.dumps((False, LimitError(f"This picture needs too much memory: the limit is {limit}.")))
    except Exception as error:
        if not isinstance(error, SvgardenError):
            import traceback

            error.add_note(f"In a worker:\n{traceback.format_exc()}")
        return pickle.dumps((False, error))
    finally:
        _set_timeout(0)


def _set_timeout(timeout_seconds: float) -> None:
    """Kill this process after `timeout_seconds` of CPU time. 0 cancels the timeout.

    CPU time is used so that a busy machine fails no valid picture. A longer wall-clock timer catches a task
    that blocks.
    """
    signal.setitimer(signal.ITIMER_PROF, timeout_seconds)
    signal.setitimer(signal.ITIMER_REAL, timeout_seconds * WALL_CLOCK_TIMEOUT_MULTIPLIER)
