"""Collects the warnings that tell the user what normalisation changed or removed in an SVG."""

_MAX_WARNING_COUNT = 20


class WarningList:
    """An ordered set of warning messages, limited to _MAX_WARNING_COUNT plus an overflow notice."""

    def __init__(self) -> None:
        self._messages: dict[str, None] = {}

    def add(self, message: str) -> None:
        """Add `message`, unless it is a duplicate or the list is full."""
        if len(self._messages) < _MAX_WARNING_COUNT:
            self._messages[message] = None
        elif message not in self._messages:
            self._messages["More was changed than can be listed here."] = None

    def get_messages(self) -> tuple[str, ...]:
        """Return the messages in insertion order."""
        return tuple(self._messages)


def quote_excerpt(text: str) -> str:
    """Return `text` in quotation marks, truncated to 80 characters, with unprintable ones as spaces."""
    excerpt = "".join(character if character.isprintable() else " " for character in text[:80]).strip()
    return f"“{excerpt}…”" if len(text) > 80 else f"“{excerpt}”"
