"""The errors that say why the compiled search does not support a grammar."""

from ....errors import InputError


class UnsupportedGrammarError(InputError):
    """The grammar is not a background and one repeat of flat shapes. The genetic algorithm can still fit it.

    `reason` is a predicate whose subject is the rule named `rule`.
    """

    def __init__(self, rule: str, reason: str) -> None:
        super().__init__(rule, reason)
        self.rule, self.reason = rule, reason

    def __str__(self) -> str:
        return f"The rule '{self.rule}' {self.reason}."


class UnsupportedConstructError(Exception):
    """A `reason` that is not yet attributed to a rule. It will be to one whose text contains `fragment`."""

    def __init__(self, reason: str, fragment: str = "") -> None:
        super().__init__(reason)
        self.reason, self.fragment = reason, fragment
