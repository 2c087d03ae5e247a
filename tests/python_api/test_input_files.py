"""No output of the Python API overwrites one of its input files."""

import pytest
import svgarden
from support.images import COFFEE, encode_image

TRACERY = """{"origin": "<svg viewBox='0 0 9 9'><circle r='4'/></svg>"}"""


def test_no_output_replaces_the_grammar(tmp_path):
    (path := tmp_path / "grammar.txt").write_text(TRACERY)
    grammar = svgarden.load(path).using(width=20)
    search = svgarden.evolve(grammar, lambda design: 1, generations=1)
    for save in (
        grammar.grow().save,
        search.best.save,
        search.save,
        lambda path: search.run(id, checkpoint=path),
    ):
        with pytest.raises(svgarden.SvgardenError, match="one of the inputs"):
            save(path)
    assert path.read_text() == TRACERY


def test_a_fit_does_not_replace_its_photo(tmp_path):
    (path := tmp_path / "photo.png").write_bytes(original := encode_image(COFFEE))
    with pytest.raises(svgarden.SvgardenError, match="one of the inputs"):
        svgarden.fit(path, shapes=2, effort="quick").save(path)
    assert path.read_bytes() == original
