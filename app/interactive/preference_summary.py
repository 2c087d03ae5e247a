"""Summarises a preference model as descriptive words and named colours."""

import math
from dataclasses import dataclass

import numpy as np

from ..picture.raster.features import COLOUR_BIN_CENTRES, COLOUR_SLICE, DESCRIPTOR_SLICE, DESCRIPTORS
from .preference_model import PreferenceModel

MIN_SAMPLE_AGREEMENT = 0.9  # the fraction of posterior samples that must agree on a correlation's sign
MIN_CORRELATION = 0.3  # between a feature and utility
MAX_DESCRIPTOR_COUNT, MAX_COLOUR_COUNT = 4, 3
MAX_SAMPLED_DESIGN_COUNT = 120
# The upper bound of each name's hue, in OKLCH degrees.
HUE_NAMES = {
    12: "pink",
    42: "red",
    78: "orange",
    118: "yellow",
    168: "green",
    215: "teal",
    280: "blue",
    335: "purple",
}


@dataclass
class NamedColour:
    """A colour's English name and its CSS value."""

    name: str
    css: str


def summarise_preferences(model: PreferenceModel) -> tuple[list[str], list[NamedColour]]:
    """Return the descriptors and colours that correlate with the utility of `model`, strongest first."""
    if not model.confidence:
        return [], []
    features = np.concatenate([observation.features for observation in model.observations])
    features = features[:: math.ceil(len(features) / MAX_SAMPLED_DESIGN_COUNT)]
    correlations = (
        _standardise_columns(model.sample_posterior(features, 200, seed=0).T).T
        @ _standardise_columns(features[:, : COLOUR_SLICE.stop])
        / len(features)
    )
    mean_correlations = correlations.mean(axis=0)
    is_consistent = (correlations * mean_correlations > 0).mean(axis=0) >= MIN_SAMPLE_AGREEMENT
    mean_correlations *= is_consistent & (abs(mean_correlations) >= MIN_CORRELATION)

    descriptors, effects = list(DESCRIPTORS.values()), mean_correlations[DESCRIPTOR_SLICE]
    strongest = np.argsort(-abs(effects))[:MAX_DESCRIPTOR_COUNT]
    labels = [
        descriptors[index][3] if effects[index] > 0 else descriptors[index][2]
        for index in strongest
        if effects[index]
    ]
    # A colour that barely occurs in any design cannot explain a preference.
    effects = mean_correlations[COLOUR_SLICE] * (features[:, COLOUR_SLICE].max(axis=0) > 0.3)
    colours: dict[str, NamedColour] = {}
    for index in np.argsort(-effects)[: min(MAX_COLOUR_COUNT, int((effects > 0).sum()))]:
        colour = _name_colour(*COLOUR_BIN_CENTRES[index])
        colours.setdefault(colour.name, colour)
    return labels, list(colours.values())


def _standardise_columns(columns: np.ndarray) -> np.ndarray:
    standardised: np.ndarray = (columns - columns.mean(axis=0)) / (columns.std(axis=0) + 1e-6)
    return standardised


def _name_colour(lightness: float, a: float, b: float) -> NamedColour:
    """Return the named colour for OKLab coordinates."""
    chroma, hue = math.hypot(a, b), math.degrees(math.atan2(b, a)) % 360
    name = next((name for end, name in HUE_NAMES.items() if hue < end), "pink")
    if chroma < 0.01:
        name = "black" if lightness < 0.35 else "white" if lightness > 0.85 else "grey"
    elif name in ("orange", "yellow") and lightness < 0.6:
        name = "brown" if name == "orange" else "olive"
    else:
        name = f"dark {name}" if lightness < 0.35 else f"pale {name}" if lightness > 0.85 else name
    return NamedColour(name, f"oklch({lightness:.2f} {chroma:.3f} {hue:.0f})")
