"""Classifies, reads and fingerprints request bodies."""

import hashlib
import json
from contextlib import suppress

from fastapi import Request, UploadFile
from fastapi.params import Form
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData
from starlette.types import Scope


def is_form_route(scope: Scope) -> bool:
    """Return whether the route in `scope` parses its body as a form. Any other reads it into memory."""
    body_field = getattr(scope.get("route"), "body_field", None)
    return body_field is not None and isinstance(body_field.field_info, Form)


def has_json_body(request: Request) -> bool:
    """Return whether the Content-Type of `request` is a JSON type."""
    return "json" in request.headers.get("content-type", "").lower()


def read_upload(image: UploadFile) -> tuple[bytes, str]:
    """Return the content and the file name of the uploaded `image`."""
    return image.file.read(), image.filename or "photo"


async def compute_fingerprint(request: Request) -> str:
    """Hash the path and body of `request`, ignoring field order, whitespace and the multipart boundary."""
    if is_form_route(request.scope):
        body_hash = await run_in_threadpool(_hash_form, await request.form())
    else:
        body_hash = await run_in_threadpool(_hash_body, await request.body(), has_json_body(request))
    return f"{request.scope['path']!r} {body_hash}"


def _hash_body(body: bytes, is_json: bool) -> str:
    if is_json:
        with suppress(ValueError):  # malformed JSON is hashed as it is, and rejected by the route
            body = json.dumps(json.loads(body), sort_keys=True).encode()
    return hashlib.sha256(body).hexdigest()


def _hash_form(form: FormData) -> str:
    fields: list[list[str]] = []
    for name, value in form.multi_items():
        if isinstance(value, str):
            fields.append([name, value])
        else:
            file_hash = hashlib.file_digest(value.file, "sha256").hexdigest()  # type: ignore[call-overload]
            value.file.seek(0)
            fields.append([name, value.filename or "", file_hash])
    return hashlib.sha256(json.dumps(sorted(fields)).encode()).hexdigest()
