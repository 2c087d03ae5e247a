"""Validates references between SVG elements, and limits the number of elements that they instantiate."""

import re
from xml.etree.ElementTree import Element

from ...settings import check_limit, get_settings
from .allowlist import ANIMATION_TAGS, ELEMENTS, GRADIENT_TAGS, GRAPHICS_TAGS, GROUP_TAGS, SHAPE_TAGS
from .warnings import WarningList, quote_excerpt

_ATTRIBUTE_TARGETS = {
    **dict.fromkeys(["fill", "stroke"], GRADIENT_TAGS | {"pattern"}),
    **dict.fromkeys(["marker-start", "marker-mid", "marker-end"], frozenset({"marker"})),
    "clip-path": frozenset({"clipPath"}),
    "mask": frozenset({"mask"}),
    "filter": frozenset({"filter"}),
}
_HREF_TARGETS = {
    **dict.fromkeys(GRADIENT_TAGS, GRADIENT_TAGS),
    **dict.fromkeys(ANIMATION_TAGS, frozenset(ELEMENTS)),
    "use": GRAPHICS_TAGS | GROUP_TAGS | {"symbol"},
    "feImage": GRAPHICS_TAGS | GROUP_TAGS,
    "pattern": frozenset({"pattern"}),
    "textPath": frozenset({"path"}),
    "mpath": SHAPE_TAGS,
}
_URL_REFERENCE = re.compile(r"url\(#([^)]*)\) ?")


class ReferenceValidator:
    """Removes duplicate ids and dangling or cyclic references from `root`, on construction.

    Raises LimitError if the expanded tree exceeds `max_svg_elements` or `max_svg_depth`.
    """

    def __init__(self, root: Element, warnings: WarningList) -> None:
        self._warnings = warnings
        self._elements_by_id: dict[str, Element] = {}
        self._element_counts: dict[Element, int] = {}
        self._active_elements: set[Element] = set()
        self._cyclic_targets: set[Element] = set()
        self._max_depth = get_settings().max_svg_depth
        for element in root.iter():
            # For a duplicate id, browsers use the first element and renderers the last.
            if (element_id := element.get("id")) and self._elements_by_id.setdefault(
                element_id, element
            ) is not element:
                del element.attrib["id"]
        check_limit(
            "max_svg_elements", self._count_rendered_elements(root, 1), "elements, counting each instance"
        )

    def _count_rendered_elements(self, element: Element, depth: int) -> int:
        """Return the number of elements rendered for `element`, including referenced instances."""
        if element in self._element_counts:
            return self._element_counts[element]
        if depth > self._max_depth:
            check_limit("max_svg_depth", depth, "levels of nested elements")
        self._active_elements.add(element)
        element_count = 1
        for name, value in element.items():
            if name == "href" and value[0] == "#":
                element_count += self._follow_reference(
                    element, name, value[1:], _HREF_TARGETS[element.tag], depth
                )
            elif name in _ATTRIBUTE_TARGETS and "url(" in value:
                for target_id in _URL_REFERENCE.findall(value):
                    element_count += self._follow_reference(
                        element, name, target_id, _ATTRIBUTE_TARGETS[name], depth
                    )
        for child in element:
            if child not in self._active_elements:
                element_count += self._count_rendered_elements(child, depth + 1)
        self._active_elements.remove(element)
        self._element_counts[element] = element_count
        return element_count

    def _follow_reference(
        self, element: Element, attribute: str, target_id: str, allowed_tags: frozenset[str], depth: int
    ) -> int:
        """Return the element count that `target_id` adds. Remove `attribute` if the reference is invalid."""
        target = self._elements_by_id.get(target_id)
        if target is None or target.tag not in allowed_tags:
            self._warnings.add(
                f"Removed a reference to {quote_excerpt(f'#{target_id}')}: nothing suitable has that id."
            )
        elif element.tag in ANIMATION_TAGS or element.tag == "mpath":
            return 0
        elif target in self._element_counts or (
            target not in self._cyclic_targets and self._active_elements.isdisjoint(target.iter())
        ):
            element_count = self._count_rendered_elements(target, depth + 1)
            return 0 if target.tag in GRADIENT_TAGS else element_count
        else:
            self._cyclic_targets.add(target)
            self._warnings.add(
                f"Removed a reference to {quote_excerpt(f'#{target_id}')} that leads back to itself."
            )
        if attribute in ("fill", "stroke"):
            element.set(attribute, _URL_REFERENCE.sub("", element.attrib[attribute]) or "none")
        else:
            element.attrib.pop(attribute, None)
        return 0
