"""Extracts a style-independent feature vector from a thumbnail, for the preference model and similarity.

The vector has three parts: scalar descriptors, a colour histogram and a low-resolution layout grid.
"""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ...colour_spaces import linearise_channel
from .thumbnails import Thumbnail

Features = NDArray[np.float32]

# For each descriptor: its mean and deviation over the built-in styles, and labels for low and high values.
DESCRIPTORS = {
    "lightness": (0.68, 0.2, "dark", "light"),
    "chroma": (0.068, 0.035, "muted", "vivid"),
    "warmth": (0.0, 0.035, "cool", "warm"),
    "contrast": (-1.75, 0.4, "soft in contrast", "strong in contrast"),
    "detail": (-2.8, 0.6, "calm", "busy"),
    "cover": (0.58, 0.2, "airy", "full"),
    "symmetry": (0.2, 0.45, "lopsided", "symmetrical"),
    "variety": (2.8, 0.35, "few in colours", "many in colours"),
}
# The histogram's bin centres in OKLab. Each lightness has a grey, and hues at a low and a high chroma.
COLOUR_BIN_CENTRES = np.array(
    [
        (lightness, chroma * math.cos(math.tau * step / steps), chroma * math.sin(math.tau * step / steps))
        for lightness in (0.27, 0.5, 0.72, 0.93)
        for chroma, steps in ((0, 1), (0.065, 6), (0.15, 9))
        for step in range(steps)
    ]
)
COLOUR_BIN_WIDTHS = (0.11, 0.04, 0.04)
LAYOUT_GRID_SIZE = 8, 5
CHROMA_WEIGHT = 2  # OKLab's a and b axes have a smaller range than its lightness axis

DESCRIPTOR_SLICE = slice(0, len(DESCRIPTORS))
COLOUR_SLICE = slice(DESCRIPTOR_SLICE.stop, DESCRIPTOR_SLICE.stop + len(COLOUR_BIN_CENTRES))
LAYOUT_SLICE = slice(COLOUR_SLICE.stop, COLOUR_SLICE.stop + LAYOUT_GRID_SIZE[0] * LAYOUT_GRID_SIZE[1] * 3)
STORAGE_DTYPE = np.dtype("<f2")

# The matrices of `colour_spaces.to_oklab` at five decimals. Stored features and seeded breeding depend on
# these exact values.
_LINEAR_RGB_TO_LMS = np.array(
    [[0.41222, 0.53633, 0.05145], [0.2119, 0.6807, 0.1074], [0.0883, 0.28172, 0.62998]]
)
_LMS_TO_OKLAB = np.array(
    [[0.21045, 0.79362, -0.00407], [1.978, -2.42859, 0.45059], [0.0259, 0.78277, -0.80867]]
)
_LINEAR = np.array([linearise_channel(level / 255) for level in range(256)])


def convert_to_oklab(rgb: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Convert the 8-bit sRGB array `rgb`, whose last axis is the channel, to OKLab."""
    lms = (_LINEAR[rgb.reshape(-1, 3)] @ _LINEAR_RGB_TO_LMS.T).astype(np.float32)
    lab: NDArray[np.float32] = np.cbrt(lms) @ _LMS_TO_OKLAB.T.astype(np.float32)
    return lab.reshape(rgb.shape)


def extract_features(thumbnail: Thumbnail) -> Features:
    """Return the feature vector of `thumbnail`, rounded to the precision of STORAGE_DTYPE."""
    cells = (thumbnail.reshape(-1, 3) >> 4).astype(np.intp) @ (256, 16, 1)
    counts = np.bincount(cells)
    occupied_cells = counts.nonzero()[0]
    histogram = counts[occupied_cells] @ _get_bin_weights()[occupied_cells] / len(cells)
    grid = convert_to_oklab(
        np.asarray(Image.fromarray(thumbnail).resize(LAYOUT_GRID_SIZE, Image.Resampling.BOX))
    )
    layout = (
        grid.reshape(-1, 3)
        * (1, CHROMA_WEIGHT, CHROMA_WEIGHT)
        / math.sqrt(LAYOUT_GRID_SIZE[0] * LAYOUT_GRID_SIZE[1])
    )
    descriptors = _compute_descriptors(
        convert_to_oklab(thumbnail), histogram, int(np.argmax(cells == counts.argmax()))
    )
    return (
        np.concatenate([descriptors, np.sqrt(histogram), layout.ravel()])
        .astype(STORAGE_DTYPE)
        .astype(np.float32)
    )


def serialise_features(features: Features) -> bytes:
    """Return `features` as bytes of STORAGE_DTYPE."""
    return features.astype(STORAGE_DTYPE).tobytes()


def deserialise_features(content: bytes) -> Features:
    """Parse `content`, the concatenated output of `serialise_features`, to one row per design."""
    return np.frombuffer(content, STORAGE_DTYPE).reshape(-1, LAYOUT_SLICE.stop).astype(np.float32)


def compute_feature_distances(
    rows: Features, reference: Features, layout_weight: float = 1
) -> NDArray[np.float32]:
    """Return the distance from each of `rows` to `reference`. Unrelated designs are about 1 apart.

    With a `layout_weight` of 0, only the colours and the descriptors count.
    """
    weights = np.empty(LAYOUT_SLICE.stop, np.float32)
    weights[DESCRIPTOR_SLICE], weights[COLOUR_SLICE], weights[LAYOUT_SLICE] = 0.02, 0.5, 2 * layout_weight
    distances: NDArray[np.float32] = np.sqrt(np.square(rows - reference) @ weights)
    return distances


def _compute_descriptors(
    lab: NDArray[np.float32], histogram: NDArray[np.float64], background_index: int
) -> list[float]:
    """Return the standardised DESCRIPTORS of `lab`. `background_index` is a pixel of the modal colour."""
    planes = np.ascontiguousarray(np.moveaxis(lab, -1, 0))
    flat = planes.reshape(3, -1)
    mean = flat.mean(axis=1)
    centred = planes - mean[:, None, None]
    variance = float(np.vdot(centred, centred)) + 1e-6
    total_variation = sum(float(np.abs(np.diff(planes, axis=axis)).sum()) for axis in (1, 2))
    measured = {
        "lightness": mean[0],
        "chroma": np.hypot(flat[1], flat[2]).mean(),
        "warmth": 0.6 * mean[1] + 0.8 * mean[2],
        "contrast": math.log(math.sqrt(variance / flat.shape[1]) + 0.01),
        "detail": math.log(total_variation / flat.shape[1] / 2 + 0.003),
        "cover": (np.abs(flat - flat[:, background_index, None]).sum(axis=0) > 0.06).mean(),
        "symmetry": np.vdot(centred, centred[:, :, ::-1]) / variance,
        "variety": -histogram @ np.log(histogram + 1e-9),
    }
    return [
        float(measured[name] - expected_mean) / deviation
        for name, (expected_mean, deviation, *_) in DESCRIPTORS.items()
    ]


@cache
def _get_bin_weights() -> NDArray[np.float64]:
    """Return the soft assignment of each cell of a 16 by 16 by 16 RGB cube to the colour bins."""
    cube = (np.indices((16, 16, 16)).reshape(3, -1).T * 16 + 8).astype(np.uint8)
    affinities = np.exp(
        -0.5
        * np.square((convert_to_oklab(cube)[:, None] - COLOUR_BIN_CENTRES) / COLOUR_BIN_WIDTHS).sum(axis=-1)
    )
    weights: NDArray[np.float64] = affinities / affinities.sum(axis=1, keepdims=True)
    return weights
