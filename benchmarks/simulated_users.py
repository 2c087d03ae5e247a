"""Simulated users for learning.py. They score pictures by features that the preference model lacks."""

from functools import cache, lru_cache
from random import Random

import numpy as np
from PIL import Image, ImageColor
from svgarden.design.style import Style
from svgarden.grammar import builtins
from svgarden.picture.render import thumbnail

USER_TYPES = ("hidden design", "loved colour", "calm", "drifting")
THUMBNAIL_SIZE = 80, 48
JUDGEMENT_NOISE = 0.15  # the noise in each judgement, in standard deviations of unbred designs
HUE_DRIFT = 6  # degrees of hue per generation
BASELINE_SAMPLE_COUNT = 60

TO_XYZ = np.array([[0.4339, 0.3762, 0.1899], [0.2126, 0.7152, 0.0722], [0.0177, 0.1095, 0.8728]], np.float32)
LINEAR = np.array([v / 12.92 if v < 0.04045 else ((v + 0.055) / 1.055) ** 2.4 for v in np.arange(256) / 255])
FREQUENCY = np.hypot(np.fft.fftfreq(THUMBNAIL_SIZE[1])[:, None], np.fft.rfftfreq(THUMBNAIL_SIZE[0]))


def convert_to_cielab(rgb):
    x, y, z = np.moveaxis(np.cbrt(LINEAR[rgb] @ TO_XYZ.T), -1, 0)
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], -1).astype(np.float32)


@lru_cache(maxsize=2_000)
def extract_features(svg):
    """Return a thumbnail of `svg` in CIELAB, and the energy of its high spatial frequencies."""
    image = Image.fromarray(thumbnail(svg, *THUMBNAIL_SIZE))
    spectrum = np.abs(np.fft.rfft2(np.asarray(image.convert("L")), norm="forward"))
    return convert_to_cielab(np.asarray(image.reduce(2))), float((spectrum * FREQUENCY).sum())


def compute_distance(one, other):
    return float(np.linalg.norm(extract_features(one)[0] - extract_features(other)[0], axis=-1).mean())


@cache
def load_style(name):
    return Style.create(builtins.load_builtin(name))


@cache
def sample_baseline(name):
    return [
        extract_features(load_style(name).generate_design(f"stranger {index}").picture.svg)
        for index in range(BASELINE_SAMPLE_COUNT)
    ]


class User:
    """One person in one of their two lineages. A hidden design is new in each, so memory can mislead."""

    def __init__(self, kind, name, lineage, style, clicks_at_random=False):
        self.kind, self.clicks_at_random = kind, clicks_at_random
        person, self.rng = Random(name), Random(f"{name}/{lineage}")
        self.hue, self.tone = person.uniform(0, 360), (person.randint(45, 85), person.randint(35, 70))
        # Each lineage starts at the hue where the other one's tenth generation ends.
        self.hue_drift = 0 if kind != "drifting" else -HUE_DRIFT if lineage else HUE_DRIFT
        self.hue -= 10 * self.hue_drift * lineage
        self.hidden = extract_features(load_style(style).generate_design(f"hidden {name}").picture.svg)[0]
        self.baseline = sample_baseline(style)
        self.scales = {}

    def compute_utility(self, features, generation_index):
        colours, high_frequency_energy = features
        if self.kind == "calm":
            return -np.log(high_frequency_energy + 2)
        if self.kind == "hidden design":
            return -np.linalg.norm(colours - self.hidden, axis=-1).mean()
        preferred = _get_preferred_colour(
            round(self.hue + self.hue_drift * generation_index) % 360, *self.tone
        )
        return np.log(np.exp(-np.linalg.norm(colours - preferred, axis=-1) / 20).mean())

    def score_designs(self, designs, generation_index):
        """Score `designs` in standard deviations above the mean of the style's random designs."""
        if (scale_key := generation_index if self.hue_drift else 0) not in self.scales:
            baseline_utilities = [
                self.compute_utility(features, generation_index) for features in self.baseline
            ]
            self.scales[scale_key] = np.mean(baseline_utilities), np.std(baseline_utilities)
        mean, standard_deviation = self.scales[scale_key]
        return [
            float(
                (self.compute_utility(extract_features(design.picture.svg), generation_index) - mean)
                / standard_deviation
            )
            for design in designs
        ]

    def pick_design(self, designs, generation_index):
        """Return the index of the selected one of `designs`, and its score."""
        scores = self.score_designs(designs, generation_index)
        noisy_scores = [
            score * (not self.clicks_at_random) + self.rng.gauss(0, JUDGEMENT_NOISE) for score in scores
        ]
        return (index := int(np.argmax(noisy_scores))), scores[index]


@cache
def _get_preferred_colour(hue, saturation, lightness):
    return convert_to_cielab(np.array(ImageColor.getrgb(f"hsl({hue}, {saturation}%, {lightness}%)")))
