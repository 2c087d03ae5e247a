"""Compiles the kernels into one object file: `python -m svgarden.fitting.shapes.kernels.build PATH`."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
import numba

from ..kernel_cache import Kernels, create_target_machine
from . import initialisation, sweep
from .intrinsics import get_job, get_worker


def _compile_entry_point(name: str) -> Any:
    """Return an LLVM module that exports kernel `name` as a C function of a job and a worker address."""
    entry: Callable[[Any, Any], int] = (vars(initialisation) | vars(sweep))[name]

    def call_entry_point(job: int, worker: int) -> int:
        return entry(get_job(job, 0), get_worker(worker, 0))

    compiled = numba.cfunc("int64(int64, int64)", error_model="numpy", _nrt=False)(call_entry_point)  # type: ignore[call-arg]
    module = llvm.parse_assembly(compiled.inspect_llvm())
    module.get_function(compiled.native_name).name = f"svgarden_{name}"
    return module


def build_object_code() -> bytes:
    """Link and optimise all entry points, and return the object file's content."""
    module, *other_modules = map(_compile_entry_point, Kernels._fields)
    for other_module in other_modules:
        module.link_in(other_module)
    # With internal linkage, LLVM can prove that nothing raises, and removes every call into Python.
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and not value.name.startswith(("svgarden_", "llvm.")):
            value.linkage = "internal"
    machine = create_target_machine()
    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=3))
    for _ in range(2):
        builder.getModulePassManager().run(module, builder)
    return bytes(machine.emit_object(module))


if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(build_object_code())
