"""The preference model, and the selection that it guides."""

from random import Random

import numpy as np
import pytest
from svgarden.design.style import Style
from svgarden.evolution.parallel import map_in_process
from svgarden.grammar.loader import read_grammar
from svgarden.interactive.budget import BreedingBudget
from svgarden.interactive.generation import breed_offspring
from svgarden.interactive.guided_selection import PreferenceContext
from svgarden.interactive.preference_model import MAX_DESIGN_COUNT, PreferenceModel, PreferenceObservation
from svgarden.interactive.preference_summary import summarise_preferences
from svgarden.interactive.variation import VariationRequest
from svgarden.picture.raster.features import deserialise_features, extract_features, serialise_features

FLAGS = """
picture : `<svg viewBox="0 0 30 20"><rect width="30" height="20" fill="{paint()}"/>`
          `<rect width="{4..14}" height="20" fill="{paint()}"/></svg>`;
paint() = `rgb({0..255},{0..255},{0..255})`;
"""


def make_flag_thumbnails(seed):
    thumbnails = np.empty((12, 10, 16, 3), np.uint8)
    thumbnails[:, :, :5], thumbnails[:, :, 5:] = np.random.default_rng(seed).integers(
        256, size=(2, 12, 1, 1, 3)
    )
    return thumbnails


def measure_greenness(thumbnail):
    red, green, blue = thumbnail.mean(axis=(0, 1))
    return green - (red + blue) / 2


def make_observations(count, utility=measure_greenness, first_seed=0, selection_count=1):
    return [
        PreferenceObservation(
            f"lineage {seed // 5}",
            serialise_features(np.stack([*map(extract_features, thumbnails)])),
            np.argsort([*map(utility, thumbnails)])[-selection_count:].tolist(),
        )
        for seed in range(first_seed, first_seed + count)
        for thumbnails in [make_flag_thumbnails(seed)]
    ]


@pytest.mark.parametrize("selection_count", [1, 3])
def test_selections_teach_a_ranking_of_unseen_designs_in_a_new_lineage(selection_count):
    model, unseen = (
        PreferenceModel(make_observations(10, selection_count=selection_count), "new"),
        np.concatenate([make_flag_thumbnails(100), make_flag_thumbnails(101)]),
    )
    utility = model.predict_utility(np.stack([*map(extract_features, unseen)]))
    assert np.corrcoef(utility, [*map(measure_greenness, unseen)])[0, 1] > 0.6
    assert model.confidence == 1
    assert "green" in summarise_preferences(model)[1][0].name


def test_random_selections_give_low_confidence():
    rng = Random(0)
    assert (
        np.mean(
            [
                PreferenceModel(make_observations(10, lambda _: rng.random(), 10 * index)).confidence
                for index in range(12)
            ]
        )
        < 0.2
    )


def test_reversed_preference_lowers_confidence_and_is_then_learned():
    def measure_darkness(thumbnail):
        return -thumbnail.mean()

    before = make_observations(8, np.mean)
    assert (
        PreferenceModel(before + make_observations(4, measure_darkness, 8)).confidence
        < 0.5
        < PreferenceModel(before).confidence
    )
    unseen = np.concatenate([make_flag_thumbnails(seed) for seed in range(100, 105)])
    utility = PreferenceModel(before + make_observations(32, measure_darkness, 8)).predict_utility(
        np.stack([*map(extract_features, unseen)])
    )
    assert np.corrcoef(utility, [*map(measure_darkness, unseen)])[0, 1] > 0.6


def test_only_the_latest_observations_are_used():
    assert len(PreferenceModel(make_observations(1) * 500).observations) == MAX_DESIGN_COUNT // 12


@pytest.mark.parametrize("shape", [(4, 625, 3), (625, 4, 3), (50, 50, 3)])
@pytest.mark.parametrize("level", [0, 255])
def test_features_of_a_solid_image_are_finite_and_round_trip(shape, level):
    features = extract_features(np.full(shape, level, np.uint8))
    assert np.isfinite(features).all()
    assert (deserialise_features(serialise_features(features))[0] == features).all()


def test_incremental_update_equals_learning_from_scratch():
    observations, unseen = make_observations(8), np.stack([*map(extract_features, make_flag_thumbnails(100))])
    expected = PreferenceModel(observations, "lineage 1")
    for previous_model in (
        PreferenceModel(observations[:5], "lineage 0"),
        PreferenceModel(observations[1:]),
        PreferenceModel(observations + make_observations(1, first_seed=8)),
    ):
        updated = PreferenceModel(observations, "lineage 1", previous_model)
        assert updated.evidence == pytest.approx(expected.evidence)
        assert updated.sample_posterior(unseen, 3, 0) == pytest.approx(
            expected.sample_posterior(unseen, 3, 0)
        )


def breed_flags(model=None, size=12, budget=None):
    style, context = Style.create(read_grammar(FLAGS, "flags.ebnf")), model and PreferenceContext(model)
    budget = budget or BreedingBudget()
    return breed_offspring(style, [], VariationRequest(), "flags", map_in_process, budget, size, context)


def get_codons(candidates):
    return [candidate.codons for candidate in candidates]


def measure_mean_greenness(candidates):
    return np.mean([measure_greenness(candidate.thumbnail) for candidate in candidates])


@pytest.mark.parametrize(("size", "min_retained_count"), [(12, 2), (2, 1)])
def test_confident_model_guides_all_but_the_exploration_slots(size, min_retained_count):
    unguided, guided = breed_flags(size=size), breed_flags(PreferenceModel(make_observations(10)), size)
    assert len(guided) == size
    assert measure_mean_greenness(guided) > measure_mean_greenness(unguided) + 30
    assert sum(codons in get_codons(unguided) for codons in get_codons(guided)) >= min_retained_count


def test_model_without_confidence_changes_nothing():
    assert get_codons(breed_flags(PreferenceModel([]))) == get_codons(breed_flags())


def test_guided_phase_breeds_no_candidates_beyond_its_budget():
    class EmptyBudget(BreedingBudget):
        def estimate_remaining_candidates(self, evaluated_count):
            return 0

    guided = breed_flags(PreferenceModel(make_observations(10)), budget=EmptyBudget())
    assert sorted(get_codons(guided)) == sorted(get_codons(breed_flags()))
