"""What the commands share: messages on standard error, help texts, and the parsing of `--set`."""

import sys
from collections.abc import Iterable

from ..errors import InputError

GRAMMAR_HELP = "A grammar file, or the name of a built-in one."
PHOTO_HELP = "JPEG, PNG, WebP, HEIC, AVIF, GIF, TIFF or BMP."
MAX_WARNING_COUNT = 8  # one mistake in a template can cause hundreds


def print_message(message: str) -> None:
    """Print `message` on standard error, since standard output is for results."""
    print(message, file=sys.stderr)


def print_warnings(label: str, warnings: Iterable[str]) -> None:
    """Print the first MAX_WARNING_COUNT distinct `warnings`, each after `label`, and count the others."""
    distinct_warnings = list(dict.fromkeys(warnings))
    for warning in distinct_warnings[:MAX_WARNING_COUNT]:
        print_message(f"{label}: {warning}")
    if (omitted_count := len(distinct_warnings) - MAX_WARNING_COUNT) > 0:
        print_message(f"… and {omitted_count} more.")


def parse_assignments(assignments: list[str] | None) -> dict[str, str]:
    """Parse the NAME=VALUE arguments of `--set`. The last value of a name wins."""
    values = {}
    for assignment in assignments or []:
        name, separator, value = assignment.partition("=")
        if not separator:
            raise InputError(f"--set takes NAME=VALUE, not {assignment!r}.")
        values[name.strip()] = value
    return values
