"""Splits a long list into numbered pages."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from fastapi import Query

PageNumber = Annotated[int, Query(alias="page", ge=1, le=1_000_000)]


@dataclass
class ListPage[T]:
    """The `items` on page `number` of a list. The first page is 1."""

    items: list[T]
    number: int
    has_next: bool


def load_list_page[T](list_items: Callable[[int, int], list[T]], number: int, size: int) -> ListPage[T]:
    """Return page `number`, of at most `size` items, by calling `list_items(limit, offset)`."""
    # One extra item shows whether there is a next page, without a count query.
    items = list_items(size + 1, (number - 1) * size)
    return ListPage(items[:size], number, has_next=len(items) > size)
