"""Makes a normalised SVG safe to inline in any page, by scoping its names and clipping it to its frame.

This runs for every export, so the common case edits the serialised text without building a tree. That relies
on `markup.serialise_element`, which escapes each `"`, `<` and `>` that is not a delimiter.
"""

import hashlib
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from . import markup, viewport
from .allowlist import ANIMATION_TAGS

_HASH_LENGTH = 12  # hex digits
_NAME_LISTS = (" id=", " class=", " aria-labelledby=", " aria-describedby=")
_SCOPED_ATTRIBUTES = (*_NAME_LISTS, " href=", " begin=", " end=", " style=")
_TEXT_ATTRIBUTE = re.compile(r"aria-label=|data-.*")
_TIMING_REFERENCE = re.compile(r"(?<![^; ])(?=[\w.:-]+\.[A-Za-z])")  # `id.end`, but not `1.5s`
_LEADING_TITLE = re.compile(r"(?:<title>[^<]*</title>)?")
_PARENT_BOUND_TAGS = ANIMATION_TAGS | {"title", "desc"}  # each applies to its parent, so it cannot be wrapped
_NEEDS_TREE = re.compile(rf'<(?:{"|".join(sorted(_PARENT_BOUND_TAGS))}|clipPath id="s[0-9a-f]{{12}})')
_FRAME_ATTRIBUTES = ("viewBox", "preserveAspectRatio", "width", "height")

# In the `animation` shorthand, the first keyword of each group sets a longhand. Other identifiers are names.
_ANIMATION_KEYWORD_GROUPS = (
    {"linear", "ease", "ease-in", "ease-out", "ease-in-out", "step-start", "step-end"},
    {"infinite"},
    {"normal", "reverse", "alternate", "alternate-reverse"},
    {"forwards", "backwards", "both"},
    {"running", "paused"},
    {"auto"},
)
_RESERVED_NAMES = {"none", "inherit", "initial", "unset", "revert", "revert-layer"}


def compute_scope(content: bytes) -> str:
    """Return an identifier that is valid in XML, CSS and SMIL timing, and depends only on `content`."""
    return f"s{hashlib.sha256(content).hexdigest()[:_HASH_LENGTH]}"


def isolate_svg(svg: str) -> str:
    """Return `svg`, the output of `markup.serialise_element`, with scoped names and a clip to its frame."""
    scope = compute_scope(svg.encode())
    start_tag, root_children, graphics, frame = _split_document(svg)
    if "<style>" in graphics:
        start_tag += f' data-scope="{scope}"'
        graphics = re.sub(r"(?<=<style>)[^<]*", lambda match: _scope_stylesheet(match[0], scope), graphics)
    head = _scope_attributes(f"{start_tag}>{root_children}", scope)
    graphics = _scope_attributes(graphics, scope)
    if frame is None:
        return f"{head}{graphics}</svg>"
    clip = f'<clipPath id="{scope}">{markup.serialise_element(frame)}</clipPath>'
    return f'{head}{clip}<g clip-path="url(#{scope})">{graphics}</g></svg>'


def split_start_tag(svg: str) -> tuple[str, str]:
    """Return the root start tag of `svg` without its `>`, and the root's content."""
    start_tag, _, content = svg.partition(">")
    return start_tag.removesuffix("/"), content.removesuffix("</svg>")


def _split_document(svg: str) -> tuple[str, str, str, Element | None]:
    """Split `svg` into start tag, children that stay on the root, other children, and clip shape or None."""
    start_tag, content = split_start_tag(svg)
    title = match[0] if (match := _LEADING_TITLE.match(content)) else ""
    if not _NEEDS_TREE.search(content, len(title)):
        return start_tag, title, content[len(title) :], _create_frame(markup.parse_svg(f"{start_tag}/>"))
    root = markup.parse_svg(svg)
    frame = None if _is_frame_animated(root) or _is_clipped(root) else _create_frame(root)
    root_children = "".join(
        markup.serialise_element(child) for child in root if child.tag in _PARENT_BOUND_TAGS
    )
    graphics = "".join(
        markup.serialise_element(child) for child in root if child.tag not in _PARENT_BOUND_TAGS
    )
    return start_tag, root_children, graphics, frame


def _create_frame(root: Element) -> Element | None:
    """Return a <rect> over the visible box of `root`, or None if its viewBox fills any viewport."""
    if root.get("preserveAspectRatio", "").endswith(("none", "slice")):
        return None
    sides = zip(("x", "y", "width", "height"), viewport.get_visible_box(root), strict=True)
    frame = Element("rect", {name: f"{value:.8g}" for name, value in sides if abs(value) > 1e-9})
    if "visibility" in root.attrib:  # a clip shape that inherits `hidden` would clip everything
        frame.set("visibility", "visible")
    return frame


def _is_frame_animated(root: Element) -> bool:
    return any(
        child.get("attributeName") in _FRAME_ATTRIBUTES and "href" not in child.attrib for child in root
    )


def _is_clipped(root: Element) -> bool:
    """Return whether `root` is a previous export whose clip still matches its frame."""
    children = [child for child in root if child.tag not in _PARENT_BOUND_TAGS and child.tag != "style"]
    if [child.tag for child in children] != ["clipPath", "g"] or (frame := _create_frame(root)) is None:
        return False
    clip, group = children
    is_applied = group.attrib == {"clip-path": f"url(#{clip.get('id')})"} and len(clip.attrib) == 1
    return is_applied and [shape.attrib for shape in clip] == [frame.attrib]


def _scope_attributes(fragment: str, scope: str) -> str:
    """Prefix each id, class and reference in the attributes of the markup `fragment` with `scope`."""
    parts = fragment.split('"')  # each odd index is a value, and the part before it ends with its name
    for index in range(1, len(parts), 2):
        before, value = parts[index - 1], parts[index]
        if before.endswith(_SCOPED_ATTRIBUTES):
            parts[index] = _scope_value(before, value, scope)
        elif "url(#" in value and not _TEXT_ATTRIBUTE.fullmatch(before.rpartition(" ")[2]):
            parts[index] = value.replace("url(#", f"url(#{scope}_")
    return '"'.join(parts)


def _scope_value(before: str, value: str, scope: str) -> str:
    """Prefix the names in `value`. `before` is the preceding markup, ending in a scoped attribute name."""
    if before.endswith(" href="):
        return f"#{scope}_{value[1:]}" if value.startswith("#") else value
    if before.endswith(_NAME_LISTS):
        return " ".join([f"{scope}_{name}" for name in value.split()])
    if before.endswith(" style="):
        return ";".join(_scope_declaration(declaration, scope) for declaration in value.split(";"))
    return _TIMING_REFERENCE.sub(f"{scope}_", value)


def _scope_stylesheet(css: str, scope: str) -> str:
    """Scope normalised `css`, which has only keyframes and a universal reduced-motion rule."""
    css = css.replace("@keyframes ", f"@keyframes {scope}_")
    return css.replace("{*{", f"{{[data-scope={scope}],[data-scope={scope}] *{{")


def _scope_declaration(declaration: str, scope: str) -> str:
    name, _, value = declaration.partition(":")
    if name not in ("animation", "animation-name"):
        return declaration
    return f"{name}:{''.join(_scope_animation_tokens(value, scope, is_shorthand=name == 'animation'))}"


def _scope_animation_tokens(value: str, scope: str, is_shorthand: bool) -> Iterator[str]:
    """Yield the serialised tokens of `value`, with the `scope` prefix before each animation name."""
    import tinycss2

    all_groups = _ANIMATION_KEYWORD_GROUPS if is_shorthand else ()
    unset_groups = list(all_groups)
    for token in tinycss2.parse_component_value_list(value):
        if token == ",":
            unset_groups = list(all_groups)
        elif token.type == "ident" and token.lower_value not in _RESERVED_NAMES:
            if group := next((group for group in unset_groups if token.lower_value in group), None):
                unset_groups.remove(group)
            else:
                yield f"{scope}_"
        if token.type != "error":
            yield token.serialize()
