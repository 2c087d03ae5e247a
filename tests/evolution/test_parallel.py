"""Tasks that are sent to workers in batches."""

import pytest
from svgarden.errors import LimitError, RenderError
from svgarden.evolution.parallel import BATCH_CPU_SECONDS, make_batched_map
from svgarden.jobs.workers import Workers
from svgarden.picture.finish import finish


@pytest.fixture(scope="module")
def workers():
    with Workers(1) as pool:
        yield pool


@pytest.fixture
def dispatched():
    return []


@pytest.fixture
def batched_map(workers, dispatched):
    def record_tasks(function, tasks, timeout_seconds):
        dispatched.extend(tasks)
        return workers.map(function, tasks, timeout_seconds)

    return make_batched_map(record_tasks, 2)


def test_quick_tasks_take_one_dispatch_per_worker_and_keep_their_order(batched_map, dispatched):
    *pictures, failed = batched_map(
        finish, [*((f"<svg width='{width}'/>",) for width in range(1, 7)), ("words",)]
    )
    assert [picture.width for picture in pictures] == [1, 2, 3, 4, 5, 6]
    assert isinstance(failed, RenderError)
    assert len(dispatched) == 2


def test_a_task_that_hangs_or_aborts_fails_alone(batched_map):
    texts = "1", "__import__('os').abort()", "3", "4", "sum(iter(int, 1))", "6"
    results = batched_map(eval, [(text, {}) for text in texts], 0.3)
    assert [result if type(result) is int else type(result) for result in results] == [
        *(1, RenderError, 3),
        *(4, LimitError, 6),
    ]


def test_slow_tasks_each_have_the_whole_deadline_and_run_once(batched_map, tmp_path):
    slow_code = f"""
import os, time
os.mkdir(path)
end = time.process_time() + {BATCH_CPU_SECONDS * 1.5}
while time.process_time() < end: pass
"""
    assert (
        batched_map(
            exec, [(slow_code, {"path": tmp_path / name}) for name in "abcdef"], BATCH_CPU_SECONDS * 3
        )
        == [None] * 6
    )
