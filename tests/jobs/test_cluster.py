"""A real Dask scheduler with two workers gives the same results as local workers."""

import os
import re
import time
from pathlib import Path

import psutil
import pytest
from support.external_services import Dask, find_free_port, wait_until
from support.server import PHOTOS, Server
from support.users import get_success_json
from svgarden.errors import ConflictError, LimitError, RenderError, UnavailableError
from svgarden.jobs import dask_executor
from svgarden.jobs.dask_executor import DaskExecutor
from svgarden.settings import check_limit

PHOTO = PHOTOS / "rocket.jpg"
FIT_OPTIONS = [
    {"shapes": 20, "effort": "quick"},
    {"shapes": 4, "population": 6, "generations": 3, "working_size": 32},
]


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    with Dask(tmp_path_factory.mktemp("dask")) as running:
        running.wait_for_workers()
        yield running


@pytest.fixture
def executor(dask, override_settings):
    override_settings(scheduler=dask.address)
    with DaskExecutor() as client:
        yield client


@pytest.fixture(scope="module")
def cluster_api(dask, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("data"), scheduler=dask.address, workers=1) as running:
        yield running.api


def start_fit(api, options):
    fit = get_success_json(api.post("/fits", files={"image": PHOTO.read_bytes()}, data=options))
    return f"/fits/{fit['id']}"


def wait_for_fit_svg(api, fit_path):
    wait_until(lambda: get_success_json(api.get(fit_path))["state"] not in ("queued", "running"))
    assert get_success_json(api.get(fit_path))["state"] == "done"
    return api.get(f"{fit_path}/picture.svg").text


def make_blocking_task(directory):
    """Return a task that records its pid in `directory`, and blocks until a file `release` exists there."""
    code = f"""import os, pathlib, time
directory = pathlib.Path({str(directory)!r})
(directory / f"worker-{{os.getpid()}}").touch()
while not (directory / "release").exists(): time.sleep(0.02)"""
    return exec, code, {}


def list_worker_pids(directory):
    return [int(path.name.partition("-")[2]) for path in Path(directory).glob("worker-*")]


def test_task_has_a_timeout_a_memory_cap_and_the_senders_limits(executor, dask, override_settings):
    assert executor.run(os.getppid) in [worker.pid for worker in dask.workers]
    with pytest.raises(LimitError, match="RENDER_SECONDS"):
        executor.run(re.fullmatch, "(a+)+b", "a" * 99, timeout_seconds=0.1)
    with pytest.raises(LimitError, match="WORKER_MEGABYTES"):
        executor.run(bytearray, 3 << 30)
    with pytest.raises(RenderError, match="stopped"):
        executor.run(os.abort)
    override_settings(max_steps=5)
    allowed, rejected = executor.map(check_limit, [("max_steps", 5, "steps"), ("max_steps", 6, "steps")])
    assert (allowed, type(rejected)) == (None, LimitError)


def test_server_gives_the_same_batches_autopilot_and_fits(api, cluster_api):
    def collect_results(api):
        batch = get_success_json(
            api.post("/generate", json={"grammar": "geometric", "seed": "moss", "count": 6})
        )
        lineage = get_success_json(
            api.post("/lineages", json={"grammar": "geometric", "seed": "moss", "count": 3})
        )
        autopilot_request = {"like": lineage["generation"]["designs"][0]["id"], "generations": 1}
        autopilot_designs = get_success_json(
            api.post(f"/lineages/{lineage['id']}/autopilot", json=autopilot_request)
        )["designs"]
        fits = [start_fit(api, options) for options in FIT_OPTIONS]
        return (
            batch,
            [api.get(f"/designs/{design['id']}.svg").text for design in autopilot_designs],
            [wait_for_fit_svg(api, fit_path) for fit_path in fits],
        )

    assert collect_results(cluster_api) == collect_results(api)


@pytest.mark.parametrize("options", FIT_OPTIONS, ids=["compiled", "genetic"])
def test_command_gives_the_same_fit(dask, command, override_settings, tmp_path, options):
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    assert command("fit", PHOTO, "-o", "local.svg", *flags).returncode == 0
    override_settings(scheduler=dask.address)
    assert command("fit", PHOTO, "-o", "cluster.svg", *flags).returncode == 0
    assert (tmp_path / "local.svg").read_bytes() == (tmp_path / "cluster.svg").read_bytes()


def test_close_fails_a_running_task_and_frees_its_worker(executor, tmp_path):
    unfinished = executor.submit(*make_blocking_task(tmp_path), timeout_seconds=600)
    [worker_pid] = wait_until(lambda: list_worker_pids(tmp_path))
    executor.close()
    assert isinstance(unfinished.exception(), ConflictError)
    wait_until(lambda: not psutil.pid_exists(worker_pid), 30)


def test_task_survives_the_loss_of_its_worker(executor, dask, tmp_path):
    future = executor.submit(*make_blocking_task(tmp_path), timeout_seconds=600)
    [worker_pid] = wait_until(lambda: list_worker_pids(tmp_path))
    [killed_worker] = [worker for worker in dask.workers if worker.pid == psutil.Process(worker_pid).ppid()]
    killed_worker.kill()
    wait_until(lambda: len(list_worker_pids(tmp_path)) == 2)
    (tmp_path / "release").touch()
    assert future.result() is None


def test_server_reports_a_lost_scheduler_serves_clicks_and_recovers(dask, cluster_api, executor, monkeypatch):
    unfinished = executor.submit(time.sleep, 600, timeout_seconds=600)
    for process in dask.processes:
        process.kill()
        process.wait()
    fit_path, batch = start_fit(cluster_api, FIT_OPTIONS[0]), {"grammar": "geometric", "count": 2}
    rejected = cluster_api.post("/generate", json=batch)
    assert (rejected.status_code, "SVGARDEN_SCHEDULER" in rejected.text) == (503, True)
    assert isinstance(unfinished.exception(60), UnavailableError)
    lineage = get_success_json(cluster_api.post("/lineages", json={"grammar": "geometric", "count": 2}))
    get_success_json(cluster_api.post(f"/lineages/{lineage['id']}/generations", json={"picks": []}))
    wait_until(lambda: "SVGARDEN_SCHEDULER" in get_success_json(cluster_api.get(fit_path))["message"])

    dask.start_scheduler()
    monkeypatch.setattr(dask_executor, "NO_WORKERS_TIMEOUT_SECONDS", 1)
    with pytest.raises(UnavailableError, match="no workers"):
        executor.map(abs, [(1,)])
    dask.workers = [dask.start_worker()]
    dask.wait_for_workers()
    assert "<svg" in wait_for_fit_svg(cluster_api, fit_path)
    get_success_json(cluster_api.post("/generate", json=batch))


def test_command_reports_an_unreachable_scheduler(command, override_settings):
    override_settings(scheduler=f"tcp://127.0.0.1:{find_free_port()}")
    rejected = command("fit", PHOTO, "-o", "never.svg")
    assert (rejected.returncode, len(rejected.stderr.splitlines())) == (1, 1)
    assert "SVGARDEN_SCHEDULER" in rejected.stderr
