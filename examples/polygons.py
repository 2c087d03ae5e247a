"""A photo in 50 polygons, by a textbook genetic algorithm and by the compiled search.

usage: polygons.py PHOTO [GENERATIONS]

The first follows the article "Introduction to AI Algorithms Part-2: Genetic Algorithms" (2018), and draws
every child in full. Both results, and each search's error over time, go into polygons.html.
"""

import sys
from html import escape
from math import log10
from pathlib import Path

import svgarden

ARTICLE_OPTIONS = {
    "population": 50,
    "elites": 8,
    "selection": "sus",
    "crossover": "middle",
    "metric": "distance",
}
COLOURS = ("#c2571a", "#17694a")

photo, generations = sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 100
fits = {
    "genetic": svgarden.fit(photo, "polygons", shapes=50, generations=generations, **ARTICLE_OPTIONS),
    "compiled": svgarden.fit(photo, "polygons", shapes=50),
}
max_error = max(error for fit in fits.values() for _, error in fit.curve) or 1


def scale_x(seconds):
    """Return the x of `seconds` on a logarithmic scale from 0.01 s to 1,000 s."""
    return 240 + 100 * min(3, log10(max(0.01, seconds)))


def scale_y(error):
    return 220 - 200 * error / max_error


plot = '<path d="M40 20V220H540" fill="none" stroke="grey"/><text x="5" y="12">RMSE</text>'
plot += "".join(
    f'<text x="{scale_x(10**exponent) - 10}" y="238">{10**exponent} s</text>' for exponent in range(-2, 4)
)
plot += "".join(
    f'<text x="5" y="{scale_y(error) + 5}">{error:.0f}</text>' for error in (0, max_error / 2, max_error)
)
figures = ""
for (name, fit), colour in zip(fits.items(), COLOURS, strict=True):
    fit.save(f"polygons-{name}.svg")
    print(summary := f"{name}: RMSE {fit.rmse:.1f} in {fit.curve[-1][0]:.1f} s")
    points = " ".join(f"{scale_x(seconds):.1f},{scale_y(error):.1f}" for seconds, error in fit.curve)
    plot += f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>'
    figures += (
        f'<p style="color: {colour}">{summary}<br><img src="polygons-{name}.svg" alt="" width="280"></p>'
    )

Path("polygons.html").write_text(
    f'<!doctype html><meta charset="utf-8"><title>{escape(photo)}</title><body style="font: 13px sans-serif">'
    f'<svg width="580" height="245">{plot}</svg><div style="display: flex; gap: 20px">{figures}</div>',
    encoding="utf-8",
)
