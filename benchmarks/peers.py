"""Installs and runs the tools that the benchmarks compare with.

They have their own environment, since alogos requires another version of lark.
"""

import json
import subprocess
import sys
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

PEERS_DIRECTORY = user_cache_path("svgarden") / "peers"
PYPI_REQUIREMENTS = ["alogos==0.2.1", "grape-bds==0.1.3", "tracery==0.1.1", "setuptools<81"]


@cache
def install_python_peers() -> Path:
    """Install PYPI_REQUIREMENTS once, and return the path of their Python interpreter."""
    environment = PEERS_DIRECTORY / "python"
    if not (marker_file := environment / "-".join(PYPI_REQUIREMENTS)).exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        subprocess.run([environment / "bin/pip", "install", "--quiet", *PYPI_REQUIREMENTS], check=True)
        marker_file.touch()
    return environment / "bin/python"


def install_npm_package(name: str) -> Path:
    """Unpack the npm package `name` once, and return its directory."""
    if not (directory := PEERS_DIRECTORY / name).joinpath("package").exists():
        directory.mkdir(parents=True, exist_ok=True)
        archive = subprocess.check_output(["npm", "pack", "--silent", name], cwd=directory, text=True)
        subprocess.run(["tar", "xzf", archive.strip()], cwd=directory, check=True)
    return directory / "package"


def run_peer(command: list[str | Path], request: object) -> object:
    """Run `command` with `request` as JSON on stdin, and parse the last line of its output as JSON."""
    output = subprocess.check_output(command, input=json.dumps(request), text=True)
    return json.loads(output.splitlines()[-1])
