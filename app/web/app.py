"""Creates the FastAPI application: its routers, middleware, executors and caches."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, nullcontext
from functools import cache, partial
from importlib.metadata import version

from fastapi import APIRouter, Depends, FastAPI
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from sqlalchemy import select

from ..db.database import Database
from ..jobs.admission import LoadMonitor
from ..jobs.factory import create_batch_executor
from ..jobs.workers import Workers
from ..services.caches import ServiceCaches
from ..services.context import ServiceContext
from ..services.fit_scheduler import FitScheduler
from ..settings import get_settings, get_worker_count
from . import monitoring
from .api import (
    accounts,
    demos,
    designs,
    drafts,
    editor,
    fits,
    generation,
    grammars,
    lineages,
    preferences,
    remixes,
    shares,
)
from .error_handlers import ERROR_RESPONSES, register_error_handlers
from .middleware import AdmissionMiddleware
from .openapi import build_openapi_schema
from .pages import accounts as account_pages
from .pages import designs as design_pages
from .pages import editor as editor_pages
from .pages import fits as fit_pages
from .pages import gallery, studio, tutorial
from .pages import preferences as preference_pages
from .query_keys import check_query_keys
from .rate_limits import TokenBucketLimiter
from .user_executors import UserExecutors

API_MODULES = (
    grammars,
    generation,
    lineages,
    designs,
    preferences,
    remixes,
    fits,
    drafts,
    editor,
    demos,
    shares,
    accounts,
)
PAGE_MODULES = (
    gallery,
    studio,
    design_pages,
    preference_pages,
    fit_pages,
    editor_pages,
    tutorial,
    account_pages,
)
# Text fields, and the first megabyte of each file, are held in memory.
FORM_LIMITS = {"max_fields": 64, "max_files": 4, "max_part_size": 256 * 1024}


def create_app(database: Database, sign_in: bool) -> FastAPI:
    """Return an application that serves `database`. Without `sign_in`, it accepts only local requests.

    Its lifespan starts the workers and the fit scheduler, and closes them and `database` at shutdown.
    """
    cluster = create_batch_executor() if get_settings().scheduler else None

    @asynccontextmanager
    async def run_lifespan(app: FastAPI) -> AsyncIterator[None]:
        # With sign-in there are more workers than one user may keep busy, and load limits optional work.
        load_monitor = LoadMonitor()
        with (
            closing(database),
            Workers(get_worker_count() * (2 if sign_in else 1), load_monitor if sign_in else None) as workers,
            cluster or nullcontext(),
        ):
            app.state.context = ServiceContext(
                database, workers, cluster_executor=cluster, caches=ServiceCaches(), load_monitor=load_monitor
            )
            app.state.user_executors = UserExecutors(workers, cluster)
            with FitScheduler(app.state.context) as app.state.fit_scheduler:
                yield

    app: FastAPI = FastAPIOffline(
        title="svgarden",
        version=version("svgarden"),
        summary="Breed SVG art by grammatical evolution.",
        lifespan=run_lifespan,
        redoc_url=None,
        form_limits=FORM_LIMITS,
        swagger_ui_parameters={"validatorUrl": None},
    )
    app.state.sign_in = sign_in
    app.state.password_limiter = TokenBucketLimiter("sign_ins_per_minute", "wrong passwords")
    app.openapi = cache(partial(build_openapi_schema, app.openapi, sign_in))  # type: ignore[method-assign]
    api = APIRouter(prefix="/api/v1", responses=ERROR_RESPONSES, dependencies=[Depends(check_query_keys)])
    for module in API_MODULES:
        api.include_router(module.router)
    app.include_router(api)
    app.include_router(monitoring.router, responses=ERROR_RESPONSES)
    for module in PAGE_MODULES:
        app.include_router(module.router, include_in_schema=False)
    app.mount("/fonts", StaticFiles(packages=[("svgarden.picture", "fonts")]))
    app.mount("/static", StaticFiles(packages=[("svgarden.static", "")]))

    @app.get("/healthz", tags=["server"], name="health")
    def check_health() -> dict[str, str]:
        """Return 200 if the database answers a query, or else an error."""
        with database.read_unscoped() as session:
            session.execute(select(1))
        return {"status": "ready"}

    register_error_handlers(app)
    app.add_middleware(AdmissionMiddleware, database, sign_in)
    app.add_middleware(monitoring.MetricsMiddleware)
    return app
