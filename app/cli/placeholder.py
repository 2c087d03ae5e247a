"""`svgarden placeholder`: writes a small blurred SVG for each photo."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from ..design.files import write_file
from ..errors import SvgardenError
from .messages import PHOTO_HELP, print_message


def placeholder(
    photos: Annotated[list[Path], Argument(help=PHOTO_HELP)],
    output: Annotated[
        str | None, Option("-o", "--output", metavar="PATH", help=".svg, or a directory.")
    ] = None,
) -> None:
    """Make blurred placeholders for photos, each under 1,000 bytes."""
    from ..fitting.photo_files import create_placeholder
    from .fit_outputs import plan_outputs

    has_failed = False
    for photo_path, outputs in zip(photos, plan_outputs(photos, output, [], photos, [".svg"]), strict=True):
        try:
            write_file(outputs.main_path, create_placeholder(photo_path))
        except SvgardenError as error:  # continue with the other photos
            print_message(f"svgarden: {error}")
            has_failed = True
    raise Exit(int(has_failed))
