"""API routes for sessions, API tokens, a user's own data, and the owner's administration of users."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Annotated

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool

from ...services import accounts, user_data
from ...services.accounts import Credential, IssuedCredential, User
from ...settings import get_settings
from ..authentication import SESSION_COOKIE
from ..dependencies import RequestContext, require_owner
from ..rate_limits import TokenBucketLimiter
from ..schemas import ItemList, ShortText, StrictModel, configure_example

router = APIRouter(tags=["accounts"])
OWNER_ONLY = [Depends(require_owner)]
CLEAR_SITE_DATA = {"Clear-Site-Data": '"cache", "storage"'}
CHUNK_BYTES = 1 << 20

Password = Annotated[
    ShortText, Field(json_schema_extra={"format": "password"}, examples=["correct horse battery"])
]
InvitationSecret = Annotated[
    ShortText, Field(description="The part of the link after `#`", examples=["svgarden_SECRET"])
]
RevokeTokens = Annotated[
    bool, Field(description="Revoke all of the account's API tokens. Otherwise they stay valid")
]


class SignInRequest(StrictModel):
    """A user's name and password."""

    name: ShortText = Field(examples=["ada"])
    password: Password


class InvitationLookupRequest(StrictModel):
    """The secret of an invitation."""

    invitation: InvitationSecret


class InvitedUser(BaseModel):
    """The account that an invitation applies to."""

    user: str | None = Field(description="The account whose password it resets, or null for a new account")


class RegistrationRequest(InvitationLookupRequest):
    """An invitation, and the credentials to set with it."""

    name: ShortText | None = Field(
        None, description="Required for a new account. A password reset cannot change it", examples=["ada"]
    )
    password: Password
    revoke_tokens: RevokeTokens = False


class PasswordUpdate(StrictModel):
    """The current password and its replacement."""

    old: Password
    new: Password = Field(examples=["another long password"])
    revoke_tokens: RevokeTokens = False


class DeleteAccountDataRequest(StrictModel):
    """The confirmation for deleting all of a user's data."""

    password: Password = Field("", description="Required if the server has sign-in")
    account: bool = Field(False, description="Remove the account too")


class TokenRequest(StrictModel):
    """The label of a new API token."""

    name: ShortText = Field(examples=["build script"])


class InvitationRequest(StrictModel):
    """A request for an invitation: for a new account, or to reset the password of `user`."""

    model_config = configure_example()

    user: ShortText | None = Field(None, description="The name of the user whose password to reset")


class ServerSettingsUpdate(StrictModel):
    """The settings that the owner can change while the server runs."""

    open_styles: bool = Field(description="Whether anyone may fetch the seeded pictures of built-in styles")


class Account(BaseModel):
    """A user and the storage that their data occupies."""

    user: User
    stored_bytes: int


@router.post("/session", status_code=204)
async def sign_in(context: RequestContext, request: Request, response: Response, body: SignInRequest) -> None:
    """Create a session and set its cookie. Programs send an API token instead."""
    await _run_password_check(
        request, response, lambda: accounts.sign_in(context.database, body.name, body.password)
    )


@router.get("/session")
async def get_current_user(request: Request) -> User:
    """Return the user that the cookie or token identifies."""
    user: User = request.user
    return user


@router.delete("/session", status_code=204)
def sign_out(context: RequestContext, request: Request, response: Response) -> None:
    """Delete the current session, and tell the browser to clear its cache and storage."""
    accounts.sign_out(context.database, request.cookies.get(SESSION_COOKIE, ""))
    response.delete_cookie(SESSION_COOKIE)
    response.headers.update(CLEAR_SITE_DATA)


@router.post("/invitation-lookups")
async def look_up_invitation(
    context: RequestContext, request: Request, body: InvitationLookupRequest
) -> InvitedUser:
    """Return whether an invitation creates an account or resets a password. It stays valid."""
    name = await _limit_failures(
        request, lambda: accounts.get_invited_name(context.database, body.invitation)
    )
    return InvitedUser(user=name)


@router.post("/users", status_code=204, name="join")
async def accept_invitation(
    context: RequestContext, request: Request, response: Response, body: RegistrationRequest
) -> None:
    """Consume an invitation to create an account or reset its password, and sign in."""
    register = partial(
        accounts.accept_invitation,
        context.database,
        body.invitation,
        body.name,
        body.password,
        body.revoke_tokens,
    )
    await _run_password_check(request, response, register)


@router.get("/account")
def read_account(context: RequestContext, request: Request) -> Account:
    """Return the current user and their storage usage."""
    return Account(user=request.user, stored_bytes=user_data.measure_storage(context))


@router.post("/account/password", status_code=204)
async def change_password(
    context: RequestContext, request: Request, response: Response, body: PasswordUpdate
) -> None:
    """Change the password and end all other sessions. API tokens stay valid unless `revoke_tokens`."""
    change = partial(accounts.change_password, context, body.old, body.new, body.revoke_tokens)
    await _run_password_check(request, response, change)


@router.get(
    "/account/export.zip",
    response_class=Response,
    responses={200: {"content": {"application/zip": {}}}},
    name="export_everything",
)
def export_user_data(context: RequestContext) -> Response:
    """Return a ZIP of the user's designs, grammars, photos, drafts and versions, and every row as JSON."""
    file = user_data.create_export(context)
    headers = {
        "Content-Disposition": 'attachment; filename="svgarden.zip"',
        "Content-Length": str(os.fstat(file.fileno()).st_size),
    }
    return StreamingResponse(_read_chunks(file), 200, headers, "application/zip")


@router.post("/account/erasure", status_code=204, name="delete_everything")
async def delete_user_data(
    context: RequestContext, request: Request, response: Response, body: DeleteAccountDataRequest
) -> None:
    """Permanently delete all of the user's data, and with `account` the account too."""
    await _run_password_check(request, response, lambda: accounts.confirm_password(context, body.password))
    if body.account:
        await run_in_threadpool(accounts.delete_user, context, context.user_id)
        response.delete_cookie(SESSION_COOKIE)
    else:
        await run_in_threadpool(user_data.erase_user_data, context)
    response.headers.update(CLEAR_SITE_DATA)


@router.post("/tokens", status_code=201)
def add_token(context: RequestContext, body: TokenRequest) -> IssuedCredential:
    """Create an API token. Its secret is returned only once: send it as `Authorization: Bearer SECRET`."""
    return accounts.create_token(context, body.name)


@router.get("/tokens")
def list_tokens(context: RequestContext) -> ItemList[Credential]:
    """List the user's API tokens, without their secrets."""
    return ItemList(items=accounts.list_credentials(context, "token"))


@router.delete("/tokens/{id}", status_code=204, name="revoke")
@router.delete("/invitations/{id}", status_code=204, dependencies=OWNER_ONLY, name="revoke")
def revoke_credential(context: RequestContext, id: str) -> None:
    """Revoke the API token or invitation `id`."""
    accounts.revoke_credential(context, id)


@router.post("/invitations", status_code=201, dependencies=OWNER_ONLY, name="invite")
def create_invitation(context: RequestContext, body: InvitationRequest) -> IssuedCredential:
    """Create an invitation. Its link is `/join#SECRET`, and is valid for one use within a week."""
    return accounts.create_invitation(context.database, body.user)


@router.get("/invitations", dependencies=OWNER_ONLY)
def list_invitations(context: RequestContext) -> ItemList[Credential]:
    """List the invitations that are still valid, without their secrets."""
    return ItemList(items=accounts.list_credentials(context, "invitation"))


@router.get("/users", dependencies=OWNER_ONLY)
def list_users(context: RequestContext) -> ItemList[User]:
    """List all users."""
    return ItemList(items=accounts.list_users(context.database))


@router.delete("/users/{id}", status_code=204, dependencies=OWNER_ONLY)
def remove_user(context: RequestContext, id: str) -> None:
    """Delete the user `id` and all their data."""
    accounts.delete_user(context, id)


@router.patch("/server", status_code=204, dependencies=OWNER_ONLY)
def change_server(context: RequestContext, body: ServerSettingsUpdate) -> None:
    """Update the server's settings."""
    accounts.set_public_styles(context.database, body.open_styles)


def _read_chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        yield from iter(partial(file.read, CHUNK_BYTES), b"")


async def _limit_failures[T](request: Request, attempt: Callable[[], T]) -> T:
    """Run `attempt`, and count a failure against the rate limit of the client's address."""
    limiter: TokenBucketLimiter = request.app.state.password_limiter
    limiter.consume_tokens(address := request.client.host if request.client else "")
    result = await run_in_threadpool(attempt)
    limiter.consume_tokens(address, -1)
    return result


async def _run_password_check(
    request: Request, response: Response, attempt: Callable[[], IssuedCredential | None]
) -> None:
    """Run `attempt` under the rate limit, and store any new session in the cookie."""
    if session := await _limit_failures(request, attempt):
        secure = get_settings().public_url.startswith("https:") or request.scope["scheme"] == "https"
        response.set_cookie(
            SESSION_COOKIE, session.secret, accounts.LIFETIME_SECONDS["session"], secure=secure, httponly=True
        )
