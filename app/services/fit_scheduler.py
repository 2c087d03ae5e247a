"""Runs queued fits in time slices, and saves a checkpoint after each.

A server holds a renewable lease on the fit that it runs, so several servers can share one queue, and the fit
of a crashed server is resumed by another. The queue spans all users, so its queries are not owner-scoped.
"""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, Self

from sqlalchemy import ColumnElement, Select, select, update

from ..db.models.base import generate_id
from ..db.models.fits import FitRow
from ..db.repository import Repository
from ..errors import ConflictError, RenderError, SvgardenError, UnavailableError, unwrap_results
from ..fitting import time_slices
from ..fitting.options import FitOptions
from ..fitting.preparation import COMPILING_MESSAGE
from ..fitting.time_slices import TIME_SLICE_SECONDS, BestSolution, PreparedFit, TimeSliceResult
from ..grammar.source import GrammarSource
from ..jobs.background import BackgroundExecutor
from ..settings import get_settings
from . import fits
from .context import ServiceContext

LEASE_SECONDS = 3.0  # after which a crashed server's fit can be leased again
LEASE_RENEWAL_INTERVAL_SECONDS = 0.75
POLL_INTERVAL_SECONDS = 0.5  # for fits that another server queued or released
RETRY_DELAY_SECONDS = 2.0  # after the database or the cluster has failed
IDLE_TIMEOUT_SECONDS = 60.0  # without a fit, after which the pool of render workers is shut down
MIN_SEARCH_TO_RENDER_RATIO = 6  # a time slice lasts at least this many times as long as rendering its result
MAX_CONTENDED_LEASE_SECONDS = 4.0  # that a fit runs while another started fit is waiting
MAX_ATTEMPTS = 3  # for a fit whose worker crashes
MAX_CURVE_POINT_COUNT = 400  # beyond which the error curve is downsampled by half

log = logging.getLogger(__name__)


@dataclass
class _Lease:
    """A leased fit and its inputs. `revoked` is set when it is paused, cancelled or leased elsewhere."""

    row: FitRow
    source: GrammarSource
    files: dict[str, bytes]
    revoked: threading.Event = field(default_factory=threading.Event)

    def match_row(self) -> ColumnElement[bool]:
        """Return a condition that selects the fit's row only while this lease holds."""
        return (FitRow.id == self.row.id) & (FitRow.lease_token == self.row.lease_token)


class FitScheduler:
    """Runs the fits in the database of `context` on background threads, from construction until exit."""

    def __init__(self, context: ServiceContext):
        self._database = context.database
        self._executor = BackgroundExecutor(time_slices.warm_up)
        self._wake_event, self._shutdown_event = threading.Event(), threading.Event()
        thread_count = max(1, get_settings().cluster_fits) if get_settings().scheduler else 1
        self._threads = [threading.Thread(target=self._poll_queue, daemon=True) for _ in range(thread_count)]
        for thread in self._threads:
            thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Stop the threads. A running fit returns to the queue with its last checkpoint."""
        self._shutdown_event.set()
        self.wake()
        self._executor.close()
        for thread in self._threads:
            thread.join()

    def wake(self) -> None:
        """Poll the queue now. Call it after queueing a fit."""
        self._wake_event.set()

    def _poll_queue(self) -> None:
        last_busy_time = time.monotonic()
        while not self._shutdown_event.is_set():
            self._wake_event.clear()
            try:
                if lease := self._acquire_lease():
                    self._run_leased_fit(lease)
                    last_busy_time = time.monotonic()
                    continue
            except UnavailableError as error:  # the lease expires, and the fit resumes from its checkpoint
                log.error("Fits are blocked. %s", error, extra={"cause": str(error.__cause__)})
                self._shutdown_event.wait(RETRY_DELAY_SECONDS)
            except Exception:
                log.exception("A fit could not be read or saved.")
            if time.monotonic() - last_busy_time > IDLE_TIMEOUT_SECONDS and not get_settings().scheduler:
                self._executor.shut_down_pool()
            self._wake_event.wait(POLL_INTERVAL_SECONDS)

    def _acquire_lease(self) -> _Lease | None:
        """Lease the next fit. Return None if the queue is empty, or another server leased it first."""
        with self._database.read_unscoped() as session:  # so that an idle server takes no write lock
            if (fit_id := session.scalar(_select_next_fit().with_only_columns(FitRow.id))) is None:
                return None
        with self._database.write_unscoped() as session:
            query = _select_next_fit().where(FitRow.id == fit_id).with_for_update(skip_locked=True)
            if (row := session.scalar(query)) is None:
                return None
            row.state, row.lease_token = "running", generate_id()
            row.lease_expires_at = time.time() + LEASE_SECONDS
            repository = Repository(session, row.owner)
            files = repository.load_fit_files(row, "photo", "focus", "earlier", "checkpoint")
            return _Lease(row, repository.load_shared_source(row, row.file_name), files)

    def _run_leased_fit(self, lease: _Lease) -> None:
        """Run the fit until it finishes, fails or is preempted, and release `lease`."""
        failure_message = None
        with self._renew_periodically(lease):
            for attempt in range(1, MAX_ATTEMPTS + 1):
                try:
                    if self._run_time_slices(lease):
                        return
                except ConflictError:  # the lease was revoked, or the server is shutting down
                    pass
                except RenderError as error:
                    if attempt < MAX_ATTEMPTS:
                        continue
                    failure_message = str(error)
                except UnavailableError as error:
                    self._update_fit(lease, message=f"This fit is waiting. {error}")
                    raise
                except SvgardenError as error:
                    failure_message = str(error)
                except Exception:
                    log.exception("A fit failed.")
                    failure_message = "The fit failed with an internal error. See the server's log."
                break
        failure = {} if failure_message is None else {"state": "failed", "message": failure_message}
        self._update_fit(lease, lease_token="", lease_expires_at=time.time(), **failure)

    def _run_time_slices(self, lease: _Lease) -> bool:
        """Run and save time slices. Return True when the fit is done, or False when it is preempted."""
        executor, prepared = self._executor, self._prepare_fit(lease)
        lease_start_time, slice_seconds = time.monotonic(), TIME_SLICE_SECONDS
        while True:
            slice_start_time = time.monotonic()
            arguments = prepared.job, lease.files.get("checkpoint"), slice_seconds
            if prepared.uses_compiled_search:
                result = executor.run(lease.revoked, time_slices.run_time_slice, *arguments)
            else:
                result = time_slices.run_time_slice(*arguments, executor.map)
            render_start_time, solution = time.monotonic(), (prepared, result.parameters, result.codons)
            if prepared.uses_compiled_search:
                best = executor.run(lease.revoked, time_slices.evaluate_solution, *solution)
            else:
                [best] = unwrap_results(executor.map(time_slices.evaluate_solution, [solution]))
            render_seconds = time.monotonic() - render_start_time
            slice_seconds = max(TIME_SLICE_SECONDS, MIN_SEARCH_TO_RENDER_RATIO * render_seconds)
            self._save_progress(lease, prepared, result, best, time.monotonic() - slice_start_time)
            if result.fraction == 1 or self._should_preempt(time.monotonic() - lease_start_time):
                return result.fraction == 1

    def _prepare_fit(self, lease: _Lease) -> PreparedFit:
        """Build the fit's job in the background worker, and report in its message why it may be slow."""
        size, options = (
            (lease.row.width, lease.row.height),
            FitOptions.from_public_options(**lease.row.options),
        )
        if not (self._executor.is_warm or get_settings().scheduler):
            from ..fitting.shapes.kernel_cache import is_compiled  # only this needs LLVM in the server

            if not is_compiled():
                self._update_fit(lease, message=COMPILING_MESSAGE)
        prepared = self._executor.run(
            lease.revoked, time_slices.prepare_stored_fit, lease.source, size, options, lease.files
        )
        if message := _format_fallback_message(prepared):
            self._update_fit(lease, message=message)
        return prepared

    def _save_progress(
        self,
        lease: _Lease,
        prepared: PreparedFit,
        result: TimeSliceResult,
        best: BestSolution,
        seconds: float,
    ) -> None:
        """Store one time slice of `seconds`. Raise ConflictError if `lease` no longer holds."""
        with self._database.write_unscoped() as session:
            row = session.scalar(select(FitRow).where(lease.match_row()).with_for_update())
            if row is None or self._shutdown_event.is_set():  # a shutdown fails the renders in progress
                raise ConflictError(f"The lease on the fit {lease.row.id!r} was revoked.")
            curve = [*row.error_curve, *result.curve]
            row.error_curve = curve[::-2][::-1] if len(curve) > MAX_CURVE_POINT_COUNT else curve
            row.progress, row.error, row.message = (
                result.fraction,
                best.rmse,
                _format_fallback_message(prepared),
            )
            row.elapsed_seconds += seconds
            row.shape_count = count if isinstance(count := best.parameters.get("shapes"), int) else None
            repository = Repository(session, row.owner)
            if result.fraction == 1:
                fits.finalise_fit(repository, row, "done", best)
            else:
                repository.save_fit_files(row, checkpoint=result.checkpoint, best=best.to_bytes())
        lease.files["checkpoint"] = result.checkpoint

    def _should_preempt(self, leased_seconds: float) -> bool:
        """A new fit preempts the running one immediately, since most fits take less than a second."""
        with self._database.read_unscoped() as session:
            next_state = session.scalar(_select_next_fit().with_only_columns(FitRow.state))
        return next_state == "queued" or (
            next_state is not None and leased_seconds > MAX_CONTENDED_LEASE_SECONDS
        )

    @contextmanager
    def _renew_periodically(self, lease: _Lease) -> Iterator[None]:
        """Renew `lease` on a thread during the block, and set `lease.revoked` if a renewal finds it gone."""
        stop_event = threading.Event()

        def renew_lease() -> None:
            while not stop_event.wait(LEASE_RENEWAL_INTERVAL_SECONDS):
                with suppress(UnavailableError):  # the next attempt may succeed, and saving checks the lease
                    if not self._update_fit(lease, lease_expires_at=time.time() + LEASE_SECONDS):
                        lease.revoked.set()

        threading.Thread(target=renew_lease, daemon=True).start()
        try:
            yield
        finally:
            stop_event.set()

    def _update_fit(self, lease: _Lease, **values: Any) -> bool:
        """Set the FitRow attributes in `values` if `lease` still holds, and return whether it does."""
        with self._database.write_unscoped() as session:
            statement = update(FitRow).where(lease.match_row()).values(values)
            return bool(session.connection().execute(statement).rowcount)


def _select_next_fit() -> Select[FitRow]:
    """Select the runnable fit whose lease expired first. A new fit's `lease_expires_at` is 0."""
    unleased = select(FitRow).where(
        FitRow.state.in_(fits.RUNNABLE_STATES), FitRow.lease_expires_at <= time.time()
    )
    return unleased.order_by(FitRow.lease_expires_at, FitRow.created).limit(1)


def _format_fallback_message(prepared: PreparedFit) -> str:
    if not prepared.unsupported_reason:
        return ""
    return f"This grammar takes the genetic algorithm, which is slow. {prepared.unsupported_reason}"
