"""The genetic algorithm beside random search: each fits hidden designs of a style from their PNGs.

usage: genetic.py [--style radial-gradients] [--designs 8] [--renders 3000] [--seed hidden]
                  [--max-ratio 0.5]

Both are scored as any fit is, by CairoSVG at the working size. The figure is the ratio of their mean
final errors. A geometric mean would favour the genetic algorithm, which sometimes ends near 0.
"""

import argparse
import statistics
import sys
from collections import deque

from svgarden.design.style import Style
from svgarden.errors import unwrap_results
from svgarden.fitting.options import FitOptions
from svgarden.fitting.preparation import prepare_fit
from svgarden.fitting.search import run_fit
from svgarden.grammar import builtins
from svgarden.jobs.workers import Workers
from svgarden.picture.raster.photo import read_photo
from svgarden.picture.render import pixels, png

PNG_WIDTH = 512
BATCH_SIZE = 100  # of random pictures in memory at once

parser = argparse.ArgumentParser()
parser.add_argument("--style", default="radial-gradients")
parser.add_argument("--designs", type=int, default=8)
parser.add_argument("--renders", type=int, default=3_000)
parser.add_argument("--seed", default="hidden")
parser.add_argument("--max-ratio", type=float, default=0.5)
args = parser.parse_args()

grammar = builtins.load_builtin(args.style)
jobs = []
for index in range(args.designs):
    target_png = png(Style.create(grammar).generate_design(f"{args.seed} {index}").picture.svg, PNG_WIDTH)
    options = FitOptions.from_public_options(search="genetic", renders=args.renders, seed=f"chase {index}")
    style, job = prepare_fit(grammar, read_photo(target_png, "hidden.png", options.photo_size), None, options)
    jobs.append(job)

with Workers() as workers:
    # Random search learns nothing from its scores, so one set of pictures serves every hidden design.
    random_errors = [float("inf")] * len(jobs)
    for offset in range(0, args.renders, BATCH_SIZE):
        seeds = [(f"guess {index}",) for index in range(offset, min(offset + BATCH_SIZE, args.renders))]
        render_tasks = [
            (design.picture.svg, *job.target.size)
            for design in unwrap_results(workers.map(style.generate_design, seeds))
        ]
        for rendered in unwrap_results(workers.map(pixels, render_tasks)):
            random_errors = [
                min(best, job.target.compute_rmse(rendered))
                for best, job in zip(random_errors, jobs, strict=True)
            ]

    genetic_errors = []
    for index, job in enumerate(jobs):
        genetic_errors.append(deque(run_fit(job, workers.map), maxlen=1)[0].rmse)
        print(
            f"design {index}: genetic RMSE {genetic_errors[-1]:.2f}, random {random_errors[index]:.2f}",
            flush=True,
        )

ratio = statistics.mean(genetic_errors) / statistics.mean(random_errors)
summary = f"{ratio:.2f}x the error of random search (at most {args.max_ratio})"
print(f"{args.style}, {args.renders:,} renders: {summary}")
sys.exit(ratio > args.max_ratio)
