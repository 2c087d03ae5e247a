"""The local process pool, with a timeout and a memory cap for tasks that may hang or abort.

Each worker has its own thread and socket, so a task costs one round trip and nothing polls. A worker is a new
interpreter rather than a fork, because forking a threaded server is unsafe.
"""

import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any, NamedTuple

from ..errors import ConflictError, LimitError, RenderError, SvgardenError
from ..settings import get_settings, get_variable_name, get_worker_count
from .admission import LoadMonitor
from .executor import CLOSED_MESSAGE, Executor

EXTERNAL_KILL_STATUSES = -signal.SIGKILL, -signal.SIGTERM  # not caused by the task
MAX_ATTEMPTS = 3  # for a task whose worker is killed


class _Task(NamedTuple):
    future: Future[Any]
    message: bytes
    timeout_seconds: float


class _WorkerProcess:
    """One worker process and the connection to it."""

    def __init__(self) -> None:
        parent_socket, child_socket = socket.socketpair()
        startup_code = (
            f"import sys; sys.path[:] = {sys.path!r}; "
            f"from {__package__}.worker_process import serve_tasks; serve_tasks()"
        )
        with child_socket:
            self.child = subprocess.Popen(
                [
                    sys.executable,
                    "-c",
                    startup_code,
                    str(child_socket.fileno()),
                    str(get_settings().worker_megabytes),
                ],
                stdin=subprocess.PIPE,  # never written to: it closes when the parent exits
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[child_socket.fileno()],
                # A separate group does not receive Ctrl-C. In a new session, Linux would ignore niceness.
                process_group=0,
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1"},
            )
        self.connection = Connection(parent_socket.detach())

    def terminate(self) -> int:
        """Kill the process and return its exit status."""
        self.connection.close()
        with self.child:
            self.child.kill()
        return self.child.returncode


class Workers(Executor):
    """A pool of `process_count` worker processes, by default one per core. A worker that dies is replaced.

    If `load_monitor` is given, the pool reports its tasks to it.
    """

    def __init__(self, process_count: int | None = None, load_monitor: LoadMonitor | None = None) -> None:
        process_count = process_count or get_worker_count()
        self._tasks: SimpleQueue[_Task | None] = SimpleQueue()
        self._lock = threading.Lock()
        self._is_closed = False
        self._load_monitor = load_monitor
        self._processes = [_WorkerProcess() for _ in range(process_count)]
        self._threads = [
            threading.Thread(target=self._run_dispatch_loop, args=[worker_index], daemon=True)
            for worker_index in range(process_count)
        ]
        for thread in self._threads:
            thread.start()

    def close(self) -> None:
        """Kill the workers. Unfinished tasks fail with a ConflictError."""
        with self._lock:
            self._is_closed = True
            for process in self._processes:
                process.child.kill()
                self._tasks.put(None)
        for thread in self._threads:
            thread.join()

    def submit[T](
        self, function: Callable[..., T], *args: Any, timeout_seconds: float | None = None
    ) -> Future[T]:
        timeout_seconds = timeout_seconds or get_settings().render_seconds
        message = pickle.dumps((function, args, timeout_seconds), pickle.HIGHEST_PROTOCOL)
        task = _Task(Future(), message, timeout_seconds)
        with self._lock:
            if self._is_closed:
                raise ConflictError(CLOSED_MESSAGE)
            if self._load_monitor:
                self._load_monitor.add_task(task.future)
            self._tasks.put(task)
        return task.future

    def _run_dispatch_loop(self, worker_index: int) -> None:
        """Run queued tasks on worker `worker_index` until the pool is closed."""
        while task := self._tasks.get():
            if task.future.set_running_or_notify_cancel():
                start_time = time.monotonic()
                try:
                    task.future.set_result(self._run_task(task, worker_index))
                except Exception as error:
                    task.future.set_exception(error)
                if self._load_monitor:
                    self._load_monitor.record_busy_time(time.monotonic() - start_time)
        self._processes[worker_index].terminate()

    def _run_task(self, task: _Task, worker_index: int, attempts_left: int = MAX_ATTEMPTS) -> Any:
        """Return the result of `task` or raise its error. Retry it if its worker is killed externally."""
        if self._processes[worker_index].child.poll() is not None:
            self._restart_worker(worker_index)
        connection = self._processes[worker_index].connection
        try:
            connection.send_bytes(task.message)
            succeeded, outcome = connection.recv()
        except EOFError, OSError:
            exit_status = self._restart_worker(worker_index)
            if exit_status in EXTERNAL_KILL_STATUSES and attempts_left > 1:
                return self._run_task(task, worker_index, attempts_left - 1)
            raise _create_exit_error(exit_status, task.timeout_seconds) from None
        if succeeded:
            return outcome
        raise outcome

    def _restart_worker(self, worker_index: int) -> int:
        """Replace worker `worker_index` with a new process, and return the old one's exit status."""
        exit_status = self._processes[worker_index].terminate()
        with self._lock:
            if self._is_closed:
                raise ConflictError(CLOSED_MESSAGE)
            self._processes[worker_index] = _WorkerProcess()
        return exit_status


def _create_exit_error(exit_status: int, timeout_seconds: float) -> SvgardenError:
    """Return the error for a task whose worker ended with `exit_status`."""
    if -exit_status in (signal.SIGPROF, signal.SIGALRM):
        limit = get_variable_name("render_seconds")
        return LimitError(
            f"This picture takes too long to draw: the limit is {timeout_seconds:.3g} s (see {limit})."
        )
    memory = f"{get_settings().worker_megabytes:,} MB ({get_variable_name('worker_megabytes')})"
    return RenderError(f"The renderer stopped on this picture. It may need more memory than {memory}.")
