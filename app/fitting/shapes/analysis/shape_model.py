"""Builds the compiled search's model of a grammar that draws a background and one repeat of flat shapes."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from ....errors import InputError, RenderError
from ....grammar.model import Grammar
from ....grammar.parameters import ParameterValue
from ....mapping.mapper import Mapper
from ....picture.svg import markup, viewport
from ....picture.svg.extraction import extract_svg
from ....picture.svg.geometry import Box
from ....picture.svg.normalise import normalise_svg
from ....picture.svg.warnings import WarningList
from .. import dtypes
from .attributes import Attributes, parse_declared_attributes
from .context import AnalysisContext
from .errors import UnsupportedConstructError, UnsupportedGrammarError
from .geometry import GEOMETRY_ATTRIBUTES, ShapeGeometry, parse_geometry
from .layout import GLOBAL_CHOICE_REASON, SLOT, SLOT_TAG, execute_layout
from .paint import parse_paint
from .shape_types import GeneArray, ShapeType
from .symbolic_executor import execute_all_paths
from .symbolic_values import Assignment, CodonPlan, SymbolicVariable, SymbolTable, match_codon_plan

DEFAULT_SHAPE_COUNT = 200
_ROOT_ATTRIBUTES = {"viewbox", "width", "height", "preserveaspectratio", "background", "background-color"}
_DESCRIPTIVE_TAGS = {"title", "desc", "metadata"}
ShapeArray = NDArray[np.void]  # of dtypes.SHAPE, in painting order


@dataclass(frozen=True, eq=False)
class ShapeModel:
    """What the search may vary in a grammar's picture, and the conversion between that and codons."""

    parameters: dict[str, ParameterValue]  # as given, and validated
    slot_count: int
    min_shape_count: int  # below `slot_count` only if the parameter `shapes` sets the count
    view_box: Box
    shape_types: list[ShapeType]
    empty_plans: list[CodonPlan]  # of the execution paths of a slot that draw nothing
    background: ShapeType
    value_lists: list[float]  # see ShapeType
    codon_plan: list[Any]  # of the picture: each a CodonConstraint, a variable of the background, or SLOT

    def encode_shapes(self, shapes: ShapeArray, background_genes: GeneArray) -> list[int]:
        """Return the chromosome of `shapes`, padded to `min_shape_count` with the least visible shape."""
        padding_genes = self.shape_types[0].record["low"].copy()
        padding_genes[dtypes.RED : dtypes.OPACITY] = background_genes[dtypes.RED : dtypes.OPACITY]
        padding = self.shape_types[0].encode_genes(padding_genes[None]) * (self.min_shape_count - len(shapes))
        codons_by_shape: list[list[int]] = [[] for _ in shapes]
        for type_index, shape_type in enumerate(self.shape_types):
            indexes = np.flatnonzero(shapes["type_index"] == type_index)
            for index, codons in zip(indexes, shape_type.encode_genes(shapes["genes"][indexes]), strict=True):
                codons_by_shape[index] = codons
        background_assignment = {
            choice: int(outcomes[0])
            for variable in self.background.variables
            for choice, outcomes in variable.find_nearest_outcomes(background_genes[None]).items()
        }
        slot_codons, chromosome = iter(padding + codons_by_shape), []
        for entry in self.codon_plan:
            if entry is SLOT:
                chromosome += next(slot_codons, [])
            elif isinstance(entry, SymbolicVariable):
                chromosome += entry.encode_outcome(background_assignment.get(entry, 0))
            else:
                chromosome.append(entry.start)
        return chromosome

    def decode_codons(self, codons: Sequence[int]) -> tuple[ShapeArray, GeneArray]:
        """Return the shapes and the background's genes of `codons`, which need not fill every slot."""
        shapes, offset = [], 0
        background_assignment: Assignment = {}
        plans = [*(shape_type.codon_plan for shape_type in self.shape_types), *self.empty_plans]
        for entry in self.codon_plan:
            if entry is SLOT:
                for type_index, plan in enumerate(plans):
                    if match := match_codon_plan(plan, codons, offset):
                        assignment, offset = match
                        if type_index < len(self.shape_types):
                            genes = self.shape_types[type_index].compute_genes(assignment)
                            shapes.append((genes, type_index, 0, 0.0))
                        break
            elif isinstance(entry, SymbolicVariable):
                background_assignment[entry] = outcome = entry.decode_outcome(codons, offset) or 0
                offset += len(entry.get_constraints(outcome))
            else:
                offset += 1
        if offset < len(codons):
            raise InputError(
                f"The design to continue does not fit into {self.slot_count:,} shapes. Increase 'shapes'."
            )
        return np.array(shapes, dtypes.SHAPE), self.background.compute_genes(background_assignment)


def build_shape_model(
    grammar: Grammar, parameters: Mapping[str, Any], target_shape_count: int = DEFAULT_SHAPE_COUNT
) -> ShapeModel:
    """Return the model of `grammar` under `parameters`, or raise UnsupportedGrammarError.

    `target_shape_count` applies only if codons decide the number of shapes.
    """
    mapper = Mapper(grammar, parameters)
    context = AnalysisContext(grammar, mapper.parameter_values)
    text, layout, placeholder = execute_layout(context, target_shape_count)
    value_lists: list[float] = []
    try:
        inherited, background_attributes = _parse_picture(text, context.symbols)
        variables = [entry for entry in layout.codon_plan if isinstance(entry, SymbolicVariable)]
        paint = parse_paint(background_attributes, "fill")
        background = ShapeType(ShapeGeometry(dtypes.ELLIPSE, []), paint, variables, value_lists)
        _check_background(background, context.symbols.find_variables(text))
    except UnsupportedConstructError as error:
        raise context.attribute_error_to_rule(error, grammar.start) from None

    shape_types, empty_plans = [], []
    for text, plan in execute_all_paths(context, placeholder.rule_name, placeholder.node, placeholder.scope):
        try:
            if shape_type := _parse_shape(text, inherited, plan, value_lists):
                shape_types.append(shape_type)
            else:
                empty_plans.append(plan)
        except UnsupportedConstructError as error:
            raise context.attribute_error_to_rule(error, placeholder.rule_name) from None
    if not shape_types:
        raise UnsupportedGrammarError(placeholder.rule_name, "draws nothing")
    slot_count = min_shape_count = layout.slot_counts.total()
    if (
        layout.is_counted_by_shapes_parameter
        and context.shapes_parameter_use_count == 1
        and slot_count == context.values["shapes"]
    ):
        min_shape_count = min(max(int(grammar.parameters["shapes"].low), 1), slot_count)
    return ShapeModel(
        mapper.parameters,
        slot_count,
        min_shape_count,
        inherited.view_box,
        shape_types,
        empty_plans,
        background,
        value_lists,
        layout.codon_plan,
    )


def _parse_markup(text: str) -> Element:
    try:
        extracted = extract_svg(text, WarningList())
        return markup.parse_svg(extracted.markup if extracted.has_root else f"<svg>{extracted.markup}</svg>")
    except RenderError:
        raise UnsupportedConstructError("writes markup that cannot be parsed") from None


def _iterate_leaves(parent: Element, attributes: Attributes) -> Iterator[tuple[str, Attributes]]:
    """Yield the tag and the computed attributes of each shape or slot in `parent`, which has `attributes`."""
    for element in parent:
        tag = element.tag
        if tag == "g":
            yield from _iterate_leaves(element, attributes.compute_child(element, set()))
        elif tag in GEOMETRY_ATTRIBUTES or tag == SLOT_TAG:
            if child_tags := [child.tag for child in element if child.tag not in _DESCRIPTIVE_TAGS]:
                raise UnsupportedConstructError(
                    f"puts a <{child_tags[0]}> inside a shape", f"<{child_tags[0]}"
                )
            yield tag, attributes.compute_child(element, GEOMETRY_ATTRIBUTES.get(tag, set()))
        elif tag not in _DESCRIPTIVE_TAGS and (tag != "defs" or len(element)):
            tag = element[0].tag if tag == "defs" else tag
            raise UnsupportedConstructError(f"writes a <{tag}>, which is not a flat shape", f"<{tag}")


def _parse_picture(text: str, symbols: SymbolTable) -> tuple[Attributes, Attributes]:
    """Parse the layout's `text`. Return the attributes that shapes inherit, and those of the background."""
    root = _parse_markup(text)
    declared = parse_declared_attributes(root)
    size = {name: value for name, value in root.items() if name.lower() in ("viewbox", "width", "height")}
    if symbols.find_variables(list(size.values())):
        raise UnsupportedConstructError("chooses the picture's size", "<svg")
    if "viewbox" not in declared and not all(
        re.match(r"[\d.]+[a-z]*$", declared.get(name, "")) for name in ("width", "height")
    ):
        raise UnsupportedConstructError("gives the picture neither a viewBox nor a size", "<svg")
    if {"opacity", "transform"} & declared.keys():
        raise UnsupportedConstructError("sets an opacity or a transform on the whole picture", "<svg")
    view_box = viewport.get_view_box(normalise_svg(markup.serialise_element(Element("svg", size))).root)
    initial = Attributes(symbols, view_box, {})
    leaves = list(_iterate_leaves(root, initial.compute_child(root, _ROOT_ATTRIBUTES)))
    *underlying, (tag, inherited) = leaves or [("svg", initial)]
    if tag != SLOT_TAG or len(underlying) > 1 or (underlying and not _covers_view_box(*underlying[0])):
        tag = tag if tag != SLOT_TAG else underlying[-1][0]
        raise UnsupportedConstructError("draws more than a plain background besides the repeat", f"<{tag}")
    if "opacity" in inherited.values:
        raise UnsupportedConstructError("sets the opacity of all the shapes as one group", "<g")
    colour = declared.get("background-color", declared.get("background", "#fff"))
    return inherited, underlying[0][1] if underlying else Attributes(symbols, view_box, {"fill": colour})


def _covers_view_box(tag: str, attributes: Attributes) -> bool:
    """Return whether the element `tag` is a plain rectangle that always covers the viewBox."""
    if tag != "rect" or attributes.transform or _has_paint(attributes, "stroke"):
        return False
    x, y, width, height = map(attributes.parse_length, ("x", "y", "width", "height"))
    box = attributes.view_box
    extents = x * -1, y * -1, x + width, y + height
    minimums = -box.x, -box.y, box.x + box.width, box.y + box.height
    return all(
        not extent.terms and extent.constant >= minimum - 1e-6
        for extent, minimum in zip(extents, minimums, strict=True)
    )


def _check_background(background: ShapeType, layout_variables: Sequence[SymbolicVariable]) -> None:
    """Raise unless `background` is opaque and accounts for all `layout_variables`."""
    if background.record["low"][dtypes.OPACITY] < 1:
        raise UnsupportedConstructError("has a background that is not opaque", "<rect")
    background_variables = {
        choice for variable in background.variables for choice in variable.table.variables
    }
    if not set(layout_variables) <= background_variables:
        raise UnsupportedConstructError(GLOBAL_CHOICE_REASON)


def _has_paint(attributes: Attributes, property_name: str) -> bool:
    """Return whether `property_name`, which is "fill" or "stroke", is visible."""
    default = "none" if property_name == "stroke" else "black"
    return attributes.values.get(property_name, default).lower() not in ("none", "transparent")


def _parse_shape(
    text: str, inherited: Attributes, codon_plan: CodonPlan, value_lists: list[float]
) -> ShapeType | None:
    """Return the shape type of the execution path with `text` and `codon_plan`, or None if it is empty."""
    leaves = list(_iterate_leaves(_parse_markup(f"<svg>{text}</svg>"), inherited))
    if len(leaves) > 1:
        raise UnsupportedConstructError("draws several elements as one shape")
    for tag, attributes in leaves:
        is_stroked = _has_paint(attributes, "stroke") and not attributes.parse_size(
            "stroke-width", "1"
        ).equals(0)
        geometry = parse_geometry(tag, attributes, is_stroked)
        is_filled = _has_paint(attributes, "fill") and len(geometry.points) > 2
        if is_filled and is_stroked:
            raise UnsupportedConstructError("gives a shape both a fill and a stroke", "stroke")
        if is_filled or is_stroked:
            paint = parse_paint(attributes, "stroke" if is_stroked else "fill")
            return ShapeType(geometry, paint, codon_plan, value_lists)
    return None
