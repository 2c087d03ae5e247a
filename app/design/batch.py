"""Batches of designs: the seed of each, the worker tasks that generate them, and their total size limit."""

import json
import secrets
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any

from ..errors import InputError, SvgardenError
from ..jobs.streaming import map_lazily
from ..mapping.codons import derive_batch_seed
from ..settings import check_limit
from .export import build_metadata, export_svg
from .formats import SVG_FORMAT, ExportFormat
from .style import Design, SeedOrCodons, Style

if TYPE_CHECKING:
    from ..evolution.parallel import ParallelMap
    from ..jobs.executor import Executor


def generate_seed() -> str:
    """Return a random seed of eight hex digits."""
    return secrets.token_hex(4)


def list_batch_inputs(seed: str | None, codons: Sequence[int] | None, count: int = 1) -> list[SeedOrCodons]:
    """Return `count` seeds that derive from `seed`, or from a random one, or else just `codons`."""
    check_limit("max_designs", count, "designs at once")
    if codons is None:
        seed = generate_seed() if seed is None else seed
        return [derive_batch_seed(seed, index) for index in range(count)]
    if seed is not None or count > 1:
        raise InputError("Codons select exactly one design. Give them without a seed or a count.")
    return [codons]


def generate_export(
    style: Style,
    seed_or_codons: SeedOrCodons,
    omit_metadata: bool = False,
    width: int | None = None,
    export_format: ExportFormat = SVG_FORMAT,
) -> str | bytes:
    """Worker task: generate one design and encode it, in a format that needs no timeout of its own."""
    design = style.generate_design(seed_or_codons)
    return export_format.encode(
        design.picture, None if omit_metadata else build_metadata(style, design), width
    )


def generate_json(style: Style, seed_or_codons: SeedOrCodons, omit_metadata: bool) -> bytes:
    """Worker task: generate one design as a JSON object, so that the server only concatenates bytes."""
    design = style.generate_design(seed_or_codons)
    fields = {
        "codons": design.codons,
        "svg": export_svg(design.picture, None if omit_metadata else build_metadata(style, design)),
        "caption": design.picture.caption,
        "notes": design.picture.notes,
    }
    return json.dumps(fields, ensure_ascii=False, separators=(",", ":")).encode()


def limit_batch_size[T](results: Iterable[T], measure: Callable[[T], int]) -> Iterator[T]:
    """Yield `results`, and raise LimitError once their sizes by `measure` total over `max_batch_bytes`."""
    total_bytes = 0
    for result_count, result in enumerate(results, 1):
        total_bytes += measure(result)
        check_limit("max_batch_bytes", total_bytes, f"bytes in the first {result_count:,} designs")
        yield result


def iterate_batch[T](
    executor: Executor,
    function: Callable[..., T],
    argument_tuples: Iterable[tuple[Any, ...]],
    timeout_seconds: float | None = None,
) -> Generator[T | SvgardenError]:
    """Yield each task's result or error in order. Past the size limit, cancel the rest and raise."""
    with closing(map_lazily(executor, function, argument_tuples, timeout_seconds)) as results:
        yield from limit_batch_size(results, _measure_result)


def make_size_limited_map(executor: Executor) -> ParallelMap:
    """Return the equivalent of `executor.map`, with the size limit applied to each call."""

    def run_batch[T](
        function: Callable[..., T],
        argument_tuples: Iterable[tuple[Any, ...]],
        timeout_seconds: float | None = None,
    ) -> list[T | SvgardenError]:
        return list(iterate_batch(executor, function, argument_tuples, timeout_seconds))

    return run_batch


def check_batch_size(designs: list[Any]) -> None:
    """Raise LimitError if the pictures of `designs` total more than `max_batch_bytes`."""
    check_limit("max_batch_bytes", _measure_result(designs), f"bytes in {len(designs):,} designs")


def _measure_result(result: object) -> int:
    match result:
        case bytes() | str():
            return len(result)
        case Design():
            return len(result.picture.svg)
        case list():
            return sum(map(_measure_result, result))
    return 0
