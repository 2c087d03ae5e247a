"""Built-in text functions. The modifiers reproduce Tracery's exactly, including its irregular results."""

import re
from collections.abc import Callable
from typing import Any

from ...settings import check_limit
from ..values import format_value
from .definition import define_functions


def _pluralise(word: str) -> str:
    if re.search(r"(?<![aeiouAEIOU])y\Z", word):
        return f"{word[:-1]}ies"
    return f"{word}es" if word.endswith(("s", "h", "x")) else f"{word}s"


def _form_past_tense(word: str) -> str:
    if re.search(r"(?<![aeiouAEIOU])y\Z", word):
        return f"{word[:-1]}ied"
    return f"{word}d" if word.endswith(("e", "y")) else f"{word}ed"


def _pluralise_first_word(words: str) -> str:
    first, _, rest = words.partition(" ")
    return f"{_pluralise(first)} {rest}"


MODIFIERS: dict[str, Callable[[str], str]] = {
    "a": lambda word: f"an {word}" if re.match(r"(?ais)(?!u.i)[aeiou]", word) else f"a {word}",
    "s": _pluralise,
    "firstS": _pluralise_first_word,
    "ed": _form_past_tense,
    "capitalize": lambda text: text[:1].upper() + text[1:],
    "capitalizeAll": lambda text: re.sub("(?<![a-zA-Z0-9])[a-z]", lambda letter: letter[0].upper(), text),
    "uppercase": str.upper,
    "lowercase": str.lower,
}


def apply_modifier(text: Any, modifier: str) -> str:
    """Apply the Tracery modifier named `modifier` to `text`."""
    if modifier not in MODIFIERS:
        raise ValueError(f"there is no modifier {modifier!r:.40}; the modifiers are {', '.join(MODIFIERS)}")
    return MODIFIERS[modifier](format_value(text))


def replace_text(text: Any, old: str, new: str) -> str:
    """Replace every `old` in `text` with `new`, after checking the length of the result."""
    formatted = format_value(text)
    check_limit(
        "max_svg_characters",
        len(formatted) + formatted.count(old) * (len(new) - len(old)),
        "characters in a design",
    )
    return formatted.replace(old, new)


FUNCTIONS = define_functions({"modify": apply_modifier, "replace": replace_text})
