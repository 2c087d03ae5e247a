"""Sanitises an SVG tree in one traversal: applies its CSS and retains only allow-listed content."""

import re
from collections import ChainMap
from functools import cached_property
from xml.etree.ElementTree import Element

from ...settings import check_limit, get_settings
from .allowlist import (
    ANIMATION_TAGS,
    CANONICAL_ATTRIBUTES,
    CANONICAL_TAGS,
    ELEMENTS,
    GEOMETRY_PROPERTIES,
    PROPERTIES,
    SHAPE_TAGS,
    SILENTLY_REMOVED_NAMES,
    STYLE_ONLY_PROPERTIES,
    TEXT_CONTENT_TAGS,
)
from .animation import get_initial_declarations
from .attribute_types import FREE_TEXT, convert_css_transform, escape_identifier
from .css_keywords import CSS_WIDE_KEYWORDS, resolve_keyword
from .css_syntax import Declarations
from .markup import measure_depth
from .structure import apply_required_extensions, convert_sized_symbol, mark_switch_selection
from .stylesheet import Stylesheet, expand_shorthand, is_safe_css_value, substitute_variables
from .text_shadow import parse_shadows
from .warnings import WarningList, quote_excerpt

Variables = ChainMap[str, str]

_is_data_attribute = re.compile(r"data-[a-z0-9_.-]++").fullmatch
_UNSUPPORTED_ATTRIBUTES = {"pathlength": "pathLength", "vector-effect": "vector-effect"}
_TRANSFORM_PROPERTIES = ("translate", "rotate", "scale")  # CSS applies them in this order, before `transform`
_DEFAULT_KEYWORDS = {*CSS_WIDE_KEYWORDS, "auto", ""}
_GROUP_EFFECTS = ("opacity", "filter", "clip-path", "mask")


class Sanitiser:
    """Sanitises `root` in place on construction, and records what later normalisation steps need."""

    def __init__(self, root: Element, warnings: WarningList) -> None:
        self.root, self.warnings = root, warnings
        self.background: str | None = None
        self.has_references = False  # whether any element refers to another
        self._embedded_pixel_count = 0
        self._max_depth = get_settings().max_svg_depth
        self._ancestors: list[Element] = []  # of the element being sanitised
        self._styles: dict[Element, dict[str, str]] = {}  # declarations that remain in `style`
        self.text_shadows: dict[Element, str] = {}  # the valid `text-shadow` declarations
        self.html_roots: set[Element] = set()  # the groups that replace foreignObjects
        tags = {element.tag for element in root.iter()}
        if not tags <= ELEMENTS.keys():
            _canonicalise_tags(root)
        self.stylesheet = Stylesheet(root, warnings)
        self._sanitise_element(root, ChainMap(), 1, in_text=False)

    @cached_property
    def _use_targets(self) -> set[str]:
        attributes = (item for use in self.root.iter("use") for item in use.items())
        return {escape_identifier(value.strip()[1:]) for name, value in attributes if name.endswith("href")}

    def _sanitise_element(self, element: Element, variables: Variables, depth: int, in_text: bool) -> None:
        """Sanitise `element` and its descendants. `variables` are the inherited CSS custom properties."""
        allowed_attributes, allowed_children = ELEMENTS[element.tag]
        for name, value in element.items():
            attribute_type = allowed_attributes.get(name)
            if not (attribute_type.is_canonical(value) if attribute_type else _is_data_attribute(name)):
                has_path_length = any(key.lower() == "pathlength" for key in element.attrib)
                variables = self._repair_attributes(element, variables)
                if has_path_length:  # the dash lengths were relative to the removed pathLength
                    element.attrib.pop("stroke-dasharray", None)
                break
        else:
            if element in self.stylesheet.matched_elements:
                variables = self._repair_attributes(element, variables)
        in_text = element.tag in TEXT_CONTENT_TAGS or (in_text and element.tag == "a")
        if not in_text:
            element.text = None
        if not len(element):
            return
        if depth >= self._max_depth:
            check_limit("max_svg_depth", depth + 1, "levels of nested elements")
        if in_text and element.tag == "a":
            allowed_children = ELEMENTS["tspan"].children
        retained_children: list[Element] = []
        text_segments = [[element.text]]  # the text before the first retained child, and after each
        if element.tag == "switch":
            mark_switch_selection(element, self.warnings)
        self._ancestors.append(element)
        for child in element:
            tail, child.tail = child.tail, None
            is_enabled = apply_required_extensions(child)
            if is_enabled and child.tag == "foreignObject" and "g" in allowed_children:
                from .foreign_object import convert_foreign_object

                child = convert_foreign_object(child, self.root, self.stylesheet, self.warnings)
                self.html_roots.add(child)
            if not is_enabled:
                pass  # browsers do not render it, so there is no warning
            elif child.tag in allowed_children:
                self._sanitise_element(child, variables, depth + 1, in_text)
                if child.tag != "image" or "href" in child.attrib:
                    retained_children.append(convert_sized_symbol(child) if child.tag == "symbol" else child)
            else:
                self._warn_of_removal(child, element)
            if in_text:
                text_segments += [[]] if len(text_segments) == len(retained_children) else []
                text_segments[-1].append(tail)
        self._ancestors.pop()
        element[:] = retained_children
        if in_text:
            element.text, *tails = ("".join(filter(None, parts)) for parts in text_segments)
            for child, tail in zip(retained_children, tails, strict=True):
                child.tail = tail

    def _warn_of_removal(self, child: Element, parent: Element) -> None:
        if child.tag == "script":
            self.warnings.add("Removed a script: pictures never run code.")
        elif child.tag in ELEMENTS:
            hint = f" Is the <{parent.tag}> left unclosed?" if parent.tag in SHAPE_TAGS else ""
            self.warnings.add(
                f"Removed a <{child.tag}> inside a <{parent.tag}>, where it is never drawn.{hint}"
            )
        elif child.tag not in ("style", "metadata") and ":" not in child.tag:
            self.warnings.add(f"Removed the element {quote_excerpt(child.tag)}, which a picture cannot have.")

    def _repair_attributes(self, element: Element, variables: Variables) -> Variables:
        """Rewrite the attributes and CSS of `element`. Return the variables that its children inherit."""
        declarations = self.stylesheet.get_declarations(element) if self._has_style(element) else []
        if declared_variables := {name: value for name, value in declarations if name.startswith("--")}:
            declared_variables = {
                name: value
                for name, value in declared_variables.items()
                if value not in CSS_WIDE_KEYWORDS - {"initial"}
            }
            inherited = {
                name: substitute_variables(value, ChainMap(declared_variables, variables))
                for name, value in declared_variables.items()
            }
            variables = variables.new_child(
                {name: "?" if "var(" in value else value for name, value in inherited.items()}
            )
        original_attributes, element.attrib = element.attrib, {}
        allowed_attributes = ELEMENTS[element.tag].attributes
        for name, value in original_attributes.items():
            if (attribute_type := allowed_attributes.get(name)) and attribute_type.is_canonical(value):
                element.set(name, value)
            elif name == "style":
                element.set(name, "")  # preserves the attribute order, for idempotence
            elif not (name.endswith(":href") and "href" in original_attributes):
                self._set_attribute(element, name, substitute_variables(value, variables))
        if declarations and "opacity" in allowed_attributes:
            self._apply_declarations(element, declarations, variables)
        if element.get("style") == "":
            del element.attrib["style"]
        return variables

    def _has_style(self, element: Element) -> bool:
        """Return whether `element` has inline or matched CSS. Also lower-cases its `style` attribute name."""
        for name in element.attrib:
            if name != "style" and name.lower() == "style":
                element.set("style", element.attrib.pop(name))
                break
        return "style" in element.attrib or element in self.stylesheet.matched_elements

    def _set_attribute(self, element: Element, name: str, value: str) -> None:
        """Set attribute `name` of `element` to the sanitised `value`, or add a warning if not allowed."""
        lower_name = name.lower()
        name = "href" if lower_name.endswith(":href") else CANONICAL_ATTRIBUTES.get(lower_name, lower_name)
        attribute_type = FREE_TEXT if _is_data_attribute(name) else ELEMENTS[element.tag].attributes.get(name)
        if name == "href":
            self._set_href(element, value.strip(), is_allowed=attribute_type is not None)
        elif (
            attribute_type
            and name in PROPERTIES
            and element.tag not in ANIMATION_TAGS
            and _get_keyword(name, value)
        ):
            self._set_keyword(element, name, _get_keyword(name, value))
        elif (
            attribute_type and (sanitised := attribute_type.sanitise_value(value, self.warnings)) is not None
        ):
            element.set(name, sanitised)
            self.has_references |= "url(" in sanitised
        elif attribute_type and value.strip().lower() in _DEFAULT_KEYWORDS:
            if name not in PROPERTIES:  # for a property, an invalid declaration overrides nothing
                element.attrib.pop(name, None)
        elif attribute_type:
            self.warnings.add(
                f"Ignored {name} {quote_excerpt(value)}, which is not a value that can be drawn."
            )
        elif lower_name.startswith("on"):
            self.warnings.add(f"Removed the handler {quote_excerpt(name)}: pictures never run code.")
        elif lower_name in _UNSUPPORTED_ATTRIBUTES:
            if value != "none":
                self.warnings.add(f"Removed {_UNSUPPORTED_ATTRIBUTES[lower_name]}, which a PNG cannot show.")
        elif (
            lower_name not in SILENTLY_REMOVED_NAMES
            and lower_name not in CANONICAL_ATTRIBUTES
            and ":" not in name
        ):
            self.warnings.add(f"Removed the attribute {quote_excerpt(name)}, which a picture cannot have.")

    def _set_keyword(self, element: Element, name: str, keyword: str) -> None:
        """Set attribute `name` of `element` to the value that the CSS-wide `keyword` resolves to."""
        if keyword == "revert-layer":  # rolls back to the presentation attribute
            return
        parent = self._ancestors[-1] if self._ancestors else None
        value = resolve_keyword(name, keyword, parent, None if parent is None else parent.get(name))
        if keyword == "inherit" and name in _GROUP_EFFECTS and element.get("id") in self._use_targets:
            value = keyword  # each <use> is a different parent
        if value is None:
            element.attrib.pop(name, None)
        else:
            element.set(name, value)

    def _set_href(self, element: Element, url: str, is_allowed: bool) -> None:
        """Set `href` if `url` is a permitted fragment or an embedded raster image, or else add a warning."""
        if is_allowed and url.startswith("#") and element.tag != "image":
            element.set("href", f"#{escape_identifier(url[1:])}")
            self.has_references = True
        elif element.tag in ("image", "feImage") and url[:5].lower() == "data:":
            from .data_uris import sanitise_embedded_image

            if image := sanitise_embedded_image(url, self._embedded_pixel_count):
                self._embedded_pixel_count += image.pixel_count
                check_limit("max_embedded_pixels", self._embedded_pixel_count, "pixels in embedded images")
                element.set("href", image.data_uri)
            else:
                self.warnings.add("Removed an embedded image that is not a PNG, JPEG, GIF or WebP.")
        else:
            description = {"image": "the image", "a": "the link to"}.get(element.tag, "the reference to")
            self.warnings.add(
                f"Removed {description} {quote_excerpt(url)}: a picture refers to nothing outside itself."
            )

    def _apply_declarations(self, element: Element, declarations: Declarations, variables: Variables) -> None:
        """Write `declarations` to `element` as attributes where possible, and otherwise to its `style`."""
        style: dict[str, str] = {}
        transform_properties = {
            name: substitute_variables(value, variables)
            for name, value in declarations
            if name in _TRANSFORM_PROPERTIES
        }
        for name, value in declarations:
            for longhand in expand_shorthand(name, substitute_variables(value, variables)):
                self._apply_declaration(element, *longhand, style)
        transform_properties = {
            name: value
            for name, value in transform_properties.items()
            if value not in {"none", *CSS_WIDE_KEYWORDS}
        }
        transform_functions = [
            f"{name}({','.join(transform_properties[name].split())})"
            for name in _TRANSFORM_PROPERTIES
            if name in transform_properties
        ]
        if transform_functions:
            transform = convert_css_transform(" ".join(transform_functions)) or " ".join(
                transform_properties.values()
            )
            self._set_attribute(element, "transform", f"{transform} {element.get('transform', '')}")
        for name, value in get_initial_declarations(style, self.stylesheet):
            if name in PROPERTIES or name in GEOMETRY_PROPERTIES:
                self._apply_declaration(element, name, substitute_variables(value, variables), style)
        if "transform" in element.attrib and style.pop("transform-box", "view-box") != "view-box":
            self.warnings.add("Removed transform-box, which a PNG cannot show.")
        if style:
            self._styles[element] = style
            element.set("style", ";".join(map(":".join, style.items())))

    def _apply_declaration(self, element: Element, name: str, value: str, style: dict[str, str]) -> None:
        """Apply one longhand declaration to `element`, or add it to `style` if it must remain CSS."""
        keyword = _get_keyword(name, value)
        if name == "transform" and not keyword:
            self._set_attribute(element, name, convert_css_transform(value) or f"{value};")
        elif name == "text-shadow":
            self._set_text_shadow(element, value, keyword)
        elif keyword and name in STYLE_ONLY_PROPERTIES:
            parent = self._ancestors[-1] if self._ancestors else None
            parent_value = None if parent is None else self._styles.get(parent, {}).get(name)
            style.pop(name, None)
            if resolved := resolve_keyword(name, keyword, parent, parent_value):
                style[name] = resolved
        elif keyword and name in GEOMETRY_PROPERTIES:
            if name in ELEMENTS[element.tag].attributes and (
                element.tag in SHAPE_TAGS or element.tag == "image"
            ):
                self._set_keyword(element, name, keyword)
        elif name in PROPERTIES or name in _UNSUPPORTED_ATTRIBUTES:
            self._set_attribute(element, name, value)
        elif name in GEOMETRY_PROPERTIES:
            if (
                element.tag in SHAPE_TAGS
                or element.tag == "image"
                or (element is self.root and "%" not in value)
            ):
                self._set_attribute(element, name, value)
        elif name in STYLE_ONLY_PROPERTIES and (
            sanitised := STYLE_ONLY_PROPERTIES[name].sanitise_value(value, self.warnings)
        ):
            style[name] = sanitised
        elif (
            re.fullmatch("animation[a-z-]*", name) or name in self.stylesheet.keyframe_variables
        ) and is_safe_css_value(value):
            style.pop(name, None)  # order matters: a shorthand resets earlier longhands
            style[name] = value
        elif name in ("background", "background-color") and element is self.root:
            self._set_background(value)
        elif name == "white-space":
            if value.startswith("pre"):
                element.set("xml:space", "preserve")
        elif (
            name not in SILENTLY_REMOVED_NAMES
            and name not in _TRANSFORM_PROPERTIES
            and not name.startswith("-")
        ):
            self.warnings.add(
                f"Removed the CSS {quote_excerpt(f'{name}: {value}')}, which a PNG cannot show."
            )

    def _set_text_shadow(self, element: Element, value: str, keyword: str) -> None:
        if keyword == "initial":
            self.text_shadows[element] = "none"
        elif keyword:
            self.text_shadows.pop(element, None)
        elif parse_shadows(value, font_size=16) is None:
            self.warnings.add(
                f"Ignored text-shadow {quote_excerpt(value)}, which is not a value that can be drawn."
            )
        else:
            self.text_shadows[element] = value

    def _set_background(self, value: str) -> None:
        if colour := PROPERTIES["color"].sanitise_value(value, self.warnings):
            self.background = colour
        elif value.lower() in CSS_WIDE_KEYWORDS:
            self.background = None
        elif value != "none":
            self.warnings.add(
                f"Removed the background {quote_excerpt(value)}: only a plain colour can be kept."
            )


def _get_keyword(name: str, value: str) -> str:
    """Return the CSS-wide keyword equivalent to `value` for property `name`, or an empty string."""
    keyword = value.strip().lower()
    if name == "color" and keyword == "currentcolor":
        return "inherit"
    return keyword if keyword in CSS_WIDE_KEYWORDS else ""


def _canonicalise_tags(root: Element) -> None:
    """Give the tags in `root` their SVG spelling, and replace each obsolete <tref> with a <tspan>."""
    for element in root.iter():
        lower_name = element.tag.lower().removeprefix("svg:")
        element.tag = CANONICAL_TAGS.get(lower_name, lower_name)
    if trefs := list(root.iter("tref")):
        measure_depth(root)
        elements_by_id = {element.get("id"): element for element in root.iter()}
        texts: dict[str, str] = {}
        character_count = 0
        for tref in trefs:
            name = tref.attrib.pop("xlink:href", tref.attrib.pop("href", ""))[1:]
            if name in elements_by_id and name not in texts:
                texts[name] = "".join(elements_by_id[name].itertext())
            character_count += len(texts.get(name, ""))
            check_limit("max_svg_characters", character_count, "characters in the SVG")
            tref.tag, tref.text = "tspan", texts.get(name)
