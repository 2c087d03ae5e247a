"""Built-in functions that decode silhouettes from a latent space: an exemplar plus deformation axes."""

from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from . import closed_curves
from .closed_curves import Points
from .definition import ChoiceSource, define_functions

MODEL_DIRECTORY = Path(__file__).parent.parent / "outlines"

# Stored designs depend on these values, so they must not change.
MAX_COORDINATE = 100  # a latent coordinate's largest magnitude
RADIUS = 500  # of an outline's bounding circle, which is centred on the origin
BACKOFF_FACTORS = (1, 0.75, 0.5, 0.25)  # tried in order until the outline does not intersect itself
MAX_FREEDOM = 3


@dataclass(frozen=True, eq=False)
class Exemplar:
    """One base silhouette and its deformation axes."""

    family: str
    points: Points  # the outline's control points, and then the eye
    axes: Points  # the displacement of each point by each latent coordinate at MAX_COORDINATE
    has_eye: bool

    def deform(self, vector: tuple[int, ...], freedom: float) -> Points:
        """Displace the points by `vector` times `freedom`, centre them, and scale them to RADIUS.

        The matrix product is in integers, so that every machine rounds identically.
        """
        points = self.points + (self.axes @ np.array(vector)) * (freedom / MAX_COORDINATE)
        x, y = points.T
        for axis_values in x, y:
            axis_values -= (axis_values[:-1].min() + axis_values[:-1].max()) / 2
        scale = RADIUS / np.sqrt((x * x + y * y).max())
        even_points: Points = np.rint(points * (scale / 2)).astype(np.int64) * 2
        return even_points

    def decode(self, vector: tuple[int, ...], freedom: float) -> Points:
        """Deform by `vector`, reducing `freedom` until the outline does not intersect itself.

        The fallback is the undeformed exemplar, which passed that test when the model was built.
        """
        candidates = (self.deform(vector, freedom * factor) for factor in BACKOFF_FACTORS)
        simple = next((points for points in candidates if closed_curves.is_simple(points[:-1])), None)
        return self.deform(vector, 0) if simple is None else simple


@cache
def load_model(model: str) -> dict[str, Exemplar]:
    """Return the exemplars of `model` by name, or raise ValueError if there is no such model."""
    files = {path.stem: path for path in MODEL_DIRECTORY.glob("*.npz")}
    if model not in files:
        raise ValueError(f"there is no model {model!r:.40}; choose from {', '.join(sorted(files))}")
    with np.load(files[model]) as stored:
        points, axes = (np.split(stored[key].astype(np.int64), stored["cuts"]) for key in ("points", "axes"))
        parts = zip(stored["families"].tolist(), points, axes, stored["eyes"].tolist(), strict=True)
        return {name: Exemplar(*part) for name, part in zip(stored["names"].tolist(), parts, strict=True)}


def list_exemplars(model: str, *families: str) -> list[str]:
    """Return the names of the exemplars of `model` in `families`, or of all if none is given."""
    all_exemplars = load_model(model)
    all_families = sorted({exemplar.family for exemplar in all_exemplars.values()})
    if unknown := [family for family in families if family not in all_families]:
        raise ValueError(f"there is no family {unknown[0]!r:.40}; choose from {', '.join(all_families)}")
    return [name for name, exemplar in all_exemplars.items() if exemplar.family in (families or all_families)]


def choose_outline(state: ChoiceSource, site: Any, model: str, name: str, freedom: float = 1.0) -> list[Any]:
    """Read a latent vector from the codons, and deform the exemplar `name` by it.

    Return `[path data, bounding box, eye or an empty list, lowest point]`.
    """
    if (exemplar := load_model(model).get(name)) is None:
        raise ValueError(f"there is no exemplar {name!r:.40}; exemplars('{model}') lists them")
    if not 0 <= freedom <= MAX_FREEDOM:
        raise ValueError(f"freedom must be from 0 to {MAX_FREEDOM}, got {freedom:g}")
    vector = tuple(
        state.choose(site, 2 * MAX_COORDINATE + 1) - MAX_COORDINATE for _ in range(exemplar.axes.shape[-1])
    )
    return _build_outline(exemplar, vector, freedom)


@lru_cache(maxsize=512)  # a child shares most of its outlines with its parents
def _build_outline(exemplar: Exemplar, vector: tuple[int, ...], freedom: float) -> list[Any]:
    points = exemplar.decode(vector, freedom)
    ring, eye = points[:-1], points[-1].astype(float).tolist()
    (left, right), (top, bottom) = (
        (float(axis_values.min()), float(axis_values.max())) for axis_values in ring.T
    )
    box = [left, top, right - left, bottom - top]
    lowest_point = ring[ring[:, 1].argmax()].astype(float).tolist()
    return [closed_curves.format_path_data(ring), box, eye if exemplar.has_eye else [], lowest_point]


FUNCTIONS = {
    **define_functions({"exemplars": list_exemplars}),
    **define_functions({"outline": choose_outline}, takes_state=True, reads_vector=True),
}
