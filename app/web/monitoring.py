"""Records a JSON log line and Prometheus metrics for each request, and serves /metrics."""

import logging
import time

from fastapi import APIRouter, Depends, Response
from prometheus_client import CONTENT_TYPE_LATEST, Gauge, Histogram, generate_latest
from pythonjsonlogger.json import JsonFormatter
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..errors import InputError
from ..settings import get_settings, get_variable_name
from .dependencies import require_owner

METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"}

log = logging.getLogger("svgarden.requests")
router = APIRouter(tags=["server"])
request_durations = Histogram(
    "svgarden_request_seconds", "Time to answer a request", ["method", "route", "status"]
)
open_requests = Gauge("svgarden_open_requests", "Requests that are waiting or being answered")


@router.get("/metrics", dependencies=[Depends(require_owner)], response_class=Response, name="metrics")
def get_metrics() -> Response:
    """Return the metrics in Prometheus's text format. Requires the owner's token."""
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)


def start_logging(default_level: str) -> None:
    """Log JSON lines to stderr, at the level of the `log_level` setting or else at `default_level`."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter("{levelname}{name}{message}", style="{", timestamp=True))
    logging.basicConfig(handlers=[handler], level="WARNING")
    level = get_settings().log_level or default_level
    try:
        logging.getLogger("svgarden").setLevel(level.upper())
    except ValueError:
        message = f"{get_variable_name('log_level')} must be info, warning or error, got {level!r:.40}."
        raise InputError(message) from None


class MetricsMiddleware:
    """Logs and measures the duration of each HTTP request, by method, route and status."""

    def __init__(self, app: ASGIApp):
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        start_time, status = time.perf_counter(), 500

        async def send_and_record_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            with open_requests.track_inprogress():
                return await self.app(scope, receive, send_and_record_status)
        finally:
            # The route's pattern, since a path or query can hold a share's secret or a user's text.
            route = getattr(scope.get("route"), "path", "other")
            method = scope["method"] if scope["method"] in METHODS else "other"
            seconds = time.perf_counter() - start_time
            request_durations.labels(method, route, status).observe(seconds)
            fields = {"method": method, "route": route, "status": status, "ms": round(seconds * 1000, 1)}
            log.info("request", extra=fields | {"user": getattr(scope.get("user"), "id", None)})
