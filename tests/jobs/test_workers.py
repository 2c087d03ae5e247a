"""The local process pool."""

import math
import os
import re
import select
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import pytest
from svgarden.errors import ConflictError, LimitError, RenderError
from svgarden.jobs.worker_process import PRELOADED_MODULES
from svgarden.jobs.workers import Workers
from svgarden.picture.finish import finish

HANGING_TASK = (re.fullmatch, "(a+)+b", "a" * 99)


@pytest.fixture(scope="module")
def workers():
    with Workers(1) as pool:
        yield pool


def test_map_keeps_order_and_returns_errors_in_position(workers):
    first, failed, last = workers.map(finish, [("<svg width='1'/>",), ("words",), ("<svg width='3'/>",)])
    assert (first.width, type(failed), last.width) == (1, RenderError, 3)


def test_map_submits_each_task_as_it_is_yielded(workers, tmp_path):
    def generate_arguments():
        yield (tmp_path / "first",)
        workers.run(abs, 0)  # queued behind the first
        assert (tmp_path / "first").exists()
        yield (tmp_path / "second",)

    assert workers.map(os.mkdir, generate_arguments()) == [None, None]


def test_timeout_abort_and_memory_cap_raise_and_the_pool_recovers(workers):
    with pytest.raises(LimitError, match="RENDER_SECONDS"):
        workers.run(*HANGING_TASK, timeout_seconds=0.1)
    with pytest.raises(RenderError, match="stopped"):
        workers.run(os.abort)
    with pytest.raises(LimitError, match="WORKER_MEGABYTES"):
        workers.run(bytearray, 3 << 30)
    assert workers.run(abs, -1) == 1


def test_task_is_retried_a_limited_number_of_times_when_its_worker_is_killed(workers, tmp_path):
    kill_self = "import os; os.kill(os.getpid(), 9)"
    kill_self_once = (
        f"import os\nif not os.listdir({str(tmp_path)!r}): os.mkdir({str(tmp_path / 'tried')!r}); {kill_self}"
    )
    assert workers.run(exec, kill_self_once, {}) is None
    assert (tmp_path / "tried").exists()
    with pytest.raises(RenderError, match="stopped"):
        workers.run(exec, kill_self, {})


def test_unexpected_exception_keeps_its_type_and_traceback(workers):
    with pytest.raises(ValueError, match="In a worker"):
        workers.map(math.sqrt, [(-1,)])


def test_queue_time_does_not_count_towards_the_timeout(workers):
    workers.submit(time.sleep, 0.6)
    assert workers.run(abs, -1, timeout_seconds=0.5) == 1


def test_worker_ignores_sigint(workers):
    os.kill(worker := workers.run(os.getpid), signal.SIGINT)
    assert workers.run(os.getpid) == worker


def test_concurrent_threads_get_their_own_results():
    with Workers(2) as pool, ThreadPoolExecutor(8) as threads:
        assert list(threads.map(lambda number: pool.run(abs, -number), range(200))) == list(range(200))


def test_close_fails_unfinished_tasks_and_rejects_new_ones():
    with Workers(1) as pool:
        unfinished = [pool.submit(time.sleep, 99) for _ in range(2)]
    assert all(isinstance(future.exception(), ConflictError) for future in unfinished)
    with pytest.raises(ConflictError):
        pool.submit(abs, 1)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a busy worker lasts until its deadline")
def test_stuck_worker_exits_when_its_parent_is_killed(tmp_path):
    os.mkfifo(pipe := tmp_path / "held open by the worker")
    task = f"held = open({str(pipe)!r}, 'w'); import re; re.fullmatch(*{HANGING_TASK[1:]})"
    script = (
        f"from svgarden.jobs.workers import Workers; Workers(1).run(exec, {task!r}, {{}}, timeout_seconds=20)"
    )
    with subprocess.Popen([sys.executable, "-c", script]) as parent, pipe.open() as pipe_file:
        parent.kill()
        assert select.select([pipe_file], [], [], 10)[0]


@pytest.mark.parametrize("module_name", PRELOADED_MODULES)
def test_preloaded_module_exists(module_name):
    """A worker suppresses ImportError while preloading, so a stale name would only make it slower."""
    assert find_spec(module_name, "svgarden.jobs")
