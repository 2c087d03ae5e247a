"""Kills the server or a worker at random moments under load, then checks for data loss.

python benchmarks/crashes.py [--kills 100] [--seed 0] [--postgresql]
"""

import argparse
import itertools
import os
import random
import sqlite3
import sys
import tempfile
import threading
import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import httpx
import psutil

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from support.external_services import Postgres, wait_until
from support.server import PHOTOS, run_command
from support.users import DOTS, MultiUserServer, get_success_json

BREEDING_CLIENT_COUNT = 2
MAX_KILL_DELAY_SECONDS = 2.0  # at most, before each kill
PHOTO = {"image": (PHOTOS / "rocket.jpg").read_bytes()}
# Each lasts for several checkpoints.
FIT_OPTIONS = [
    {"shapes": 300, "effort": "best"},
    {"shapes": 8, "population": 20, "generations": 40, "working_size": 48},
]


class CrashTest:
    """A server that is restarted after each kill, and the writes that it has acknowledged."""

    def __init__(self, directory):
        self.directory, self.settings = directory, {"requests_per_minute": 10**6}
        self.server = MultiUserServer(directory, **self.settings)
        self.client = self.server.owner
        self.counts, self.failures, self.stop_event = Counter(), [], threading.Event()
        self.expected = {}  # expected response text, by path
        self.generations = {}  # the ids, by lineage
        self.fits = {}  # the index in FIT_OPTIONS, by id
        self.progress = {}

    def send_request(self, method, path, **request):
        """Send a request, and retry with the same idempotency key until the server responds."""
        headers = {"Idempotency-Key": uuid.uuid4().hex}
        for _ in range(6_000):
            try:
                url = f"{self.server.url}/api/v1{path}"
                response = self.client.request(method, url, headers=headers, **request)
            except httpx.TransportError as error:
                self.counts["requests interrupted and retried"] += not isinstance(error, httpx.ConnectError)
                time.sleep(0.1)
                continue
            self.counts["writes acknowledged"] += method != "GET" and response.is_success
            return response
        raise TimeoutError("The server did not restart.")

    def check_condition(self, condition, message):
        if not condition:
            self.failures.append(message)

    def run_breeding_load(self):
        while not self.stop_event.is_set():
            lineage = get_success_json(
                self.send_request("POST", "/lineages", json={"grammar": "geometric", "count": 4})
            )
            generation = lineage["generation"]
            path = f"/lineages/{lineage['id']}"
            self.generations[lineage["id"]] = ids = [generation["id"]]
            while len(ids) < 6 and not self.stop_event.is_set():
                pick = generation["designs"][-1]["id"]
                generation = get_success_json(
                    self.send_request("POST", f"{path}/generations", json={"picks": [pick]})
                )
                ids.append(generation["id"])
                for design in generation["designs"]:
                    picture = f"/designs/{design['id']}.svg"
                    self.expected[picture] = self.send_request("GET", picture).raise_for_status().text
                get_success_json(
                    self.send_request("PATCH", f"/designs/{pick}", json={"name": (name := uuid.uuid4().hex)})
                )
                self.expected[f"/designs/{pick}"] = name

    def run_upload_load(self):
        while not self.stop_event.wait(0.1):
            file = {"file": ("dots.ebnf", f"{DOTS} // {uuid.uuid4().hex * 500}")}
            grammar = get_success_json(self.send_request("POST", "/grammars", files=file))
            self.expected[f"/grammars/{grammar['id']}"] = grammar["version"]

    def run_fit(self, options_index):
        id = get_success_json(
            self.send_request("POST", "/fits", files=PHOTO, data=FIT_OPTIONS[options_index])
        )["id"]
        self.fits[id], self.progress[id] = options_index, 0
        while (fit := get_success_json(self.send_request("GET", f"/fits/{id}")))["state"] in (
            "queued",
            "running",
        ):
            self.check_condition(
                fit["fraction"] >= self.progress[id], f"Fit {id} regressed behind its checkpoint."
            )
            self.progress[id] = fit["fraction"]
            time.sleep(0.2)
        del self.progress[id]
        self.check_condition(fit["state"] == "done", f"Fit {id} ended as {fit['state']}: {fit['message']}")
        return self.get_fit_svg(id)

    def get_fit_svg(self, fit_id):
        return self.send_request("GET", f"/fits/{fit_id}/picture.svg").text

    def run_fitting_load(self, options_index):
        while not self.stop_event.is_set():
            self.run_fit(options_index)

    def kill_process(self, process_type, rng):
        self.counts["kills during a fit that had a checkpoint"] += any(list(self.progress.values()))
        self.counts[f"kills of a {process_type}"] += 1
        if process_type == "server":
            self.server.__exit__()
            self.server = MultiUserServer(self.directory, **self.settings)
            return None
        while True:
            with suppress(psutil.NoSuchProcess):  # a worker may exit by itself
                workers = psutil.Process(self.server.process.pid).children()
                busy = [worker for worker in workers if worker.status() == psutil.STATUS_RUNNING]
                return rng.choice(busy or workers).kill()

    def verify_responses(self, reference_svgs):
        for path, content in self.expected.items():
            self.check_condition(
                content in self.send_request("GET", path).text, f"{path} is lost or changed."
            )
        for lineage, ids in self.generations.items():
            actual = [
                node["id"]
                for node in get_success_json(self.send_request("GET", f"/lineages/{lineage}/generations"))[
                    "items"
                ]
            ]
            self.check_condition(actual == ids, f"Lineage {lineage} has the generations {actual}, not {ids}.")
        for id, options_index in self.fits.items():
            self.check_condition(
                self.get_fit_svg(id) == reference_svgs[options_index],
                f"Fit {id} differs from an uninterrupted one.",
            )
        self.counts["fits compared"] = len(self.fits) - len(reference_svgs)

    def verify_database(self, path):
        with closing(sqlite3.connect(path)) as database:
            self.check_condition(
                database.execute("PRAGMA integrity_check").fetchall() == [("ok",)], "integrity_check failed."
            )
            self.check_condition(
                not database.execute("PRAGMA foreign_key_check").fetchall(), "foreign_key_check failed."
            )
            for query, expected in {
                "lineages": len(self.generations),
                "fits": len(self.fits),
                "designs WHERE id NOT IN (SELECT design_id FROM places UNION SELECT design_id FROM fits)": 0,
            }.items():
                [actual] = database.execute(f"SELECT count(*) FROM {query}").fetchone()
                self.check_condition(actual == expected, f"There are {actual} {query}, not {expected}.")


def run_crash_test(directory, kill_count, seed):
    crash_test, rng = CrashTest(directory), random.Random(seed)
    try:
        reference_svgs = [crash_test.run_fit(options_index) for options_index in range(len(FIT_OPTIONS))]
        with ThreadPoolExecutor(BREEDING_CLIENT_COUNT + 1 + len(FIT_OPTIONS)) as threads:
            load = [
                threads.submit(job)
                for job in [crash_test.run_breeding_load] * BREEDING_CLIENT_COUNT
                + [crash_test.run_upload_load]
            ]
            load += [
                threads.submit(crash_test.run_fitting_load, options_index)
                for options_index in range(len(FIT_OPTIONS))
            ]
            try:
                for _, process_type in zip(range(kill_count), itertools.cycle(["server", "worker"])):
                    # However slow the machine, the load is under way again before the next kill.
                    required_count = len(crash_test.expected) + 10
                    wait_until(
                        lambda required_count=required_count: (
                            len(crash_test.expected) > required_count or any(job.done() for job in load)
                        )
                    )
                    time.sleep(rng.uniform(0, MAX_KILL_DELAY_SECONDS))
                    crash_test.kill_process(process_type, rng)
            finally:
                crash_test.stop_event.set()
        crash_test.failures += [f"A request failed: {job.exception()!r}" for job in load if job.exception()]
        crash_test.verify_responses(reference_svgs)
    finally:
        crash_test.server.__exit__()
    return crash_test


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--kills", type=int, default=100, help="half of them of the server")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--postgresql", action="store_true", help="start one, and use it in place of SQLite")
    options = parser.parse_args()
    with ExitStack() as stack:
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if options.postgresql:
            os.environ["SVGARDEN_DATABASE_URL"] = stack.enter_context(Postgres()).create_database()
        crash_test = run_crash_test(directory, options.kills, options.seed)
        if options.postgresql:
            run_command("backup", "data/svgarden.db", directory=directory).check_returncode()
        crash_test.verify_database(directory / "data/svgarden.db")
    for name, count in sorted(crash_test.counts.items()):
        print(f"{count:8,} {name}")
    print(*crash_test.failures, f"{len(crash_test.failures)} faults in {options.kills} kills.", sep="\n")
    sys.exit(bool(crash_test.failures))


if __name__ == "__main__":
    main()
