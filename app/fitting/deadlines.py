"""The steps of a fit that the command and Python run in the calling thread, under the CPU deadline."""

from collections.abc import Callable

from ..design.deadlines import ANALYSE_OPERATION, DRAW_OPERATION
from ..design.style import Design, Style
from ..grammar.model import Grammar
from ..jobs.deadline import run_with_deadline
from ..jobs.executor import Executor
from ..picture.raster.photo import Photo
from .job import FitJob, FitProgress
from .options import FitOptions
from .palette import resolve_palette
from .photo_files import PHOTO_TIMEOUT_MULTIPLIER
from .preparation import InitialDesign, build_progress_design, prepare_fit
from .search import uses_compiled_search


def prepare_fit_with_deadline(
    grammar: Grammar,
    photo: Photo,
    weight_mask: Photo | None,
    options: FitOptions,
    initial_design: InitialDesign | None = None,
) -> tuple[Style, FitJob]:
    """Resolve the palette, call `prepare_fit`, and analyse the grammar for the compiled search."""
    style, job = run_with_deadline(
        "Preparing this fit",
        lambda: prepare_fit(grammar, photo, weight_mask, resolve_palette(options, photo), initial_design),
        PHOTO_TIMEOUT_MULTIPLIER,
    )
    # The analysis is cached, so later calls need no deadline.
    run_with_deadline(ANALYSE_OPERATION, lambda: uses_compiled_search(job))
    return style, job


def build_progress_design_with_deadline(
    style: Style, progress: FitProgress, get_renderer: Callable[[], Executor]
) -> tuple[Style, Design]:
    """Call `build_progress_design` for `progress`, on `get_renderer()` if `style` requires rendering."""
    arguments = style, progress.parameters, progress.codons
    if style.requires_rendering:
        return get_renderer().run(build_progress_design, *arguments)
    return run_with_deadline(DRAW_OPERATION, lambda: build_progress_design(*arguments))
