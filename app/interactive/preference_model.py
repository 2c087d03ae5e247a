"""A model of one user's preferences: a Gaussian process over design features, learned from selections.

The model predicts each observation before it learns from it. Its confidence measures how much better than
chance those predictions were, and limits how far it guides a generation.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..picture.raster.features import (
    COLOUR_SLICE,
    DESCRIPTOR_SLICE,
    LAYOUT_SLICE,
    Features,
    deserialise_features,
)

FloatArray = NDArray[np.float64]

MAX_DESIGN_COUNT = 480  # from the latest observations. Bounds the learning time for any history length
LAPSE_RATE = 0.2  # the fraction of selections assumed to be unrelated to preference
EVIDENCE_DECAY = 0.98  # per later observation
MIN_EVIDENCE, FULL_EVIDENCE = 0.2, 1.0  # in nats: the evidence at confidence 0 and at confidence 1
EVIDENCE_FLOOR, EVIDENCE_CEILING = -6.0, 3.0  # bounded, so that a few selections can always reverse it
TEMPORAL_CORRELATION = 0.99  # of utility, between consecutive observations
# Variances of utility, relative to a judgement noise of 1: across lineages, and within one lineage.
GLOBAL_VARIANCES = {"descriptors": 1.0, "colours": 24.0, "palette": 5.0}
LINEAGE_VARIANCES = {"descriptors": 0.4, "palette": 5.0, "layout": 8.0}
PALETTE_LENGTH_SCALE, LAYOUT_LENGTH_SCALE = 0.7, 0.4


@dataclass(frozen=True)
class PreferenceObservation:
    """One selection: the designs at `selected_indexes` were preferred to the rest of their generation."""

    lineage_id: str
    packed_features: bytes  # the serialised features of every design in the generation
    selected_indexes: list[int]

    @cached_property
    def features(self) -> Features:
        """The feature matrix, with one row per design of the generation."""
        return deserialise_features(self.packed_features)


class PreferenceModel:
    """The posterior utility of designs in lineage `lineage_id`, given `observations`, oldest first."""

    def __init__(
        self,
        observations: Sequence[PreferenceObservation],
        lineage_id: str = "",
        previous_model: PreferenceModel | None = None,
    ):
        """If `previous_model` learned a prefix of `observations`, only the remainder is learned."""
        cumulative_counts = np.cumsum([len(observation.features) for observation in reversed(observations)])
        retained_count = int((cumulative_counts <= MAX_DESIGN_COUNT).sum())
        self.observations = observations = list(observations[len(observations) - retained_count :])
        feature_matrices = [observation.features for observation in observations]
        design_counts = [len(features) for features in feature_matrices]
        lineage_ids = [observation.lineage_id for observation in observations]
        indexes_by_id = {key: index for index, key in enumerate([*lineage_ids, lineage_id])}
        self._lineage_index = indexes_by_id[lineage_id]
        # Each of these has one row per observed design.
        self._lineage_indexes = np.repeat([indexes_by_id[key] for key in lineage_ids], design_counts)
        ages = range(len(observations), 0, -1)
        self._decay = np.repeat([TEMPORAL_CORRELATION**age for age in ages], design_counts)
        self._observed_features = np.concatenate(
            [np.empty((0, LAYOUT_SLICE.stop), np.float32), *feature_matrices]
        )
        # For cross-covariance k, utility has mean k·weights and covariance prior - k·explained·k.
        row_count = sum(design_counts)
        self._weights, self._explained = np.zeros(row_count), np.zeros((row_count, row_count))
        self.evidence: float = 0.0
        learned_count = start = 0
        if previous_model and previous_model.observations == observations[: len(previous_model.observations)]:
            learned_count, start = len(previous_model.observations), len(previous_model._weights)
            self.evidence = previous_model.evidence
            self._weights[:start] = previous_model._weights
            self._explained[:start, :start] = previous_model._explained
        for observation in observations[learned_count:]:
            evidence = EVIDENCE_DECAY * self.evidence + self._learn_observation(observation, start)
            self.evidence = min(max(evidence, EVIDENCE_FLOOR), EVIDENCE_CEILING)
            start += len(observation.features)

    @property
    def confidence(self) -> float:
        """From 0, if the model predicts selections no better than chance, to 1."""
        return min(max((self.evidence - MIN_EVIDENCE) / (FULL_EVIDENCE - MIN_EVIDENCE), 0.0), 1.0)

    def predict_utility(self, features: Features) -> FloatArray:
        """Return the posterior mean utility of each row of `features`."""
        return self._compute_cross_covariance(features) @ self._weights

    def sample_posterior(self, features: Features, sample_count: int, seed: int) -> FloatArray:
        """Return `sample_count` rows of joint utility samples, with one column per row of `features`."""
        cross_covariance = self._compute_cross_covariance(features)
        covariance = (
            _compute_prior_covariance(features, features, True)
            - cross_covariance @ self._explained @ cross_covariance.T
        )
        cholesky_factor = np.linalg.cholesky(covariance + 0.05 * np.eye(len(features)))
        noise = np.random.default_rng(seed).standard_normal((sample_count, len(features)))
        samples: FloatArray = cross_covariance @ self._weights + noise @ cholesky_factor.T
        return samples

    def _compute_cross_covariance(self, features: Features) -> FloatArray:
        """Return the prior covariance between `features` and the observed designs, decayed by their age."""
        same_lineage = self._lineage_indexes == self._lineage_index
        prior = _compute_prior_covariance(features, self._observed_features, same_lineage)
        cross_covariance: FloatArray = prior * self._decay
        return cross_covariance

    def _learn_observation(self, observation: PreferenceObservation, start: int) -> float:
        """Update the posterior with `observation`, whose designs begin at row `start`.

        Returns the log of the ratio of its predicted probability to chance.
        """
        end, size = start + len(observation.features), len(observation.features)
        prior = _compute_prior_covariance(
            observation.features,
            self._observed_features[:end],
            self._lineage_indexes[:end] == self._lineage_indexes[start],
        )
        prior *= self._decay[:end] / self._decay[start]
        cross_covariance = prior[:, :start]
        projection = cross_covariance @ self._explained[:start, :start]
        mean = cross_covariance @ self._weights[:start]
        covariance = prior[:, start:] - projection @ cross_covariance.T + np.eye(size)

        mean_shift, covariance_reduction, likelihood = _condition_on_selection(
            mean, covariance, observation.selected_indexes
        )
        possible_selection_count = math.comb(size, len(observation.selected_indexes))
        likelihood_ratio = LAPSE_RATE + (1 - LAPSE_RATE) * likelihood * possible_selection_count
        deliberate_probability = 1 - LAPSE_RATE / likelihood_ratio
        inverse = np.linalg.inv(covariance)
        gain = inverse @ np.hstack([-projection, np.eye(size)])
        self._weights[:end] += deliberate_probability * mean_shift @ gain
        self._explained[:end, :end] += gain.T @ (deliberate_probability * covariance_reduction @ gain)
        return math.log(likelihood_ratio)


def _condition_on_selection(
    mean: FloatArray, covariance: FloatArray, selected_indexes: Sequence[int]
) -> tuple[FloatArray, FloatArray, float]:
    """Condition a Gaussian on `selected_indexes` beating all others, by pairwise moment matching.

    Returns the change of `mean`, the reduction of `covariance` and the probability of the selection.
    """
    posterior_mean, posterior_covariance, likelihood = mean.copy(), covariance.copy(), 1.0
    for loser in np.argsort(-mean):
        if loser in selected_indexes:
            continue
        for winner in selected_indexes:
            difference_covariance = posterior_covariance[winner] - posterior_covariance[loser]
            deviation = math.sqrt(difference_covariance[winner] - difference_covariance[loser])
            z_score = max((posterior_mean[winner] - posterior_mean[loser]) / deviation, -6)
            probability = math.erfc(-z_score / math.sqrt(2)) / 2
            inverse_mills_ratio = math.exp(-z_score * z_score / 2) / math.sqrt(math.tau) / probability
            posterior_mean += difference_covariance * (inverse_mills_ratio / deviation)
            posterior_covariance -= difference_covariance[:, None] * (
                difference_covariance * (inverse_mills_ratio * (inverse_mills_ratio + z_score) / deviation**2)
            )
            likelihood *= probability
    return posterior_mean - mean, covariance - posterior_covariance, likelihood


def _compute_prior_covariance(
    first: Features, second: Features, same_lineage: NDArray[np.bool_] | bool
) -> FloatArray:
    """Return the prior covariance of utility between the rows of `first` and those of `second`."""
    left, right = first.astype(float), second.astype(float)
    descriptors = left[:, DESCRIPTOR_SLICE] @ right[:, DESCRIPTOR_SLICE].T
    colours = left[:, COLOUR_SLICE] @ right[:, COLOUR_SLICE].T
    palette = _compute_rbf_kernel(left[:, COLOUR_SLICE], right[:, COLOUR_SLICE], PALETTE_LENGTH_SCALE)
    layout = _compute_rbf_kernel(left[:, LAYOUT_SLICE], right[:, LAYOUT_SLICE], LAYOUT_LENGTH_SCALE)
    global_covariance = (
        GLOBAL_VARIANCES["descriptors"] * descriptors
        + GLOBAL_VARIANCES["colours"] * colours
        + GLOBAL_VARIANCES["palette"] * palette
    )
    lineage_covariance = (
        LINEAGE_VARIANCES["descriptors"] * descriptors
        + LINEAGE_VARIANCES["palette"] * palette
        + LINEAGE_VARIANCES["layout"] * layout
    )
    prior: FloatArray = global_covariance + same_lineage * lineage_covariance
    return prior


def _compute_rbf_kernel(first: FloatArray, second: FloatArray, length_scale: float) -> FloatArray:
    squared_distances = (
        np.square(first).sum(axis=1)[:, None] + np.square(second).sum(axis=1) - 2 * first @ second.T
    )
    kernel: FloatArray = np.exp(squared_distances / (-2 * length_scale**2))
    return kernel
