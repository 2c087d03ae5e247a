"""Prints the results of learning.py. Intervals are 95%, from a bootstrap over users with paired seeds."""

from collections import defaultdict

import numpy as np

RESAMPLE_COUNT = 2_000


def print_report(rows):
    by_method = defaultdict(dict)
    for row in rows:
        by_method[row["method"]][row["person"], row["lineage"]] = row
    rates = [method for method in by_method if method.startswith("classic")]
    if rates and {"plain", "model"} <= by_method.keys():
        _print_convergence(by_method, rates)
    if "random model" in by_method:
        _print_control(by_method)


def _print_convergence(by_method, rates):
    seeds = sorted(by_method["plain"].keys() & by_method["memory"].keys())
    unfinished = [rate for rate in rates if by_method[rate].keys() < set(seeds)]
    rates = [rate for rate in rates if rate not in unfinished]
    methods = [*rates, "plain", "model", "memory"]
    scores = {method: np.array([by_method[method][seed]["scores"] for seed in seeds]) for method in methods}
    curves = {method: _bootstrap_curves(scores[method]) for method in methods}
    best = max(rates, key=lambda rate: scores[rate][:, -1].mean())
    print(f"{len(seeds)} paired seeds. The pick's score, in standard deviations above an unbred design:")
    for method in methods:
        generation_numbers = [
            generation for generation in (1, 2, 3, 5, 10, 20) if generation <= scores[method].shape[1]
        ]
        print(
            f"  {method:13}",
            *(
                f"{generation}: {_format_interval(curves[method][:, generation - 1])}"
                for generation in generation_numbers
            ),
        )

    for rate in unfinished:
        runs = by_method[rate]
        differences = np.array([runs[seed]["scores"] for seed in sorted(runs)]) - scores[best][: len(runs)]
        print(
            f"  {rate} less {best} at 20, on {len(runs)} seeds:",
            _format_interval(_bootstrap_curves(differences)[:, -1], "+.2f"),
        )

    print(f"Screens to reach what {best} reaches in 20:")
    for method in "plain", "model", "memory":
        needed = _count_generations_to_reach(curves[method], curves[best][:, -1])
        print(f"  {method:13}", _format_interval(needed, ".0f").replace("inf", f">{curves[method].shape[1]}"))
    print("The model less plain breeding, screen by screen:")
    for generation, gain in enumerate((curves["model"] - curves["plain"]).T, 1):
        print(f"  {generation:2}", _format_interval(gain, "+.2f"))

    print(f"At their last screens: {best} at 20, plain and model at 10, memory at 5")
    for label in "kind", "style":
        labels = np.array([by_method[best][seed][label] for seed in seeds])
        for name in dict.fromkeys(labels):
            ends = (
                scores[method][labels == name, -1].mean() for method in (best, "plain", "model", "memory")
            )
            print(f"  {name:14}", *(f"{end:.2f}" for end in ends))


def _print_control(by_method):
    model, plain = by_method["random model"], by_method["random plain"]

    def compute_curve(runs, measure):
        return _bootstrap_curves(np.array([runs[seed][measure] for seed in sorted(model)]))

    print(f"A user who clicks at random, on {len(model)} paired seeds:")
    print(
        "  gain over plain at 10 ",
        _format_interval((compute_curve(model, "scores") - compute_curve(plain, "scores"))[:, -1], "+.2f"),
    )
    print(
        "  variety, as a share   ",
        _format_interval((compute_curve(model, "variety") / compute_curve(plain, "variety"))[:, -1]),
    )
    print("  mean trust            ", _format_interval(compute_curve(model, "trust").mean(axis=1)))


def _bootstrap_curves(runs):
    """Return the mean curve of `runs`, then that of each resample. A user has two consecutive runs."""
    people = runs.reshape(-1, 2, runs.shape[1]).mean(axis=1)
    draws = np.random.default_rng(0).integers(len(people), size=(RESAMPLE_COUNT, len(people)))
    return np.vstack([people.mean(axis=0), people[draws].mean(axis=1)])


def _count_generations_to_reach(curves, levels):
    reached = curves >= levels[:, None]
    return np.where(reached.any(axis=1), reached.argmax(axis=1) + 1, np.inf)


def _format_interval(values, format_spec=".2f"):
    low, high = np.quantile(values[1:], (0.025, 0.975), method="nearest")
    return f"{values[0]:{format_spec}} ({low:{format_spec}} to {high:{format_spec}})"
