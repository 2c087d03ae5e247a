"""`fit` and `placeholder`: the Python equivalents of `svgarden fit` and `svgarden placeholder`."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ..design.deadlines import ANALYSE_OPERATION
from ..fitting import search as fitting
from ..fitting.deadlines import (
    build_progress_design_with_deadline,
    prepare_fit_with_deadline,
)
from ..fitting.options import FIT_OPTION_NAMES, FitOptions
from ..fitting.photo_files import create_placeholder, load_photo
from ..fitting.target import validate_mask_size
from ..jobs.deadline import run_with_deadline
from ..jobs.workers import Workers
from .designs import Design, FilePath, Grammar, get_renderer, load
from .evaluation import run_callback
from .options import check_option_names


class Fit(Design):
    """The design fitted to a photo. `curve` pairs elapsed seconds with the search's RMSE at that time."""

    def __init__(self, design: Design, rmse: float, curve: list[tuple[float, float]]):
        super().__init__(design.grammar, design.codons, design.text)
        self.rmse, self.curve = rmse, curve


def fit(
    photo: FilePath,
    grammar: Grammar | FilePath = "triangles",
    *,
    focus: FilePath | None = None,
    callback: Callable[[float, float], object] | None = None,
    **options: Any,
) -> Fit:
    """Return the design of `grammar` that best reproduces `photo`, weighted by the mask `focus`.

    `options` are the command's, such as shapes=100, effort="quick" and selection="sus". `callback` receives
    the completed fraction and the RMSE. It can raise StopIteration to stop with the best design so far.
    """
    check_option_names(options, FIT_OPTION_NAMES)
    space = grammar if isinstance(grammar, Grammar) else load(grammar)
    style = space.style
    input_paths = [*space.input_paths, *(Path(path).absolute() for path in (photo, focus) if path)]
    options["parameters"] = style.parameters | (options.get("parameters") or {})
    if options.get("seed") is not None:
        options["seed"] = str(options["seed"])
    fit_options = FitOptions.from_public_options(**options)
    original = load_photo(Path(photo), fit_options.photo_size)
    mask = load_photo(Path(focus), fit_options.photo_size) if focus else None
    if mask:
        validate_mask_size(mask.size, original.size, str(focus))
    style, job = prepare_fit_with_deadline(style.mapper.grammar, original, mask, fit_options)

    start_time, curve = time.monotonic(), []
    with ExitStack() as exit_stack:
        parallel_map = None if fitting.uses_compiled_search(job) else exit_stack.enter_context(Workers()).map
        for progress in run_with_deadline(ANALYSE_OPERATION, lambda: fitting.run_fit(job, parallel_map)):
            curve.append((time.monotonic() - start_time, progress.rmse))
            if run_callback(callback, progress.fraction, progress.rmse):
                break
    style, best_design = build_progress_design_with_deadline(style, progress, get_renderer)
    design = Grammar(style, input_paths).map(best_design.codons)
    return Fit(design, job.target.compute_rmse(design.pixels(*job.target.size)), curve)


def placeholder(photo: FilePath) -> str:
    """Return a blurred SVG of `photo`, under 1,000 bytes, to display while a page loads."""
    return create_placeholder(Path(photo))
