"""The public `Grammar` and `Design` classes, and the functions that load them.

Renderers are imported only when a picture is rendered.
"""

import operator
import os
from collections.abc import Iterable
from functools import cache, cached_property
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from ..design import style as styles
from ..design.batch import generate_seed
from ..design.deadlines import (
    ANALYSE_OPERATION,
    DRAW_OPERATION,
    create_style,
    derive_with_deadline,
    encode_design,
)
from ..design.export import encode_data_uri
from ..design.files import check_output_path, get_grammar_paths, write_file
from ..design.formats import PNG_FORMAT, SVG_FORMAT, ExportFormat, get_path_format, validate_output_side
from ..design.loading import load_export, load_grammar
from ..errors import InputError, RenderError
from ..grammar.loader import read_grammar
from ..jobs.deadline import run_with_deadline
from ..mapping.derivation import Derivation
from ..mapping.mapper import Mapper
from ..mapping.table_mapper import is_context_free
from .search_space import SearchSpace

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from ..jobs.workers import Workers

FilePath = str | os.PathLike[str]


class Design:
    """A grammar, a list of codons and the `text` that they derive.

    `svg`, `png`, `pixels` and `save` raise an error if that text is not a picture.
    """

    def __init__(self, grammar: Grammar, codons: Iterable[int], text: str):
        self.grammar, self.codons, self.text = grammar, list(codons), text

    @property
    def svg(self) -> str:
        """The sanitised SVG, with the metadata from which `load_design` regenerates the design."""
        return cast(str, self._encode_picture(SVG_FORMAT))

    def png(self, width: int | None = None) -> bytes:
        """Render a PNG that is `width` pixels wide, by default the picture's own width."""
        validate_output_side("width", width)
        return cast(bytes, self._encode_picture(PNG_FORMAT, width))

    def pixels(self, width: int = 64, height: int | None = None) -> NDArray[np.uint8]:
        """Render `height` x `width` x RGB, on white. The default height keeps the aspect ratio."""
        from ..picture.render import pixels

        validate_output_side("width", width)
        validate_output_side("height", height)
        picture = self._processed_design.picture
        height = height or max(1, round(width * picture.height / picture.width))
        return get_renderer().run(pixels, picture.svg, width, height)

    def save(self, path: FilePath, width: int | None = None, plain: bool = False) -> None:
        """Write `path` in the format of its extension, such as .svg or .png, `width` pixels wide.

        `plain` leaves an SVG's metadata out.
        """
        export_format = get_path_format(path := Path(path))
        validate_output_side("width", width)
        check_output_path(path, self.grammar.input_paths)
        write_file(path, self._encode_picture(export_format, width, plain))

    def _encode_picture(
        self, export_format: ExportFormat, width: int | None = None, omit_metadata: bool = False
    ) -> str | bytes:
        style, design = self.grammar.style, self._processed_design
        return encode_design(style, design, export_format, width, omit_metadata, get_renderer)

    @cached_property
    def _processed_design(self) -> styles.Design:
        """The codons with the post-processed picture of `text`."""
        style = self.grammar.style
        if style.requires_rendering:
            return get_renderer().run(style.generate_design, self.codons)
        picture = run_with_deadline(DRAW_OPERATION, lambda: style.build_picture(self.text))
        return styles.Design(self.codons, picture)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<Design of {self.grammar.name}, {len(self.codons)} codons: {self.text[:60]!r}>"

    def _repr_svg_(self) -> str | None:
        try:
            return cast(str, self._encode_picture(SVG_FORMAT, omit_metadata=True))
        except RenderError:
            return None

    def _repr_html_(self) -> str:
        """Notebooks prefer this. An <img> keeps one design's ids apart from the next one's."""
        if svg := self._repr_svg_():
            return f'<img src="{encode_data_uri(svg)}" alt="A design" style="max-width: min(100%, 640px)">'
        return f"<pre>{escape(self.text)}</pre>"


class Grammar(SearchSpace[Design]):
    """A validated grammar with its parameter values. `load` and `parse` create one."""

    def __init__(self, style: styles.Style, input_paths: Iterable[Path] = ()):
        self.style, self.input_paths = style, tuple(input_paths)

    @property
    def name(self) -> str:
        """The grammar's name."""
        return self.mapper.grammar.name

    @property
    def warnings(self) -> tuple[str, ...]:
        """What validation found that does not stop the grammar from running, such as an unused rule."""
        return self.mapper.grammar.warnings

    @property
    def parameters(self) -> dict[str, Any]:
        """The value of each parameter that the grammar declares or that was set."""
        declared = self.mapper.grammar.parameters
        return {name: parameter.default for name, parameter in declared.items()} | self.style.parameters

    def using(self, /, **parameters: Any) -> Grammar:
        """Return a copy with these `parameters` changed."""
        style = create_style(self.mapper.grammar, self.style.parameters | parameters)
        return Grammar(style, self.input_paths)

    def grow(self, seed: str | int | None = None) -> Design:
        """Generate the design of `seed`, as `svgarden generate --seed` does, or for None a random one."""
        return self.decode(derive_with_deadline(self.style, generate_seed() if seed is None else str(seed)))

    def map(self, codons: Iterable[int]) -> Design:
        """Generate the design that `codons` derive."""
        try:
            chromosome = [operator.index(codon) for codon in codons]
        except TypeError:
            raise InputError(f"Codons are whole numbers, as in [92, 45, 2], not {codons!r:.60}.") from None
        return self.decode(derive_with_deadline(self.style, chromosome))

    @property
    def mapper(self) -> Mapper:
        return self.style.mapper

    @property
    def default_options(self) -> dict[str, Any]:
        can_splice = run_with_deadline(ANALYSE_OPERATION, lambda: is_context_free(self.mapper.grammar))
        operator_name = "subtree" if can_splice else "tree"
        return {"crossover": operator_name, "mutation": operator_name}

    @property
    def identity(self) -> str:
        return f"{self.style.source.digest} {self.style.parameters}"

    def decode(self, derivation: Derivation) -> Design:
        return Design(self, derivation.codons, derivation.text)

    def __repr__(self) -> str:
        return f"<Grammar {self.name}>"


def load(name_or_path: FilePath, /, *, start: str = "", **parameters: Any) -> Grammar:
    """Load a built-in grammar by its name, or a file in weighted EBNF, BNF or Tracery.

    `start` names the start rule, and the other keywords set parameters.
    """
    name = os.fspath(name_or_path)
    if "\n" in name or "::=" in name:
        raise InputError("load() takes a name or a path. For a grammar's text, use parse().")
    return Grammar(create_style(load_grammar(name, start), parameters), get_grammar_paths(name))


def parse(text: str, /, *, start: str = "", **parameters: Any) -> Grammar:
    """Parse a grammar's `text`, in any of the three notations. The keywords are those of `load`."""
    grammar = run_with_deadline("Reading the grammar", lambda: read_grammar(text, start=start))
    return Grammar(create_style(grammar, parameters))


def load_design(path: FilePath, grammar: FilePath | None = None, start: str = "") -> Design:
    """Regenerate the design of the exported SVG at `path`. Give its `grammar` unless that is built in."""
    style, codons = load_export(Path(path), os.fspath(grammar) if grammar else None, start, {})
    return Grammar(style, get_grammar_paths(grammar)).map(codons)


def get_renderer() -> Workers:
    """Return this process's one rendering worker, whose timeout stops a picture from hanging the caller."""
    return _create_renderer(os.getpid())  # a forked child has none of its parent's threads


@cache
def _create_renderer(process_id: int) -> Workers:
    from ..jobs.workers import Workers

    return Workers(1)
