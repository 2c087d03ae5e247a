"""Stored data survives SIGKILL, a full disk and SIGTERM."""

import resource
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest
from support.external_services import wait_until
from support.server import PHOTOS, ROOT, Server
from support.users import DOTS, get_success_json

PHOTO = {"image": (PHOTOS / "rocket.jpg").read_bytes()}


def start_fit(api, time_limit_seconds):
    """Start a fit, wait for its first checkpoint, and return its path."""
    fit = get_success_json(api.post("/fits", files=PHOTO, data={"seconds": time_limit_seconds}))
    path = f"/fits/{fit['id']}"
    wait_until(lambda: get_success_json(api.get(path))["fraction"])
    return path


def test_acknowledged_writes_survive_sigkill():
    command = [sys.executable, ROOT / "benchmarks/crashes.py", "--kills", "3"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.stdout.endswith("\n0 faults in 3 kills.\n"), result.stdout + result.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can change the limits of a running process")
def test_a_full_disk_gives_503_and_the_server_recovers_without_a_restart(tmp_path):
    def upload_grammar(index):
        return server.api.post(
            "/grammars", files={"file": ("dots.ebnf", f"{DOTS} // {index} {'x' * 90_000}")}
        )

    def set_max_file_size(size):
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    with Server(tmp_path, workers=1) as server:
        fit_path = start_fit(server.api, 4)
        set_max_file_size((tmp_path / "svgarden.db-wal").stat().st_size + 300_000)
        stored_ids = []
        while (response := upload_grammar(len(stored_ids))).is_success:
            stored_ids.append(response.json()["id"])
        assert (response.status_code, "disk is full" in response.text) == (503, True)
        wait_until(lambda: "Fits are blocked" in server.log.read_text())
        listed_ids = [
            entry["id"]
            for entry in get_success_json(server.api.get("/grammars"))["items"]
            if entry["kind"] == "own"
        ]
        assert listed_ids == stored_ids[::-1]

        set_max_file_size(resource.RLIM_INFINITY)
        assert upload_grammar(len(stored_ids)).is_success
        wait_until(lambda: get_success_json(server.api.get(fit_path))["state"] != "running")
        assert get_success_json(server.api.get(fit_path))["state"] == "done"
    with closing(sqlite3.connect(tmp_path / "svgarden.db")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_sigterm_completes_open_requests_releases_the_lease_and_stops_all_workers(tmp_path):
    with Server(tmp_path, workers=1) as server, ThreadPoolExecutor() as executor:
        start_fit(server.api, 600)
        workers = psutil.Process(server.process.pid).children(recursive=True)
        batch = executor.submit(server.api.post, "/generate", json={"grammar": "geometric", "count": 100})
        wait_until(lambda: batch.done() or "svgarden_open_requests 2" in server.client.get("/metrics").text)
        server.process.terminate()
        assert len(get_success_json(batch.result())["designs"]) == 100
        assert server.process.wait(60) == 0
    assert not [worker for worker in workers if worker.is_running()]
    assert "Traceback" not in server.log.read_text()
    assert not (tmp_path / "svgarden.db-wal").exists()  # the database was closed
    with closing(sqlite3.connect(tmp_path / "svgarden.db")) as database:
        assert database.execute("SELECT state, runner, fraction > 0 FROM fits").fetchall() == [
            ("running", "", 1)
        ]
