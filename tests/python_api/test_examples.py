"""Everything in examples/ and docs/python.md runs, and prints the expected output."""

import re
import runpy
import shutil
import sys
from itertools import permutations

import pytest
import svgarden
from support.server import PHOTOS, ROOT
from svgarden.python_api.options import EvolveOptions

MANUAL = (ROOT / "docs/python.md").read_text(encoding="utf-8")
PHOTO = min(PHOTOS.glob("*.[jp][pn]g"))


@pytest.fixture
def run_example(tmp_path, monkeypatch):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        return runpy.run_path(ROOT / "examples" / name)

    monkeypatch.chdir(tmp_path)
    return run


def test_the_knapsack_reaches_51(run_example, capsys):
    run_example("knapsack.py")
    assert "51 points for $19 of $20" in capsys.readouterr().out


def test_the_ant_eats_everything_and_its_walk_is_drawn(run_example, tmp_path):
    assert run_example("santa_fe.py")["walk"].eaten == 89
    assert (tmp_path / "santa_fe.svg").read_text().count('fill="#12402e"') == 89


def test_the_tour_cannot_be_shortened_by_reordering_any_five_stops(run_example):
    namespace = run_example("tour.py")
    tour = namespace["search"].best
    assert sorted(tour) == sorted(namespace["CITIES"])
    rotations = [tour[offset:] + tour[:offset] for offset in range(len(tour))]
    alternatives = [[*start, *rotation[5:]] for rotation in rotations for start in permutations(rotation[:5])]
    assert min(map(namespace["compute_length"], alternatives)) == namespace["search"].best_fitness


def test_both_polygon_runs_are_plotted(run_example, tmp_path):
    fits = run_example("polygons.py", PHOTO, 2)["fits"]
    assert fits["compiled"].rmse < fits["genetic"].rmse
    assert (tmp_path / "polygons.html").read_text().count("<polyline") == 2


def test_the_manuals_programs_print_what_their_comments_say(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copy(PHOTO, "photo.jpg")
    names = {}
    for program in re.findall(r"(?s)```python\n(.*?)```", MANUAL):
        exec(program, names)
        expected_lines = re.findall(r"(?m)^print\(.*\)  # (.*)", program)
        assert capsys.readouterr().out.splitlines()[: len(expected_lines)] == expected_lines


def test_the_manual_documents_every_name_and_option():
    names = [*svgarden.__all__, *EvolveOptions.__annotations__, *svgarden.Statistics.__annotations__]
    assert [name for name in names if not re.search(rf"`{name}\b", MANUAL)] == []
