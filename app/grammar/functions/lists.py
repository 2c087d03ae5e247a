"""Built-in list functions. An index wraps around, so none is out of range."""

import math
from typing import Any

from ...settings import check_limit
from ..values import format_value
from .definition import define_functions


def require_list(value: Any) -> list[Any]:
    """Return `value`, or raise TypeError if it is not a list."""
    if type(value) is not list:
        raise TypeError
    return value


def get_item(items: list[Any], index: float) -> Any:
    """Return the item at `index` modulo the length of `items`."""
    if type(items) is not list or not items:
        raise ValueError("the list is empty") if items == [] else TypeError
    return items[math.floor(index) % len(items)]


def build_range(first: float, stop: float | None = None, step: float = 1.0) -> list[float]:
    """Return the numbers from 0 up to `first`, or from `first` up to `stop`, excluding the end."""
    start, stop = (0.0, first) if stop is None else (first, stop)
    count = math.ceil(round((stop - start) / step, 9)) if step else 0
    check_limit("max_steps", count, "items in a list")
    return [start + index * step for index in range(count)]


def concat(*lists: list[Any]) -> list[Any]:
    """Return the items of all `lists` in one list."""
    check_limit("max_steps", sum(map(len, lists)), "items in a list")
    return [item for items in lists for item in require_list(items)]


def sort_items(items: list[Any], keys: list[float] | None = None) -> list[Any]:
    """Sort `items` stably by the numbers in `keys`, or by their own values."""
    sort_keys = [float(key) for key in require_list(items if keys is None else keys)]
    return [
        item for _, item in sorted(zip(sort_keys, require_list(items), strict=True), key=lambda pair: pair[0])
    ]


def join_items(items: list[Any], separator: str = "") -> str:
    """Return the text of `items`, with `separator` between them."""
    texts, total_length = [], 0
    for item in require_list(items):
        texts.append(format_value(item))
        check_limit(
            "max_svg_characters",
            total_length := total_length + len(texts[-1]) + len(separator),
            "characters in a design",
        )
    return separator.join(texts)


FUNCTIONS = define_functions(
    {
        "[]": get_item,
        "range": build_range,
        "len": lambda items: float(len(items)),
        "sum": lambda build_range: math.fsum(require_list(build_range)),
        "concat": concat,
        "slice": lambda items, start, stop: require_list(items)[int(start) : int(stop)],
        "reverse": lambda items: require_list(items)[::-1],
        "sort": sort_items,
        "enumerate": lambda items: [[float(index), each] for index, each in enumerate(require_list(items))],
        "join": join_items,
    }
)
