"""Compares latent and raw-point mutation, for a simulated user with a target shape: outlines.py [SEEDS]

Each generation is the last pick and 11 mutants. The user picks the drawing that best overlaps a silhouette
that was held out of the model. Every method starts from the same first generation.
"""

import json
import statistics
import sys
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from fontTools.pens.recordingPen import RecordingPen
from fontTools.svgLib.path import parse_path
from PIL import Image, ImageDraw
from svgarden.evolution.operators.registry import OperatorConfig
from svgarden.grammar.loader import read_grammar
from svgarden.interactive.variation import VariationRequest
from svgarden.mapping.mapper import Mapper

GRAMMAR = """
shape : @(outline('garden-1', exemplar)[0]);
@layout exemplar = pick(exemplars('garden-1'));
"""
GENERATION_COUNT, POPULATION_SIZE = 10, 12
RASTER_SIZE, FRAME_SIZE = 128, 1200
RATES, STEPS = (0.03, 0.1, 0.3, 1), (15, 30, 60, 120)  # the share of points moved, and how far
HELD_OUT_OUTLINES = json.loads(Path(__file__).with_name("unseen_outlines.json").read_text())


def parse_control_points(path):
    """Parse the control points of `path`, independently of the code that generated it."""
    parse_path(path, pen := RecordingPen())
    return np.array([complex(*points[0]) for verb, points in pen.value if verb == "qCurveTo"])


def flatten_curve(controls, steps):
    t = np.arange(steps) / steps
    before, current, after = (np.roll(controls, shift)[:, None] for shift in (1, 0, -1))
    return (
        (1 - t) ** 2 * (before + current) / 2 + 2 * t * (1 - t) * current + t**2 * (current + after) / 2
    ).ravel()


def has_self_intersection(controls):
    """Whether any two chords of the finely flattened curve cross."""
    starts = flatten_curve(controls, 8)
    chords = np.roll(starts, -1) - starts
    # Sorted by left end, a chord need only be tried against those that begin before its right end.
    left = np.minimum(starts.real, (starts + chords).real)
    order = np.argsort(left)
    indexes = np.arange(len(order))
    counts = np.searchsorted(left[order], (left + abs(chords.real))[order], "right") - indexes
    first = np.repeat(indexes, counts)
    i, j = order[first], order[first + np.arange(len(first)) - np.repeat(np.cumsum(counts) - counts, counts)]
    is_non_adjacent = (abs(i - j) > 1) & (abs(i - j) < len(starts) - 1)
    i, j = i[is_non_adjacent], j[is_non_adjacent]

    def straddles(a, b):
        sides = [(chords[a].conj() * (end - starts[a])).imag for end in (starts[b], starts[b] + chords[b])]
        return sides[0] * sides[1] < 0

    return bool((straddles(i, j) & straddles(j, i)).any())


def rasterise_polygon(polygon):
    image = Image.new("1", (RASTER_SIZE, RASTER_SIZE))
    ImageDraw.Draw(image).polygon(((polygon.view(float) / FRAME_SIZE + 0.5) * RASTER_SIZE).tolist(), fill=1)
    return np.array(image)


def compute_overlap(controls, target):
    mask = rasterise_polygon(flatten_curve(controls, 3))
    return (mask & target).sum() / (mask | target).sum()


def simulate_lineage(first, mutate, target, seed):
    """Return the final overlap with `target`, and all mutants. A design is (control points, derivation)."""
    pick, mutants = first, []
    for generation in range(1, GENERATION_COUNT):
        children = [
            mutate(pick, index / (POPULATION_SIZE - 1), f"{seed}.{generation}.{index}")
            for index in range(POPULATION_SIZE - 1)
        ]
        pick = max([pick, *children], key=lambda design: compute_overlap(design[0], target))
        mutants += [controls for controls, _ in children]
    return compute_overlap(pick[0], target), mutants


def mutate_latent(mapper, locked, parent, strength_fraction, seed):
    strength = VariationRequest().mutation_strength * (
        0.3 + 1.2 * strength_fraction
    )  # as across a generation in the studio
    config = OperatorConfig(mutation_probability=1, strength=strength, locked=frozenset(locked))
    child = config.create_offspring(mapper, [parent[1]], seed)
    return parse_control_points(child.text), child


def mutate_points(rate, step, parent, strength_fraction, seed):
    rng, count = np.random.default_rng(list(seed.encode())), len(parent[0])
    displacements = rng.normal(0, step * (0.3 + 1.2 * strength_fraction), 2 * count).view(complex)
    return parent[0] + displacements * (rng.random(count) < rate), None


def format_interval(values):
    half = 1.96 * statistics.stdev(values) / len(values) ** 0.5
    mean = statistics.fmean(values)
    return f"{mean:.3f} ({mean - half:.3f} to {mean + half:.3f})"


def main(seeds=100):
    mapper = Mapper(read_grammar(GRAMMAR, "shape.ebnf"))
    targets = [rasterise_polygon(np.array(points) @ [1, 1j]) for points in HELD_OUT_OUTLINES.values()]
    starts = []
    for seed in range(int(seeds)):
        target = targets[seed % len(targets)]
        generation = [mapper.map_seed(f"{seed}/{index}") for index in range(POPULATION_SIZE)]
        designs = [(parse_control_points(derivation.text), derivation) for derivation in generation]
        starts.append((max(designs, key=lambda design: compute_overlap(design[0], target)), target, seed))

    def simulate_all(mutate):
        return [simulate_lineage(first, mutate, target, seed) for first, target, seed in starts]

    def sum_scores(results):
        return sum(score for score, _ in results)

    # The raw points are tuned on the evaluation seeds, which biases the result in their favour.
    rate, step = max(
        product(RATES, STEPS), key=lambda setting: sum_scores(simulate_all(partial(mutate_points, *setting)))
    )
    raw = simulate_all(partial(mutate_points, rate, step))
    print(f"{len(starts)} paired seeds, {len(targets)} unseen silhouettes; means with 95% intervals")
    initial_overlaps = [compute_overlap(first[0], target) for first, target, _ in starts]
    print(f"First generation: overlap {format_interval(initial_overlaps)}")
    for name, results in (
        (f"Raw points, at their best (rate {rate}, step {step})", raw),
        ("Latent", simulate_all(partial(mutate_latent, mapper, []))),
        ("Latent, with the exemplar locked", simulate_all(partial(mutate_latent, mapper, ["layout"]))),
    ):
        print(f"{name}: overlap {format_interval([score for score, _ in results])}")
        if results is not raw:
            gains = [
                latent_result[0] - raw_result[0]
                for latent_result, raw_result in zip(results, raw, strict=True)
            ]
            print(
                f"  gain over raw points {format_interval(gains)}, ahead on {sum(g > 0 for g in gains)} seeds"
            )
        # Most raw mutants cross, so a sample of them tells enough.
        mutants = [controls for _, lineage_mutants in results for controls in lineage_mutants][
            :: 10 if results is raw else 1
        ]
        crossing = sum(map(has_self_intersection, mutants))
        bound = "" if crossing else f" (a rate below {3 / len(mutants):.2%}, at 95%)"
        print(f"  {crossing:,} of {len(mutants):,} mutants tested cross themselves{bound}")


if __name__ == "__main__":
    main(*sys.argv[1:])
