"""Limits how many tasks each signed-in user has in the shared executors, so that none starves the others."""

import asyncio
from collections.abc import Callable
from typing import Any
from weakref import WeakValueDictionary

from starlette.concurrency import run_in_threadpool

from ..jobs.admission import BoundedExecutor
from ..jobs.executor import Executor
from ..services.context import ServiceContext
from ..settings import get_worker_count

MAX_CLUSTER_TASKS_PER_USER = 64  # so that one user's batch never queues behind all of another's


class _UserExecutor(BoundedExecutor):
    """A BoundedExecutor that a coroutine can also wait for."""

    def __init__(self, executor: Executor, max_task_count: int):
        super().__init__(executor, max_task_count)
        self._async_semaphore = asyncio.Semaphore(max_task_count)

    async def run_async[T](self, function: Callable[..., T], *args: Any) -> T:
        """Return `function(*args)`. Wait in a thread only if synchronous callers have filled the limit."""
        async with self._async_semaphore:
            if future := self.try_submit(function, *args):
                return await asyncio.wrap_future(future)
            return await run_in_threadpool(self.run, function, *args)


class UserExecutors:
    """The bounded executors of one application's users. An entry lasts while a request refers to it."""

    def __init__(self, executor: Executor, cluster_executor: Executor | None):
        self._executor, self._cluster_executor = executor, cluster_executor
        self._executors_by_user = WeakValueDictionary[str, BoundedExecutor]()
        self._cluster_executors_by_user = WeakValueDictionary[str, BoundedExecutor]()

    def get_executor(self, user_id: str) -> BoundedExecutor:
        """Return the executor through which `user_id` reaches the local workers."""
        # 1.5 tasks for each core, so that no core is idle while a task is dispatched.
        max_task_count = get_worker_count() * 3 // 2
        return self._executors_by_user.setdefault(user_id, _UserExecutor(self._executor, max_task_count))

    def get_cluster_executor(self, user_id: str) -> BoundedExecutor | None:
        """Return the executor through which `user_id` reaches the cluster, or None without a cluster."""
        if self._cluster_executor is None:
            return None
        executor = BoundedExecutor(self._cluster_executor, MAX_CLUSTER_TASKS_PER_USER)
        return self._cluster_executors_by_user.setdefault(user_id, executor)


async def run_in_worker[T](context: ServiceContext, function: Callable[..., T], *args: Any) -> T:
    """Await `function(*args)` on `context.executor`. A thread would cost a tenth of a picture's time."""
    if isinstance(context.executor, _UserExecutor):
        return await context.executor.run_async(function, *args)
    return await asyncio.wrap_future(context.executor.submit(function, *args))
