"""The knapsack, the Santa Fe ant, and a generation's time beside GRAPE and alogos.

usage: classics.py [knapsack] [ant] [random] [talk] [speed] [--runs 100] [--first 1]

Every child that gets a score counts as an evaluation, even if the score came from the cache. A duplicate
that is mutated again before it is scored counts once, and a second figure counts those retries too. The
defaults were tuned on other seeds. Times are CPU times.
"""

import argparse
import statistics
import sys
import time
from functools import lru_cache

import generation_peers
import peers
import svgarden
from mapping import QUADRILATERALS_BNF
from svgarden.library import ant, knapsack

MAX_EVALUATIONS = 25_000
MIN_SPEED_UP = 5
POPULATION_SIZE = 100
# A population of 100 would hold half of the knapsack's 128 bags from the start, and prove nothing.
KNAPSACK_OPTIONS = {"population": 10, "patience": 10, "evaluations": 2_000}
CLASSIC_OPTIONS = {
    "crossover": "one-point",
    "crossover_probability": 0.8,
    "mutation": "codon",
    "mutation_probability": 1,
    "codon_probability": 0.01,
    "elites": 1,
    "tournament_size": 4,
    "parsimony": False,
    "retries": 0,
    "max_size": 30,  # the peers drop a child that runs out of codons, where we would wrap
}
OPTION_SETS = {"default": {}, "classic": CLASSIC_OPTIONS, "tree": {"crossover": "tree", "mutation": "tree"}}


@lru_cache(maxsize=500_000)  # spares time across runs, and changes no count
def count_eaten_pellets(program):
    return ant.walk(program).eaten


def report_success_rate(name, costs, min_success_rate=0.0):
    """Print the success rate and return whether it suffices.

    `costs` has each run's evaluations, or None where it failed.
    """
    solved = [cost for cost in costs if cost is not None]
    median = f", median {statistics.median(solved):,.0f} evaluations among those" if solved else ""
    print(f"{name}: solved in {len(solved)} of {len(costs)} runs{median}", flush=True)
    return len(solved) >= min_success_rate * len(costs)


def run_searches(space, fitness, target, seeds, **options):
    """Return the last statistics of the search of each of `seeds`, or None where it missed `target`."""
    searches = (svgarden.evolve(space, fitness, seed=seed, target=target, **options) for seed in seeds)
    return [search.history[-1] if search.best_fitness == target else None for search in searches]


def run_knapsack(seeds):
    final_rows = run_searches(
        svgarden.Bits(len(knapsack.ITEMS)), knapsack.score, knapsack.BEST, seeds, **KNAPSACK_OPTIONS
    )
    return report_success_rate(
        "Knapsack", [row and row.evaluations for row in final_rows], min_success_rate=1
    )


def run_ant(seeds, name="oneill-ryan", min_success_rate=0.95):
    grammar = svgarden.parse(ant.GRAMMARS[name])
    final_rows = run_searches(
        grammar,
        lambda design: count_eaten_pellets(design.text),
        ant.PELLETS,
        seeds,
        evaluations=MAX_EVALUATIONS,
    )
    passed = report_success_rate(
        f"Ant, {name} grammar", [row and row.evaluations for row in final_rows], min_success_rate
    )
    costs_with_retries = [row and row.evaluations + row.retries for row in final_rows]
    report_success_rate(
        "  with retries counted too",
        [cost if cost and cost <= MAX_EVALUATIONS else None for cost in costs_with_retries],
    )
    return passed


def run_random(seeds):
    """Each program is drawn as the first generation's are."""
    grammar = svgarden.parse(ant.GRAMMARS["oneill-ryan"])

    def count_evaluations(seed):
        for batch in range(MAX_EVALUATIONS // POPULATION_SIZE):
            programs = svgarden.Search(
                grammar, seed=f"{seed} {batch}", population=POPULATION_SIZE, cache=False
            ).ask()
            if any(count_eaten_pellets(program.text) == ant.PELLETS for program in programs):
                return (batch + 1) * POPULATION_SIZE
        return None

    return report_success_rate(
        "Ant, oneill-ryan grammar, random search", [count_evaluations(seed) for seed in seeds]
    )


def measure_generation(text, length, generations, options):
    """Return the CPU seconds per child and the mean text length, measured as for each peer."""
    grammar, cpu_seconds, offspring_count, lengths = svgarden.parse(text), 0, 0, []

    def fitness(design):
        lengths.append(len(design.text))
        return generation_peers.compute_fitness(design.text, length)

    for seed in range(generation_peers.SEED_COUNT):
        search = svgarden.evolve(grammar, fitness, seed=seed, generations=1, minimise=True, **options)
        start_time = time.process_time()
        search.run(fitness, generations=1 + generations)
        cpu_seconds += time.process_time() - start_time
        offspring_count += search.evaluations - POPULATION_SIZE
    return cpu_seconds / offspring_count, statistics.mean(lengths)


def run_speed(_):
    """The fitness holds the text near one length, so that every tool works on members of like size."""
    arithmetic = "<e> ::= '('<e><o><e>')' | <v>\n<o> ::= '+' | '-' | '*'\n<v> ::= 'x' | 'y' | '1'"
    program = (
        "<code> ::= <line> | <code><line>\n<line> ::= 'if{'<line>'}else{'<line>'}' | <op>\n"
        "<op> ::= 'left;' | 'right;' | 'move;'"
    )
    picture = QUADRILATERALS_BNF.replace("<quad>" * 50, "<quad>" * 10)
    passed = True
    for name, text, length, codons, generations in (
        ("ant", program, 150, 60, 15),
        ("arithmetic", arithmetic, 60, 80, 15),
        ("10 quadrilaterals", picture, 0, 240, 2),
    ):
        request = {"text": text, "length": length, "generations": generations, "population": POPULATION_SIZE}
        peer_results = peers.run_peer(
            [peers.install_python_peers(), generation_peers.__file__], request | {"codons": codons}
        )
        own_results = {
            option_set: measure_generation(text, length, generations, options)
            for option_set, options in OPTION_SETS.items()
        }
        print(f"{name}, for each {POPULATION_SIZE} children:")
        for tool, (seconds, characters) in (peer_results | own_results).items():
            ratios = [
                f", {peer_results[peer][0] / seconds:.1f}x {peer}"
                for peer in peer_results
                if tool in own_results
            ]
            milliseconds = seconds * POPULATION_SIZE * 1e3
            print(f"  {tool}: {milliseconds:.1f} ms, {characters:.0f} characters{''.join(ratios)}")
        passed &= all(
            seconds >= MIN_SPEED_UP * own_results[option_set][0]
            for seconds, _ in peer_results.values()
            for option_set in ("default", "classic")
        )
    return passed


PARTS = {
    "knapsack": run_knapsack,
    "ant": run_ant,
    "random": run_random,
    "talk": lambda seeds: run_ant(seeds, "talk", min_success_rate=0),
    "speed": run_speed,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", help=f"Any of {', '.join(PARTS)}. By default all")
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--first", type=int, default=1, help="The first seed")
    args = parser.parse_args()
    missed = [
        part for part in args.parts or PARTS if not PARTS[part](range(args.first, args.first + args.runs))
    ]
    sys.exit(f"Below the target: {', '.join(missed)}" if missed else 0)
