"""Times generations in GRAPE and alogos, for classics.py, which runs this file in the peers' Python.

Both use codon crossover, 1% codon mutation and tournaments of 4. Making the first generation is not timed.
"""

import json
import random
import statistics
import sys
import tempfile
import time
import zlib
from unittest.mock import patch

SEED_COUNT = 3


def compute_fitness(text, length):
    """Return the error of `text`: its distance from `length`, if that is set, plus a checksum.

    The checksum gives as many distinct scores as a real problem has.
    """
    return (abs(len(text) - length) if length else 0) + zlib.crc32(text.encode()) % 32


def time_grape(text, length, generations, population):
    """Return GRAPE's CPU seconds per offspring for the BNF `text`, and the mean phenotype length."""
    import grape
    from deap import base, creator, tools
    from grape import algorithms

    grape = getattr(grape, "grape", grape)
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(text.replace("' '", "_").replace("'", ""))  # GRAPE's BNF has no quotes
        file.flush()
        grammar = grape.Grammar(file.name)
    creator.create("Error", base.Fitness, weights=(-1.0,))
    creator.create("Individual", grape.Individual, fitness=creator.Error)
    lengths, cpu_seconds = [], 0

    def evaluate(individual, _):
        if individual.invalid:
            return (float("nan"),)
        lengths.append(len(individual.phenotype))
        return (compute_fitness(individual.phenotype, length),)

    toolbox = base.Toolbox()
    toolbox.register("evaluate", evaluate)
    toolbox.register("select", tools.selTournament, tournsize=4)
    toolbox.register("mate", grape.crossover_onepoint)
    toolbox.register("mutate", grape.mutation_int_flip_per_codon)
    shared_options = {"codon_size": 255, "codon_consumption": "lazy", "genome_representation": "list"}
    for seed in range(SEED_COUNT):
        random.seed(seed)
        # GRAPE's initialisation calls randint(0, 1e10), and Python rejects a float bound.
        with patch("random.randint", lambda low, high: random.randrange(low, int(high) + 1)):
            individuals = grape.sensible_initialisation(
                creator.Individual, population, grammar, 5, 8, **shared_options
            )
        start_time = time.process_time()
        algorithms.ge_eaSimpleWithElitism(
            *(individuals, toolbox, 0.8, 0.01, generations, 1, grammar),
            max_tree_depth=35,
            report_items=[],
            halloffame=tools.HallOfFame(1),
            verbose=False,
            **shared_options,
        )
        cpu_seconds += time.process_time() - start_time
    return cpu_seconds / (SEED_COUNT * generations * (population - 1)), statistics.mean(lengths)


def time_alogos(text, length, generations, population, codons):
    """As `time_grape`, for alogos with chromosomes of length `codons`."""
    import alogos

    grammar = alogos.Grammar(bnf_text=text, start_terminal_symbol="'", end_terminal_symbol="'")
    lengths, cpu_seconds = [], 0

    def evaluate(phenotype):
        lengths.append(len(phenotype))
        return compute_fitness(phenotype, length)

    for seed in range(SEED_COUNT):
        random.seed(seed)
        search = alogos.EvolutionaryAlgorithm(
            *(grammar, evaluate, "min", "ge"),
            population_size=population,
            offspring_size=population,
            parent_selection_operator="tournament",
            parent_selection_tournament_size=4,
            genotype_length=codons,  # its crossover needs one length for all
            max_wraps=0,  # as in GRAPE. With wrapping, an invalid offspring takes far longer
        )
        search.step()
        start_time = time.process_time()
        for _ in range(generations):
            search.step()
        cpu_seconds += time.process_time() - start_time
    return cpu_seconds / (SEED_COUNT * generations * population), statistics.mean(lengths)


if __name__ == "__main__":
    request = json.load(sys.stdin)
    codons = request.pop("codons")
    print(json.dumps({"GRAPE": time_grape(**request), "alogos": time_alogos(**request, codons=codons)}))
