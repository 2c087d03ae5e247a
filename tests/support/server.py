"""Runs the svgarden command and server as subprocesses, for tests and benchmarks."""

import contextlib
import io
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import httpx
import numpy as np
from PIL import Image

COMMAND = Path(sys.executable).with_name("svgarden")
ROOT = Path(__file__).parents[2]
PHOTOS = ROOT / "benchmarks/photos"


def run_command(*arguments, directory):
    environment = os.environ | {"SVGARDEN_DATA": str(directory / "data")}
    argv = [COMMAND, *map(str, arguments)]
    return subprocess.run(
        argv, cwd=directory, env=environment, capture_output=True, encoding="utf-8", timeout=300
    )


def decode_rgba(png):
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGBA"), float)


class Server:
    """A server on a free port, configured by `settings`. Leaving the block sends it SIGKILL."""

    def __init__(self, data_directory, *arguments, **settings):
        environment = {
            f"SVGARDEN_{name.upper()}": str(value)
            for name, value in {"data": data_directory, **settings}.items()
        }
        self.log = Path(data_directory) / f"server-{time.monotonic_ns()}.log"
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                [COMMAND, "serve", "--port", "0", *arguments],
                env=os.environ | environment,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        while not (match := re.search(r"svgarden is at \S+:(\d+)", self.log.read_text())):
            assert self.process.poll() is None, self.log.read_text()
            time.sleep(0.02)
        self.url = f"http://127.0.0.1:{match[1]}"
        self.client = httpx.Client(base_url=self.url, timeout=120, trust_env=False)
        self.api = httpx.Client(base_url=f"{self.url}/api/v1", timeout=120, trust_env=False)
        self.client.get("/healthz").raise_for_status()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.client.close()
        self.api.close()
