"""The load monitor, and the bounded and speculative executors."""

import os
from concurrent.futures import CancelledError

import pytest
from support.external_services import wait_until
from svgarden.jobs.admission import BoundedExecutor, LoadMonitor, SpeculativeExecutor
from svgarden.jobs.workers import Workers


@pytest.fixture
def monitor(override_settings):
    override_settings(workers=1)
    return LoadMonitor()


@pytest.fixture
def workers(monitor):
    with Workers(1, monitor) as pool:
        pool.run(abs, 0)
        wait_until(lambda: monitor.is_idle, 30)  # the worker's start-up counts as load
        yield pool


@pytest.fixture
def pipe(tmp_path):
    """A FIFO. A task that reads it blocks its worker until the test writes to it."""
    os.mkfifo(path := tmp_path / "pipe")
    return path


def test_unfinished_task_overloads_the_monitor_until_it_is_done(workers, monitor, pipe):
    workers.submit(pipe.read_bytes)
    assert (monitor.is_overloaded, monitor.is_idle) == (True, False)
    pipe.write_bytes(b"")
    wait_until(lambda: not monitor.is_overloaded, 10)


def test_recent_busy_time_counts_as_load(monitor):
    assert monitor.is_idle
    monitor.record_busy_time(5)
    assert monitor.is_overloaded


def test_bounded_executor_limits_only_its_own_tasks(workers, pipe):
    executor, other_future = BoundedExecutor(workers, 1), BoundedExecutor(workers, 1).submit(pipe.read_bytes)
    queued_future = executor.try_submit(abs, -1)
    assert executor.try_submit(abs, -2) is None
    pipe.write_bytes(b"")
    assert (other_future.result(), queued_future.result()) == (b"", 1)
    assert executor.run(abs, -3) == 3


def test_speculative_tasks_add_no_load_and_are_cancellable_until_committed(workers, monitor, pipe):
    cancelled, committed = SpeculativeExecutor(workers, monitor), SpeculativeExecutor(workers, monitor)
    cancelled.submit(pipe.read_bytes)
    with pipe.open("wb"):
        cancelled_future, committed_future = cancelled.submit(abs, -1), committed.submit(abs, -2)
        assert monitor.is_idle
        committed.commit()
        cancelled.close()
        committed.close()
        committed.submit(abs, -3)
        assert monitor.load == 1
    assert cancelled_future.cancelled() and committed_future.result() == 2
    with pytest.raises(CancelledError):
        cancelled.submit(abs, -4)
