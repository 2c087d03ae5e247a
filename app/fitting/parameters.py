"""Computes the grammar parameters that a fit sets: the shape count, the output size and the palette."""

from typing import Any

from ..grammar.model import Grammar
from ..picture.finish import LISTED_PARAMETERS, MAX_SIDE
from ..picture.raster.photo import limit_size
from ..settings import check_limit
from .options import FitOptions


def resolve_parameters(grammar: Grammar, photo_size: tuple[int, int], options: FitOptions) -> dict[str, Any]:
    """Return the parameter values with which `grammar` fits a photo. `Style.create` validates them."""
    values = dict(options.parameters)
    if parameter := grammar.parameters.get("shapes"):
        shape_count = parameter.parse_value(options.shape_count or values.get("shapes", parameter.default))
        check_limit("max_fit_shapes", shape_count if isinstance(shape_count, int) else 0, "shapes")
        values["shapes"] = shape_count
    if options.colours:
        values["colours"] = options.colours
    values["width"], values["height"] = _compute_output_size(grammar, photo_size, options)
    return values


def _compute_output_size(
    grammar: Grammar, photo_size: tuple[int, int], options: FitOptions
) -> tuple[int, int]:
    """Return the size that `options` request, or else `photo_size` scaled into the grammar's bounds."""
    photo_width, photo_height = photo_size
    width = _parse_side(grammar, "width", options.width or options.parameters.get("width"))
    height = _parse_side(grammar, "height", options.height or options.parameters.get("height"))
    if width or height:
        return (
            width or max(1, round(height * photo_width / photo_height)),
            height or max(1, round(width * photo_height / photo_width)),
        )
    width, height = limit_size(photo_width, photo_height, MAX_SIDE)
    sides = [(grammar.parameters.get("width"), width), (grammar.parameters.get("height"), height)]
    min_scale = max([parameter.low / side for parameter, side in sides if parameter], default=0)
    max_scale = min([parameter.high / side for parameter, side in sides if parameter], default=1)
    scale = min(max(1, min_scale), max_scale)
    width, height = (
        max(round(side * scale), int(parameter.low) if parameter else 1, 1) for parameter, side in sides
    )
    return width, height


def _parse_side(grammar: Grammar, name: str, raw_value: Any) -> int:
    """Parse `raw_value` for the parameter `name`, which is width or height. Return 0 for None."""
    parameter = grammar.parameters.get(name) or LISTED_PARAMETERS[name]
    return 0 if raw_value is None else int(float(parameter.parse_value(raw_value)))  # type: ignore[arg-type]
