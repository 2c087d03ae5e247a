"""The manual's examples run, its links resolve, and it lists every setting and function."""

import re
from dataclasses import fields

import pytest
from support.server import ROOT
from svgarden.design.style import Style
from svgarden.grammar import functions
from svgarden.grammar.loader import read_grammar
from svgarden.picture.raster import thumbnails
from svgarden.settings import Settings, get_variable_name

PAGES = {
    path: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}


def find_examples(*languages):
    return [
        pytest.param(match[1], match[2], id=f"{path.name}:{text.count(chr(10), 0, match.start()) + 1}")
        for path, text in PAGES.items()
        for match in re.finditer(rf"(?s)```({'|'.join(languages)})\n(.*?)```", text)
    ]


@pytest.mark.parametrize(("language", "text"), find_examples("ebnf", "bnf", "tracery"))
def test_each_grammar_draws_something(language, text):
    grammar = read_grammar(text)
    assert (grammar.source.notation, grammar.warnings) == (language, ())
    thumbnail = thumbnails.render_thumbnail(Style.create(grammar).generate_design("1").picture)
    assert thumbnails.compute_contrast(thumbnail) > thumbnails.BLANK_CONTRAST_THRESHOLD


def test_every_setting_is_listed_with_its_default():
    rows = dict(re.findall(r"\| `(SVGARDEN_\w+)` \|([^|]*)\|", PAGES[ROOT / "docs/settings.md"]))
    listed = {name: default.strip(" `").replace(",", "") for name, default in rows.items()}
    assert listed == {get_variable_name(setting.name): str(setting.default) for setting in fields(Settings)}


def test_every_function_is_listed():
    page = PAGES[ROOT / "docs/language.md"]
    assert [name for name in functions.list_names() if name.isidentifier() and f"`{name}(" not in page] == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_relative_links_resolve(path):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", re.sub(r"(?s)```.*?```|`[^`]*`", "", PAGES[path]))
    assert [target for target in targets if not (path.parent / target).exists()] == []
