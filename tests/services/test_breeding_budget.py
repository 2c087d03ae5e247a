"""The wall-clock breeding budget, on a fake clock."""

import pytest
from svgarden.services.breeding_budget import GUIDED_SECONDS_PER_SLOT, WallClockBudget


class FakeClock:
    seconds = 0.0

    def __call__(self):
        return 1_000 + self.seconds


@pytest.fixture
def clock(override_settings):
    override_settings(render_seconds=10, workers=3)
    return FakeClock()


@pytest.mark.parametrize(("parent_seconds", "expected_timeout"), [(0.01, 2), (0.25, 5), (3, 10)])
def test_task_timeout_grows_with_the_parents_time_up_to_render_seconds(
    clock, parent_seconds, expected_timeout
):
    budget = WallClockBudget(clock=clock)
    clock.seconds = parent_seconds
    assert budget.compute_task_timeout() == expected_timeout


@pytest.mark.parametrize(("time_limit_seconds", "expected_limit"), [(None, 10), (20, 20), (0, 0)])
def test_budget_is_exhausted_after_its_time_limit(clock, time_limit_seconds, expected_limit):
    budget = WallClockBudget(time_limit_seconds=time_limit_seconds, clock=clock)
    clock.seconds = expected_limit
    assert not budget.is_exhausted()
    clock.seconds += 0.01
    assert budget.is_exhausted()


@pytest.mark.parametrize(("confidence", "expected_count"), [(1, 36), (0.5, 18)])
def test_guided_phase_extrapolates_the_rate_so_far(clock, confidence, expected_count):
    budget = WallClockBudget(clock=clock)
    clock.seconds = 3 * GUIDED_SECONDS_PER_SLOT  # a quarter of the time for 12 slots
    budget.start_guided_phase(12, confidence)
    assert budget.estimate_remaining_candidates(12) == pytest.approx(expected_count)
    clock.seconds = 13 * GUIDED_SECONDS_PER_SLOT
    assert budget.estimate_remaining_candidates(48) < 0


def test_only_a_degraded_budget_has_a_batch_per_worker(clock):
    assert (WallClockBudget().batch_count, WallClockBudget(is_degraded=True).batch_count) == (None, 3)
