"""The table of export formats. The command, Python, the API's routes and the export menu follow from it.

`--help` reads the table, so the encoders import what they need when they run.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePath
from typing import TYPE_CHECKING

from ..errors import InputError
from ..settings import get_settings

if TYPE_CHECKING:
    from concurrent.futures import Future

    from ..jobs.executor import Executor
    from ..picture.svg.normalise import SvgDocument
    from .export import DesignMetadata

MAX_OUTPUT_SIDE = 1_000_000  # pixels
PIXELS_PER_TIMEOUT = 6_000_000  # a raster gets `render_seconds` for each multiple of this


@dataclass(frozen=True, kw_only=True)
class ExportFormat:
    """One file format for a picture.

    Attributes:
        name: Identifies the format in operationIds and element ids.
        extension: In lower case, without the dot.
        media_type: The Content-Type of a response.
        label: The name that menus and help show.
        encode: Takes a picture, its metadata or None, and an output width or None. It must be a
            module-level function, so that it can be sent to a worker.
        compute_timeout: Takes a picture and an output width, and returns the seconds that `encode` gets in
            a worker. None if `encode` runs no renderer, and so needs no worker.
        is_image: An image is downloaded, takes `width` in the API, and is served for grammars and shares.
            Other formats are snippets of a stored design, which the page copies to the clipboard.
        has_metadata: Whether `encode` embeds the metadata, so that `plain` applies.
        description: The description of its route for stored designs.
    """

    name: str
    extension: str
    media_type: str
    label: str
    encode: Callable[[SvgDocument, DesignMetadata | None, int | None], str | bytes]
    compute_timeout: Callable[[SvgDocument, int | None], float] | None = None
    is_image: bool = True
    has_metadata: bool = False
    description: str = ""

    @property
    def requires_worker(self) -> bool:
        """Whether `encode` runs native code, which only a worker's timeout can interrupt."""
        return self.compute_timeout is not None

    def encode_picture(
        self, picture: SvgDocument, metadata: DesignMetadata | None, width: int | None, executor: Executor
    ) -> str | bytes:
        """Encode `picture` at `width` pixels: on `executor` if it requires a worker, else in this thread."""
        if not self.requires_worker:
            return self.encode(picture, metadata, width)
        return self.submit_encoding(picture, metadata, width, executor).result()

    def submit_encoding(
        self, picture: SvgDocument, metadata: DesignMetadata | None, width: int | None, executor: Executor
    ) -> Future[str | bytes]:
        """Start encoding `picture` at `width` pixels on `executor`, under this format's timeout."""
        timeout_seconds = self.compute_timeout(picture, width) if self.compute_timeout else None
        metadata = metadata if self.has_metadata else None  # unpickling it would import the grammar packages
        return executor.submit(self.encode, picture, metadata, width, timeout_seconds=timeout_seconds)


def _encode_svg(picture: SvgDocument, metadata: DesignMetadata | None, width: int | None) -> str:
    from .export import export_svg

    return export_svg(picture, metadata, width)


def _encode_png(picture: SvgDocument, metadata: DesignMetadata | None, width: int | None) -> bytes:
    from ..picture.render import png

    return png(picture.svg, width)


def _encode_css(picture: SvgDocument, metadata: DesignMetadata | None, width: int | None) -> str:
    return f'background: url("{_encode_data_uri(picture, metadata, width)}") center / cover;'


def _encode_data_uri(picture: SvgDocument, metadata: DesignMetadata | None, width: int | None) -> str:
    from .export import encode_data_uri, export_svg

    return encode_data_uri(export_svg(picture, None, width))


def _compute_raster_timeout(picture: SvgDocument, width: int | None) -> float:
    """Scale `render_seconds` by the pixel count, so that a valid picture does not time out for its size."""
    settings = get_settings()
    output_width = min(width or picture.width, settings.max_png_pixels)
    pixel_count = min(output_width**2 * picture.height / picture.width, settings.max_png_pixels)
    return settings.render_seconds * max(1, pixel_count / PIXELS_PER_TIMEOUT)


EXPORT_FORMATS = {
    export_format.extension: export_format
    for export_format in (
        ExportFormat(
            name="svg",
            extension="svg",
            media_type="image/svg+xml",
            label="SVG",
            encode=_encode_svg,
            has_metadata=True,
        ),
        ExportFormat(
            name="png",
            extension="png",
            media_type="image/png",
            label="PNG",
            encode=_encode_png,
            compute_timeout=_compute_raster_timeout,
        ),
        ExportFormat(
            name="css",
            extension="css",
            media_type="text/plain",
            label="CSS background",
            encode=_encode_css,
            is_image=False,
            description="A `background` declaration.",
        ),
        ExportFormat(
            name="data_uri",
            extension="txt",
            media_type="text/plain",
            label="data URI",
            encode=_encode_data_uri,
            is_image=False,
            description="A data URI.",
        ),
    )
}
IMAGE_FORMATS = {extension: entry for extension, entry in EXPORT_FORMATS.items() if entry.is_image}
SVG_FORMAT, PNG_FORMAT = EXPORT_FORMATS["svg"], EXPORT_FORMATS["png"]


def get_path_format(path: PurePath | None) -> ExportFormat:
    """Return the format that the extension of `path` names. None is standard output, which gets SVG."""
    if path is None:
        return SVG_FORMAT
    if (export_format := EXPORT_FORMATS.get(path.suffix.lower().removeprefix("."))) is None:
        suffixes = ", ".join(f".{extension}" for extension in EXPORT_FORMATS)
        raise InputError(f"The extension of {path} names no format. Use one of: {suffixes}.")
    return export_format


def describe_extensions() -> str:
    """List the extensions for help text, with the label of any that does not explain itself."""
    *descriptions, last = (
        f".{extension}" if extension in entry.label.lower() else f".{extension} for a {entry.label}"
        for extension, entry in EXPORT_FORMATS.items()
    )
    return f"{', '.join(descriptions)}, or {last}"


def validate_output_side(name: str, pixel_count: int | None) -> None:
    """Raise InputError unless the width or height called `name` is None or a valid number of pixels."""
    if pixel_count is None or (isinstance(pixel_count, int) and 1 <= pixel_count <= MAX_OUTPUT_SIDE):
        return
    # Python refuses to format an integer of over 4,300 digits.
    is_huge = isinstance(pixel_count, int) and pixel_count.bit_length() > 64
    raise InputError(
        f"{name} must be a whole number of pixels from 1 to {MAX_OUTPUT_SIDE:,}, "
        f"got {'a number of over 19 digits' if is_huge else f'{pixel_count!r:.40}'}."
    )
