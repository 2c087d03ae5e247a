"""Operations on a style for the command and Python, which run in the calling thread under the CPU deadline.

The deadline cannot interrupt native code, so whatever renders a picture goes to a worker.
"""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from ..grammar.model import Grammar
from ..jobs.deadline import run_with_deadline
from ..mapping.derivation import Derivation
from .export import build_metadata
from .formats import ExportFormat
from .style import Design, SeedOrCodons, Style

if TYPE_CHECKING:
    from ..jobs.executor import Executor

# The names of operations in deadline errors.
ANALYSE_OPERATION = "Analysing this grammar"
DERIVE_OPERATION = "Deriving this design"
DRAW_OPERATION = "Drawing this design"


def create_style(grammar: Grammar, parameters: Mapping[str, Any] | None = None) -> Style:
    """Call `Style.create` under the deadline."""
    return run_with_deadline("Reading the parameters", lambda: Style.create(grammar, parameters))


def derive_with_deadline(style: Style, seed_or_codons: SeedOrCodons) -> Derivation:
    """Call `style.derive` under the deadline."""
    return run_with_deadline(DERIVE_OPERATION, lambda: style.derive(seed_or_codons))


def encode_design(
    style: Style,
    design: Design,
    export_format: ExportFormat,
    width: int | None,
    omit_metadata: bool,
    get_renderer: Callable[[], Executor],
) -> str | bytes:
    """Encode `design` at `width` pixels. `get_renderer` is called only if the format requires a worker."""
    metadata = None if omit_metadata else build_metadata(style, design)
    if export_format.requires_worker:
        return export_format.encode_picture(design.picture, metadata, width, get_renderer())
    return run_with_deadline(DRAW_OPERATION, lambda: export_format.encode(design.picture, metadata, width))
