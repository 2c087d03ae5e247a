"""Outputs are atomic, never replace an input, and fail without a traceback."""

import os
import resource
import stat
import subprocess

import pytest
from support.images import COFFEE, encode_image
from support.server import COMMAND

GRAMMAR = """s : '<svg viewBox="0 0 9 9"><circle r="' 1..9 '"/></svg>';"""
QUICK_FIT = "--shapes", 4, "--effort", "quick", "--working-size", 32


def run_process(directory, *arguments, **options):
    return subprocess.run([COMMAND, *arguments], cwd=directory, stderr=subprocess.PIPE, text=True, **options)


def read_directory(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir() if path.is_file()}


@pytest.mark.parametrize(
    ("link_name", "arguments"),
    [
        ("unused", ["generate", "own.ebnf", "--raw", "-o", "own.ebnf"]),
        ("unused", ["convert", "own.ebnf", "-o", "./own.ebnf"]),
        ("out.png", ["generate", "own.ebnf", "-o", "out.png"]),
        ("out-2.svg", ["generate", "own.ebnf", "--count", 3, "-o", "out.svg"]),
        ("3.txt", ["generate", "own.ebnf", "--count", 3, "-o", "{n}.txt"]),
        ("out.fit.png", ["fit", "cat.jpg", "--grammar", "own.ebnf", "-o", "out.svg", "--also", "png"]),
    ],
)
@pytest.mark.parametrize("create_link", [os.link, os.symlink])
def test_an_input_is_never_replaced(command, tmp_path, link_name, arguments, create_link):
    (tmp_path / "own.ebnf").write_text(GRAMMAR)
    (tmp_path / "cat.jpg").write_bytes(encode_image(COFFEE))
    create_link(tmp_path / "own.ebnf", tmp_path / link_name)
    original = read_directory(tmp_path)
    assert "is one of the inputs" in command(*arguments).stderr
    assert read_directory(tmp_path) == original


def test_from_replaces_its_export_only_with_a_complete_export(command, tmp_path):
    command("generate", "waves", "--seed", 1, "-o", "h.svg")
    original = read_directory(tmp_path)
    arguments = "generate", "--from", "h.svg", "--set", "width=700", "-o", "h.svg"
    failed = run_process(
        tmp_path, *arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
    )
    assert "h.svg cannot be written" in failed.stderr
    assert "is one of the inputs" in command(*arguments, "--raw").stderr
    assert read_directory(tmp_path) == original
    command(*arguments)
    assert 'width="700"' in (tmp_path / "h.svg").read_text()


def test_a_fit_may_replace_its_export_but_a_snapshot_may_not(command, tmp_path):
    (tmp_path / "cat.jpg").write_bytes(encode_image(COFFEE))
    command("fit", "cat.jpg", "-o", "cat-000001.svg", *QUICK_FIT)
    original = (tmp_path / "cat-000001.svg").read_bytes()
    arguments = "fit", "cat.jpg", "--from", "cat-000001.svg", *QUICK_FIT, "--shapes", 6
    assert command(*arguments, "--snapshots", ".").returncode == 0
    assert (tmp_path / "cat-000001.svg").read_bytes() == original
    assert (tmp_path / "cat-000002.svg").exists()
    assert "is not the version of 'triangles'" in command(*arguments, "--grammar", "waves").stderr
    command(*arguments, "-o", "cat-000001.svg")
    assert (tmp_path / "cat-000001.svg").read_bytes() != original


def test_symbolic_links_and_permissions_are_preserved(command, tmp_path):
    (target := tmp_path / "target.svg").touch(0o640)
    (tmp_path / "link.svg").symlink_to(target.name)
    command("generate", "waves", "-o", "link.svg")
    assert (tmp_path / "link.svg").is_symlink()
    assert target.read_text().startswith("<svg")
    assert stat.S_IMODE(target.stat().st_mode) == 0o640


def test_dev_stdout_is_written_as_a_pipe_or_a_redirected_file(command, tmp_path):
    (tmp_path / "word.ebnf").write_text("s : 'word';")
    arguments = "generate", "word.ebnf", "--raw", "-o", "/dev/stdout"
    assert command(*arguments).stdout == "word\n"
    (log := tmp_path / "log").write_text("first\n")
    with log.open("a") as file:
        run_process(tmp_path, *arguments, stdout=file)
    assert log.read_text() == "first\nword\n"


@pytest.mark.parametrize("arguments", [["generate", "waves", "--seed", "1"], ["check", "waves"], ["--help"]])
def test_a_full_device_is_one_error_line_and_a_closed_pipe_is_silent(tmp_path, arguments):
    with open("/dev/full", "wb") as device:  # noqa: PTH123
        full = run_process(tmp_path, *arguments, stdout=device)
    assert (full.returncode, len(full.stderr.splitlines())) == (1, 1)
    assert "No space left" in full.stderr
    reader, writer = os.pipe()
    os.close(reader)
    closed = run_process(tmp_path, *arguments, stdout=writer)
    os.close(writer)
    assert (closed.returncode, closed.stderr) == (1, "")


def test_from_rejects_another_grammar_or_start_rule(command, tmp_path):
    command("generate", "waves", "--seed", 1, "-o", "h.svg")
    (tmp_path / "waves.ebnf").write_text(GRAMMAR)
    for grammar in "terrazzo", "waves.ebnf":
        assert f"{grammar} is not the version" in command("generate", grammar, "--from", "h.svg").stderr
    assert "start rule" in command("generate", "--from", "h.svg", "--start", "other").stderr
    assert command("generate", "waves", "--from", "h.svg").stdout == (tmp_path / "h.svg").read_text()


def test_a_batch_writes_each_file_before_it_derives_the_next_design(command, tmp_path):
    (tmp_path / "own.ebnf").write_text(GRAMMAR.replace(";", " | @(1 + 'x');"))
    seed = next(
        seed
        for seed in range(20)
        if [
            command("generate", "own.ebnf", "--seed", batch_seed).returncode
            for batch_seed in (seed, f"{seed}/1")
        ]
        == [0, 1]
    )
    assert command("generate", "own.ebnf", "--seed", seed, "--count", 2, "-o", "out.svg").returncode == 1
    assert [path.name for path in tmp_path.glob("out*")] == ["out-1.svg"]


def test_only_a_batch_that_shares_one_output_has_a_total_size(command, monkeypatch, tmp_path):
    monkeypatch.setenv("SVGARDEN_MAX_BATCH_BYTES", "1000")
    (tmp_path / "own.ebnf").write_text(GRAMMAR)
    arguments = "generate", "own.ebnf", "--count", 50
    assert "SVGARDEN_MAX_BATCH_BYTES" in command(*arguments).stderr
    assert "SVGARDEN_MAX_BATCH_BYTES" in command(*arguments, "--raw", "-o", "all.txt").stderr
    assert read_directory(tmp_path).keys() == {"own.ebnf"}
    assert command(*arguments, "-o", "out.svg").returncode == 0
