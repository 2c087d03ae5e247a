"""Finds the strings, templates and comments in text that may not parse."""

import re
from collections.abc import Iterator

OPENER = re.compile(r"""//|/\*|[#`'"]""")
LITERAL = re.compile(
    r"""(?sx) (?://|\#)[^\n]* | /\*.*?\*/ | `(?:[^`\\]++|\\.)*+`
    | '(?:[^'\\]++|\\.)*+' | "(?:[^"\\]++|\\.)*+" """
)


def find_literals(text: str) -> Iterator[re.Match[str]]:
    """Yield each string, template and comment in `text`, skipping unclosed openers.

    Once an opener is unclosed, every later one of its kind is too. Not retrying them keeps the scan linear.
    """
    unclosed_openers = set[str]()
    position = 0
    while opener := OPENER.search(text, position):
        if opener[0] not in unclosed_openers and (literal := LITERAL.match(text, opener.start())):
            yield literal
            position = literal.end()
        else:
            unclosed_openers.add(opener[0])
            position = opener.start() + 1


def remove_literals(text: str) -> str:
    """Return `text` without its strings, templates and comments."""
    segments, position = [], 0
    for literal in find_literals(text):
        segments.append(text[position : literal.start()])
        position = literal.end()
    return "".join(segments) + text[position:]
