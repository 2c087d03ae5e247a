"""The rows of `Search.history`."""

from dataclasses import dataclass

from ..evolution.scores import Score


@dataclass(frozen=True)
class Statistics:
    """One generation. The counts run from the start of the search.

    The field names are public: saved searches store them, and `POST /lessons/runs` streams them.
    """

    generation: int
    evaluations: int  # children scored, whether from the cache or not
    calls: int  # evaluations that called the fitness function
    retries: int  # duplicates that were mutated again, and so never scored
    best: Score  # the best fitness in any generation so far
    mean: float  # of the finite scores
    deviation: float  # the standard deviation of the finite scores
    worst: Score
    distinct: int  # the count of unique phenotypes
    mean_codons: float
