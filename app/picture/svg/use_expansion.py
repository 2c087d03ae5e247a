"""Copies the target of each <use> through which it would inherit CSS variables or text shadows.

These are resolved per element, so instances with different values cannot share a target.
"""

import re
from collections.abc import Callable, Iterable
from itertools import count
from xml.etree.ElementTree import Element

from ...settings import check_limit
from .allowlist import ELEMENTS
from .css_syntax import Declarations

_VARIABLE = re.compile(r"var\(\s*(--[\w-]+)")
_MASK_BITS = 1024  # sets of names are bit masks of this width; a collision only costs an unneeded copy


class UseExpander:
    """Expands the <use> elements of `root` on construction.

    Each copy is placed in a sibling <defs> of its <use>, where it inherits the same variables.
    `get_declarations` and `set_declarations` read and write the CSS of an element.
    """

    def __init__(
        self,
        root: Element,
        get_declarations: Callable[[Element], Declarations],
        set_declarations: Callable[[Element, Declarations], None],
    ) -> None:
        self._get_declarations, self._set_declarations = get_declarations, set_declarations
        self._elements_by_id = {element.get("id"): element for element in reversed(list(root.iter()))}
        self._free_ids = (
            name for number in count(1) if (name := f"copy-{number}") not in self._elements_by_id
        )
        self._read_masks: dict[Element, int] = {}
        set_names = {name for child in root.iterfind(".//*") for name, _ in self._get_variables(child)}
        read_names = {name for element in root.iter() for name in self._get_names_read(element)}
        self._bit_indexes = {
            name: index % _MASK_BITS for index, name in enumerate(sorted(set_names & read_names))
        }
        self._element_count = self._character_count = 0
        stack = [(root, 0, frozenset[Element]())]
        while stack:
            parent, inherited_mask, active_targets = stack.pop()
            allows_defs = parent.tag in ELEMENTS and "defs" in ELEMENTS[parent.tag].children
            cyclic_uses = set()
            for child in list(parent):
                variables = self._get_variables(child)
                defined_mask = inherited_mask | self._to_mask(name for name, _ in variables)
                stack.append((child, defined_mask, active_targets))
                target = self._get_target(child) if defined_mask and allows_defs else None
                if target in active_targets:  # a reference cycle, which renders nothing
                    cyclic_uses.add(child)
                elif target is not None and defined_mask & self._get_read_mask(target):
                    check_limit("max_svg_depth", len(active_targets), "levels of nested elements")
                    parent.append(defs := self._retarget_to_copy(child, target, variables))
                    stack.append((defs, defined_mask, active_targets | {target}))
            if cyclic_uses:
                parent[:] = [child for child in parent if child not in cyclic_uses]

    def _get_variables(self, element: Element) -> Declarations:
        return [
            pair
            for pair in self._get_declarations(element)
            if pair[0][:2] == "--" or pair[0] == "text-shadow"
        ]

    def _get_names_read(self, element: Element) -> list[str]:
        values = [*element.attrib.values(), *(value for _, value in self._get_declarations(element))]
        names = _VARIABLE.findall(" ".join(values))
        return [*names, "text-shadow"] if element.tag == "text" else names

    def _to_mask(self, names: Iterable[str]) -> int:
        indexes = {self._bit_indexes[name] for name in names if name in self._bit_indexes}
        return sum(1 << index for index in indexes)

    def _get_target(self, element: Element) -> Element | None:
        href = element.get("href", element.get("xlink:href", ""))
        return self._elements_by_id.get(href[1:]) if element.tag == "use" and href[:1] == "#" else None

    def _get_read_mask(self, element: Element) -> int:
        """Return the bit mask of the variables that `element`, its descendants and their targets read."""
        if element not in self._read_masks:
            self._read_masks[element] = self._to_mask(self._get_names_read(element))
            for dependency in *element, self._get_target(element):
                if dependency is not None:
                    mask = self._get_read_mask(dependency)
                    self._read_masks[element] |= mask
        return self._read_masks[element]

    def _retarget_to_copy(self, use: Element, target: Element, variables: Declarations) -> Element:
        """Point `use` at a new copy of `target`. Return a <defs> with `variables` that contains the copy."""
        defs = Element("defs")
        self._set_declarations(defs, variables)
        defs.append(copy := self._copy_subtree(target))
        copy.set("id", name := next(self._free_ids))
        use.set("href", f"#{name}")
        self._elements_by_id[name] = target  # a copy of this <use> expands from the original target
        return defs

    def _copy_subtree(self, element: Element) -> Element:
        """Return a deep copy of `element` without ids, so that its references resolve to the originals."""
        self._element_count += 1 + len(element.findall("defs"))
        declarations = self._get_declarations(element)
        strings = [*element.attrib, *element.attrib.values(), element.text or "", element.tail or ""]
        self._character_count += sum(map(len, strings)) + sum(len(value) + 1 for _, value in declarations)
        check_limit("max_svg_characters", self._character_count, "characters in the SVG")
        check_limit("max_svg_elements", self._element_count, "elements, counting each instance")
        copy = Element(
            element.tag, {name: text for name, text in element.items() if name not in ("id", "style")}
        )
        copy.text, copy.tail = element.text, element.tail
        self._set_declarations(copy, declarations)
        copy.extend([self._copy_subtree(child) for child in element if child.tag != "defs"])
        return copy
