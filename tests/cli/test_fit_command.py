"""`svgarden fit` and `svgarden placeholder`, run as processes."""

import os
import pty
import re
import shlex
import signal
import subprocess
import time

import pytest
from PIL import Image
from support.images import COFFEE, compute_rmse, create_cutout, encode_image
from support.server import COMMAND, ROOT, decode_rgba
from svgarden.picture.render import png

QUICK_OPTIONS = "--shapes", 20, "--effort", "quick"


@pytest.fixture(autouse=True)
def write_photo(tmp_path):
    (tmp_path / "cat.jpg").write_bytes(encode_image(COFFEE))  # a PNG, whatever its name


def assert_success(result):
    assert result.returncode == 0, result.stderr
    return result


def test_the_reported_rmse_matches_cairosvg_and_no_database_is_opened(command, tmp_path):
    result = assert_success(command("fit", "cat.jpg", *QUICK_OPTIONS))
    assert result.stdout.count("<polygon") == 20
    assert f"RMSE {compute_rmse(result.stdout):.2f} " in result.stderr
    assert "\x1b" not in result.stderr
    assert not (tmp_path / "data").exists()


def test_a_fit_with_every_option_can_be_regenerated_and_continued(command, tmp_path):
    (tmp_path / "cut.png").write_bytes(encode_image(create_cutout()))
    (tmp_path / "mask.png").write_bytes(encode_image(create_cutout().getchannel("A").resize((192, 128))))
    options = "--colours teal,black --focus mask.png --background transparent --working-size 48 --width 600"
    assert_success(
        command("fit", "cut.png", "-o", "first.svg", "--grammar", "mixed", *QUICK_OPTIONS, *options.split())
    )
    assert_success(
        command("fit", "cut.png", "-o", "more.svg", "--from", "first.svg", "--shapes", 30, "--seconds", 0.1)
    )
    for name, shape_count in ("first.svg", 20), ("more.svg", 30):
        svg = (tmp_path / name).read_text()
        assert command("generate", "--from", name).stdout == svg
        assert re.search(rf'width="600" height="400".*#008080.*"shapes":{shape_count}.*<clipPath', svg)


def test_the_documented_genetic_experiment_runs(command, tmp_path):
    line = re.search(r"svgarden (fit .*--selection sus.*)", (ROOT / "docs/genetic.md").read_text())[1]
    result = assert_success(command(*shlex.split(line), "--generations", 3))
    svg = (tmp_path / "cat.svg").read_text()
    vertex_counts = [
        len(points.replace(",", " ").split()) // 2 for points in re.findall('points="([^"]*)"', svg)
    ]
    assert (len(vertex_counts), set(vertex_counts)) == (50, {3, 4, 5})
    assert f"RMSE {compute_rmse(svg):.2f} " in result.stderr
    assert command("generate", "--from", "cat.svg").stdout == svg
    first, *_, last = sorted(tmp_path.glob("snapshots/*"))
    assert (first.name, last.name, last.read_text()) == ("cat-000001.svg", "cat-000003.svg", svg)


def test_a_batch_continues_after_invalid_photos_and_avoids_name_collisions(command, tmp_path):
    (tmp_path / "cat.fit.png").write_bytes(other_photo := encode_image(COFFEE.rotate(180)))
    (tmp_path / "Cat.png").write_bytes(other_photo)
    (tmp_path / "truncated.jpg").write_bytes(b"\xff\xd8\xff")
    photos = "truncated.jpg", "cat.jpg", "missing.jpg", "Cat.png", "cat.fit.png"
    result = command("fit", *photos, "-o", ".", "--also", "png", *QUICK_OPTIONS)
    assert result.returncode == 1
    assert re.search(r"(?s)truncated\.jpg is damaged.*missing\.jpg cannot be read.*2 of 5", result.stderr)
    assert sorted(path.name for path in tmp_path.glob("*.svg")) == ["Cat.svg", "cat-2.svg", "cat.fit.svg"]
    assert compute_rmse((tmp_path / "cat-2.svg").read_text()) < compute_rmse(
        (tmp_path / "Cat.svg").read_text()
    )
    assert (tmp_path / "cat.fit.png").read_bytes() == other_photo


def test_every_output_format_is_written(command, tmp_path):
    assert_success(
        command(
            "fit",
            "cat.jpg",
            "-o",
            "a/b.png",
            "--also",
            "gif,animation",
            "--also",
            "placeholder",
            *QUICK_OPTIONS,
        )
    )
    assert Image.open(tmp_path / "a/b.png").size == COFFEE.size
    assert Image.open(tmp_path / "a/b.animated.gif").n_frames > 10
    assert "@keyframes" in (tmp_path / "a/b.animated.svg").read_text()
    assert (tmp_path / "a/b.placeholder.svg").stat().st_size < 1000


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ("link.png -o ./photo.png", "one of the inputs"),
        ("cat.jpg photo.png -o both.svg", "names a directory"),
        ("cat.jpg -o cat.pdf", "names no format"),
        ("cat.jpg -o cat.jpg/cat.svg", "not a writable directory"),
        ("cat.jpg --focus photo.png", "photo.png is 64 by 96"),
        ("cat.jpg --background plaid", "'background' must be a colour"),
        ("cat.jpg --selection fittest", "tournament, roulette, sus"),
    ],
)
def test_invalid_arguments_are_reported_and_leave_the_inputs_unchanged(
    command, tmp_path, arguments, expected_message
):
    (tmp_path / "photo.png").write_bytes(photo := encode_image(COFFEE.rotate(90, expand=True)))
    (tmp_path / "link.png").symlink_to("photo.png")
    result = command("fit", *arguments.split())
    assert (result.returncode, result.stdout) == (1, "")
    assert expected_message in result.stderr
    assert (tmp_path / "photo.png").read_bytes() == photo


@pytest.mark.parametrize("search", ["auto", "genetic"])
def test_sigint_saves_the_best_design_while_the_progress_bar_is_shown(command, tmp_path, search):
    controller_fd, terminal_fd = pty.openpty()
    arguments = f"fit cat.jpg -o cat.svg --shapes 20 --seconds 6 --snapshots shots --search {search}".split()
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(
        [COMMAND, *arguments], cwd=tmp_path, stderr=terminal_fd, env=environment
    ) as process:
        terminal_output = b""
        os.close(terminal_fd)  # so that reading fails, and does not hang, if the command ends
        while b"RMSE" not in terminal_output:
            terminal_output += os.read(controller_fd, 4096)
        while not list(tmp_path.glob("shots/*")):
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        while b"with the best so far" not in terminal_output:
            terminal_output += os.read(controller_fd, 4096)
    assert process.returncode == 130
    assert command("generate", "--from", "cat.svg").stdout == (tmp_path / "cat.svg").read_text()


def test_check_names_the_search_and_the_rule_that_prevents_the_compiled_one(command, tmp_path):
    assert "compiled search" in command("check", "triangles").stdout
    (tmp_path / "words.ebnf").write_text(
        """picture : '<svg viewBox="0 0 9 9">' word{4} '</svg>'; word : '<text y="' 1..9 '">a</text>';"""
    )
    assert re.search("genetic algorithm.*'word'", command("check", "words.ebnf").stdout)


def test_a_count_of_colours_gives_exactly_that_many(command):
    svg = assert_success(command("fit", "cat.jpg", "--colours", 3, *QUICK_OPTIONS)).stdout
    assert len(set(re.findall('fill="([^"]*)"', svg))) == 3


def test_placeholder_approximates_each_photo_and_continues_after_a_missing_one(command, tmp_path):
    (tmp_path / "cut.png").write_bytes(encode_image(create_cutout()))
    result = command("placeholder", "cat.jpg", "missing.jpg", "cut.png", "-o", "small")
    assert (result.returncode, "missing.jpg" in result.stderr) == (1, True)
    opaque_svg, cutout_svg = (path.read_text() for path in sorted(tmp_path.glob("small/*")))
    assert max(len(opaque_svg), len(cutout_svg)) < 1000
    assert abs(decode_rgba(png(opaque_svg))[..., :3] - COFFEE).mean() < 20
    assert decode_rgba(png(cutout_svg))[0, 0, 3] == 0
    assert "names no format" in command("placeholder", "cat.jpg", "-o", "cat.png").stderr
