"""Photo fit jobs: creating, pausing, cancelling, reading and exporting them. `fit_scheduler.py` runs them."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, Literal, cast

from sqlalchemy import select

from ..db.models.accounts import ShareRow
from ..db.models.designs import DesignRow, GenerationMemberRow
from ..db.models.fits import FitRow
from ..db.repository import Repository
from ..design.style import Style
from ..errors import ConflictError, InputError, QueueFullError
from ..fitting.animation import create_animated_gif, create_animated_svg
from ..fitting.options import FitOptions
from ..fitting.parameters import resolve_parameters
from ..fitting.photo_files import PHOTO_TIMEOUT_MULTIPLIER
from ..fitting.target import get_background_colour, validate_mask_size
from ..fitting.time_slices import BestSolution
from ..grammar.model import Grammar
from ..picture.raster.photo import convert_to_png
from ..picture.raster.placeholder import create_placeholder_from_file
from ..picture.svg.normalise import SvgDocument
from ..settings import get_settings, get_variable_name
from . import designs, grammar_loading, grammars
from .context import ServiceContext
from .upload_tasks import create_stored_fit_placeholder, read_fit_photo

FitState = Literal["queued", "running", "paused", "done", "cancelled", "failed"]
Upload = tuple[bytes, str]  # a file's content and name

RUNNABLE_STATES: tuple[FitState, ...] = ("queued", "running")
UNFINISHED_STATES: tuple[FitState, ...] = (*RUNNABLE_STATES, "paused")
STOP_CRITERIA_OPTIONS = ("effort", "seconds", "renders", "generations", "stalled", "good_enough")


@dataclass
class FitEntry:
    """A fit in a list."""

    id: str
    state: FitState
    design: str | None  # set once the fit is done, or is cancelled after its first picture
    name: str
    grammar: str
    created: float
    fraction: float  # the progress, from 0 to 1
    shapes: int | None  # the shape count so far
    error: float | None  # the RMSE of the best picture, rendered by CairoSVG
    seconds: float
    message: str


@dataclass
class FitRecord(FitEntry):
    """A fit with its options. Each point of `curve` is the progress and the search's own RMSE."""

    options: dict[str, Any]
    curve: list[list[float]]


def create_fit(
    context: ServiceContext, image: Upload, weight_mask: Upload | None, grammar_id: str, options: FitOptions
) -> FitRecord:
    """Queue a fit of `grammar_id` to `image`. Only the pixels are stored, downscaled to the size it needs."""
    grammar = grammars.load_grammar(context, grammar_id)
    photo, size, options = _decode_upload(context, read_fit_photo, image, options)
    files = {"photo": photo}
    if weight_mask:
        files["focus"], mask_size = _decode_upload(context, convert_to_png, weight_mask, options.photo_size)
        validate_mask_size(mask_size, size, _get_file_name(weight_mask))
    return _enqueue_fit(context, grammar, _get_file_name(image), size, options, files)


def continue_fit(context: ServiceContext, fit_id: str, changes: dict[str, Any]) -> FitRecord:
    """Queue a new fit that starts from the design of `fit_id`, with `changes` applied to its options.

    If `changes` has any stop criterion, all of the previous stop criteria are dropped.
    """
    with context.read() as repository:
        row = repository.get(FitRow, fit_id)
        files = repository.load_fit_files(row, "photo", "focus")
    if row.design_id is None:
        raise ConflictError("Only a fit that has ended with a design can be continued.")
    style, design = designs.load_design(context, row.design_id)
    dropped_names = () if changes.keys().isdisjoint(STOP_CRITERIA_OPTIONS) else STOP_CRITERIA_OPTIONS
    inherited = {name: value for name, value in row.options.items() if name not in dropped_names}
    options = FitOptions.from_public_options(**inherited | changes)
    if options.shape_count and options.shape_count < (row.shape_count or 0):
        raise InputError(
            f"This fit has {row.shape_count:,} shapes already, so shapes must be at least that, "
            f"got {options.shape_count:,}."
        )
    files["earlier"] = json.dumps([style.parameters, design.codons]).encode()
    grammar = grammar_loading.load_source(context, style.source)
    return _enqueue_fit(context, grammar, row.name, (row.width, row.height), options, files)


def get_fit(context: ServiceContext, fit_id: str) -> FitRecord:
    """Return the state and progress of `fit_id`."""
    with context.read() as repository:
        return _build_record(repository.get(FitRow, fit_id))


def list_fits(context: ServiceContext, limit: int, offset: int) -> list[FitEntry]:
    """Return one page of the user's fits, newest first."""
    with context.read() as repository:
        query = repository.query(FitRow).order_by(FitRow.created.desc(), FitRow.id)
        return [_build_entry(row) for row in query.limit(limit).offset(offset)]


def pause_fit(context: ServiceContext, fit_id: str) -> FitRecord:
    """Pause the fit at its last checkpoint, and revoke the scheduler's lease on it."""
    with context.write() as repository:
        row = _lock_for_transition(repository, fit_id, "paused", UNFINISHED_STATES)
        row.state, row.lease_token, row.lease_expires_at = "paused", "", 0
        return _build_record(row)


def resume_fit(context: ServiceContext, fit_id: str) -> FitRecord:
    """Queue the fit again if it is paused."""
    with context.write() as repository:
        row = _lock_for_transition(repository, fit_id, "resumed", UNFINISHED_STATES)
        if row.state == "paused":
            row.state = "queued"
        return _build_record(row)


def cancel_fit(context: ServiceContext, fit_id: str) -> FitRecord:
    """Stop the fit, and store its best solution so far as its design."""
    with context.write() as repository:
        row = _lock_for_transition(repository, fit_id, "cancelled", (*UNFINISHED_STATES, "cancelled"))
        finalise_fit(repository, row, "cancelled", _load_best_solution(repository, row))
        return _build_record(row)


def delete_fit(context: ServiceContext, fit_id: str) -> None:
    """Delete the fit and its photo, and its design unless that is a favourite, named, shared or bred from."""
    with context.write() as repository:
        row = repository.get(FitRow, fit_id)
        is_in_generation = (
            select(GenerationMemberRow).where(GenerationMemberRow.design_id == DesignRow.id).exists()
        )
        is_shared = select(ShareRow).where(ShareRow.design_id == DesignRow.id).exists()
        design_query = repository.query(DesignRow, use_owner_index=False).filter_by(id=row.design_id, name="")
        design_query.filter(~DesignRow.favourite, ~is_in_generation, ~is_shared).delete()
        repository.delete(row)


def finalise_fit(repository: Repository, row: FitRow, state: FitState, best: BestSolution | None) -> None:
    """Move `row` to the final `state`, store `best` as its design, and delete its intermediate files."""
    if best:
        style = Style(repository.load_shared_source(row, row.file_name), best.parameters)
        row.design_id = designs.save_designs(repository, style, [best.design])[0].id
    row.state, row.lease_token = state, ""
    repository.delete_fit_files(row, "earlier", "checkpoint", "best")


def get_photo(context: ServiceContext, fit_id: str) -> bytes:
    """Return the fit's stored photo, as a PNG."""
    with context.read() as repository:
        return repository.load_fit_files(repository.get(FitRow, fit_id), "photo")["photo"]


def get_best_picture(context: ServiceContext, fit_id: str) -> SvgDocument:
    """Return the picture of the fit's design, or of its best solution so far."""
    with context.read() as repository:
        row = repository.get(FitRow, fit_id)
        if row.design_id:
            return designs.build_design(
                repository.get(DesignRow, row.design_id, designs.LOAD_CONTENT)
            ).picture
        if best := _load_best_solution(repository, row):
            return best.design.picture
    raise ConflictError("This fit has no picture: it has not produced one yet, or its design was deleted.")


def export_animation(context: ServiceContext, fit_id: str, extension: Literal["svg", "gif"]) -> str | bytes:
    """Return an animation that adds the shapes of the fit's best picture in order."""
    animate: Callable[[str], str | bytes] = create_animated_svg if extension == "svg" else create_animated_gif
    return _run_photo_task(context, animate, get_best_picture(context, fit_id).svg)


def create_placeholder(context: ServiceContext, fit_id: str) -> str:
    """Return the fit's placeholder SVG. It depends only on the photo, so the search need not have started."""
    with context.read() as repository:
        row = repository.get(FitRow, fit_id)
        source = repository.load_shared_source(row, row.file_name)
        photo = repository.load_fit_files(row, "photo")["photo"]
    options = FitOptions.from_public_options(**row.options)
    return _run_photo_task(
        context, create_stored_fit_placeholder, photo, (row.width, row.height), source, options
    )


def create_photo_placeholder(context: ServiceContext, image: Upload) -> str:
    """Return a placeholder SVG for `image`, without storing anything."""
    return _decode_upload(context, create_placeholder_from_file, image)


def preview_photo(context: ServiceContext, image: Upload) -> bytes:
    """Return `image` as the PNG that a fit with default options would store."""
    png, _ = _decode_upload(context, convert_to_png, image, FitOptions().photo_size)
    return png


def _enqueue_fit(
    context: ServiceContext,
    grammar: Grammar,
    name: str,
    size: tuple[int, int],
    options: FitOptions,
    files: dict[str, bytes],
) -> FitRecord:
    """Validate `options` and store a queued fit with `files`, within the `max_queued_fits` limit."""
    _validate_options(context, grammar, size, options)
    with context.write() as repository:
        fit_id = repository.allocate_id()
        if existing := repository.find(FitRow, fit_id):
            return _build_record(existing)
        max_count = get_settings().max_queued_fits
        if repository.query(FitRow).filter(FitRow.state.in_(RUNNABLE_STATES)).count() >= max_count:
            raise QueueFullError(
                f"Too many fits are waiting: the limit is {max_count:,} "
                f"({get_variable_name('max_queued_fits')})."
            )
        row = FitRow(
            id=fit_id,
            name=name,
            width=size[0],
            height=size[1],
            file_name=grammar.source.file.name,
            digest=repository.save_shared_source(grammar.source),
            options=options.to_public_options(),
        )
        repository.add(row)
        repository.flush()
        repository.save_fit_files(row, **files)
    return _build_record(row)


def _validate_options(
    context: ServiceContext, grammar: Grammar, size: tuple[int, int], options: FitOptions
) -> None:
    """Raise InputError now for any value that would make the fit fail later."""
    # `resolve_parameters` parses some values in this process, so a worker must first reject costly ones.
    given_parameters = {name: value for name, value in options.parameters.items() if value is not None}
    grammar_loading.build_style(context, grammar, given_parameters)
    grammar_loading.build_style(context, grammar, resolve_parameters(grammar, size, options))
    get_background_colour(options)


def _lock_for_transition(
    repository: Repository, fit_id: str, action: str, allowed_states: tuple[FitState, ...]
) -> FitRow:
    """Lock the fit against the scheduler. Outside `allowed_states`, refuse `action` with ConflictError."""
    row = repository.get(FitRow, fit_id)
    repository.lock(row)
    if row.state not in allowed_states:
        raise ConflictError(f"This fit has ended ({row.state}), and cannot be {action}.")
    return row


def _load_best_solution(repository: Repository, row: FitRow) -> BestSolution | None:
    content = repository.load_fit_files(row, "best").get("best")
    return BestSolution.from_bytes(content) if content else None


def _decode_upload[T](
    context: ServiceContext, decode: Callable[..., T], upload: Upload, *arguments: Any
) -> T:
    """Call `decode` with the content and name of `upload`, in a worker, since a decoder can crash."""
    return _run_photo_task(context, decode, upload[0], _get_file_name(upload), *arguments)


def _run_photo_task[T](context: ServiceContext, function: Callable[..., T], *arguments: Any) -> T:
    timeout_seconds = PHOTO_TIMEOUT_MULTIPLIER * get_settings().render_seconds
    return context.executor.run(function, *arguments, timeout_seconds=timeout_seconds)


def _get_file_name(upload: Upload) -> str:
    return grammars.sanitise_file_name(upload[1], "photo")


def _build_entry(row: FitRow) -> FitEntry:
    return FitEntry(
        id=row.id,
        state=cast(FitState, row.state),
        design=row.design_id,
        name=row.name,
        grammar=PurePath(row.file_name).stem,
        created=row.created,
        fraction=row.progress,
        shapes=row.shape_count,
        error=row.error,
        seconds=row.elapsed_seconds,
        message=row.message,
    )


def _build_record(row: FitRow) -> FitRecord:
    return FitRecord(**vars(_build_entry(row)), options=row.options, curve=row.error_curve)
