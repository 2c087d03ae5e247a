"""The parameter parser returns a value or raises InputError, whatever it is given."""

import json
from contextlib import suppress
from functools import reduce

import jsonschema_rs
import pytest
from hypothesis import given
from hypothesis import strategies as st
from svgarden.errors import InputError
from svgarden.grammar.loader import read_grammar
from svgarden.grammar.parameters import (
    PARAMETER_TYPES,
    Parameter,
    ParameterType,
    get_form_controls,
    parse_parameter_values,
)
from svgarden.mapping.mapper import Mapper

PARAMETERS = {kind: Parameter(kind, kind, "", options=("a", "b")) for kind in PARAMETER_TYPES}
INVALID_VALUES = {
    "5000-digit integer": 10**5_000,
    "deeply nested list": reduce(lambda inner, _: [inner], range(200_000), []),
    "nested list": [[1, 2]],
    "object": {"red": 1},
    "null": None,
    "unclosed brackets": "a( " * 40_000,
}
colour_texts = st.builds(
    "{}({} {} {})".format,
    st.sampled_from(["rgb", "hsl", "hwb", "lab", "lch", "oklab", "oklch"]),
    *[st.sampled_from(["0", "-1", "50%", "1e308", "-1e200", "1e999", "none", "nan"])] * 3,
)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | colour_texts,
    lambda values: st.lists(values) | st.dictionaries(st.text(), values),
    max_leaves=5,
)


@pytest.mark.parametrize("kind", PARAMETERS)
@pytest.mark.parametrize("case", INVALID_VALUES)
def test_invalid_value_gets_a_short_error_that_names_the_parameter(kind, case):
    with pytest.raises(InputError, match=f"^'{kind}' must be") as raised:
        PARAMETERS[kind].parse_value(INVALID_VALUES[case])
    assert len(str(raised.value)) < 200


@pytest.mark.parametrize("kind", ["int", "number"])
@pytest.mark.parametrize("value", [float("nan"), float("inf"), "nan", "-inf", 10**400, "9" * 400])
def test_non_finite_number_is_rejected(kind, value):
    with pytest.raises(InputError, match="number from"):
        PARAMETERS[kind].parse_value(value)


@pytest.mark.parametrize("raw_values", [[[1, 2]], "int", 5, {1: 2}])
def test_values_must_be_a_mapping_by_name(raw_values):
    with pytest.raises(InputError, match="parameter"):
        parse_parameter_values(PARAMETERS, raw_values)


@pytest.mark.parametrize(
    ("kind", "raw_value", "expected"),
    [
        ("int", "3.0", 3),
        ("number", "0.5", 0.5),
        ("flag", "Yes", True),
        ("text", 5, "5"),
        ("colour", "teal", "#008080"),
        ("colours", "f00; navy", ["#ff0000", "#000080"]),
        ("option", " B", "b"),
        ("outline", "M0 0l5 0 0 5z", "M0 0l5 0 0 5z"),
    ],
)
def test_parsed_value_matches_the_json_schema_of_its_type(kind, raw_value, expected):
    parameter = PARAMETERS[kind]
    assert parameter.parse_value(raw_value) == expected
    assert jsonschema_rs.is_valid(parameter.type.json_schema, parameter.parse_value(raw_value))
    assert not jsonschema_rs.is_valid(parameter.type.json_schema, None)


def test_one_table_entry_adds_a_type(monkeypatch):
    hex_type = ParameterType(
        lambda _, text: int(text, 16), "hex digits", {"type": "integer"}, {"widget": "text"}
    )
    monkeypatch.setitem(PARAMETER_TYPES, "hex", hex_type)
    grammar = read_grammar("@param n : hex = 'ff'; s : n;", "test.ebnf")
    assert [Mapper(grammar, values).map([]).text for values in ({}, {"n": "10"})] == ["255", "16"]
    assert get_form_controls()["hex"] == {"widget": "text"}
    with pytest.raises(InputError, match="'n' must be hex digits, not 'z'"):
        Mapper(grammar, {"n": "z"})


@given(json_values | colour_texts)
def test_any_json_value_is_parsed_to_json_or_rejected(value):
    for parameter in PARAMETERS.values():
        with suppress(InputError):
            parsed = parameter.parse_value(value)
            assert parameter.parse_value(json.loads(json.dumps(parsed, allow_nan=False))) == parsed
