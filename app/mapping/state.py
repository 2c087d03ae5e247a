"""The mutable state of one mapping: its codon source, its log and what remains of its limits."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from ..settings import check_limit, get_settings
from .derivation import GrammarSite
from .format_template import FormatTemplate
from .semantics import (
    DEPTH_BUDGET,
    PERCENT_MODULUS,
    STOP_REMAINDER,
    SymbolStacks,
    compute_chance_threshold,
    get_band,
    is_within_budgets,
)

# Text is copied once for each enclosing rule, so a design may write this multiple of max_svg_characters.
MAX_TEXT_COPY_COUNT = 16

# What Python raises when a grammar passes an operation a value of the wrong type or range.
EVALUATION_ERRORS = (TypeError, ValueError, OverflowError, ZeroDivisionError, AttributeError)


class MappingState:
    """What compiled rules and built-in functions read and update.

    The compiler's generated source refers to these attributes and methods by name, unchecked by mypy.
    """

    __slots__ = (
        "codon_source",
        "codons",
        "depth",
        "growth_count",
        "growth_limit",
        "log",
        "max_log_length",
        "remaining_character_count",
        "stacks",
        "values",
    )

    def __init__(self, codon_source: Iterator[int], parameter_values: dict[str, Any], growth_limit: int):
        """`growth_limit` is at most GROWTH_BUDGET: see Mapper.with_growth_limit."""
        limits = get_settings()
        self.codon_source = codon_source
        self.values = parameter_values.copy()  # values that are chosen once are added
        self.stacks = SymbolStacks()
        self.codons: list[int] = []
        self.log: list[Any] = []  # see Derivation
        self.depth = self.growth_count = 0
        self.growth_limit = growth_limit
        self.max_log_length = limits.max_steps * 2  # a step opens a subtree and closes it
        self.remaining_character_count = limits.max_svg_characters * MAX_TEXT_COPY_COUNT

    def choose(self, site: GrammarSite, modulus: int) -> int:
        """Read a codon for the choice at `site`, and return `codon mod modulus`."""
        self.log.append((site, modulus))
        self.codons.append(codon := next(self.codon_source))
        return codon % modulus

    def choose_chance(self, site: GrammarSite, probability: float) -> bool:
        """Read a codon, and return the result of `chance(probability)`."""
        return self.choose(site, PERCENT_MODULUS) < compute_chance_threshold(probability)

    def count_growth(self) -> bool:
        """Count one growing choice, and return whether the budgets still let it read a codon."""
        self.growth_count += 1
        return is_within_budgets(self.growth_count, self.depth)

    def choose_growth(self, site: GrammarSite, modulus: int, terminating_remainder: int) -> int:
        """As `choose`, for a growing choice that `count_growth` has allowed.

        Past `growth_limit`, `terminating_remainder` replaces the codon, so that the chromosome gives the same
        design when it is mapped without the limit.
        """
        remainder = self.choose(site, modulus)
        if self.growth_count > self.growth_limit:
            self.codons[-1] = remainder = terminating_remainder
        return remainder

    def choose_growing_option(self, site: GrammarSite, modulus: int, terminating_remainder: int) -> int:
        """As `choose`, among options of which some can grow. Past a budget, no codon is read."""
        if self.growth_count < self.growth_limit and self.depth <= DEPTH_BUDGET:  # saves three calls
            self.growth_count += 1
            return self.choose(site, modulus)
        if self.count_growth():
            return self.choose_growth(site, modulus, terminating_remainder)
        return terminating_remainder

    def choose_iteration(self, site: GrammarSite, percent: int) -> bool:
        """Return whether the open repeat at `site` continues. Past a budget it stops, and reads no codon."""
        if self.growth_count < self.growth_limit and self.depth <= DEPTH_BUDGET:  # saves three calls
            self.growth_count += 1
            return self.choose(site, PERCENT_MODULUS) < percent
        return self.count_growth() and self.choose_growth(site, PERCENT_MODULUS, STOP_REMAINDER) < percent

    def get_band_offset(self) -> int:
        """Return the offset of the last remainder in its band, or 0 unless the last event is weighted."""
        if type(event := self.log[-1]) is not tuple:
            return 0
        site: GrammarSite = event[0]
        if not site.band_ends:
            return 0
        remainder: int = self.codons[-1] % event[1]
        return remainder - get_band(site.band_ends, site.get_outcome(remainder)).start

    def read_template_codons(self, template: FormatTemplate) -> list[int]:
        """Log the events of `template`, and read a codon for each of its choices."""
        self.log += template.events
        codons = [*islice(self.codon_source, len(template.moduli))]
        self.codons += codons
        return codons

    def consume_steps(self, step_count: int) -> None:
        """Count `step_count` steps that the log does not show, then enforce max_steps."""
        self.max_log_length -= step_count * 2
        if len(self.log) > self.max_log_length:
            check_limit("max_steps", float("inf"), "steps in one design")

    def record_usage(self, result: Any) -> None:
        """Count the list or text that a built-in function returned as `result` against the limits."""
        if type(result) is list:
            self.consume_steps(len(result))
        elif type(result) is str:
            self.join_texts([result])

    def join_texts(self, texts: list[str]) -> str:
        """Concatenate `texts`, and enforce the limits on characters and steps."""
        self.remaining_character_count -= sum(map(len, texts))
        if self.remaining_character_count < 0 or len(self.log) > self.max_log_length:
            self.consume_steps(0)
            check_limit("max_svg_characters", float("inf"), "characters in a design")
        return "".join(texts)
