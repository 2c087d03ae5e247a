"""Fits the photos of one `svgarden fit` command in sequence, shows progress, and writes their files."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from ..design.deadlines import ANALYSE_OPERATION, DRAW_OPERATION, encode_design
from ..design.files import write_file
from ..design.formats import IMAGE_FORMATS, SVG_FORMAT, ExportFormat
from ..design.loading import load_export, load_grammar
from ..design.style import Design, Style
from ..errors import SvgardenError
from ..fitting.deadlines import build_progress_design_with_deadline, prepare_fit_with_deadline
from ..fitting.job import FitJob, FitProgress
from ..fitting.options import FitOptions
from ..fitting.photo_files import PHOTO_TIMEOUT_MULTIPLIER, load_photo
from ..fitting.preparation import COMPILING_MESSAGE, InitialDesign, create_fit_placeholder, get_output_size
from ..fitting.search import run_fit, uses_compiled_search
from ..fitting.shapes import adapter
from ..fitting.target import validate_mask_size
from ..jobs.deadline import run_with_deadline
from ..jobs.executor import Executor
from ..jobs.factory import create_batch_executor
from ..picture.raster.photo import Photo
from ..picture.render import pixels
from ..settings import get_settings
from .fit_outputs import OutputPaths, iterate_snapshot_paths
from .messages import print_message

EXIT_FAILED, EXIT_INTERRUPTED = 1, 130
MIN_SNAPSHOT_IMPROVEMENT = 0.01  # the fraction by which the RMSE must fall between snapshots


class FitBatch:
    """The grammar, options and workers that the photos of one command share."""

    def __init__(
        self,
        renderer: Executor,
        options: FitOptions,
        grammar_name: str | None,
        weight_mask_path: Path | None,
        export_path: Path | None,
        snapshot_directory: Path | None,
        omit_metadata: bool,
    ):
        self._renderer = renderer
        self._options = options
        self._snapshot_directory = snapshot_directory
        self._omit_metadata = omit_metadata
        self._initial_design = None
        if export_path:
            self._initial_design = InitialDesign(*load_export(export_path, grammar_name, "", {}))
            self._grammar = self._initial_design.style.mapper.grammar
        else:
            self._grammar = load_grammar(grammar_name or "triangles")
        self._weight_mask_path = weight_mask_path
        self._weight_mask = load_photo(weight_mask_path, options.photo_size) if weight_mask_path else None
        self._cleanup = ExitStack()
        self._printed_notes: set[str] = set()

    def run(
        self, photo_paths: Sequence[Path], outputs: Sequence[OutputPaths], input_paths: Sequence[Path]
    ) -> int:
        """Fit each of `photo_paths` to its `outputs`, continuing after failures. Return the exit status."""
        failure_count = 0
        with self._cleanup:
            for path, photo_outputs in zip(photo_paths, outputs, strict=True):
                try:
                    if not self._fit_photo(path, photo_outputs, input_paths):
                        return EXIT_INTERRUPTED
                except SvgardenError as error:
                    prefix = "" if str(path) in str(error) else f"{path}: "
                    print_message(f"svgarden: {prefix}{error}")
                    failure_count += 1
        if failure_count and len(photo_paths) > 1:
            print_message(f"{failure_count} of {len(photo_paths)} photos could not be fitted.")
        return EXIT_FAILED if failure_count else 0

    def _fit_photo(self, path: Path, outputs: OutputPaths, input_paths: Sequence[Path]) -> bool:
        """Fit the photo at `path` and write its best design. Return False if the user interrupted it."""
        start_time = time.monotonic()
        photo = load_photo(path, self._options.photo_size)
        if self._weight_mask:
            validate_mask_size(self._weight_mask.size, photo.size, str(self._weight_mask_path))
        style, job = prepare_fit_with_deadline(
            self._grammar, photo, self._weight_mask, self._options, self._initial_design
        )
        self._print_notes(job)
        snapshot_paths = None
        if self._snapshot_directory:
            snapshot_paths = iterate_snapshot_paths(self._snapshot_directory, outputs.stem, input_paths)
        if (progress := self._run_search(style, job, path.name, snapshot_paths)) is None:
            print_message(f"{path}: stopped before there was a picture to keep.")
            return False

        style, design = build_progress_design_with_deadline(style, progress, lambda: self._renderer)
        pixels_future = self._renderer.submit(pixels, design.picture.svg, *job.target.size)
        for format_name, output_path in outputs.files:
            write_file(output_path, self._encode_output(format_name, style, design, photo, job.options))
        is_complete = progress.fraction == 1
        ending = "" if is_complete else f", stopped at {progress.fraction:.0%} with the best so far"
        destination = f" -> {outputs.main_path}" if outputs.main_path else ""
        rmse = job.target.compute_rmse(pixels_future.result())
        print_message(
            f"{path}{destination}: RMSE {rmse:.2f} in {time.monotonic() - start_time:.1f} s{ending}."
        )
        return is_complete

    def _print_notes(self, job: FitJob) -> None:
        """Explain why `job` will be slow or ignore an option. Each note is printed once for the batch."""
        notes = []
        if uses_compiled_search(job):
            from ..fitting.shapes.kernel_cache import is_compiled

            if not (is_compiled() or get_settings().scheduler):
                notes.append(COMPILING_MESSAGE)
        else:
            if job.options.genetic_config is None:
                reason = adapter.get_unsupported_reason(job.style.mapper, job.options.shape_count)
                notes.append(f"Note: this takes the genetic algorithm, which is slow. {reason}")
            if job.options.shape_count and "shapes" not in self._grammar.parameters:
                notes.append("Note: the grammar has no parameter 'shapes', so it decides how many there are.")
        if job.options.colours and "colours" not in self._grammar.parameters:
            notes.append("Note: the grammar has no parameter 'colours', so its picture is tinted with yours.")
        for note in notes:
            if note not in self._printed_notes:
                self._printed_notes.add(note)
                print_message(note)

    def _run_search(
        self, style: Style, job: FitJob, label: str, snapshot_paths: Iterator[Path] | None
    ) -> FitProgress | None:
        """Search until `job` ends or Ctrl-C is pressed. Return the last progress, if there was any."""
        progress, snapshot_rmse = None, float("inf")
        with suppress(KeyboardInterrupt), _open_progress_bar(label) as show_progress:
            for progress in run_with_deadline(ANALYSE_OPERATION, lambda: self._start_search(job)):
                show_progress(progress)
                snapshot_path = next(snapshot_paths) if snapshot_paths else None
                has_improved = progress.rmse <= snapshot_rmse * (1 - MIN_SNAPSHOT_IMPROVEMENT)
                if snapshot_path and (has_improved or progress.fraction == 1):
                    snapshot = build_progress_design_with_deadline(style, progress, lambda: self._renderer)
                    write_file(snapshot_path, self._encode_design(*snapshot, SVG_FORMAT))
                    snapshot_rmse = progress.rmse
        return progress

    def _start_search(self, job: FitJob) -> Iterator[FitProgress]:
        if not uses_compiled_search(job):
            return run_fit(job, self._batch_executor.map)
        if get_settings().scheduler:
            from ..fitting.time_slices import iterate_time_slices

            return iterate_time_slices(job, self._batch_executor)
        return run_fit(job, None)

    @cached_property
    def _batch_executor(self) -> Executor:
        return self._cleanup.enter_context(create_batch_executor())

    def _encode_output(
        self, format_name: str, style: Style, design: Design, photo: Photo, options: FitOptions
    ) -> str | bytes:
        """Return the content of the file for `format_name`: an extension, or a name that `--also` takes."""
        if format_name in IMAGE_FORMATS:
            return self._encode_design(style, design, IMAGE_FORMATS[format_name])
        if format_name == "placeholder":
            return create_fit_placeholder(photo, options, get_output_size(style))
        from ..fitting.animation import create_animated_gif, create_animated_svg

        svg = design.picture.svg
        if format_name == "animation":
            return run_with_deadline(
                DRAW_OPERATION, lambda: create_animated_svg(svg), PHOTO_TIMEOUT_MULTIPLIER
            )
        return self._renderer.run(create_animated_gif, svg, timeout_seconds=_get_render_timeout())

    def _encode_design(self, style: Style, design: Design, export_format: ExportFormat) -> str | bytes:
        if export_format.requires_worker:  # a fit has many shapes, so it gets the longer timeout at any size
            export_format = replace(export_format, compute_timeout=lambda *_: _get_render_timeout())
        return encode_design(style, design, export_format, None, self._omit_metadata, lambda: self._renderer)


def _get_render_timeout() -> float:
    return PHOTO_TIMEOUT_MULTIPLIER * get_settings().render_seconds


@contextmanager
def _open_progress_bar(label: str) -> Iterator[Callable[[FitProgress], None]]:
    """Yield a function that shows a search's progress, if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TextColumn("{task.fields[rmse]}", markup=False),
        TimeElapsedColumn(),
    )
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=1, rmse="")
        yield lambda progress: bar.update(task, completed=progress.fraction, rmse=f"RMSE {progress.rmse:.2f}")
