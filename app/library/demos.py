"""The demonstrations on the "How it works" page. Each is seeded, and stores nothing."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from ..evolution.operators.registry import OperatorConfig
from ..grammar.values import format_value
from ..jobs.executor import Executor
from ..mapping.derivation import Derivation
from ..python_api.designs import Design, parse
from ..python_api.encodings import Bits
from ..python_api.options import SearchOptions
from ..python_api.search import Search
from ..python_api.search_space import SearchSpace
from . import ant, knapsack

# Each rule makes one choice and is called once, so a codon's index determines what it controls.
GRADIENT_GRAMMAR = """\
picture : `<svg viewBox="0 0 100 100">
  <radialGradient id="g" cx="{across}%" cy="{down}%"
      r="{radius}%" spreadMethod="{spread}">
    <stop stop-color="hsl({inner}, 90%, {glow}%)"/>
    <stop offset="1" stop-color="hsl({outer}, 70%, {shade}%)"/>
  </radialGradient>
  <rect width="100" height="100" fill="url(#g)"/>
</svg>`;
across : 10..90 by 10;
down   : 10..90 by 10;
radius : 20..80 by 10;
spread : 'pad' | 'repeat' | 'reflect';
inner  : 0..350 by 10;
glow   : 60..85 by 5;
outer  : 0..350 by 10;
shade  : 20..55 by 5;
"""
CHILD_COUNT = 6
GENERATIONS_PER_TASK = 10  # generations that a worker runs at a time

CodonOrigin = Literal["mother", "father", "mutation"]

_parse_cached = cache(parse)


@dataclass(frozen=True)
class CodonView:
    """One codon of a gradient: its rule selects `value` from `count` alternatives."""

    rule: str
    codon: int
    count: int
    value: str
    origin: CodonOrigin


@dataclass(frozen=True)
class GradientView:
    """A gradient's picture and its codons."""

    svg: str
    codons: list[CodonView]


@dataclass(frozen=True)
class CrossoverDemo:
    """Two parent gradients and their children."""

    mother: GradientView
    father: GradientView
    children: list[GradientView]


def run_crossover_demo(
    seed: str, batch_index: int, codon_probability: float, crossover_probability: float
) -> CrossoverDemo:
    """Breed batch `batch_index` of the two parents of `seed`, by one-point crossover and codon mutation."""
    grammar = _parse_cached(GRADIENT_GRAMMAR)
    first_parent, second_parent = (grammar.mapper.map_seed(f"{seed} {role}") for role in ("mother", "father"))
    operators = OperatorConfig(
        "one-point",
        crossover_probability,
        mutation="codon",
        mutation_probability=1,
        codon_probability=codon_probability,
    )

    def build_view(derivation: Derivation) -> GradientView:
        codons = []
        for subtree in derivation.tree.list_subtrees()[1:]:
            (choice,) = subtree.list_choices()
            sources: dict[int, CodonOrigin] = {
                second_parent.codons[choice.codon_index]: "father",
                first_parent.codons[choice.codon_index]: "mother",
            }
            origin = sources.get(choice.codon, "mutation")
            codons.append(
                CodonView(
                    subtree.site.rule, choice.codon, choice.modulus, format_value(subtree.value), origin
                )
            )
        return GradientView(grammar.decode(derivation).svg, codons)

    seeds = (f"{seed} {batch_index} {index}" for index in range(CHILD_COUNT))
    children = [
        build_view(operators.create_offspring(grammar.mapper, [first_parent, second_parent], child_seed))
        for child_seed in seeds
    ]
    return CrossoverDemo(build_view(first_parent), build_view(second_parent), children)


@dataclass(frozen=True)
class DemoProblem:
    """A benchmark problem, with the search options and limits that its demo uses."""

    create_space: Callable[[], SearchSpace[Any]]
    fitness: Callable[[Any], float]
    describe: Callable[[Any], dict[str, Any]]
    target: int
    options: SearchOptions
    max_evaluations: int


def _describe_knapsack(bits: list[int]) -> dict[str, Any]:
    points, cost = knapsack.totals(bits)
    return {"bits": bits, "points": points, "cost": cost}


def _describe_ant(program: Design) -> dict[str, Any]:
    walk = ant.walk(program.text)
    return {"program": program.text, "steps": walk.steps, "svg": walk.svg}


PROBLEMS = {
    "knapsack": DemoProblem(
        lambda: Bits(len(knapsack.ITEMS)),
        knapsack.score,
        _describe_knapsack,
        knapsack.BEST,
        {"population": 6, "patience": 10},
        1_000,
    ),
    "ant": DemoProblem(
        lambda: _parse_cached(ant.GRAMMARS["oneill-ryan"]),
        lambda program: ant.walk(program.text).eaten,
        _describe_ant,
        ant.PELLETS,
        {},
        25_000,
    ),
}


def run_search_demo(
    executor: Executor, problem_name: str, selection: str, seed: str
) -> Iterator[dict[str, Any]]:
    """Solve PROBLEMS[`problem_name`] on `executor`, and yield the statistics of each generation.

    A report includes `champion` when the best fitness has improved. The last report has only `solved`.
    """
    problem = PROBLEMS[problem_name]
    options = problem.options | SearchOptions(seed=seed, selection=selection)
    search = Search(problem.create_space(), **options)
    while True:
        search, reports = executor.run(_run_generations, problem_name, search)
        yield from reports
        if len(reports) < GENERATIONS_PER_TASK:
            yield {"solved": search.best_fitness >= problem.target}
            return


def _run_generations(problem_name: str, search: Search[Any]) -> tuple[Search[Any], list[dict[str, Any]]]:
    """Run up to GENERATIONS_PER_TASK more generations. Return `search` and their reports."""
    problem, reports = PROBLEMS[problem_name], []

    def append_report(search: Search[Any]) -> None:
        *previous, latest = search.history[-2:]
        has_improved = not previous or latest.best > previous[0].best
        reports.append(vars(latest) | ({"champion": problem.describe(search.best)} if has_improved else {}))

    limits: Any = {
        "generations": search.generation + GENERATIONS_PER_TASK,
        "evaluations": problem.max_evaluations,
    }
    return search.run(problem.fitness, callback=append_report, target=problem.target, **limits), reports
