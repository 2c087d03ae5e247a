"""FastAPI dependencies: the ServiceContext of a request, and the check that its user is the owner."""

from dataclasses import replace
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from starlette.concurrency import run_in_threadpool

from ..services.context import ServiceContext
from .request_bodies import compute_fingerprint
from .user_executors import UserExecutors


async def require_owner(request: Request) -> None:
    """Raise a 403 error unless the user of `request` is the server's owner."""
    if not request.user.is_owner:
        raise HTTPException(403, "Only this server's owner can do that.")


async def _get_request_context(request: Request) -> ServiceContext:
    """Return the context of the user of `request`, with its Idempotency-Key if it is a POST."""
    context = _get_user_context(request)
    if request.method == "POST" and (key := request.headers.get("idempotency-key")):
        fingerprint = await compute_fingerprint(request)
        context = replace(context, idempotency_key=key, request_fingerprint=fingerprint)
        await run_in_threadpool(context.check_idempotency_key)
    return context


def _get_user_context(request: Request) -> ServiceContext:
    """Scope the application's context to the user. Anonymous clients share one user id that owns nothing."""
    context: ServiceContext = request.app.state.context
    if not request.app.state.sign_in:
        return context
    user_id = request.user.id if request.user else ""
    executors: UserExecutors = request.app.state.user_executors
    return replace(
        context,
        user_id=user_id,
        database=context.database.for_user(user_id),
        executor=executors.get_executor(user_id),
        cluster_executor=executors.get_cluster_executor(user_id),
    )


RequestContext = Annotated[ServiceContext, Depends(_get_request_context)]
