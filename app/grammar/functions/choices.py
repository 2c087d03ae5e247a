"""Built-in functions that read codons, or that keep state for the duration of one derivation."""

from typing import Any

from .definition import ChoiceSource, define_functions
from .lists import get_item, require_list


def pick_item(state: ChoiceSource, site: Any, items: list[Any]) -> Any:
    """Return one of `items`. Reads a codon only if there are several."""
    return items[state.choose(site, len(items))] if len(require_list(items)) > 1 else get_item(items, 0)


def choose_chance(state: ChoiceSource, site: Any, probability: float) -> float:
    """Read a codon and return 1 with the given `probability`, or else 0."""
    return float(state.choose_chance(site, probability))


def shuffle_items(state: ChoiceSource, site: Any, items: list[Any]) -> list[Any]:
    """Return a Fisher-Yates permutation of `items`, reading one codon for each item but the last."""
    result = require_list(items).copy()
    for index in range(len(result) - 1):
        swap_index = index + state.choose(site, len(result) - index)
        result[index], result[swap_index] = result[swap_index], result[index]
    return result


def get_band_value(state: ChoiceSource, site: Any, first: float) -> float:
    """Return `first` plus the codon's offset in the band of the weighted option that was just chosen.

    Reads no codon. The offset is 0 if the choice read none either, as when the growth limit is reached.
    """
    return first + state.get_band_offset()


def push_options(state: ChoiceSource, site: Any, name: str, *options: Any) -> str:
    """Push `options` onto the stack `name` as one entry, and return empty text."""
    state.stacks.push_options(name, list(options))
    return ""


def pop_options(state: ChoiceSource, site: Any, name: str) -> str:
    """Remove the top entry of the stack `name`, if it has one, and return empty text."""
    state.stacks.pop_options(name)
    return ""


def has_options(state: ChoiceSource, site: Any, name: str) -> float:
    """Return 1 if the stack `name` has an entry, or else 0."""
    return float(state.stacks.peek_options(name) is not None)


def recall_option(state: ChoiceSource, site: Any, name: str) -> Any:
    """Pick an option from the top entry of the stack `name`. An empty stack gives `((name))`."""
    options = state.stacks.peek_options(name)
    return format_missing_symbol(name) if options is None else pick_item(state, site, options)


def format_missing_symbol(name: str) -> str:
    """Return the text that Tracery writes for the symbol `name` when it has no value."""
    return f"(({name}))"


FUNCTIONS = define_functions(
    {
        "pick": pick_item,
        "chance": choose_chance,
        "shuffle": shuffle_items,
        "band_value": get_band_value,
        "push": push_options,
        "pop": pop_options,
        "pushed": has_options,
        "recall": recall_option,
    },
    takes_state=True,
)
