"""Generates and writes the designs of `svgarden generate` as a stream, so that memory use is constant."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import cast

from ..design.batch import limit_batch_size
from ..design.deadlines import DRAW_OPERATION, derive_with_deadline, encode_design
from ..design.export import build_metadata
from ..design.files import write_chunks, write_file
from ..design.formats import PNG_FORMAT, ExportFormat
from ..design.style import Design, SeedOrCodons, Style
from ..jobs.deadline import run_with_deadline
from ..jobs.executor import Executor
from ..jobs.streaming import iterate_results
from .messages import print_warnings


def write_derived_texts(style: Style, batch_inputs: Sequence[SeedOrCodons], path: Path | None) -> None:
    """Write the unprocessed text of each of `batch_inputs` to `path`, one after another."""
    texts = (derive_with_deadline(style, seed_or_codons).text for seed_or_codons in batch_inputs)
    write_chunks(path, limit_batch_size(texts, _count_bytes))


def write_designs(
    style: Style,
    batch_inputs: Sequence[SeedOrCodons],
    paths: Sequence[Path | None],
    export_format: ExportFormat,
    width: int | None,
    omit_metadata: bool,
) -> None:
    """Write the design of each of `batch_inputs` to its path. One path for several gets a contact sheet."""
    with ExitStack() as cleanup:

        @cache
        def get_executor() -> Executor:
            from ..jobs.workers import Workers

            return cleanup.enter_context(Workers(None if len(batch_inputs) > 1 else 1))

        if export_format.requires_worker:
            get_executor()  # the workers load their renderers while the first design is generated
        designs = _generate_designs(style, batch_inputs, get_executor() if style.requires_rendering else None)
        if len(paths) < len(batch_inputs):
            write_file(
                paths[0], _render_contact_sheet(get_executor(), style, designs, len(batch_inputs), width)
            )
            return
        if export_format.requires_worker:
            contents = _encode_in_workers(get_executor(), style, designs, export_format, width, omit_metadata)
        else:
            contents = (
                encode_design(style, design, export_format, width, omit_metadata, get_executor)
                for design in designs
            )
        if paths[0] is None:  # the designs share one output
            contents = limit_batch_size(contents, _count_bytes)
        for path, content in zip(paths, contents, strict=True):
            write_file(path, content)


def _generate_designs(
    style: Style, batch_inputs: Sequence[SeedOrCodons], executor: Executor | None
) -> Iterator[Design]:
    """Yield designs from `executor`, or for None from this thread. Print their warnings after the last."""
    tasks = (partial(style.generate_design, seed_or_codons) for seed_or_codons in batch_inputs)
    if executor:
        designs = iterate_results(executor.submit(task) for task in tasks)
    else:
        designs = (run_with_deadline(DRAW_OPERATION, task) for task in tasks)
    warnings: dict[str, None] = {}
    for design in designs:
        warnings |= dict.fromkeys(design.picture.notes)
        yield design
    print_warnings("Note", warnings)


def _encode_in_workers(
    executor: Executor,
    style: Style,
    designs: Iterable[Design],
    export_format: ExportFormat,
    width: int | None,
    omit_metadata: bool,
) -> Iterator[str | bytes]:
    """Encode `designs` in parallel, and yield the results in order."""
    return iterate_results(
        export_format.submit_encoding(
            design.picture, None if omit_metadata else build_metadata(style, design), width, executor
        )
        for design in designs
    )


def _render_contact_sheet(
    executor: Executor, style: Style, designs: Iterator[Design], design_count: int, width: int | None
) -> bytes:
    """Return one PNG of `designs`. Only the thumbnails are retained, and `max_png_pixels` limits them."""
    from ..picture.raster.contact_sheet import check_sheet_size, compose_contact_sheet, compute_sheet_layout

    first_design = next(designs)
    aspect_ratio = first_design.picture.width / first_design.picture.height
    column_count, cell_width = compute_sheet_layout(design_count, aspect_ratio, width)

    def iterate_checked_designs() -> Iterator[Design]:
        for design in chain([first_design], designs):  # a later one may be taller than the first
            check_sheet_size(design_count * (cell_width**2 * design.picture.height / design.picture.width))
            yield design

    thumbnails = _encode_in_workers(executor, style, iterate_checked_designs(), PNG_FORMAT, cell_width, True)
    return compose_contact_sheet(cast(list[bytes], list(thumbnails)), column_count)


def _count_bytes(content: str | bytes) -> int:
    return len(content.encode(errors="surrogatepass") if isinstance(content, str) else content)
