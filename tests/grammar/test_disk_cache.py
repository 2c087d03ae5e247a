"""The disk cache of parsed built-in grammars."""

import subprocess
import sys

import pytest
from svgarden.grammar.disk_cache import load_or_build
from svgarden.grammar.loader import read_grammar


@pytest.fixture(autouse=True)
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache"


def load_start_rule(cache_input, built_rule):
    return load_or_build("entry", [cache_input], lambda: read_grammar(f"{built_rule} : 'x';", "g.ebnf")).start


def test_entry_is_reused_until_its_inputs_change():
    assert load_start_rule("1", "first") == "first"
    assert load_start_rule("1", "second") == "first"
    assert load_start_rule("2", "third") == "third"


def test_corrupt_entry_is_rebuilt(cache_directory):
    load_start_rule("1", "first")
    [path] = cache_directory.glob("svgarden/grammars/*")
    path.write_bytes(path.read_bytes().replace(b"first", b"wrong"))
    assert load_start_rule("1", "second") == "second"


def test_unusable_cache_directory_is_ignored(cache_directory):
    cache_directory.write_text("a file")
    assert load_start_rule("1", "first") == "first"


def test_second_process_derives_the_same_text_without_importing_lark():
    code = """
import sys
from svgarden.mapping.mapper import Mapper
from svgarden.grammar.builtins import load_builtin
print(Mapper(load_builtin("waves")).map_seed("1").text, "lark" in sys.modules, end="")
"""
    first, second = (subprocess.check_output([sys.executable, "-c", code], text=True) for _ in range(2))
    assert first.endswith("True")
    assert second == first.removesuffix("True") + "False"
