"""Post-processing: turns derived text into a picture through the ordered stages of `STAGES`.

A stage declares its parameters, and `Finish` holds their values. Every grammar accepts them, so a new entry
in `STAGES` with its fields in `Finish` reaches the command, Python, the API and the parameter form.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields
from xml.etree.ElementTree import Element

from ..errors import InputError
from ..grammar.parameters import Parameter
from .svg import viewport
from .svg.attribute_types import format_number, resolve_length
from .svg.cutout import apply_cutout
from .svg.geometry import Box
from .svg.normalise import SvgDocument, SvgTree, normalise_svg
from .svg.viewport import MAX_CANVAS_SIZE

MAX_SIDE = 16_384  # of the `width` and `height` parameters, in pixels
MIN_BACKDROP_COVERAGE = 0.99  # the fraction of the visible area that a backdrop must cover
_EFFECT_ATTRIBUTES = ("opacity", "fill-opacity", "clip-path", "mask", "filter", "style", "stroke")


@dataclass(frozen=True)
class Finish:
    """The value of each stage's parameters, in the order that users see them. A default changes nothing."""

    width: int | None = None
    height: int | None = None
    headline: str = ""
    subtitle: str = ""
    colours: tuple[str, ...] = ()
    transparent: bool = False
    cutout: str = ""


@dataclass(frozen=True, kw_only=True)
class Stage:
    """One post-processing step. A grammar that declares one of its parameters applies that value itself.

    Attributes:
        parameters: Each has a field of the same name in `Finish`.
        edit_tree: Edits the element tree in place.
        edit_document: Returns an edited copy of the document. These stages come last, since they run after
            the tree has been serialised and its size has been checked.
        is_listed: Whether help, forms and error hints show its parameters.
        requires_rendering: Whether it renders the picture when a parameter is set, and so needs a worker.
        delegation_marker: A grammar whose derived text contains this hands its declared values to the stage.
        delegation_rule: The library rule that writes that marker.
        validate: Raises the InputError that the stage would raise for a parameter's text.
    """

    parameters: tuple[Parameter, ...]
    edit_tree: Callable[[SvgTree, Finish], None] | None = None
    edit_document: Callable[[SvgDocument, Finish], SvgDocument] | None = None
    is_listed: bool = True
    requires_rendering: bool = False
    delegation_marker: str | None = None
    delegation_rule: str | None = None
    validate: Callable[[str], None] | None = None


DEFAULT_FINISH = Finish()


def finish(text: str, options: Finish = DEFAULT_FINISH) -> SvgDocument:
    """Normalise `text` to a safe SVG and apply each stage with the values in `options`.

    A headline or subtitle renders the picture, so run untrusted `text` with one in a worker.
    """
    tree = normalise_svg(text)
    for stage in STAGES:
        if stage.edit_tree:
            stage.edit_tree(tree, options)
    document = tree.to_document()
    for stage in STAGES:
        if stage.edit_document:
            document = stage.edit_document(document, options)
    return document


def validate_text(text: str) -> None:
    """Raise the InputError that `finish` would raise for `text` as a headline or subtitle."""
    from .text.shaping import normalise_text

    normalise_text(text)


def _remove_backdrop(tree: SvgTree, options: Finish) -> None:
    """Remove the first full-canvas rectangle, and any solid ones straight after it."""
    if not options.transparent:
        return
    root = tree.root
    transformed = {element for group in root.iterfind(".//*[@transform]") for element in group.iter()}
    graphics = list(viewport.iterate_graphics(root))
    removed_count = 0
    for element, parent in graphics[:-1]:
        is_backdrop = element not in transformed and _covers_canvas(element, root)
        if not is_backdrop or (removed_count and not _is_solid(element)) or element.get("fill") == "none":
            break
        if "id" in element.attrib:  # another element may reference it
            parent[list(parent).index(element)] = definitions = Element("defs")
            definitions.append(element)
        else:
            parent.remove(element)
        removed_count += 1
    if not removed_count and graphics:
        tree.warnings.add("The picture has no separate backdrop to make transparent.")


def _recolour_picture(tree: SvgTree, options: Finish) -> None:
    if options.colours:
        from .svg.recolouring import apply_palette

        apply_palette(tree.root, options.colours)


def _resize_canvas(tree: SvgTree, options: Finish) -> None:
    """Cover the requested size, cropping about the centre. One side alone keeps the aspect ratio."""
    root, width, height = tree.root, options.width, options.height
    if width is None and height is None:
        return
    old_width, old_height = viewport.get_size(root)
    if width is None:
        width = max(1, round((height or 0) * old_width / old_height))
    if height is None:
        height = max(1, round(width * old_height / old_width))
    if not (1 <= width <= MAX_CANVAS_SIZE and 1 <= height <= MAX_CANVAS_SIZE):
        raise InputError(
            f"Width and height must each be from 1 to {MAX_CANVAS_SIZE:,}, not {width} and {height}."
        )
    _match_view_box_to_canvas(root)
    if width * old_height != height * old_width:
        root.set("preserveAspectRatio", "xMidYMid slice")
    root.attrib |= {"width": format_number(width), "height": format_number(height)}


def _add_text(tree: SvgTree, options: Finish) -> None:
    if not (options.headline or options.subtitle):
        return
    from .text.shaping import normalise_text

    headline, subtitle = normalise_text(options.headline), normalise_text(options.subtitle)
    if headline or subtitle:
        from .overlay.builder import add_text_overlay

        _match_view_box_to_canvas(tree.root)
        add_text_overlay(tree.root, headline, subtitle, is_opaque=_has_solid_backdrop(tree.root))


def _clip_to_cutout(document: SvgDocument, options: Finish) -> SvgDocument:
    return apply_cutout(document, options.cutout) if options.cutout else document


def _match_view_box_to_canvas(root: Element) -> None:
    """Nest content that the canvas stretches or pads, so that the root's viewBox is what is visible."""
    view_box, (width, height) = viewport.get_view_box(root), viewport.get_size(root)
    has_same_aspect_ratio = abs(width * view_box.height / (height * view_box.width) - 1) < 1e-3
    if has_same_aspect_ratio or "slice" in root.get("preserveAspectRatio", ""):
        return
    nested_svg = viewport.wrap_content(root, "svg", {"viewBox", "preserveAspectRatio"})
    nested_svg.attrib |= {"width": format_number(width), "height": format_number(height)}
    root.attrib.pop("data-quiet", None)  # it is in the units of the old viewBox
    leading_attributes = {name: root.attrib[name] for name in ("xmlns", "width", "height")}
    leading_attributes["viewBox"] = f"0 0 {format_number(width)} {format_number(height)}"
    root.attrib = leading_attributes | root.attrib


def _has_solid_backdrop(root: Element) -> bool:
    first, parent = next(viewport.iterate_graphics(root), (root, None))
    is_direct_child = parent is root and "fill" in first.attrib and "transform" not in first.attrib
    return is_direct_child and _is_solid(root) and _is_solid(first) and _covers_canvas(first, root)


def _covers_canvas(element: Element, root: Element) -> bool:
    """Whether `element` is a rectangle over the visible area of `root`, ignoring transforms."""
    view_box = viewport.get_view_box(root)
    visible_box = view_box.intersect_with(viewport.get_visible_box(root))
    references = zip(("x", "y", "width", "height"), view_box[2:] * 2, strict=True)
    element_box = Box(*(resolve_length(element.get(name), length) for name, length in references))
    covered_area = element_box.intersect_with(visible_box).area
    return element.tag == "rect" and covered_area >= MIN_BACKDROP_COVERAGE * visible_box.area


def _is_solid(element: Element) -> bool:
    """Whether `element` is filled with one opaque colour and has no effect."""
    return element.get("fill", "#")[0] == "#" and element.attrib.keys().isdisjoint(_EFFECT_ATTRIBUTES)


TEXT_STAGE = Stage(
    parameters=(
        Parameter("headline", "text", "", "Large words"),
        Parameter("subtitle", "text", "", "Small words under the headline"),
    ),
    edit_tree=_add_text,
    requires_rendering=True,
    delegation_marker="data-quiet=",
    delegation_rule="lettering",
    validate=validate_text,
)
# The order decides the output: text is fitted to the final size, and contrasted with the final colours.
STAGES = (
    Stage(
        parameters=(Parameter("transparent", "flag", False, "Leave out the background"),),
        edit_tree=_remove_backdrop,
    ),
    Stage(parameters=(Parameter("colours", "colours", [], "Your own colours"),), edit_tree=_recolour_picture),
    Stage(
        parameters=(
            Parameter("width", "int", 0, "Width in pixels", 1, MAX_SIDE),
            Parameter("height", "int", 0, "Height in pixels", 1, MAX_SIDE),
        ),
        edit_tree=_resize_canvas,
    ),
    TEXT_STAGE,
    # A fit traces this path from a photo's alpha channel. Nobody would type it.
    Stage(parameters=(Parameter("cutout", "outline", ""),), edit_document=_clip_to_cutout, is_listed=False),
)
_STAGE_PARAMETERS = {parameter.name: parameter for stage in STAGES for parameter in stage.parameters}
UNLISTED_PARAMETERS = {
    parameter.name: parameter for stage in STAGES if not stage.is_listed for parameter in stage.parameters
}
LISTED_PARAMETERS = {
    field.name: _STAGE_PARAMETERS[field.name]
    for field in fields(Finish)
    if field.name not in UNLISTED_PARAMETERS
}
RENDERING_PARAMETER_NAMES = frozenset(
    parameter.name for stage in STAGES if stage.requires_rendering for parameter in stage.parameters
)
