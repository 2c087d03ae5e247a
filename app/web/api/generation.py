"""Routes that generate designs straight from a grammar, and store nothing."""

from contextlib import ExitStack, closing
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool

from ...design import batch
from ...design.export import build_metadata
from ...design.formats import IMAGE_FORMATS, ExportFormat
from ...design.style import SeedOrCodons, Style
from ...errors import SvgardenError
from ...grammar import builtins
from ...grammar.model import Grammar
from ...mapping.codons import parse_codons
from ...picture.finish import RENDERING_PARAMETER_NAMES
from ...services import grammar_loading, grammars
from ...services.context import ServiceContext
from ..caching import compute_etag, matches_etag
from ..dependencies import RequestContext
from ..query_keys import PREFIX_EXTENSION
from ..responses import SVG_CONTENT_SECURITY_POLICY
from ..schemas import Codons, Seed, ShortText, StrictModel, configure_example
from ..user_executors import run_in_worker
from .export_routes import create_response_class

router = APIRouter(tags=["pictures"])

IMMUTABLE_CACHE_CONTROL = "max-age=31536000, immutable"
PARAMETER_PREFIX = "set."  # of the query keys that set parameters
SPOOL_BYTES = 8 << 20  # of a response, above which it is written to a temporary file
CHUNK_BYTES = 1 << 20

# By name and requested version. It holds no user's data, so every application in the process can share it.
_built_in_grammars: dict[tuple[str, str | None], Grammar] = {}


class PictureQuery(BaseModel):
    """The query keys of a grammar's picture, apart from its parameters."""

    seed: str | None = Field(None, max_length=200, description="Any text; a random one if left out")
    codons: str | None = Field(None, description="In place of a seed, such as 92,45,2")
    version: ShortText | None = Field(None, description="The grammar's version, to pin the picture")
    width: int | None = Field(None, ge=1, le=100_000, description="In pixels; the height follows")
    plain: bool = Field(False, description="Leave the metadata out of an SVG")


class GenerateRequest(StrictModel):
    """A grammar and its parameters, with either a seed and a count or the codons of one design."""

    model_config = configure_example(grammar="geometric", seed="moss", count=2, parameters={"width": 800})

    grammar: ShortText = Field(examples=["geometric"])
    seed: Seed | None = None
    codons: Codons | None = None
    parameters: dict[str, Any] = Field({})
    count: int = Field(1, ge=1)
    plain: bool = False


class GeneratedDesign(BaseModel):
    """One design of a batch. `notes` holds the warnings about its picture."""

    codons: list[int]
    svg: str
    caption: str
    notes: list[str]


class GenerateResponse(BaseModel):
    """The designs of a batch, in the order of their seeds."""

    designs: list[GeneratedDesign]


def _add_picture_route(export_format: ExportFormat) -> None:
    @router.get(
        f"/grammars/{{id}}/picture.{export_format.extension}",
        response_class=create_response_class(export_format),
        openapi_extra={PREFIX_EXTENSION: PARAMETER_PREFIX},
    )
    async def draw_picture(
        context: RequestContext, request: Request, id: str, query: Annotated[PictureQuery, Query()]
    ) -> Response:
        """Set a parameter with `set.NAME=VALUE`. The response's `Grammar-Version` is the version to pin."""
        return await _serve_picture(context, request, id, query, export_format)


for image_format in IMAGE_FORMATS.values():
    _add_picture_route(image_format)


@router.post("/generate", response_model=GenerateResponse, name="generate")
def generate_batch(context: RequestContext, body: GenerateRequest) -> Response:
    """Generate `count` designs. The first is the seed's own."""
    style = grammar_loading.build_style(
        context, grammars.load_grammar(context, body.grammar), body.parameters
    )
    inputs = batch.list_batch_inputs(None if body.seed is None else str(body.seed), body.codons, body.count)
    executor = context.batch_executor if body.count > 1 else context.executor
    tasks = ((style, seed_or_codons, body.plain) for seed_or_codons in inputs)
    # The status depends on the last design, so the response is spooled before any of it is sent.
    with ExitStack() as cleanup:
        spool = cleanup.enter_context(SpooledTemporaryFile(SPOOL_BYTES))
        spool.write(b'{"designs":[')
        with closing(batch.iterate_batch(executor, batch.generate_json, tasks)) as results:
            for index, result in enumerate(results):
                if isinstance(result, SvgardenError):
                    raise result
                spool.writelines([b"," if index else b"", result])
        spool.write(b"]}")
        content_length = spool.tell()
        spool.seek(0)
        if content_length <= SPOOL_BYTES:
            return Response(spool.read(), media_type="application/json")
        chunks = iter(partial(spool.read, CHUNK_BYTES), b"")
        close_spool = BackgroundTask(cleanup.pop_all().close)
        return StreamingResponse(
            chunks, 200, {"Content-Length": str(content_length)}, "application/json", close_spool
        )


async def _serve_picture(
    context: ServiceContext,
    request: Request,
    grammar_id: str,
    query: PictureQuery,
    export_format: ExportFormat,
) -> Response:
    """Respond with the picture that `query` selects, or with 304 before generating it."""
    parameters = {
        key.removeprefix(PARAMETER_PREFIX): value
        for key, value in request.query_params.items()
        if key.startswith(PARAMETER_PREFIX)
    }
    is_built_in = grammar_id in builtins.list_names()

    def load_style() -> Style:
        grammar = grammars.load_grammar(context, grammar_id, query.version)
        if is_built_in:
            _built_in_grammars[grammar_id, query.version] = grammar
        return grammar_loading.build_style(context, grammar, parameters)

    # A round trip to a thread costs a fifth of a simple picture's time, so the event loop builds the style
    # itself unless that needs parsing or fonts.
    cached_grammar = _built_in_grammars.get((grammar_id, query.version))
    if (
        cached_grammar
        and RENDERING_PARAMETER_NAMES.isdisjoint(parameters)
        and grammar_loading.are_parameters_cheap(cached_grammar, parameters)
    ):
        style = Style.create(cached_grammar, parameters)
    else:
        style = await run_in_threadpool(load_style)
    codons = None if query.codons is None else parse_codons(query.codons)
    [seed_or_codons] = batch.list_batch_inputs(query.seed, codons)

    headers = {"Grammar-Version": style.source.digest, "Cache-Control": "no-store"}
    if query.seed is not None or query.codons is not None:
        design_key = [style.source.digest, style.source.file.name, style.parameters, seed_or_codons]
        encoding_key = [export_format.extension, query.width, query.plain]
        headers["ETag"] = compute_etag(repr(design_key + encoding_key).encode())
        audience = "private" if request.user else "public"
        lifetime = IMMUTABLE_CACHE_CONTROL if query.version and is_built_in else "no-cache"
        headers["Cache-Control"] = f"{audience}, {lifetime}"
        if matches_etag(request, headers["ETag"]):
            return Response(status_code=304, headers=headers)
    content = await _generate_file(context, style, seed_or_codons, query, export_format)
    headers["Content-Security-Policy"] = SVG_CONTENT_SECURITY_POLICY
    return Response(content, 200, headers, export_format.media_type)


async def _generate_file(
    context: ServiceContext,
    style: Style,
    seed_or_codons: SeedOrCodons,
    query: PictureQuery,
    export_format: ExportFormat,
) -> str | bytes:
    """Generate and encode in one task, or in two if the encoder's timeout depends on the picture."""
    if not export_format.requires_worker:
        return await run_in_worker(
            context, batch.generate_export, style, seed_or_codons, query.plain, query.width, export_format
        )
    design = await run_in_worker(context, style.generate_design, seed_or_codons)
    metadata = None if query.plain else build_metadata(style, design)
    return await run_in_threadpool(
        export_format.encode_picture, design.picture, metadata, query.width, context.executor
    )
