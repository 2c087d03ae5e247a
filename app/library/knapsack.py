"""The Halloween knapsack of Craig Mandsager's 2019 talk on genetic algorithms, with its items renamed."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple


class Item(NamedTuple):
    """An item for sale, with its value in points and its cost in dollars."""

    name: str
    points: int
    cost: int


ITEMS = (
    Item("Ghost", 11, 5),
    Item("Bat", 13, 7),
    Item("Skull", 10, 5),
    Item("Pumpkin lantern", 20, 10),
    Item("Witch mask", 5, 3),
    Item("Goblin mask", 10, 3),
    Item("Zombie mask", 15, 3),
)
BUDGET = 20
BEST = 51
PENALTY = 6  # points per dollar over BUDGET. No item earns as much per dollar, so overspending never pays


def totals(bits: Sequence[int]) -> tuple[int, int]:
    """Return the total points and cost of the ITEMS that `bits` selects."""
    items = list(compress(ITEMS, bits))
    return sum(item.points for item in items), sum(item.cost for item in items)


def score(bits: Sequence[int]) -> int:
    """Return the points of the ITEMS that `bits` selects, minus PENALTY for each dollar over BUDGET."""
    points, cost = totals(bits)
    return points - PENALTY * max(0, cost - BUDGET)
