"""Derives new designs from stored ones, by trait transfer or by interpolating between two.

A `preview_` function returns the result's SVG without storing it.
"""

from ..design.export import export_svg
from ..design.style import Design, Style
from ..errors import InputError
from ..interactive import interpolation, trait_transfer
from ..interactive.variation import Candidate
from ..picture.raster import dominant_colours
from . import designs, similarity
from .context import ServiceContext
from .designs import DesignEntry


def preview_transfer(context: ServiceContext, design_id: str, source_id: str, trait: str) -> str:
    """Return the SVG of the design `design_id` with the `trait` of the design `source_id`."""
    _, candidate = _transfer_trait(context, design_id, source_id, trait)
    return export_svg(candidate.picture)


def transfer_from_design(context: ServiceContext, design_id: str, source_id: str, trait: str) -> DesignEntry:
    """Store a copy of the design `design_id` with the `trait` of the design `source_id`."""
    return _save_candidate(context, *_transfer_trait(context, design_id, source_id, trait))


def transfer_from_photo(
    context: ServiceContext, design_id: str, content: bytes, file_name: str
) -> DesignEntry:
    """Store a copy of the design `design_id` in the dominant colours of the photo `content`."""
    style, design = designs.load_design(context, design_id)
    thumbnail = context.executor.run(dominant_colours.create_photo_thumbnail, content, file_name)
    colours = dominant_colours.find_dominant_colours(thumbnail)
    style, candidate = context.executor.run(trait_transfer.apply_colours, style, design.codons, colours)
    return _save_candidate(context, style, candidate)


def preview_blend(context: ServiceContext, design_id: str, other_id: str, interpolation_factor: float) -> str:
    """Return the SVG of the design between `design_id` (factor 0) and `other_id` (factor 1)."""
    _, design = _interpolate_designs(context, design_id, other_id, interpolation_factor)
    return export_svg(design.picture)


def save_blend(
    context: ServiceContext, design_id: str, other_id: str, interpolation_factor: float
) -> DesignEntry:
    """Store the design between `design_id` (factor 0) and `other_id` (factor 1)."""
    style, design = _interpolate_designs(context, design_id, other_id, interpolation_factor)
    return designs.create_design(context, style, design)


def _transfer_trait(
    context: ServiceContext, design_id: str, source_id: str, trait: str
) -> tuple[Style, Candidate]:
    style, design = designs.load_design(context, design_id)
    source_style, source_design = designs.load_design(context, source_id)
    return context.executor.run(
        trait_transfer.transfer_trait, style, design.codons, source_style, source_design, trait
    )


def _interpolate_designs(
    context: ServiceContext, first_id: str, second_id: str, factor: float
) -> tuple[Style, Design]:
    first_style, first_design = designs.load_design(context, first_id)
    second_style, second_design = designs.load_design(context, second_id)
    if first_style.source.digest != second_style.source.digest:
        raise InputError(
            "Only designs of one style, in one version of it, can be blended. Try taking the palette instead."
        )
    design = context.executor.run(
        interpolation.interpolate_designs,
        first_style,
        first_design.codons,
        second_style,
        second_design.codons,
        factor,
    )
    return interpolation.get_nearer_style(first_style, second_style, factor), design


def _save_candidate(context: ServiceContext, style: Style, candidate: Candidate) -> DesignEntry:
    with context.write() as repository:
        [row] = similarity.save_candidates(repository, style, [candidate])
        return designs.build_entry(row)
