"""Rewrites each <text> that resvg would lay out differently from a browser as positioned <tspan> runs."""

from copy import deepcopy
from itertools import groupby
from xml.etree.ElementTree import Element, SubElement

from ..svg.attribute_types import format_number
from ..text.element_content import POSITION_ATTRIBUTES, TextContent, TextNode, TextStyle
from ..text.element_layout import MeasureText, Run, has_rtl_class, lay_out_text, select_font

_REPLACED_ATTRIBUTES = (*POSITION_ATTRIBUTES, "textLength", "lengthAdjust", "text-anchor", "xml:space")


def correct_text(root: Element, measure: MeasureText) -> None:
    """Lay out the affected <text> elements of `root` in place. `measure` returns advance widths."""
    for text, style in _collect_text_elements(root):
        content = TextContent(text, style)
        if _needs_layout(content):
            _replace_content(text, lay_out_text(content, measure), style)


def _collect_text_elements(root: Element) -> list[tuple[Element, TextStyle]]:
    """Return each <text> with its computed style. A <use> target is copied for each inherited style."""
    targets = {f"#{element.get('id')}": element for element in root.iterfind(".//*[@id]")}
    parents = {child: parent for parent in root.iter() for child in parent}
    text_containers: set[Element] = set()
    users: dict[Element | None, list[Element]] = {}
    for use in root.iter("use"):
        users.setdefault(targets.get(use.get("href", "")), []).append(use)
    unvisited = list(root.iter("text"))
    while unvisited:
        if (element := unvisited.pop()) not in text_containers:
            text_containers.add(element)
            unvisited += [parents.get(element, root), *users.get(element, [])]

    definitions = Element("defs")
    copy_ids: dict[tuple[Element, TextStyle], str] = {}
    texts: list[tuple[Element, TextStyle]] = []
    # The last item says whether the element is in a copy, which `text_containers` does not list.
    stack = [(root, TextStyle(), False)]
    originals = {target: deepcopy(target) for target in users if target in text_containers}
    while stack:
        element, parent_style, is_copy = stack.pop()
        style = parent_style.apply_attributes(element)
        if element.tag == "text":
            texts.append((element, style))
        elif element.tag == "use" and (target := targets.get(element.get("href", ""))) in originals:
            assert target is not None
            if (target, style) not in copy_ids:
                definitions.append(copy := deepcopy(originals[target]))
                for descendant in copy.iter():
                    descendant.attrib.pop("id", None)
                # No normalised id has a "/".
                copy_ids[target, style] = copy.attrib["id"] = f"text/{len(copy_ids)}"
                stack.append((copy, style, True))
            element.set("href", f"#{copy_ids[target, style]}")
        else:
            stack += [(child, style, is_copy) for child in element if is_copy or child in text_containers]
    root.append(definitions)
    return texts


def _needs_layout(content: TextContent) -> bool:
    """Return whether `content` has textLength, bidirectional text, an inline shift or a fallback font."""
    if content.text_lengths:
        return True
    for node, characters in groupby(content.characters, key=lambda character: character.node):
        style = node.style
        if style.is_rtl or node.embeddings:
            return True
        for character in characters:
            if character.position.get("dy" if style.is_vertical else "dx"):
                return True
            if has_rtl_class(character.text) or select_font(character.text, style.font) != style.font:
                return True
    return False


def _replace_content(text: Element, runs: list[Run], style: TextStyle) -> None:
    """Replace the content of `text` with `runs`.

    Each run gets a copy of its ancestors, because resvg ends a <textPath> after one child.
    """
    text.text, text[:] = None, []
    for run in runs:
        attributes = _get_position_attributes(run, style.is_vertical)
        for node, graphemes in groupby(run.graphemes, key=lambda grapheme: grapheme.node):
            parent = text
            for ancestor in node.ancestors[1:]:
                parent = SubElement(parent, ancestor.tag, _get_retained_attributes(ancestor))
            span = SubElement(parent, "tspan", attributes | _get_style_attributes(run, node))
            span.text = _mirror_text("".join(grapheme.text for grapheme in graphemes), run.level)
            attributes = {}
    text.attrib = _get_retained_attributes(text) | {"text-anchor": "start", "xml:space": "preserve"}


def _get_retained_attributes(element: Element) -> dict[str, str]:
    return {name: value for name, value in element.items() if name not in _REPLACED_ATTRIBUTES}


def _get_position_attributes(run: Run, is_vertical: bool) -> dict[str, str]:
    inline_axis, cross_axis = "yx" if is_vertical else "xy"
    attributes = {}
    if run.is_positioned:
        attributes[inline_axis] = format_number(run.start)
        if run.node.text_path is None:
            attributes[cross_axis] = format_number(run.cross_position)
    if run.length_adjust:
        length = run.length - (run.node.style.letter_spacing if run.length_adjust == "spacing" else 0)
        attributes |= {"textLength": format_number(max(length, 0)), "lengthAdjust": run.length_adjust}
    return attributes


def _get_style_attributes(run: Run, node: TextNode) -> dict[str, str]:
    # resvg inherits the baseline properties only from the direct parent.
    attributes = {"font-family": run.font.family, "dominant-baseline": node.style.baseline}
    for element in node.ancestors[-2:]:
        if alignment := element.get("alignment-baseline"):
            attributes["alignment-baseline"] = alignment
    if node.text_path is not None:
        attributes["baseline-shift"] = format_number(-run.cross_position)
    if "rotate" in run.position:
        attributes["rotate"] = format_number(run.position["rotate"])
    return attributes


def _mirror_text(text: str, level: int) -> str:
    """Mirror `text` if it is a bracket at an odd `level`, since resvg shapes such a run left-to-right."""
    if level % 2 == 0:
        return text
    from bidi.mirror import MIRRORED

    return str(MIRRORED.get(text, text))
