"""The compiled shape search."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from svgarden.errors import InputError
from svgarden.fitting.shapes.analysis.shape_model import build_shape_model
from svgarden.fitting.shapes.search import search_shapes
from svgarden.grammar.builtins import list_names, load_builtin
from svgarden.grammar.loader import read_grammar
from svgarden.mapping.mapper import Mapper
from svgarden.picture.finish import finish
from svgarden.picture.render import pixels

PHOTO = Image.open(Path(__file__).parents[3] / "benchmarks/photos/astronaut.png").convert("RGB")
TARGET = np.asarray(PHOTO.resize((96, 96), Image.LANCZOS))


def build_model(target=TARGET, name="triangles", shape_count=40):
    return build_shape_model(
        load_builtin(name), {"shapes": shape_count, "width": target.shape[1], "height": target.shape[0]}
    )


def run_search(target=TARGET, name="triangles", shape_count=40, **options):
    return list(
        search_shapes(
            build_model(target, name, shape_count),
            target,
            **{"seed": "a", "quality_preset": "quick", **options},
        )
    )


def compute_squared_errors(snapshot, target=TARGET, grammar=None):
    text = Mapper(grammar or load_builtin("triangles"), snapshot.parameters).map(snapshot.codons).text
    return ((pixels(finish(text).svg, target.shape[1], target.shape[0]) - target.astype(float)) ** 2).mean(
        axis=2
    )


def test_progress_increases_and_rmse_never_does():
    snapshots = run_search(quality_preset="normal")
    assert 10 <= len(snapshots) <= 40
    assert (snapshots[0].shape_count < 40, snapshots[-1].shape_count, snapshots[-1].fraction) == (True, 40, 1)
    for before, after in pairwise(snapshots):
        assert after.fraction > before.fraction
        assert after.rmse <= before.rmse
    for snapshot in snapshots:
        assert snapshot.rmse == pytest.approx(np.sqrt(compute_squared_errors(snapshot).mean()), rel=0.01)


@pytest.mark.parametrize("name", ["triangles", "mixed"])
def test_thread_count_does_not_change_the_result(name):
    assert (
        len(
            {
                run_search(name=name, shape_count=120, thread_count=thread_count)[-1].checkpoint
                for thread_count in (1, 2, 5)
            }
        )
        == 1
    )


def test_seed_changes_the_result():
    assert run_search(seed="a")[-1].codons != run_search(seed="b")[-1].codons


def test_resumed_search_ends_like_an_uninterrupted_one():
    snapshots = run_search()
    for snapshot in snapshots[0], snapshots[5], snapshots[-2], snapshots[-1]:
        assert run_search(start=snapshot.checkpoint)[-1].checkpoint == snapshots[-1].checkpoint


def test_corrupt_or_foreign_checkpoint_is_rejected():
    checkpoint = run_search()[3].checkpoint
    with pytest.raises(InputError, match="another grammar"):
        run_search(name="circles", start=checkpoint)
    with pytest.raises(InputError, match="damaged"):
        run_search(start=checkpoint[:-9])


def test_finished_fit_continues_with_more_shapes_or_more_time():
    finished = run_search(quality_preset="normal")[-1]
    continued = run_search(shape_count=80, start=finished.codons)
    assert all(
        snapshot.rmse <= finished.rmse + 1e-4 for snapshot in continued + run_search(start=finished.codons)
    )
    assert continued[-1].shape_count == 80
    assert continued[-1].rmse < 0.9 * finished.rmse
    with pytest.raises(InputError, match="does not fit into 10 shapes"):
        run_search(shape_count=10, start=finished.codons)


@pytest.mark.parametrize("name", list_names("photo"))
def test_random_design_can_be_the_initial_solution(name):
    design = Mapper(load_builtin(name), build_model(name=name).parameters).map_seed("bred by hand")
    last = run_search(name=name, start=design.codons)[-1]
    assert last.rmse == pytest.approx(
        np.sqrt(compute_squared_errors(last, grammar=load_builtin(name)).mean()), rel=0.02
    )
    assert last.rmse < 45


def test_fixed_shape_count_gives_complete_chromosomes_from_the_first_step():
    grammar = read_grammar(
        """picture : '<svg viewBox="0 0 9 9">' dot{30} '</svg>';
           dot : `<circle cx="{0..9}" cy="{0..9}" r="{0..3}" fill="rgb({0..255},{0..255},{0..255})"/>`;"""
    )
    first = next(search_shapes(build_shape_model(grammar, {}), TARGET, seed="a"))
    assert Mapper(grammar).map(first.codons).codons == first.codons
    assert first.rmse == pytest.approx(
        np.sqrt(compute_squared_errors(first, grammar=grammar).mean()), rel=0.01
    )


def test_weights_concentrate_detail_on_their_pixels():
    weights = np.zeros((96, 96))
    weights[5:37, 28:60] = 1
    weighted, unweighted = run_search(weights=weights)[-1], run_search()[-1]
    weighted_error, unweighted_error = (
        np.average(compute_squared_errors(snapshot), weights=weights) for snapshot in (weighted, unweighted)
    )
    assert weighted_error < 0.5 * unweighted_error
    assert weighted.rmse == pytest.approx(np.sqrt(weighted_error), rel=0.02)


@pytest.mark.parametrize("time_limit_seconds", [1e-6, 0.1])
def test_time_limited_search_ends_with_every_shape(time_limit_seconds):
    last = run_search(time_limit_seconds=time_limit_seconds, quality_preset="best")[-1]
    assert (last.fraction, last.shape_count) == (1, 40)


@pytest.mark.parametrize("name", ["triangles", "mixed", "rectangles"])
@pytest.mark.parametrize("size", [(256, 1), (1, 256), (1, 1), (3, 2), (700, 500)])
def test_any_target_size_is_fitted(name, size):
    target = np.asarray(PHOTO.resize(size))
    last = run_search(target, name, shape_count=12)[-1]
    error = np.sqrt(compute_squared_errors(last, target, load_builtin(name)).mean())
    assert last.rmse == pytest.approx(
        error, rel=0.03, abs=4
    )  # a flattened curve may be off by a tenth of a pixel
    assert error < 0.8 * np.sqrt(target.var(axis=(0, 1)).mean()) + 4


def test_solid_colour_is_matched():
    target = np.full((40, 60, 3), (200, 30, 90), np.uint8)
    assert compute_squared_errors(run_search(target)[-1], target).max() <= 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"quality_preset": "most"}, "effort"),
        ({"time_limit_seconds": 0}, "seconds"),
        ({"weights": np.zeros((96, 96))}, "No part"),
    ],
)
def test_invalid_options_are_named_in_the_error(options, message):
    with pytest.raises(InputError, match=message):
        run_search(**options)
