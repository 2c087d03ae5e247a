"""The latent space of outlines: decoding, self-intersection, mutation and crossover."""

import hashlib
import re
from random import Random

import numpy as np
import pytest
from fontTools.pens.recordingPen import RecordingPen
from fontTools.svgLib.path import parse_path
from svgarden.errors import SvgardenError
from svgarden.evolution.operators.crossover import cross_trees
from svgarden.evolution.operators.mutation import mutate_tree
from svgarden.grammar.functions import closed_curves, outlines
from svgarden.grammar.loader import read_grammar
from svgarden.mapping.mapper import Mapper

EXEMPLAR_NAMES = outlines.list_exemplars("garden-1")


def create_mapper(expression):
    return Mapper(read_grammar(f"s : part; part : @(shape()); shape() = {expression};", "test.ebnf"))


def sample_path(path, samples_per_segment=3):
    """Return points along `path` as complex numbers, parsed independently by fontTools."""
    parse_path(path, pen := RecordingPen())
    segments = np.array([points for verb, points in pen.value if verb == "qCurveTo"]) @ [1, 1j]
    control, end, t = segments[:, :1], segments[:, 1:], np.arange(samples_per_segment) / samples_per_segment
    return ((1 - t) ** 2 * np.roll(end, 1, axis=0) + 2 * t * (1 - t) * control + t**2 * end).ravel()


def has_self_intersection(points):
    chords = np.roll(points, -1) - points
    side = (chords.conj()[:, None] * (points - points[:, None])).imag.round(6)
    straddles = side * np.roll(side, -1, axis=1) < 0
    return (straddles & straddles.T).any()


def measure_distance(a, b):
    return abs(sample_path(a.text) - sample_path(b.text)).mean()


@pytest.mark.parametrize("name", EXEMPLAR_NAMES)
def test_no_chromosome_gives_a_self_intersecting_outline(name):
    exemplar = outlines.load_model("garden-1")[name]
    assert closed_curves.is_simple(exemplar.deform((0,) * 12, 0)[:-1])  # the fallback
    mapper, rng = create_mapper(f"outline('garden-1', '{name}', 3)[0]"), Random(name)
    for codons in [0], [200], rng.choices([0, 200], k=12):
        points = sample_path(mapper.map(codons).text)
        assert not has_self_intersection(points)
        assert 450 < abs(points).max() < 503


def test_is_simple_has_no_false_positives():
    rng, outcomes = np.random.default_rng(1), []
    for _ in range(1500):
        ring = rng.integers(-6, 7, (rng.integers(4, 8), 2)) * 2
        outcomes.append(
            (
                closed_curves.is_simple(ring),
                bool(has_self_intersection(sample_path(closed_curves.format_path_data(ring), 12))),
            )
        )
    assert set(outcomes) == {(True, False), (False, False), (False, True)}


def test_a_released_model_and_its_decoding_never_change():
    text = (
        create_mapper("join([outline('garden-1', n, 2)[0] for n in exemplars('garden-1')])")
        .map_seed("1")
        .text
    )
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == "5c3b37eec5f1ddac"


def test_mutation_is_local():
    mapper, rng = create_mapper("outline('garden-1', 'rabbit')[0]"), Random(1)
    parent = mapper.map_seed("1")
    mutant_distances = [measure_distance(parent, mutate_tree(mapper, parent, rng, 0.1)) for _ in range(30)]
    random_distances = [measure_distance(parent, mapper.map_seed(f"other {n}")) for n in range(30)]
    assert 0 < np.median(mutant_distances) < np.median(random_distances) / 5
    assert max(mutant_distances) < np.median(random_distances)


def test_crossover_gives_an_outline_between_its_parents():
    mapper = create_mapper("outline('garden-1', 'rabbit')[0]")
    first_parent, second_parent = mapper.map([20, 180]), mapper.map([180, 60])
    offspring = [
        cross_trees(mapper, first_parent, second_parent, Random(seed), {"palette"}) for seed in range(20)
    ]
    for child in offspring:
        assert 60 <= child.codons[0] <= 140
        assert child.codons == child.codons[:2] * 6
        assert max(
            measure_distance(child, first_parent), measure_distance(child, second_parent)
        ) < 0.9 * measure_distance(first_parent, second_parent)


def test_creatures_have_an_eye_within_their_outline():
    for name in outlines.list_exemplars("garden-1", "bird", "fish", "animal"):
        path, eye = (create_mapper(f"outline('garden-1', '{name}')[{i}]").map_seed(name).text for i in (0, 2))
        offsets = sample_path(path) - complex(*map(float, eye.split()))
        assert abs(np.angle(np.roll(offsets, 1) / offsets).sum()) > 6, name


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("outline('../garden-1', 'cat')", "no model '../garden-1'; choose from garden-1"),
        ("outline('garden-1', 'unicorn')", "no exemplar 'unicorn'"),
        ("outline('garden-1', 'cat', 4)", "freedom must be from 0 to 3"),
        ("outline('garden-1', ['cat'])", "cannot work on text and a list"),
        ("exemplars('garden-1', 'logo')", "no family 'logo'; choose from animal, bird"),
    ],
)
def test_invalid_argument_error_names_the_value(call, message):
    with pytest.raises(SvgardenError, match=re.escape(message)):
        create_mapper(call).map([0])
