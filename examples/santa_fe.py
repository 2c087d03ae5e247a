"""The Santa Fe ant: evolve a program that eats a broken trail of 89 pellets in 615 steps.

The grammar's sentences are the programs:

    <code> ::= <line> | <code> <line>
    <line> ::= if food { <line> } else { <line> } | <op>
    <op>   ::= left | right | move

`ant.walk` interprets one, so no evolved text is ever run as Python. The best walk is drawn in santa_fe.svg.
"""

from pathlib import Path

import svgarden
from svgarden.library import ant


def count_eaten_pellets(program):
    return ant.walk(program.text).eaten


grammar = svgarden.parse(ant.GRAMMARS["oneill-ryan"])
search = svgarden.evolve(grammar, count_eaten_pellets, target=ant.PELLETS, evaluations=25_000, seed=1)

walk = ant.walk(search.best.text)
Path("santa_fe.svg").write_text(walk.svg, encoding="utf-8")
print(search.best.text)
print(f"{walk.eaten} pellets in {walk.steps} steps, after {search.evaluations:,} evaluations")
print(f"Koza's program takes {ant.walk(ant.KOZA).steps} steps")
