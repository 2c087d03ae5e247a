"""Worker tasks that decode users' files. They import no database code, so a worker loads them quickly."""

from ..design.export import read_metadata
from ..design.style import Design, Style
from ..fitting.options import FitOptions
from ..fitting.palette import resolve_palette
from ..fitting.parameters import resolve_parameters
from ..fitting.preparation import create_fit_placeholder
from ..grammar.loader import rebuild_grammar
from ..grammar.source import GrammarSource
from ..picture.raster.photo import Photo, read_photo

MAX_ATTRIBUTE_LENGTH = 200


def read_grammar_reference(content: bytes, file_name: str) -> tuple[str, str]:
    """Return the name and digest of an exported SVG's grammar. Unchecked parameters stay in the worker."""
    metadata = read_metadata(content, file_name)
    return metadata.grammar_name[:MAX_ATTRIBUTE_LENGTH], metadata.digest[:MAX_ATTRIBUTE_LENGTH]


def regenerate_export(content: bytes, file_name: str, source: GrammarSource) -> tuple[Style, Design]:
    """Generate the design in the metadata of the exported SVG `content`, with the grammar of `source`."""
    metadata = read_metadata(content, file_name)
    style = Style.create(rebuild_grammar(source), metadata.parameters)
    return style, style.generate_design(metadata.codons)


def read_fit_photo(
    content: bytes, file_name: str, options: FitOptions
) -> tuple[bytes, tuple[int, int], FitOptions]:
    """Return the PNG to store, the photo's original size, and `options` with a colour count resolved."""
    photo = read_photo(content, file_name, options.photo_size)
    return photo.to_png(), photo.size, resolve_palette(options, photo)


def create_stored_fit_placeholder(
    png: bytes, size: tuple[int, int], source: GrammarSource, options: FitOptions
) -> str:
    """Return the placeholder SVG of a fit, from its stored `png` and the photo's original `size`."""
    parameters = resolve_parameters(rebuild_grammar(source), size, options)
    output_size = parameters["width"], parameters["height"]
    return create_fit_placeholder(Photo.from_png(png, *size), options, output_size)
