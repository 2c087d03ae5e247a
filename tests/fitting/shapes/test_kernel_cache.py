"""The kernel cache, tested on a copy of the package."""

import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import pytest
import svgarden
from svgarden.fitting.shapes import kernel_cache


@pytest.fixture
def package(tmp_path):
    """Copy the package, with a file in place of `__pycache__` so that not even root can cache there."""
    source = Path(svgarden.__file__).parent
    root = shutil.copytree(source, tmp_path / "package", ignore=shutil.ignore_patterns("__pycache__"))
    copy = root / "fitting/shapes"
    (copy / "__pycache__").touch()
    return copy


def is_compiled(package, setup_code="None"):
    code = f"from package.fitting.shapes.kernel_cache import *; {setup_code}; print(is_compiled())"
    variables = {
        "PYTHONPATH": package.parents[2],
        "HOME": package.parents[2],
        "XDG_CACHE_HOME": package.parents[2] / "cache",
    }
    return (
        subprocess.check_output([sys.executable, "-c", code], env=os.environ | variables, text=True)
        == "True\n"
    )


def test_read_only_package_compiles_once_and_again_when_a_kernel_changes(package):
    assert not is_compiled(package)
    assert is_compiled(package, setup_code="compile_kernels()")
    assert is_compiled(package)
    with (package / "kernels/rng.py").open("a") as source:
        source.write("# changed\n")
    assert not is_compiled(package)


def test_only_one_of_several_concurrent_loaders_compiles(monkeypatch, tmp_path):
    barrier, compilations = Barrier(4), []

    def compile_slowly():
        compilations.append(time.sleep(0.2))
        return b"code"

    def load_code(_):
        barrier.wait()
        return kernel_cache._get_object_code()  # each opens the lock for itself, as a process would

    monkeypatch.setattr(kernel_cache, "_compile_in_subprocess", compile_slowly)
    monkeypatch.setattr(kernel_cache, "_get_cache_paths", lambda: [tmp_path / "kernels.o"])
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(load_code, range(4))) == [b"code"] * 4
    assert len(compilations) == 1


@pytest.mark.parametrize(
    "corrupt",
    [lambda data: b"", lambda data: data[:-1], lambda data: data[:-1] + b"\0", lambda data: bytes(len(data))],
    ids=["empty", "truncated", "modified", "zeroed"],
)
def test_corrupt_cache_is_recompiled_and_replaced(monkeypatch, tmp_path, corrupt):
    path, outputs = tmp_path / "kernels.o", iter([b"first code", b"second code"])
    monkeypatch.setattr(kernel_cache, "_compile_in_subprocess", lambda: next(outputs))
    monkeypatch.setattr(kernel_cache, "_get_cache_paths", lambda: [path])
    monkeypatch.setattr(kernel_cache, "_engines", [])
    assert kernel_cache._get_object_code() == b"first code"
    path.write_bytes(corrupt(path.read_bytes()))
    assert not kernel_cache.is_compiled()
    assert kernel_cache._get_object_code() == kernel_cache._get_object_code() == b"second code"
