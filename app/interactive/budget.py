"""The limits on the work of breeding one generation, which the caller supplies.

Nothing in this package reads a clock, a load or a worker count. Every decision that depends on one is a
method of the budget.
"""

import math


class BreedingBudget:
    """A budget without time limits, under which breeding is deterministic.

    `is_degraded` asks for the fewest candidates that fill a generation. `batch_count`, if given, is the
    number of batches into which the tasks of a built-in style are grouped. A subclass adds time limits by
    overriding the methods: see `services/breeding_budget.py`.
    """

    def __init__(self, is_degraded: bool = False, batch_count: int | None = None):
        self.is_degraded, self.batch_count = is_degraded, batch_count

    def compute_task_timeout(self) -> float | None:
        """Return each candidate's timeout in seconds, or None for the executor's default.

        Called once, directly after the parents have been evaluated.
        """
        return None

    def is_exhausted(self) -> bool:
        """Return whether breeding must stop instead of starting another round."""
        return False

    def start_guided_phase(self, weighted_slot_count: float, confidence: float) -> None:
        """Allocate the work for the extra candidates among which the preference model selects.

        The allocation is proportional to the generation's `weighted_slot_count` and the model's `confidence`.
        """

    def estimate_remaining_candidates(self, evaluated_count: int) -> float:
        """Return how many more candidates the guided phase can afford, after `evaluated_count` in total."""
        return math.inf
