"""Measures the generations that simulated users need, with classic and with svgarden's breeding.

Each user has two lineages, in different styles, and every method is run on each with the same seed. With
memory, a lineage follows ten generations of the user's other one. Results are appended, so a run can be
resumed. Delete the file after changing the code.
"""

import argparse
import itertools
import json
from functools import cache
from pathlib import Path

import numpy as np
from learning_report import print_report
from simulated_users import USER_TYPES, User, compute_distance, load_style
from svgarden.evolution.operators.registry import OperatorConfig
from svgarden.evolution.parallel import map_in_process
from svgarden.interactive.budget import BreedingBudget
from svgarden.interactive.generation import DEFAULT_GENERATION_SIZE, breed_offspring
from svgarden.interactive.guided_selection import PreferenceContext
from svgarden.interactive.preference_model import PreferenceModel, PreferenceObservation
from svgarden.interactive.trait_transfer import TraitSource
from svgarden.interactive.variation import VariationRequest
from svgarden.jobs.workers import Workers
from svgarden.picture.raster.features import serialise_features
from svgarden.services.breeding_budget import WallClockBudget

STYLES = {
    "test": ("waves", "wallpaper", "op-art", "orbits"),
    "tuning": ("blobs", "truchet", "geometric", "mesh-gradients"),
}
RATES = (0.16, 0.32, 0.5, 0.7, 1.0)
CLASSIC_GENERATION_COUNT, GENERATION_COUNT, MEMORY_GENERATION_COUNT = 20, 10, 5
GROUPS = (*(f"classic {rate}" for rate in RATES), "plain", "model", "random")


get_workers = cache(Workers)


class Case:
    """One paired seed."""

    def __init__(self, styles, person, lineage):
        self.person, self.lineage = person, lineage
        self.kind = USER_TYPES[person % len(USER_TYPES)]
        pairs = list(itertools.combinations(STYLES[styles], 2))
        self.style_name = pairs[(0, 5, 1, 4, 2, 3)[person // len(USER_TYPES) % len(pairs)]][lineage]
        self.style = load_style(self.style_name)
        self.name, self.seed = f"{styles} {person}", f"{styles} {person}.{lineage}"
        self.labels = {"lineage": lineage, "kind": self.kind, "style": self.style_name}

    def create_user(self, clicks_at_random=False):
        return User(self.kind, self.name, self.lineage, self.style_name, clicks_at_random)


def run_classic_evolution(case, rate):
    """The pick survives, and each codon of its children is redrawn at the rate."""
    user, config, scores = (
        case.create_user(),
        OperatorConfig(mutation="codon", mutation_probability=1, codon_probability=rate),
        [],
    )
    generation = breed_offspring(
        case.style, [], VariationRequest(), case.seed, map_in_process, BreedingBudget()
    )
    for number in range(1, CLASSIC_GENERATION_COUNT + 1):
        selected_index, score = user.pick_design(generation, number - 1)
        scores.append(score)
        if number < CLASSIC_GENERATION_COUNT:
            pick, parent = generation[selected_index], case.style.derive(generation[selected_index].codons)
            seeds = (f"{case.seed}@{number}/{index}" for index in range(1, DEFAULT_GENERATION_SIZE))
            children = [config.create_offspring(case.style.mapper, [parent], seed) for seed in seeds]
            generation = [
                pick,
                *(
                    pick if child.text == parent.text else case.style.build_design(child)
                    for child in children
                ),
            ]
    return {"scores": scores}


def run_interactive_evolution(case, memory=None, clicks_at_random=False, generation_count=GENERATION_COUNT):
    """Run the product's breeding on `case`. If `memory` is None, no preference model is used."""
    user, picks, scores, varieties, confidences = case.create_user(clicks_at_random), [], [], [], []
    clicks, palettes = memory or ([], [])
    clicks, preference_context = list(clicks), None
    for number in range(generation_count):
        preference_context = memory and PreferenceContext(
            PreferenceModel(clicks, case.seed, preference_context and preference_context.model), palettes
        )
        seed = f"{case.seed}@{number}" if number else case.seed
        generation = picks + breed_offspring(
            case.style,
            picks,
            VariationRequest(),
            seed,
            get_workers().map,
            WallClockBudget(),
            preference_context=preference_context,
        )
        index, score = user.pick_design(generation, number)
        picks = [generation[index]]
        clicks.append(
            PreferenceObservation(
                case.seed,
                serialise_features(np.stack([candidate.features for candidate in generation])),
                [index],
            )
        )
        pairs = itertools.combinations([candidate.picture.svg for candidate in generation], 2)
        scores.append(score)
        varieties.append(np.mean(list(itertools.starmap(compute_distance, pairs))))
        confidences.append(preference_context.model.confidence if preference_context else 0)
    result = {"scores": scores, "variety": varieties, "trust": confidences}
    return result, (clicks, [TraitSource(case.style, picks[0].codons)])


def run_group(group, cases):
    """Yield (case, method, result) for each method of `group`, on one user's two `cases`."""
    if group.startswith("classic"):
        for case in cases:
            yield case, group, run_classic_evolution(case, float(group.split()[1]))
    elif group == "model":
        memories = []
        for case in cases:
            result, memory = run_interactive_evolution(case, ([], []))
            memories.append(memory)
            yield case, "model", result
        for case, memory in zip(cases, reversed(memories), strict=True):
            yield (
                case,
                "memory",
                run_interactive_evolution(case, memory, generation_count=MEMORY_GENERATION_COUNT)[0],
            )
    elif group == "plain":
        for case in cases:
            yield case, "plain", run_interactive_evolution(case)[0]
    else:
        for case in cases:
            result = run_interactive_evolution(case, ([], []), clicks_at_random=True)[0]
            yield case, "random model", result
            # With zero confidence the generations equal plain breeding's, so they need no second run.
            yield (
                case,
                "random plain",
                run_interactive_evolution(case, clicks_at_random=True)[0] if any(result["trust"]) else result,
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="A file of JSON lines, to make or add to")
    parser.add_argument("--people", type=int, default=50, help="Each is two paired seeds")
    parser.add_argument("--styles", choices=STYLES, default="test")
    parser.add_argument("--groups", choices=GROUPS, nargs="*", default=GROUPS)
    arguments = parser.parse_args()
    rows = (
        [*map(json.loads, arguments.results.read_text().splitlines())] if arguments.results.exists() else []
    )
    done = {(row["person"], row["group"]) for row in rows}
    for person, group in itertools.product(range(arguments.people), arguments.groups):
        if (person, group) in done:
            continue
        new = [
            {"person": person, "group": group, "method": method, **case.labels, **result}
            for case, method, result in run_group(group, [Case(arguments.styles, person, n) for n in (0, 1)])
        ]
        with arguments.results.open("a") as file:
            file.writelines(f"{json.dumps(row)}\n" for row in new)
        rows += new
    print_report(rows)


if __name__ == "__main__":
    main()
