"""Speculative breeding before a click."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace

import pytest
from support.external_services import wait_until
from svgarden.db.database import Database
from svgarden.design.formats import SVG_FORMAT
from svgarden.interactive.variation import VariationRequest
from svgarden.jobs.admission import LoadMonitor
from svgarden.jobs.workers import Workers
from svgarden.services import breeding, designs, lineages, preferences
from svgarden.services.context import ServiceContext


class CountingWorkers(Workers):
    task_count = 0

    def submit(self, *args, **options):
        future = super().submit(*args, **options)
        self.task_count += 1
        return future


@pytest.fixture(scope="module")
def context(tmp_path_factory):
    with closing(Database(tmp_path_factory.mktemp("data") / "db")) as database, CountingWorkers(1) as workers:
        yield ServiceContext(database, workers)


@pytest.fixture
def create_lineage(context):
    """Return a function that creates a lineage of a fixed seed, and returns its id and its design ids."""
    preferences.set_learning_enabled(context, False)

    def create():
        lineage = lineages.create_lineage(context, "blobs", "head start", {})
        return lineage.id, [design.id for design in lineage.generation.designs]

    return create


def run_click(context, *arguments):
    """Breed a generation. Return its SVGs and the number of tasks that were submitted."""
    initial_count = context.executor.task_count
    members = breeding.breed_generation(context, *arguments).designs
    return [
        designs.export_design(context, design.id, SVG_FORMAT, omit_metadata=True) for design in members
    ], context.executor.task_count - initial_count


@contextmanager
def block_worker(context, pipe):
    os.mkfifo(pipe)
    future = context.executor.submit(pipe.read_bytes)
    try:
        yield future
    finally:
        pipe.write_bytes(b"")


def test_prefetched_click_submits_no_tasks_and_gives_the_same_generation(context, create_lineage):
    (cold_lineage_id, cold_ids), (warm_lineage_id, warm_ids) = create_lineage(), create_lineage()
    expected, _ = run_click(context, cold_lineage_id, cold_ids[:1], VariationRequest())
    breeding.prefetch_generation(context, warm_lineage_id, warm_ids[:1], VariationRequest())
    assert run_click(context, warm_lineage_id, warm_ids[:1], VariationRequest()) == (expected, 0)


def test_prefetch_stores_and_learns_nothing(context, create_lineage):
    lineage_id, design_ids = create_lineage()
    observation_count = preferences.set_learning_enabled(context, True).picks
    breeding.prefetch_generation(context, lineage_id, design_ids[:1], VariationRequest())
    assert (len(lineages.list_tree_nodes(context, lineage_id)), preferences.get_summary(context).picks) == (
        1,
        observation_count,
    )
    breeding.breed_generation(context, lineage_id, design_ids[:1], VariationRequest())
    assert (len(lineages.list_tree_nodes(context, lineage_id)), preferences.get_summary(context).picks) == (
        2,
        observation_count + 1,
    )


@pytest.mark.parametrize(
    "selected_index, variation",
    [
        (1, VariationRequest()),
        (0, VariationRequest(mutation_strength=0.9)),
        (0, VariationRequest(locked_traits=frozenset({"palette"}))),
    ],
)
def test_different_click_does_not_use_the_prefetched_offspring(
    context, create_lineage, selected_index, variation
):
    (cold_lineage_id, cold_ids), (warm_lineage_id, warm_ids) = create_lineage(), create_lineage()
    expected = run_click(context, cold_lineage_id, [cold_ids[selected_index]], variation)
    breeding.prefetch_generation(context, warm_lineage_id, warm_ids[:1], VariationRequest())
    assert run_click(context, warm_lineage_id, [warm_ids[selected_index]], variation) == expected


@pytest.mark.parametrize(
    "change_preferences",
    [preferences.erase_observations, lambda context: preferences.set_learning_enabled(context, False)],
)
def test_preference_change_evicts_the_prefetched_offspring(context, create_lineage, change_preferences):
    lineage_id, design_ids = create_lineage()
    breeding.prefetch_generation(context, lineage_id, design_ids[:1], VariationRequest())
    change_preferences(context)
    assert run_click(context, lineage_id, design_ids[:1], VariationRequest())[1] >= 12


def test_click_joins_its_own_prefetch_which_cancelled_the_previous_one(context, create_lineage, tmp_path):
    (cold_lineage_id, cold_ids), (warm_lineage_id, warm_ids) = create_lineage(), create_lineage()
    expected, expected_task_count = run_click(context, cold_lineage_id, cold_ids[1:2], VariationRequest())
    with ThreadPoolExecutor(3) as threads:
        with block_worker(context, tmp_path / "pipe"):
            initial_count = context.executor.task_count
            cancelled_prefetch = threads.submit(
                breeding.prefetch_generation, context, warm_lineage_id, warm_ids[:1], VariationRequest()
            )
            wait_until(lambda: context.executor.task_count == initial_count + 1, 10)
            threads.submit(
                breeding.prefetch_generation, context, warm_lineage_id, warm_ids[1:2], VariationRequest()
            )
            cancelled_prefetch.result(10)
            wait_until(lambda: context.executor.task_count == initial_count + 2, 10)
            click_future = threads.submit(
                run_click, context, warm_lineage_id, warm_ids[1:2], VariationRequest()
            )
        assert click_future.result(30)[0] == expected
    assert context.executor.task_count == initial_count + 1 + expected_task_count


def test_busy_server_skips_prefetch_and_still_breeds(context, create_lineage, tmp_path, override_settings):
    override_settings(workers=1)
    (lineage_id, design_ids), monitored_context = (
        create_lineage(),
        replace(context, load_monitor=LoadMonitor()),
    )
    with block_worker(context, tmp_path / "pipe") as future:
        monitored_context.load_monitor.add_task(future)
        initial_count = context.executor.task_count
        breeding.prefetch_generation(monitored_context, lineage_id, design_ids[:1], VariationRequest())
        assert context.executor.task_count == initial_count
    assert (
        len(
            breeding.breed_generation(
                monitored_context, lineage_id, design_ids[:1], VariationRequest()
            ).designs
        )
        == 12
    )


def test_prefetch_after_its_click_breeds_nothing(context, create_lineage):
    lineage_id, design_ids = create_lineage()
    generation_id = breeding.breed_generation(context, lineage_id, design_ids[:1], VariationRequest()).parent
    initial_count = context.executor.task_count
    breeding.prefetch_generation(context, lineage_id, design_ids[:1], VariationRequest(), generation_id)
    assert context.executor.task_count == initial_count


def test_failed_prefetch_does_not_fail_the_click(context, create_lineage):
    lineage_id, design_ids = create_lineage()
    (closed_workers := Workers(1)).close()
    breeding.prefetch_generation(
        replace(context, executor=closed_workers), lineage_id, design_ids[:1], VariationRequest()
    )
    assert (
        len(breeding.breed_generation(context, lineage_id, design_ids[:1], VariationRequest()).designs) == 12
    )
