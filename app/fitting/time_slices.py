"""Worker tasks that run a fit in short time slices, each from a checkpoint that any process can resume."""

import json
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass

from PIL import Image

from ..design.style import Design, Style
from ..evolution.parallel import ParallelMap
from ..grammar import builtins
from ..grammar.loader import rebuild_grammar
from ..grammar.parameters import ParameterValue
from ..grammar.source import GrammarSource
from ..jobs.background import TASK_TIMEOUT_SECONDS
from ..jobs.executor import Executor
from ..picture.raster.photo import Photo
from ..picture.svg.normalise import SvgDocument
from .job import FitJob
from .options import FitOptions
from .preparation import InitialDesign, build_progress_design, prepare_fit
from .search import run_fit, uses_compiled_search
from .shapes import adapter

TIME_SLICE_SECONDS = 0.7  # between checkpoints


@dataclass(frozen=True)
class BestSolution:
    """The best design so far, with the RMSE of its picture as CairoSVG renders it."""

    parameters: dict[str, ParameterValue]
    design: Design
    rmse: float

    def to_bytes(self) -> bytes:
        """Serialise as JSON, which is the stored format of a fit's `best` file."""
        values = [self.parameters, self.design.codons, asdict(self.design.picture), self.rmse]
        return json.dumps(values).encode()

    @classmethod
    def from_bytes(cls, content: bytes) -> BestSolution:
        """Parse the `content` that `to_bytes` returned."""
        parameters, codons, picture_fields, rmse = json.loads(content)
        picture = SvgDocument(**picture_fields | {"notes": tuple(picture_fields["notes"])})
        return cls(parameters, Design(codons, picture), rmse)


@dataclass(frozen=True)
class PreparedFit:
    """A fit's style and job, and which search will run it."""

    style: Style
    job: FitJob
    uses_compiled_search: bool
    unsupported_reason: str | None  # why the compiled search cannot run it; None if genetic was requested


@dataclass(frozen=True)
class TimeSliceResult:
    """The progress at the end of a time slice. It satisfies `FitProgress`."""

    curve: list[list[float]]  # the completed fraction and the search's own RMSE, at each step
    parameters: dict[str, ParameterValue]
    codons: list[int]
    checkpoint: bytes

    @property
    def fraction(self) -> float:
        """The completed fraction of the whole search."""
        return self.curve[-1][0]

    @property
    def rmse(self) -> float:
        """The search's own RMSE at the last step."""
        return self.curve[-1][1]


def prepare_stored_fit(
    source: GrammarSource, photo_size: tuple[int, int], options: FitOptions, files: dict[str, bytes]
) -> PreparedFit:
    """Prepare a fit from its stored `files`: "photo", and optionally "focus" and "earlier".

    "focus" is the weight mask, "earlier" is the initial design, and `photo_size` is that of the original.
    """
    photo = Photo.from_png(files["photo"], *photo_size)
    weight_mask = Photo.from_png(files["focus"], *photo_size) if "focus" in files else None
    initial_design = None
    if "earlier" in files:
        parameters, codons = json.loads(files["earlier"])
        initial_design = InitialDesign(Style(source, parameters), codons)
    style, job = prepare_fit(rebuild_grammar(source), photo, weight_mask, options, initial_design)
    unsupported_reason = None
    if not options.genetic_config:
        unsupported_reason = adapter.get_unsupported_reason(style.mapper, options.shape_count)
    return PreparedFit(style, job, uses_compiled_search(job), unsupported_reason)


def run_time_slice(
    job: FitJob, checkpoint: bytes | None, duration_seconds: float, parallel_map: ParallelMap | None = None
) -> TimeSliceResult:
    """Run `job` from `checkpoint` for at least one step, until it ends or `duration_seconds` have passed."""
    deadline, curve = time.monotonic() + duration_seconds, []
    for progress in run_fit(job, parallel_map, checkpoint):
        curve.append([progress.fraction, round(progress.rmse, 3)])
        if time.monotonic() >= deadline:
            break
    return TimeSliceResult(curve, progress.parameters, progress.codons, progress.checkpoint)


def iterate_time_slices(job: FitJob, executor: Executor) -> Iterator[TimeSliceResult]:
    """Run the compiled search of `job` to its end, with each time slice on any free worker of `executor`."""
    result = None
    while result is None or result.fraction < 1:
        checkpoint = result.checkpoint if result else None
        result = executor.run(
            run_time_slice, job, checkpoint, TIME_SLICE_SECONDS, timeout_seconds=TASK_TIMEOUT_SECONDS
        )
        yield result


def evaluate_solution(
    prepared_fit: PreparedFit, parameters: dict[str, ParameterValue], codons: list[int]
) -> BestSolution:
    """Render the design of a search's `parameters` and `codons`, and measure its RMSE against the target."""
    from ..picture.render import pixels

    style, design = build_progress_design(prepared_fit.style, parameters, codons)
    target = prepared_fit.job.target
    rmse = target.compute_rmse(pixels(design.picture.svg, *target.size))
    return BestSolution(style.parameters, design, rmse)


def warm_up() -> None:
    """Run a tiny fit, which compiles the kernels if necessary and imports all that a real one uses."""
    files = {"photo": Photo(Image.new("RGB", (8, 8)), 8, 8).to_png()}
    options = FitOptions(shape_count=1, quality_preset="quick")
    prepared_fit = prepare_stored_fit(builtins.load_builtin("triangles").source, (8, 8), options, files)
    result = run_time_slice(prepared_fit.job, None, 0)
    evaluate_solution(prepared_fit, result.parameters, result.codons)
