"""Tokenises CSS and resolves nested selectors. tinycss2 is imported only when there is CSS to tokenise."""

import re
from collections.abc import Iterable
from typing import Any

from ...errors import RenderError

Declarations = list[tuple[str, str]]  # (property, value) pairs

MAX_SELECTOR_LENGTH = 500


def tokenise_css(css: str) -> list[Any]:
    """Return the component values of `css`, without comments."""
    import tinycss2

    try:
        return list(tinycss2.parse_component_value_list(css, skip_comments=True))
    except ValueError:  # from int(), past sys.get_int_max_str_digits()
        raise RenderError("The SVG's CSS has an integer with too many digits to parse.") from None


def serialise_tokens(tokens: Iterable[Any]) -> str:
    """Return `tokens` as CSS text, with whitespace collapsed and parse errors omitted."""
    import tinycss2

    return " ".join(tinycss2.serialize(token for token in tokens if token.type != "error").split())


def split_on_commas(tokens: Iterable[Any]) -> list[list[Any]]:
    """Split `tokens` into groups at each top-level comma."""
    groups: list[list[Any]] = [[]]
    for token in tokens:
        if token == ",":
            groups.append([])
        else:
            groups[-1].append(token)
    return groups


class ParentSelector:
    """The selector list of a style rule, which replaces `&` in its nested rules."""

    def __init__(self, selectors: list[str]) -> None:
        self._any_of = f":is({','.join(selectors)})"
        # A single selector is substituted unwrapped, so the matcher can index it by id, class or tag.
        self._prefix = selectors[0] if len(selectors) == 1 else self._any_of

    def resolve_nesting(self, selector: str) -> str | None:
        """Return `selector` with each `&` replaced, or None if that would exceed MAX_SELECTOR_LENGTH."""
        if len(selector) + len(self._any_of) * max(1, selector.count("&")) > MAX_SELECTOR_LENGTH:
            return None
        parts = re.findall(r"""(?:"(?:\\.|[^"\\])*+"|\\.|[^&])++|&""", selector)
        if "&" not in parts or selector[0] in ">+~":
            parts = ["&", " ", *parts]
        if parts[0] == "&" and not re.match(r"[\w*-]", "".join(parts[1:2])):
            parts[0] = self._prefix
        return "".join(self._any_of if part == "&" else part for part in parts)
