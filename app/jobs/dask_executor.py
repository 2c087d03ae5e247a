"""An executor on a Dask cluster. Dask only schedules each task: dask_worker.py runs it in a local worker."""

import asyncio
import pickle
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from distributed import Client, KilledWorker

from ..errors import ConflictError, SvgardenError, UnavailableError
from ..settings import get_settings, get_variable_name
from . import dask_worker
from .executor import CLOSED_MESSAGE, Executor

WINDOW_SIZE = 64
CONNECT_TIMEOUT_SECONDS = 4
HEALTH_CHECK_INTERVAL_SECONDS = 1.0  # while a task is pending
NO_WORKERS_TIMEOUT_SECONDS = 10  # long enough for workers to restart


class DaskExecutor(Executor):
    """Runs tasks on the cluster of the `scheduler` setting. Connects on first use and after a disconnect."""

    def __init__(self) -> None:
        self._connecting: asyncio.Task[Client] | None = None
        self._checked_at = self._workers_seen_at = 0.0
        self._lock, self._is_closed = threading.Lock(), False
        self._tasks: set[asyncio.Task[Any]] = set()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    @property
    def window_size(self) -> int:
        return WINDOW_SIZE

    def submit[T](
        self, function: Callable[..., T], *args: Any, timeout_seconds: float | None = None
    ) -> Future[T]:
        message = dask_worker.serialise_task(function, args)
        with self._lock:
            if self._is_closed:
                raise ConflictError(CLOSED_MESSAGE)
            task = self._run_task(message, timeout_seconds or get_settings().render_seconds)
            return asyncio.run_coroutine_threadsafe(task, self._loop)

    def close(self) -> None:
        """Disconnect without waiting. Unfinished tasks fail with a ConflictError."""
        with self._lock:
            if self._is_closed:
                return
            self._is_closed = True
        asyncio.run_coroutine_threadsafe(self._shut_down(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()

    async def _run_task(self, message: bytes, timeout_seconds: float) -> Any:
        self._tasks.add(task := asyncio.ensure_future(self._submit_remote(message, timeout_seconds)))
        try:
            succeeded, outcome = await task
        except asyncio.CancelledError:
            if self._is_closed:
                raise ConflictError(CLOSED_MESSAGE) from None
            raise
        finally:
            self._tasks.discard(task)
        if succeeded:
            return pickle.loads(outcome)
        raise pickle.loads(outcome)

    async def _submit_remote(self, message: bytes, timeout_seconds: float) -> Any:
        """Return the cluster's reply to `message`. Raise UnavailableError if the cluster fails."""

        remote_future = result_future = None
        try:
            client, start_time = await self._get_client(), time.monotonic()
            remote_future = client.submit(dask_worker.run_task, message, timeout_seconds, pure=False)
            result_future = asyncio.ensure_future(remote_future)
            while not (await asyncio.wait([result_future], timeout=HEALTH_CHECK_INTERVAL_SECONDS))[0]:
                await self._check_workers(client, start_time)
            return result_future.result()
        except SvgardenError:
            raise
        except KilledWorker as error:
            raise UnavailableError("The cluster's workers keep stopping. Try again shortly.") from error
        except Exception as error:  # Dask raises many types; a task's own error is returned as a value
            variable_name = get_variable_name("scheduler")
            raise UnavailableError(f"The cluster's scheduler cannot be reached ({variable_name}).") from error
        finally:
            if result_future and remote_future:
                result_future.cancel()
                remote_future.release()

    async def _get_client(self) -> Client:
        connection = self._connecting
        if connection is None or (
            connection.done() and (connection.exception() or connection.result().status != "running")
        ):
            connection = self._connecting = asyncio.ensure_future(_connect_client())
        return await asyncio.shield(connection)

    async def _check_workers(self, client: Client, start_time: float) -> None:
        """Raise UnavailableError if no worker has been seen for too long. Dask would wait indefinitely."""
        if (now := time.monotonic()) - self._checked_at > HEALTH_CHECK_INTERVAL_SECONDS:
            self._checked_at = now
            if await asyncio.wait_for(client.nthreads(), NO_WORKERS_TIMEOUT_SECONDS):
                self._workers_seen_at = time.monotonic()
        if now - max(start_time, self._workers_seen_at) > NO_WORKERS_TIMEOUT_SECONDS:
            raise UnavailableError(f"The cluster has no workers ({get_variable_name('scheduler')}).")

    async def _shut_down(self) -> None:
        await asyncio.sleep(0)  # let submitted tasks start
        for task in self._tasks:
            task.cancel()
        with suppress(Exception):
            if self._connecting:
                await asyncio.wait_for((await asyncio.wait_for(self._connecting, 0.1)).close(), 1)
        while self._tasks:
            await asyncio.sleep(0.01)
        await asyncio.sleep(0.01)  # let their errors reach the callers


async def _connect_client() -> Client:
    client: Client = await Client(
        get_settings().scheduler, asynchronous=True, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False
    )
    return client
