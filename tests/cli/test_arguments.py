"""The fast argument parser agrees with typer, and extreme numbers are rejected."""

import pytest
import typer
from support.images import COFFEE, encode_image
from svgarden.cli.arguments import FastCommand
from svgarden.cli.fit import fit
from svgarden.cli.generate import generate
from svgarden.cli.serve import serve
from typer.core import TyperCommand

HUGE_INTEGER = "9" * 400


def parse_arguments(command_class, function, arguments):
    app = typer.Typer(add_completion=False)
    app.command(cls=command_class)(function)
    try:
        parameters = typer.main.get_command(app).make_context("test", arguments.split()).params
    except typer.TyperException as error:
        return error.format_message()
    return {name: (type(value), value) for name, value in parameters.items()}


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (generate, ""),
        (generate, "waves --seed=1 --count 007 --raw --set a=1 --set b=2 -o out.svg --width 5"),
        (generate, "waves --count 0"),
        (generate, "waves --count 1.5"),
        (generate, "waves surplus"),
        (generate, "waves --unknown"),
        (fit, ""),
        (fit, "a.jpg b.jpg --seconds 2 --strength 0.25 --also png --from x.svg"),
        (fit, "a.jpg --seconds 1e-1 --elites -1"),
        (serve, "--port 0"),
        (serve, "--port 65536"),
    ],
)
def test_the_fast_path_agrees_with_typer(function, arguments):
    assert parse_arguments(FastCommand, function, arguments) == parse_arguments(
        TyperCommand, function, arguments
    )


@pytest.mark.parametrize(
    "arguments",
    [
        ["generate", "waves", "--width", HUGE_INTEGER],
        ["generate", "waves", "--width", HUGE_INTEGER, "-o", "out.png"],
        ["generate", "waves", "--count", HUGE_INTEGER],
        ["fit", "cat.jpg", "--width", HUGE_INTEGER],
        ["fit", "cat.jpg", "--population", f"-{HUGE_INTEGER}"],
    ],
    ids=lambda arguments: " ".join(argument[:12] for argument in arguments),
)
def test_an_extreme_number_is_rejected_without_a_traceback(command, tmp_path, arguments):
    (tmp_path / "cat.jpg").write_bytes(encode_image(COFFEE))
    result = command(*arguments, "--seed", 1)
    assert result.returncode in (1, 2)
    assert "Traceback" not in result.stderr
