"""The sign-in, registration and account pages."""

from fastapi import APIRouter, Request, Response

from ...services import accounts, shares, user_data
from ...settings import get_settings
from ..dependencies import RequestContext
from .templates import render_page

router = APIRouter()


@router.get("/sign-in")
@router.get("/join")
def show_sign_in(request: Request) -> Response:
    """Render the sign-in form or, at /join, the registration and password reset forms."""
    return render_page(
        request,
        "account/sign_in.html",
        is_registration=request.scope["path"] == "/join",
        min_password_length=accounts.MIN_PASSWORD_LENGTH,
    )


@router.get("/account")
def show_account(request: Request, context: RequestContext) -> Response:
    """Render the user's tokens, shares and storage use and, for the owner, the other users."""
    return render_page(
        request,
        "account/account.html",
        storage_bytes=user_data.measure_storage(context),
        settings=get_settings(),
        min_password_length=accounts.MIN_PASSWORD_LENGTH,
        tokens=accounts.list_credentials(context, "token"),
        shares=shares.list_shares(context),
        users=accounts.list_users(context.database) if request.user.is_owner else [],
        invitations=accounts.list_credentials(context, "invitation"),
        has_public_styles=accounts.are_styles_public(context.database),
    )
