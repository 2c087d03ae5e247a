"""Loads a server over HTTP: with requests for pictures, and with users who click beside a running fit.

python benchmarks/load.py [pictures] [people] [--seconds 20] [--minutes 10] [--people 20]

Pictures need wrk. The load comes from the server's own machine, so it shares the same cores.
"""

import argparse
import http.client
import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from support.external_services import wait_until
from support.server import PHOTOS, Server
from support.users import MultiUserServer, get_success_json

MIN_PICTURES_PER_SECOND, MAX_P95_MS = 500, 500
MAX_MEMORY_GROWTH = 1.1  # of memory, from the end of the run's first third to its end
CLICK_INTERVAL_SECONDS = 2.0
CLICKS_PER_LINEAGE = 15
CONNECTION_COUNT = 8
MEMORY_SAMPLE_COUNT = 10  # of memory
LINEAGE_JSON_PATTERN = re.compile(rb'<script id="lineage"[^>]*>(.*?)</script>')

# Every request has a unique seed.
WRK_SCRIPT = """
local count = 0
function request()
  count = count + 1
  return wrk.format(nil, "/api/v1/grammars/geometric/picture.svg?seed=%s-" .. count)
end
"""


def get_process_tree(server):
    root = psutil.Process(server.process.pid)
    return [root, *root.children(recursive=True)]


def get_cpu_seconds(server):
    """Return the CPU seconds of the main process, of the request workers and of the fit workers."""
    main_process, *workers = get_process_tree(server)
    groups = (
        [main_process],
        [w for w in workers if w.nice() == main_process.nice()],
        [w for w in workers if w.nice() > main_process.nice()],
    )
    return np.array([sum(sum(process.cpu_times()[:2]) for process in group) for group in groups])


def get_memory_megabytes(server):
    """Return the total proportional set size, so that pages which the processes share count once."""
    total = 0
    for process in get_process_tree(server):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss
    return total / 1e6


def create_token_header(client):
    token = get_success_json(client.post("/api/v1/tokens", json={"name": "load"}))
    return {"Authorization": f"Bearer {token['secret']}"}


def start_fit(client, **options):
    """Start a fit and return its path after its first picture, by when the kernels are compiled."""
    photo = {"image": (PHOTOS / "rocket.jpg").read_bytes()}
    path = f"/api/v1/fits/{get_success_json(client.post('/api/v1/fits', files=photo, data=options))['id']}"
    wait_until(lambda: get_success_json(client.get(path))["shapes"], 600)
    return path


def measure_throughput(label, server, headers, seconds):
    def run_wrk(seconds):
        (script := server.log.with_name("seeds.lua")).write_text(WRK_SCRIPT % time.monotonic_ns())
        flags = ["-t1", f"-c{CONNECTION_COUNT}", f"-d{seconds}s", "--timeout=30s", "-s", script]
        flags += [f"--header={name}: {value}" for name, value in headers.items()]
        return subprocess.run(["wrk", *flags, server.url], capture_output=True, text=True, check=True).stdout

    run_wrk(3)  # until every worker has read the grammar
    before, report = get_cpu_seconds(server), run_wrk(seconds)
    count, rate = (float(re.search(p, report)[1]) for p in (r"(\d+) requests in", r"Requests/sec: +(\S+)"))
    main_process, workers, _ = (get_cpu_seconds(server) - before) * 1000 / count
    errors = re.findall(r"Non-2xx.*|Socket errors.*", report)
    print(f"{label}: {rate:.0f} SVGs a second, {'; '.join(errors) or 'no errors'}.")
    print(f"  CPU time for each: {main_process:.2f} ms in the server and {workers:.2f} ms in a worker.")
    return rate >= MIN_PICTURES_PER_SECOND and not errors


def benchmark_pictures(directory, options):
    if not shutil.which("wrk"):
        sys.exit("Install wrk, then try again.")
    with Server(directory) as server:
        start_fit(server.client, shapes=1)
        meets_target = measure_throughput("By default", server, {}, options.seconds)
    with MultiUserServer(directory, requests_per_minute=10**6) as multi_user_server:
        start_fit(multi_user_server.owner, shapes=1)
        return (
            measure_throughput(
                "With a token",
                multi_user_server,
                create_token_header(multi_user_server.owner),
                options.seconds,
            )
            and meets_target
        )


class SimulatedUser:
    """A client that uses http.client, which takes a fraction of the CPU time that httpx does."""

    def __init__(self, multi_user_server, number, style):
        self.headers = create_token_header(multi_user_server.invite_user(f"person {number}")) | {
            "Content-Type": "application/json"
        }
        self.connection = http.client.HTTPConnection(
            multi_user_server.url.removeprefix("http://"), timeout=120
        )
        self.rng, self.style = random.Random(number), style
        self.times, self.errors, self.generation = [], [], None

    def send_request(self, path, body=None, root="/api/v1"):
        self.connection.request(
            "POST" if body else "GET", root + path, body and json.dumps(body), self.headers
        )
        content = (response := self.connection.getresponse()).read()
        if response.status >= 300:
            raise http.client.HTTPException(f"{response.status} {content[:200]}")
        return content

    def click_design(self):
        """Select a design or start a new lineage, with the same requests as the page."""
        if self.generation is None or self.generation["number"] >= CLICKS_PER_LINEAGE:
            self.path = (
                "/lineages/" + json.loads(self.send_request("/lineages", {"grammar": self.style}))["id"]
            )
            self.generation = json.loads(
                LINEAGE_JSON_PATTERN.search(self.send_request(self.path, root=""))[1]
            )["generation"]
        else:
            picks = [self.rng.choice(self.generation["designs"])["id"]]
            # The hint is timed as part of the click, though it comes before.
            self.send_request(f"{self.path}/hints", {"picks": picks})
            self.generation = json.loads(
                self.send_request(f"{self.path}/generations?pictures=true", {"picks": picks})
            )
        for design in self.generation["designs"]:
            if design["id"] not in {*self.generation["picks"], *self.generation["pictures"]}:
                self.send_request(f"/designs/{design['id']}.svg")

    def run_click_loop(self, start_time, stop_event):
        """Latency counts from each click's scheduled time, which avoids coordinated omission."""
        self.connection.close()  # the server closes idle connections
        scheduled_time = start_time + self.rng.uniform(0, CLICK_INTERVAL_SECONDS)
        while not stop_event.wait(scheduled_time - time.monotonic()):
            try:
                self.click_design()
            except (http.client.HTTPException, OSError) as error:
                self.errors.append(repr(error))
                self.connection.close()
            self.times.append(time.monotonic() - scheduled_time)
            scheduled_time += CLICK_INTERVAL_SECONDS


def benchmark_clicks(directory, options):
    seconds, stop_event = options.minutes * 60, threading.Event()
    with MultiUserServer(directory) as multi_user_server, ThreadPoolExecutor(options.people) as threads:
        users = [
            SimulatedUser(multi_user_server, n, options.styles[n % len(options.styles)])
            for n in range(options.people)
        ]
        for user in users:
            user.click_design()
        fit = start_fit(multi_user_server.owner, shapes=500, seconds=seconds + 120)
        before, start_time, memory = get_cpu_seconds(multi_user_server), time.monotonic(), []
        futures = [threads.submit(user.run_click_loop, start_time, stop_event) for user in users]
        try:
            for sample in range(1, MEMORY_SAMPLE_COUNT + 1):
                time.sleep(max(0, start_time + seconds * sample / MEMORY_SAMPLE_COUNT - time.monotonic()))
                memory.append(get_memory_megabytes(multi_user_server))
        finally:
            stop_event.set()
        for item in futures:
            item.result()
        cpu_seconds, fit_record = (
            get_cpu_seconds(multi_user_server) - before,
            get_success_json(multi_user_server.owner.get(fit)),
        )

    times = np.concatenate([user.times for user in users]) * 1000
    errors = [error for user in users for error in user.errors]
    (median, p95), (main_process, workers, _) = (
        np.percentile(times, [50, 95]),
        cpu_seconds * 1000 / len(times),
    )
    print(f"{len(users)} people, {len(times):,} clicks with their pictures in {options.minutes:g} minutes:")
    print(f"  Median {median:.0f} ms, 95th percentile {p95:.0f} ms, {len(errors)} errors.", *errors[:3])
    print(f"  CPU time for each: {main_process:.0f} ms in the server and {workers:.0f} ms in workers.")
    print(f"  The fit is {fit_record['state']}, and had {cpu_seconds[2]:.0f} s of processor time.")
    print("  Memory of all processes at each tenth, in MB:", *(f"{item:.0f}" for item in memory))
    is_memory_stable = memory[-1] <= memory[MEMORY_SAMPLE_COUNT // 3] * MAX_MEMORY_GROWTH
    return p95 < MAX_P95_MS and not errors and is_memory_stable and fit_record["state"] == "running"


def main():
    parts = {"pictures": benchmark_pictures, "people": benchmark_clicks}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("parts", nargs="*", default=list(parts), help="pictures or people; by default both")
    parser.add_argument("--seconds", type=int, default=20, help="of each throughput run")
    parser.add_argument("--minutes", type=float, default=10, help="of clicking")
    parser.add_argument("--people", type=int, default=20)
    parser.add_argument(
        "--styles", nargs="+", default=["geometric"], help="assigned to the users in rotation"
    )
    options, missed = parser.parse_args(), []
    for name in options.parts:
        with tempfile.TemporaryDirectory() as directory:
            if not parts[name](Path(directory), options):
                missed.append(name)
    print(f"Targets missed: {', '.join(missed)}." if missed else "All targets are met.")
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
