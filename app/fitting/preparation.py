"""Builds a fit's job from a photo and options, and a design from the search's progress. It stores nothing."""

from dataclasses import dataclass, replace

from ..design.style import Design, Style
from ..grammar.model import Grammar
from ..grammar.parameters import ParameterValue
from ..picture.raster.photo import Photo
from .job import FitJob, InitialSolution
from .options import MIN_DECODED_SIZE, TRANSPARENT, FitOptions
from .parameters import resolve_parameters
from .target import build_target, composite_on_background, crop_and_resize

COMPILING_MESSAGE = "Compiling the search for this computer. This happens once."


@dataclass(frozen=True)
class InitialDesign:
    """An existing design from which a fit continues."""

    style: Style
    codons: list[int]


def prepare_fit(
    grammar: Grammar,
    photo: Photo,
    weight_mask: Photo | None,
    options: FitOptions,
    initial_design: InitialDesign | None = None,
) -> tuple[Style, FitJob]:
    """Return the style and the job that fit `photo` with `grammar`.

    `initial_design` keeps its parameters, apart from those that `options` set.
    """
    if initial_design:
        options = _inherit_parameters(options, initial_design.style.parameters)
    parameters = resolve_parameters(grammar, photo.size, options)
    if options.keeps_transparency and photo.image.mode == "RGBA":
        from ..picture.raster.alpha_contours import trace_alpha_contours

        image = crop_and_resize(photo, (parameters["width"], parameters["height"]), MIN_DECODED_SIZE)
        parameters["cutout"] = trace_alpha_contours(image.getchannel("A"))
    style = Style.create(grammar, parameters)
    initial_solution = _build_initial_solution(style, initial_design) if initial_design else None
    target = build_target(photo, weight_mask, options, get_output_size(style))
    return style, FitJob(style, target, options, initial_solution)


def get_output_size(style: Style) -> tuple[int, int]:
    """Return the width and height of a `style` that `prepare_fit` returned."""
    width, height = (int(str(style.parameters[name])) for name in ("width", "height"))
    return width, height


def build_progress_design(
    style: Style, parameters: dict[str, ParameterValue], codons: list[int]
) -> tuple[Style, Design]:
    """Override `style` with a search's current `parameters`. Return it, and its design for `codons`."""
    current_style = Style(style.source, dict(sorted((style.parameters | parameters).items())))
    return current_style, current_style.generate_design(codons)


def create_fit_placeholder(photo: Photo, options: FitOptions, size: tuple[int, int]) -> str:
    """Return a blurred SVG of `size`, with the crop and the background that `options` give the fit."""
    from ..picture.raster.placeholder import create_placeholder

    image = crop_and_resize(photo, size, options.working_size)
    if not options.keeps_transparency:
        image = composite_on_background(image, options)
    return create_placeholder(image, *size)


def _inherit_parameters(options: FitOptions, old_parameters: dict[str, ParameterValue]) -> FitOptions:
    """Fill `options` from `old_parameters`. The cut-out is traced anew, and one new side replaces both."""
    is_resized = options.width or options.height or {"width", "height"} & options.parameters.keys()
    excluded_names = {"cutout", "width", "height"} if is_resized else {"cutout"}
    inherited = {name: value for name, value in old_parameters.items() if name not in excluded_names}
    background = options.background or (TRANSPARENT if "cutout" in old_parameters else "")
    return replace(options, parameters=inherited | options.parameters, background=background)


def _build_initial_solution(style: Style, initial_design: InitialDesign) -> InitialSolution:
    """Replay `initial_design` with the parameters of `style`, but with its own shape count."""
    parameters = {name: value for name, value in style.parameters.items() if name != "shapes"}
    if "shapes" in initial_design.style.parameters:
        parameters["shapes"] = initial_design.style.parameters["shapes"]
    derivation = Style(style.source, parameters).remap_parameters(initial_design.style, initial_design.codons)
    return InitialSolution(parameters, derivation.codons)
