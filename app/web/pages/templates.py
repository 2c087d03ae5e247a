"""Renders a Jinja template from templates/ as an HTML response."""

from typing import Any

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from ...design.formats import EXPORT_FORMATS
from ...grammar.parameters import get_form_controls

CONTENT_SECURITY_POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)

environment = Environment(
    loader=PackageLoader("svgarden.templates", "."), autoescape=True, undefined=StrictUndefined
)
environment.globals.update(export_formats=EXPORT_FORMATS.values(), form_controls=get_form_controls())


def render_page(request: Request, template_name: str, status_code: int = 200, **values: Any) -> HTMLResponse:
    """Return an uncacheable response of `template_name`, rendered with `request` and `values`."""
    html = environment.get_template(template_name).render(request=request, **values)
    headers = {"Content-Security-Policy": CONTENT_SECURITY_POLICY, "Cache-Control": "no-store"}
    return HTMLResponse(html, status_code, headers)
