"""The entry point of a photo fit, which selects the compiled search or the genetic algorithm."""

from collections.abc import Iterator

from ..evolution.parallel import ParallelMap, map_in_process
from .job import FitJob, FitProgress
from .shapes import adapter


def run_fit(
    job: FitJob, parallel_map: ParallelMap | None = None, checkpoint: bytes | None = None
) -> Iterator[FitProgress]:
    """Yield the best design so far for `job`, at least once, resuming from `checkpoint` if one is given.

    To stop early, stop iterating. The compiled search runs in this process. The genetic algorithm renders
    through `parallel_map`, or without one in this process, where a render has no timeout.
    """
    if uses_compiled_search(job):
        return adapter.run_shape_search(job, checkpoint)
    from . import genetic

    return genetic.run_genetic_search(job, parallel_map or map_in_process, checkpoint)


def uses_compiled_search(job: FitJob) -> bool:
    """Return whether the compiled search supports the grammar of `job`, and its options allow it."""
    return (
        job.options.genetic_config is None
        and adapter.get_unsupported_reason(job.style.mapper, job.options.shape_count) is None
    )
