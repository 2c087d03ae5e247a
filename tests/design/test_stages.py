"""A style passes each post-processing stage the values that its grammar has not applied itself."""

from dataclasses import fields

import pytest
from svgarden.design.style import Style, list_parameters
from svgarden.errors import InputError
from svgarden.grammar.loader import read_grammar
from svgarden.picture.finish import STAGES, Finish, finish

SVG = '<svg viewBox="0 0 80 40"{}><rect width="80" height="40" fill="#eee"/><circle r="9"/></svg>'
OUTLINE = "M0 0l4000 0 0 4000z"


def build_grammar(declarations="", attributes=""):
    return read_grammar(f"{declarations}\npicture : '{SVG.format(attributes)}';")


def generate_svg(grammar, **parameters):
    return Style.create(grammar, parameters).generate_design("").picture.svg


def test_each_field_of_finish_belongs_to_exactly_one_stage():
    names = [parameter.name for stage in STAGES for parameter in stage.parameters]
    assert sorted(names) == sorted(field.name for field in fields(Finish))


def test_stage_parameters_are_listed_before_those_of_the_grammar():
    names = list(list_parameters(build_grammar("@param size : int = 3;")))
    assert names == ["width", "height", "headline", "subtitle", "colours", "transparent", "size"]


@pytest.mark.parametrize(
    "values",
    [
        {"transparent": True},
        {"colours": ("#102030", "#ffeecc")},
        {"width": 300},
        {"subtitle": "Text"},
        {"cutout": OUTLINE},
    ],
    ids=lambda values: next(iter(values)),
)
def test_an_undeclared_parameter_reaches_its_stage(values):
    svg = generate_svg(build_grammar(), **values)
    assert svg == finish(SVG.format(""), Finish(**values)).svg
    assert svg != generate_svg(build_grammar())


def test_a_declared_parameter_is_left_to_the_grammar():
    grammar = build_grammar("@param width : int = 80; @param headline : text = '';")
    assert generate_svg(grammar, width=300, headline="Text") == generate_svg(grammar)


def test_a_text_region_delegates_the_declared_headline_and_its_default():
    grammar = build_grammar("@param headline : text = 'Default';", ' data-quiet="4 4 72 32"')
    assert "<title>Default</title>" in generate_svg(grammar)
    assert "<title>Given</title>" in generate_svg(grammar, headline="Given")


def test_an_unlisted_parameter_is_not_suggested():
    with pytest.raises(InputError) as error:
        Style.create(build_grammar(), {"cutoux": OUTLINE})
    assert "cutout" not in str(error.value)
