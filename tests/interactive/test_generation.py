"""Breeding one generation under a fixed budget."""

import itertools
import re
import statistics

import pytest
from svgarden.design.style import Style
from svgarden.errors import LimitError, RenderError
from svgarden.evolution.parallel import map_in_process
from svgarden.grammar import builtins
from svgarden.grammar.loader import read_grammar
from svgarden.interactive.budget import BreedingBudget
from svgarden.interactive.generation import breed_offspring
from svgarden.interactive.variation import (
    ROOT_SUBTREE_INDEX,
    VariationRequest,
    remap_design,
    render_with_subtree_indexes,
)
from svgarden.jobs.workers import Workers
from svgarden.picture.raster import thumbnails

DOTS = """
picture : '<svg viewBox="0 0 90 30">' @for(i in 3) @dot(15 + 30 * i) '</svg>';
@motif dot(x) : `<circle cx="{x}" cy="15" r="{4..15}" fill="{ink}"/>`;
@palette ink = oklch(0.3..0.7 by 0.1, 0.2, 0..359);
"""


@pytest.fixture(scope="module")
def breed():
    with Workers() as workers:

        def breed_generation(style, parents=(), is_degraded=False, **options):
            budget = BreedingBudget(is_degraded, batch_count=2 if is_degraded else None)
            return breed_offspring(style, parents, VariationRequest(**options), "seed", workers.map, budget)

        yield breed_generation


def create_style(text, **parameters):
    return Style.create(read_grammar(text, "test.ebnf"), parameters)


def compute_distance(first, second):
    return thumbnails.compute_rms_distance(
        thumbnails.render_thumbnail(first.picture), thumbnails.render_thumbnail(second.picture)
    )


def test_offspring_are_distinct_and_their_distance_follows_mutation_strength(breed):
    style = Style.create(builtins.load_builtin("geometric"))
    parent, *unrelated = breed(style)
    assert parent.codons == style.generate_design("seed").codons
    weak, strong = breed(style, [parent], mutation_strength=0.1), breed(style, [parent], mutation_strength=1)
    assert len(weak) == len(strong) == 11
    assert min(itertools.starmap(compute_distance, itertools.combinations([parent, *weak], 2))) > 3
    weak_distance, strong_distance, unrelated_distance = (
        statistics.median(compute_distance(parent, design) for design in designs)
        for designs in (weak, strong, unrelated)
    )
    assert weak_distance < strong_distance
    assert weak_distance < 0.5 * unrelated_distance


def test_degraded_budget_gives_a_full_generation_without_near_duplicates(breed):
    style = Style.create(builtins.load_builtin("geometric"), {"headline": "Under load"})
    parent = breed(style, is_degraded=True)[0]
    offspring = breed(style, [parent], is_degraded=True, mutation_strength=0.1)
    assert len(offspring) == 11
    assert all("Under load" in child.picture.svg for child in offspring)
    assert min(itertools.starmap(compute_distance, itertools.combinations([parent, *offspring], 2))) > 2


def test_only_builtin_styles_are_batched():
    def get_max_dispatch_count(style):
        counts = []

        def parallel_map(function, tasks, timeout_seconds=None):
            counts.append(len(tasks))
            return map_in_process(function, tasks)

        breed_offspring(style, [], VariationRequest(), "seed", parallel_map, BreedingBudget(batch_count=2))
        return max(counts)

    assert get_max_dispatch_count(Style.create(builtins.load_builtin("avatars"))) < 12
    assert get_max_dispatch_count(Style.create(read_grammar(DOTS, "avatars.ebnf"))) == 12


def test_crossover_inherits_from_both_parents(breed):
    style = create_style(DOTS)
    offspring = breed(
        style, [style.generate_design([0]), style.generate_design([11, 4, 200, 11, 11])], mutation_strength=0
    )
    assert any('r="4"' in child.picture.svg and 'r="15"' in child.picture.svg for child in offspring)


@pytest.mark.parametrize("subtree_index", [None, ROOT_SUBTREE_INDEX])
def test_locked_palette_is_kept_while_other_traits_change(breed, subtree_index):
    style = create_style(DOTS)
    parent = style.generate_design("parent")
    designs = [
        parent,
        *breed(style, [parent], locked_traits=frozenset(["palette"]), subtree_index=subtree_index),
    ]
    assert len({design.picture.svg for design in designs}) == 12
    assert len({fill for design in designs for fill in re.findall('fill="(.*?)"', design.picture.svg)}) == 1


def test_resampling_a_subtree_changes_no_other_element(breed):
    style = create_style(DOTS)
    parent = style.generate_design("parent")
    middle_index = re.findall(
        r'<circle data-part="(\d+)"', render_with_subtree_indexes(style, parent.codons)
    )[1]
    circles = [
        re.findall("<circle.*?>", design.picture.svg)
        for design in [parent, *breed(style, [parent], subtree_index=int(middle_index))]
    ]
    assert [len(set(column)) > 1 for column in zip(*circles, strict=True)] == [False, True, False]


def test_blank_and_invalid_designs_are_excluded(breed):
    text = (
        DOTS
        + """start : picture | 'only words' | '<svg viewBox="0 0 9 9"><rect width="9" height="9"/></svg>';"""
    )
    designs = breed(Style.create(read_grammar(text, "test.ebnf", start="start")))
    assert len(designs) >= 8
    assert all("<circle" in design.picture.svg for design in designs)


def test_grammar_of_three_pictures_yields_each_once(breed):
    style = create_style(
        """s : '<svg viewBox="0 0 9 9"><circle r="99" fill="' ('red'|'lime'|'blue') '"/></svg>';"""
    )
    assert len(breed(style)) == 3


def test_grammar_without_valid_pictures_raises(breed):
    with pytest.raises(RenderError):
        breed(create_style("s : 'only' | 'words';"))


def test_remapping_to_other_parameters_keeps_the_design():
    grammar = builtins.load_builtin("geometric")
    old_style, new_style = (
        Style.create(grammar),
        Style.create(grammar, {"width": 800, "height": 450, "colours": "#1d3557,#e63946"}),
    )
    for seed in "abcde":
        before = old_style.generate_design(seed)
        after = remap_design(old_style, new_style, before.codons)
        assert new_style.generate_design(seed).picture == after.picture
        assert re.findall('transform=".*?"', after.picture.svg) == re.findall(
            'transform=".*?"', before.picture.svg
        )
        assert (after.picture.width, "#1d3557" in after.picture.svg) == (800, True)


def test_generation_stays_short_instead_of_including_near_duplicates(breed):
    style = create_style(
        """s : `<svg viewBox="0 0 50 10">
        <rect x="{0..40 by 10}" width="10" height="10" fill="rgb({0..9},0,0)"/></svg>`;"""
    )
    assert len(breed(style)) == 5


def test_offspring_inherit_a_lower_step_scale_after_distant_mutations(breed):
    bars = """s : '<svg viewBox="0 0 9 9">' @for(x in 9) @bar(x) '</svg>';
    bar(x) : `<rect x="{x}" width="1" height="9" fill="{'#000' if (era * x) % 2 > 1 else '#fff'}"/>`;
    era = (0..999) / 7 + (0..999) / 11 + (0..999) / 13;"""
    style = create_style(bars)
    assert all(child.mutation_step_scale < 1 for child in breed(style, [style.generate_design("parent")]))


def test_every_candidate_task_has_the_timeout_of_the_budget():
    class TimeoutBudget(BreedingBudget):
        def compute_task_timeout(self):
            return 1.5

    style, timeouts = create_style(DOTS), []

    def parallel_map(function, tasks, timeout_seconds=None):
        timeouts.append(timeout_seconds)
        return map_in_process(function, tasks)

    parents = [style.generate_design("parent")]
    breed_offspring(style, parents, VariationRequest(), "seed", parallel_map, TimeoutBudget())
    assert (timeouts[0], set(timeouts[1:])) == (None, {1.5})  # the parents have the default timeout


@pytest.mark.parametrize(("max_round_count", "expected_round_count"), [(2, 2), (99, 6)])
def test_failed_candidates_are_retried_until_the_budget_is_exhausted(max_round_count, expected_round_count):
    rounds = []

    class RoundBudget(BreedingBudget):
        def is_exhausted(self):
            return len(rounds) >= max_round_count

    def time_out_all_tasks(function, tasks, timeout_seconds=None):
        if tasks:
            rounds.append(tasks)
        return [LimitError("timed out") for _ in tasks]

    with pytest.raises(LimitError, match="timed out"):
        breed_offspring(create_style(DOTS), [], VariationRequest(), "seed", time_out_all_tasks, RoundBudget())
    assert len(rounds) == expected_round_count


def test_degraded_budget_breeds_fewer_candidates():
    style = Style.create(builtins.load_builtin("geometric"))

    def count_tasks(budget):
        task_counts = []

        def parallel_map(function, tasks, timeout_seconds=None):
            task_counts.append(len(tasks))
            return map_in_process(function, tasks)

        request, parents = VariationRequest(mutation_strength=0.1), [style.generate_design("parent")]
        assert len(breed_offspring(style, parents, request, "seed", parallel_map, budget)) == 11
        return sum(task_counts)

    assert count_tasks(BreedingBudget(is_degraded=True)) < count_tasks(BreedingBudget())
