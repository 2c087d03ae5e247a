"""Compiles the kernels once, in a subprocess, caches the object file and loads it without numba.

Importing numba and reading its cache takes longer than a whole fit, and that cache becomes stale when a
called file changes. This cache's file name is a hash of the sources, the compiler and the CPU.
"""

import ctypes
import fcntl
import hashlib
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import llvmlite
import llvmlite.binding as llvm
import platformdirs

from ...atomic_file import open_atomically

EntryPoint = Callable[[int, int], int]
CHECKSUM_BYTES = hashlib.sha256().digest_size  # a cache file is the checksum followed by the object code


class Kernels(NamedTuple):
    """Entry points in sweep.py and initialisation.py. Each takes a job and a worker address and frees the
    GIL.
    """

    plan_tasks: EntryPoint
    run_tasks: EntryPoint
    fit_background: EntryPoint
    measure_error: EntryPoint
    initialise_shapes: EntryPoint


_load_lock = threading.Lock()
_engines: list[Any] = []  # keeps the loaded code alive


def _get_host_cpu() -> tuple[str, str]:
    return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


def create_target_machine() -> Any:
    """Return an LLVM target machine for the host CPU."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    name, features = _get_host_cpu()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(name, features, opt=3, codemodel="jitdefault", jit=True)


@cache
def _compute_file_name() -> str:
    package_directory = Path(__file__).parent
    digest = hashlib.sha256(repr((llvmlite.__version__, llvm.get_process_triple(), _get_host_cpu())).encode())
    for source in (
        Path(__file__),
        package_directory / "dtypes.py",
        *sorted(package_directory.glob("kernels/*.py")),
    ):
        digest.update(source.read_bytes())
    return f"kernels-{digest.hexdigest()[:20]}.o"


def _get_cache_paths() -> list[Path]:
    """Return the cache file's locations in order of preference: `__pycache__`, then the user's cache."""
    directories = Path(__file__).parent / "__pycache__", platformdirs.user_cache_path("svgarden")
    return [directory / _compute_file_name() for directory in directories]


def _compile_in_subprocess() -> bytes:
    with tempfile.TemporaryDirectory() as directory:
        output = Path(directory) / "kernels.o"
        # numba would optimise each function again in each caller; build.py optimises the linked module once.
        environment = {**os.environ, "NUMBA_OPT": "0", "NUMBA_DISABLE_JIT": "0", "NUMBA_BOUNDSCHECK": "0"}
        command = [sys.executable, "-P", "-m", f"{__package__}.kernels.build", str(output)]
        process = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        if process.returncode:
            raise RuntimeError(
                f"Kernel compilation exited with status {process.returncode}:\n{process.stderr}"
            )
        return output.read_bytes()


def _compute_checksum(code: bytes) -> bytes:
    """Hash `code` with the file name, so that code for other sources or another CPU is rejected."""
    return hashlib.sha256(_compute_file_name().encode() + code).digest()


def _write_cache(code: bytes) -> None:
    """Write `code` to the first writable cache path. If there is none, each process compiles separately."""
    for path in _get_cache_paths():
        try:
            with open_atomically(path) as file:
                file.write(_compute_checksum(code) + code)
        except OSError:
            continue
        return


def _read_cache() -> bytes | None:
    """Return the first cached code with a valid checksum. A corrupt object file would crash LLVM."""
    for path in _get_cache_paths():
        with suppress(OSError):
            content = path.read_bytes()
            if content[:CHECKSUM_BYTES] == _compute_checksum(code := content[CHECKSUM_BYTES:]):
                return code
    return None


def _get_object_code() -> bytes:
    """Return the cached code, or compile it. A file lock lets only one of several processes compile."""
    if code := _read_cache():
        return code
    with Path(__file__).open("rb") as lock:  # lock this file, which exists whichever cache path is used
        with suppress(OSError):  # some network file systems do not support locks
            fcntl.flock(lock, fcntl.LOCK_EX)
        if not (code := _read_cache()):
            _write_cache(code := _compile_in_subprocess())
    return code


@cache
def _load_kernels() -> Kernels:
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), create_target_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(_get_object_code()))
    engine.finalize_object()
    _engines.append(engine)
    function_type = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64, ctypes.c_int64)
    return Kernels(
        *(function_type(engine.get_function_address(f"svgarden_{name}")) for name in Kernels._fields)
    )


def is_compiled() -> bool:
    """Return whether the kernels are loaded or cached, so that a search need not wait for the compiler."""
    return bool(_engines) or _read_cache() is not None


def compile_kernels() -> Kernels:
    """Load and return the kernels, compiling them first if they are not cached. Thread-safe."""
    with _load_lock:
        return _load_kernels()
