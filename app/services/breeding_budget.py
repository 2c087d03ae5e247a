"""The wall-clock budget under which the server breeds, derived from the settings."""

import time
from collections.abc import Callable

from ..interactive.budget import BreedingBudget
from ..settings import get_settings, get_worker_count

# A candidate's timeout is a fraction of `render_seconds`, so that one that hangs cannot delay a click for
# long. For a slow grammar it is instead a multiple of the time that evaluating the parents took.
TASK_TIMEOUT_FRACTION = 0.2
PARENT_TIME_MULTIPLIER = 20
# At full confidence. A slow style or a busy machine gets fewer candidates instead of a longer wait.
GUIDED_SECONDS_PER_SLOT = 0.018


class WallClockBudget(BreedingBudget):
    """A budget that is exhausted `time_limit_seconds` after its creation, by default `render_seconds`.

    Pass `is_degraded` on an overloaded server. `clock` returns the time in seconds.
    """

    def __init__(
        self,
        is_degraded: bool = False,
        time_limit_seconds: float | None = None,
        clock: Callable[[], float] = time.monotonic,
    ):
        super().__init__(is_degraded, get_worker_count() if is_degraded else None)
        self._render_seconds = get_settings().render_seconds
        self._time_limit_seconds = self._render_seconds if time_limit_seconds is None else time_limit_seconds
        self._clock, self._start_time = clock, clock()
        self._guided_deadline = 0.0  # in seconds since `_start_time`

    def compute_task_timeout(self) -> float:
        slow_grammar_seconds = PARENT_TIME_MULTIPLIER * self._get_elapsed_seconds()
        return min(
            self._render_seconds, max(self._render_seconds * TASK_TIMEOUT_FRACTION, slow_grammar_seconds)
        )

    def is_exhausted(self) -> bool:
        return self._get_elapsed_seconds() > self._time_limit_seconds

    def start_guided_phase(self, weighted_slot_count: float, confidence: float) -> None:
        elapsed_seconds = self._get_elapsed_seconds()
        remaining_seconds = GUIDED_SECONDS_PER_SLOT * weighted_slot_count - elapsed_seconds
        self._guided_deadline = elapsed_seconds + confidence * remaining_seconds

    def estimate_remaining_candidates(self, evaluated_count: int) -> float:
        elapsed_seconds = self._get_elapsed_seconds()
        return (self._guided_deadline - elapsed_seconds) * evaluated_count / elapsed_seconds

    def _get_elapsed_seconds(self) -> float:
        return self._clock() - self._start_time
