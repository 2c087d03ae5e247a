"""Builds the routes that serve a picture from the entries of the table of export formats."""

from collections.abc import Callable
from inspect import signature

from fastapi import APIRouter, Response

from ...design.formats import ExportFormat
from ...services.context import ServiceContext
from ..dependencies import RequestContext
from ..responses import create_picture_response
from ..schemas import OmitMetadata, Width

# Takes the context, the id in the path, the format, whether to omit the metadata, and the width.
type ExportService = Callable[[ServiceContext, str, ExportFormat, bool, int | None], str | bytes]


def create_response_class(export_format: ExportFormat) -> type[Response]:
    """Return a class that declares the media type of `export_format` in the OpenAPI document."""

    class ExportResponse(Response):
        media_type = export_format.media_type

    return ExportResponse


def add_export_route(
    router: APIRouter, export_format: ExportFormat, export: ExportService, name: str, description: str
) -> None:
    """Serve `export` at `/{id}.EXTENSION`, with only the query keys that apply to `export_format`."""

    def export_file(
        context: RequestContext, id: str, width: Width = None, plain: OmitMetadata = False
    ) -> Response:
        content = export(context, id, export_format, plain, width)
        return create_picture_response(content, export_format.extension)

    # FastAPI takes the query keys from the signature, and a key that is left out keeps its default.
    is_accepted = {"width": export_format.is_image, "plain": export_format.has_metadata}
    full_signature = signature(export_file)
    parameters = [value for key, value in full_signature.parameters.items() if is_accepted.get(key, True)]
    export_file.__signature__ = full_signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    router.add_api_route(
        f"/{{id}}.{export_format.extension}",
        export_file,
        name=name,
        description=description,
        response_class=create_response_class(export_format),
    )
