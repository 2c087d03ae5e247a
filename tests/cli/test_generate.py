"""`svgarden generate` and `svgarden check`, run as processes."""

import socket
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from support.server import decode_rgba

DISC_GRAMMAR = """@param size : int = 30;
disc : '<svg viewBox="0 0 80 40"><circle r="' size '" cx="' 0..80 '"/></svg>';"""


@pytest.fixture
def grammar_name(tmp_path):
    (tmp_path / "disc.ebnf").write_text(DISC_GRAMMAR)
    return "disc.ebnf"


def test_raw_prints_the_derived_text_of_a_grammar_that_draws_nothing(command, tmp_path):
    (tmp_path / "words.txt").write_text('{"origin": "#a# & #a#", "a": ["<one>", "twö"]}', encoding="utf-8")
    assert command("generate", "words.txt", "--codons", "0, 1", "--raw").stdout == "<one> & twö\n"


def test_a_random_seed_is_printed_and_reproduces_the_design(command):
    result = command("generate", "geometric")
    assert command("generate", "geometric", "--seed", result.stderr.split()[-1]).stdout == result.stdout


def test_a_design_of_a_built_in_grammar_is_regenerated_from_its_export_alone(command, tmp_path):
    command(
        "generate", "geometric", "--set", "width=900", "--set", "headline=Tom & <Jerry>", "-o", "mine.svg"
    )
    assert command("generate", "--from", "mine.svg").stdout == (tmp_path / "mine.svg").read_text(
        encoding="utf-8"
    )
    assert "<metadata" not in command("generate", "--from", "mine.svg", "--plain").stdout


def test_an_export_of_another_grammar_requires_that_grammar_version(command, grammar_name, tmp_path):
    command("generate", grammar_name, "--codons", "17", "-o", "mine.svg")
    assert "'disc'" in command("generate", "--from", "mine.svg").stderr
    assert (
        'r="9" cx="17"' in command("generate", grammar_name, "--from", "mine.svg", "--set", "size=9").stdout
    )
    (tmp_path / grammar_name).write_text(DISC_GRAMMAR.replace("80", "90"))
    assert "not the version" in command("generate", grammar_name, "--from", "mine.svg").stderr


def test_the_extension_decides_the_format(command, grammar_name, tmp_path):
    command("generate", grammar_name, "-o", "one.PNG", "--width", "200")
    assert decode_rgba((tmp_path / "one.PNG").read_bytes()).shape == (100, 200, 4)
    command("generate", grammar_name, "--count", "10", "-o", "set/disc.svg")
    assert sorted(path.name for path in (tmp_path / "set").iterdir())[::9] == ["disc-01.svg", "disc-10.svg"]


def test_a_count_makes_a_png_a_contact_sheet(command, tmp_path):
    command("generate", "geometric", "--seed", "1", "--count", "6", "-o", "sheet.png", "--width", "608")
    command("generate", "geometric", "--seed", "1/3", "-o", "fourth.png", "--width", "292")
    sheet, fourth = (decode_rgba((tmp_path / name).read_bytes()) for name in ("sheet.png", "fourth.png"))
    top = 16 + len(fourth)
    assert abs(sheet[top : top + len(fourth), 308:600] - fourth).mean() < 1


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (["generate", "geometrik"], "Did you mean 'geometric'?"),
        (["generate", "lost.ebnf"], "lost.ebnf cannot be read"),
        (["generate", "geometric", "-o", "x.gif"], "x.gif"),
        (["generate", "geometric", "--set", "width"], "NAME=VALUE"),
        (["generate", "geometric", "--codons", "1,two"], "92,45,2"),
        (["generate", "--from", "disc.ebnf"], "not an SVG"),
    ],
)
def test_invalid_arguments_give_a_message_and_no_output(command, grammar_name, arguments, expected_message):
    result = command(*arguments)
    assert (result.returncode, result.stdout) == (1, "")
    assert expected_message in result.stderr
    assert "Traceback" not in result.stderr


def test_check_reports_warnings_and_run_time_errors(command, tmp_path):
    (tmp_path / "spare.ebnf").write_text(DISC_GRAMMAR + "\nspare : 'x';")
    result = command("check", "spare.ebnf")
    assert (result.returncode, "Line 3" in result.stderr, "size" in result.stdout) == (0, True, True)
    (tmp_path / "bad.ebnf").write_text("s : 'x' | @(1 + 'x');")
    assert "line 1, column 15" in command("check", "bad.ebnf").stderr


def test_serve_reports_a_port_in_use(command):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        assert "Try another --port" in command("serve", "--port", listener.getsockname()[1]).stderr


def test_generate_loads_no_database_web_stack_or_compiler():
    code = "from svgarden.cli.main import run_command; run_command(['generate', 'geometric', '--seed', '1'])"
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-c", code], capture_output=True, text=True, check=True
    )
    imported_modules = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "lxml" in imported_modules
    assert not imported_modules & {"sqlalchemy", "fastapi", "numba", "numpy", "pydantic"}


def test_a_numbered_name_gives_a_png_of_each_design(command, grammar_name, tmp_path):
    command("generate", grammar_name, "--seed", "s", "--count", "2", "-o", "deck/slide-{n}.png")
    command("generate", grammar_name, "--seed", "s/1", "-o", "second.png")
    assert sorted(path.name for path in tmp_path.glob("deck/*")) == ["slide-1.png", "slide-2.png"]
    assert (tmp_path / "deck/slide-2.png").read_bytes() == (tmp_path / "second.png").read_bytes()


def test_an_export_uses_xlink_href_for_svg_1_1_editors(command):
    root = ElementTree.fromstring(command("generate", "wallpaper", "--set", 'headline=a href="b"').stdout)
    assert {name for use in root.iterfind(".//{*}use") for name in use.attrib if "href" in name} == {
        "{http://www.w3.org/1999/xlink}href"
    }
    assert root.findtext("{*}title") == 'a href="b"'


@pytest.mark.parametrize("subcommand", ["generate", "check"])
def test_warnings_are_printed_and_a_long_list_is_truncated(command, tmp_path, subcommand):
    (tmp_path / "warnings.ebnf").write_text("""s : ('<circle r="9" a' 1..999 '="1"/>'){30};\nspare : 'x';""")
    lines = command(subcommand, "warnings.ebnf").stderr.splitlines()
    assert "'spare' is never used" in lines[0]
    assert len(lines) < 12
    assert lines[-1].endswith(" more.")
