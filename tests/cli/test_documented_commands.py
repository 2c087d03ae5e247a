"""The manual's commands run as they are written, each page's in order."""

import re
import shlex

import pytest
from support.images import COFFEE, encode_image
from support.server import ROOT

MAX_DESIGN_COUNT = 2  # in place of the manual's counts, to keep this quick


@pytest.fixture(autouse=True)
def write_photos(tmp_path):
    for name in "cat.jpg", "dog.heic":
        (tmp_path / name).write_bytes(encode_image(COFFEE))


def read_code_blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    "page", ["README.md", "docs/commands.md", "docs/photos.md", "docs/writing-styles.md"]
)
def test_each_command_succeeds(command, tmp_path, page):
    (tmp_path / "rings.ebnf").write_text(read_code_blocks("docs/writing-styles.md", "ebnf")[0])
    lines = re.findall(r"(?m)^svgarden (.*)", "".join(read_code_blocks(page, "sh")))
    assert lines
    for line in lines:
        result = command(*shlex.split(re.sub(r"--count \d+", f"--count {MAX_DESIGN_COUNT}", line)))
        assert result.returncode == 0, result.stderr
        assert "Warning" not in result.stderr


def test_a_placeholder_is_made_from_python(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(read_code_blocks("docs/photos.md", "python")[0], namespace := {})
    assert 'width="96" height="64"' in namespace["svg"]
