"""Chooses between local workers and a Dask cluster for fits and batches."""

from ..errors import InputError
from ..settings import get_settings
from .executor import Executor
from .workers import Workers


def create_batch_executor(process_count: int | None = None) -> Executor:
    """Return a Dask executor if the `scheduler` setting is set, or else `process_count` local workers."""
    if not get_settings().scheduler:
        return Workers(process_count)
    try:
        from .dask_executor import DaskExecutor
    except ImportError:
        raise InputError("A Dask scheduler needs the cluster extra: pip install '.[cluster]'") from None
    return DaskExecutor()
