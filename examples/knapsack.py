"""The Halloween knapsack: buy the most scare points that $20 allows.

A bag is seven bits, one for each item. Crossover and mutation know nothing of the budget, so many bags
cost too much. Those are not thrown away. They lose points, which leads the search back to what is allowed:

    score = points - PENALTY * dollars over the budget
"""

from itertools import compress

import svgarden
from svgarden.library.knapsack import BUDGET, ITEMS, score, totals

# A small population can converge on a local optimum, so restart after 10 generations without improvement.
bags = svgarden.Bits(len(ITEMS))
search = svgarden.evolve(bags, score, population=10, patience=10, generations=60, seed=1)

for row in search.history[::10]:
    print(f"Generation {row.generation:2}: best {row.best:.0f}, mean {row.mean:.1f}")
for item in compress(ITEMS, search.best):
    print(f"  {item.name:16} {item.points:2} points  ${item.cost}")
points, cost = totals(search.best)
print(f"{points} points for ${cost} of ${BUDGET}")
