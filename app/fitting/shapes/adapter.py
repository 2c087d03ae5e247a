"""Adapts a FitJob to the compiled search, whose canvas is the grammar's whole viewBox."""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ...grammar.model import Grammar
from ...mapping.mapper import Mapper
from ...picture.raster.photo import limit_size
from ...picture.svg import markup, viewport
from ..job import FitJob, FitProgress
from ..target import Pixels, TargetImage
from .analysis.errors import UnsupportedGrammarError
from .analysis.shape_model import DEFAULT_SHAPE_COUNT, ShapeModel, build_shape_model
from .schedule import QualityPreset


def get_unsupported_reason(mapper: Mapper, shape_count: int | None = None) -> str | None:
    """Return why the compiled search cannot fit the grammar of `mapper`, or None if it can."""
    result = _analyse_grammar(mapper.grammar, json.dumps(mapper.parameters), shape_count)
    return None if isinstance(result, ShapeModel) else str(result)


def run_shape_search(job: FitJob, checkpoint: bytes | None) -> Iterator[FitProgress]:
    """Run the compiled search for `job`, whose grammar must be supported, from `checkpoint` if given."""
    from . import search  # imports LLVM, which checking a grammar does not need

    mapper, options = job.style.mapper, job.options
    model = cast(
        ShapeModel, _analyse_grammar(mapper.grammar, json.dumps(mapper.parameters), options.shape_count)
    )
    pixels, weights = _mask_cutout(job.target)
    width, height = job.target.size
    if abs(model.view_box.width * height - model.view_box.height * width) > max(
        model.view_box.width, model.view_box.height
    ):
        pixels, weights = _extend_to_view_box(job, pixels, weights)
    return search.search_shapes(
        model,
        pixels,
        weights=weights,
        seed=options.seed,
        quality_preset=cast(QualityPreset, options.quality_preset),
        time_limit_seconds=options.time_limit_seconds,
        start=checkpoint or (job.initial_solution.codons if job.initial_solution else None),
    )


@lru_cache(maxsize=8)
def _analyse_grammar(
    grammar: Grammar, parameters_json: str, shape_count: int | None
) -> ShapeModel | UnsupportedGrammarError:
    """Return the shape model of `grammar`, or the error that explains why it has none."""
    try:
        return build_shape_model(grammar, json.loads(parameters_json), shape_count or DEFAULT_SHAPE_COUNT)
    except UnsupportedGrammarError as error:
        return error


def _mask_cutout(target: TargetImage) -> tuple[Pixels, NDArray[Any] | None]:
    """Return the pixels and weights of `target`, restricted to its cut-out if it has one.

    A cut-out's own colours are used, because colours composited on white would leave a fringe.
    """
    if target.cutout_pixels is None or not target.cutout_pixels[..., 3].any():
        return target.pixels, target.weights
    alpha = target.cutout_pixels[..., 3] / np.float32(255)
    weights = alpha if target.weights is None else alpha * target.weights
    return np.ascontiguousarray(target.cutout_pixels[..., :3]), weights


def _extend_to_view_box(
    job: FitJob, pixels: Pixels, weights: NDArray[Any] | None
) -> tuple[Pixels, NDArray[Any]]:
    """Resample `pixels` and `weights` onto a viewBox of another aspect ratio. Hidden areas get weight 0."""
    root = markup.parse_svg(job.style.build_picture(job.style.mapper.map_seed("").text).svg)
    view_box, visible_box = viewport.get_view_box(root), viewport.get_visible_box(root)
    width, height = job.target.size
    scale_x, scale_y = width / visible_box.width, height / visible_box.height
    left, top = (view_box.x - visible_box.x) * scale_x, (view_box.y - visible_box.y) * scale_y
    extent = left, top, left + view_box.width * scale_x, top + view_box.height * scale_y
    size = limit_size(view_box.width * scale_x, view_box.height * scale_y, 4 * max(width, height))
    weight_plane = np.ones((height, width), np.float32) if weights is None else weights.astype(np.float32)
    planes = [
        Image.fromarray(plane).transform(size, Image.Transform.EXTENT, extent)
        for plane in (pixels, weight_plane)
    ]
    return np.asarray(planes[0]), np.asarray(planes[1])
