"""Streamlines of a field that also returns a clearance."""

import math

from svgarden.grammar.loader import read_grammar
from svgarden.mapping.mapper import Mapper


def trace_points(field):
    grammar = f"""s : @join([join([`{{p}}` for p in line], ';') for line in lines], ';');
                  lines = streamlines(flow, [-300, -200, 600, 400], 15, 300, 1); flow(x, y) = {field};"""
    text = Mapper(read_grammar(grammar, "test.ebnf")).map([0]).text
    return [[float(number) for number in point.split()] for point in text.split(";") if point]


def test_lines_fill_exactly_the_region_of_positive_clearance():
    distances = [math.hypot(x - 100, y) for x, y in trace_points("[30, 150 - hypot(x - 100, y)]")]
    assert len(distances) > 50
    assert 140 < max(distances) < 157


def test_negative_clearance_gives_no_lines():
    assert trace_points("[0, -1]") == []
