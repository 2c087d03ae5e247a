"""A real PostgreSQL and a real Dask cluster, on loopback."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psycopg

DASK_COMMAND = Path(sys.executable).with_name("dask")
LOOPBACK_OPTIONS = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, timeout_seconds=180):
    """Poll `condition` and return its first truthy result. Fail after `timeout_seconds`."""
    deadline = time.monotonic() + timeout_seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"condition still returned {result!r} after {timeout_seconds} s."
        time.sleep(0.05)
    return result


class Postgres:
    def __init__(self):
        initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        self.binary_directory, self.port = Path(initdb).resolve().parent, find_free_port()
        self.directory, self.password = Path(tempfile.mkdtemp()), secrets.token_hex()
        self.user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        (self.directory / "password").write_text(self.password)
        if self.user:
            shutil.chown(self.directory, self.user)
            shutil.chown(self.directory / "password", self.user)
        access = ["--username=garden", "--pwfile=password", "--auth=scram-sha-256"]
        self._run("initdb", "--no-sync", "--no-locale", "--encoding=UTF8", *access)
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with suppress(subprocess.CalledProcessError):
            self.crash()
        shutil.rmtree(self.directory)

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k ''"
        self._run("pg_ctl", "start", "--wait", "--log=log", "-o", options)

    def crash(self):
        self._run("pg_ctl", "stop", "--mode=immediate")

    def create_database(self):
        """Create an empty database and return its URL."""
        server, name = (
            f"postgresql://garden:{self.password}@127.0.0.1:{self.port}",
            f"d{secrets.token_hex(4)}",
        )
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def _run(self, program, *arguments):
        command = [self.binary_directory / program, "--pgdata=data", *arguments]
        subprocess.run(command, cwd=self.directory, user=self.user, stdout=subprocess.DEVNULL, check=True)


class Dask:
    """A scheduler, and workers of one thread each."""

    def __init__(self, directory, workers=2):
        self.directory, self.port, self.processes = directory, find_free_port(), []
        self.address = f"tcp://127.0.0.1:{self.port}"
        self.start_scheduler()
        self.workers = [self.start_worker() for _ in range(workers)]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.kill()
            process.wait()

    def start_scheduler(self):
        self.scheduler = self._start("scheduler", "--port", str(self.port))
        self._wait_for_log(self.scheduler, "Scheduler at")

    def start_worker(self):
        return self._start("worker", self.address, "--nthreads=1", "--no-nanny", "--memory-limit=0")

    def wait_for_workers(self):
        for worker in self.workers:
            self._wait_for_log(worker, "Registered to")

    def _start(self, *arguments):
        log = self.directory / f"dask-{len(self.processes)}.log"
        with log.open("wb") as file:
            command = [DASK_COMMAND, *arguments, *LOOPBACK_OPTIONS]
            environment = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(self.directory)}
            process = subprocess.Popen(command, env=environment, stdout=file, stderr=file)
        process.log = log
        self.processes.append(process)
        return process

    def _wait_for_log(self, process, expected_text):
        wait_until(lambda: expected_text in process.log.read_text() or process.poll() is not None)
        assert process.poll() is None, process.log.read_text()
