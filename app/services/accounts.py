"""User accounts and their credentials: passwords, browser sessions, API tokens and invitations.

Authentication runs before the user is known, and the server's owner administers all users. So the functions
that take a `Database` are deliberately not owner-scoped, and neither is the `users` table.
"""

import hashlib
import secrets
import time
import unicodedata
from dataclasses import dataclass
from functools import cache
from typing import Literal

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError
from sqlalchemy import BindParameter, ColumnElement, Select, bindparam, delete, func, or_, select
from sqlalchemy.orm import Session

from ..db.database import Database
from ..db.models.accounts import CredentialRow, UserRow
from ..db.models.base import generate_id
from ..db.ownership import erase_owned_rows
from ..errors import AuthenticationError, ConflictError, InputError, NotFoundError
from ..settings import check_limit
from .context import OWNER_USER_ID, ServiceContext

CredentialType = Literal["session", "token", "invitation"]

SECONDS_PER_DAY = 86_400
LIFETIME_SECONDS = {"session": 30 * SECONDS_PER_DAY, "invitation": 7 * SECONDS_PER_DAY}  # tokens never expire
MIN_PASSWORD_LENGTH = 10

# OWASP's minimum costs for Argon2id. The default of 64 MB is too much when many users sign in concurrently.
_PASSWORD_HASHER = PasswordHasher(time_cost=2, memory_cost=19_456, parallelism=1)
_PUBLIC_STYLES_QUERY = select(UserRow.id).where(UserRow.id == OWNER_USER_ID, UserRow.public_styles)


@dataclass(frozen=True)
class User:
    """An account. `is_owner` is true for the server's owner."""

    id: str
    name: str
    is_owner: bool


@dataclass
class Credential:
    """A session, API token or invitation, without its secret."""

    id: str
    name: str
    created: float
    expires: float | None


@dataclass
class IssuedCredential(Credential):
    """A new credential. Its `secret` is returned only once."""

    secret: str


def has_users(database: Database) -> bool:
    """Return whether the server's owner has registered."""
    with database.read_unscoped() as session:
        return session.get(UserRow, OWNER_USER_ID) is not None


def authenticate_secret(database: Database, credential_type: CredentialType, secret: str) -> User | None:
    """Return the owner of the unexpired credential of `credential_type` with `secret`, or None."""
    row = database.fetch_row_unscoped(
        _select_credential_owner(),
        secret_hash=_hash_secret(secret),
        credential_type=credential_type,
        now=time.time(),
    )
    return User(row.id, row.name, row.id == OWNER_USER_ID) if row else None


def create_invitation(database: Database, name: str | None = None) -> IssuedCredential:
    """Issue an invitation that creates a user, or that resets the password of the user called `name`.

    The first user to register becomes the server's owner.
    """
    with database.write_unscoped() as session:
        target_user_id = None
        if name is not None:
            if (user := _find_user_by_name(session, name)) is None:
                raise NotFoundError(f"There is no user {name!r:.80}.")
            target_user_id = user.id
        if session.get(UserRow, OWNER_USER_ID) is None:
            target_user_id = OWNER_USER_ID
        return _issue_credential(session, OWNER_USER_ID, "invitation", name or "", target_user_id)


def build_invitation_url(base_url: str, secret: str) -> str:
    """Return the registration URL. `secret` is in the fragment, which is never sent and so never logged."""
    return f"{base_url.rstrip('/')}/join#{secret}"


def get_invited_name(database: Database, secret: str) -> str | None:
    """Return the name of the account whose password the invitation resets, or None if it creates one."""
    with database.read_unscoped() as session:
        _, user = _get_invitation(session, secret)
        return user.name if user else None


def accept_invitation(
    database: Database, secret: str, name: str | None, password: str, revoke_tokens: bool = False
) -> IssuedCredential:
    """Consume the invitation with `secret` and return a session. A password reset cannot change `name`."""
    password_hash = _hash_password(password)
    with database.write_unscoped() as session:
        invitation, user = _get_invitation(session, secret)
        if user is None:
            if not (name and _normalise_name(name)):
                raise InputError("A new account needs a name that is not blank.")
            if _find_user_by_name(session, name):
                raise ConflictError(f"The name {name!r:.80} is taken.")
            user = UserRow(id=invitation.target_user_id or generate_id(), name=_normalise_name(name))
            session.add(user)
        elif name is not None and _normalise_name(name) != _normalise_name(user.name):
            raise ConflictError(
                f"This link resets the password of {user.name!r:.80}, and cannot rename the account."
            )
        user.password_hash = password_hash
        session.delete(invitation)
        return _reset_credentials(session, user.id, revoke_tokens)


def sign_in(database: Database, name: str, password: str) -> IssuedCredential:
    """Return a new session for the user called `name`, or raise AuthenticationError."""
    with database.read_unscoped() as session:
        user = _find_user_by_name(session, name)
    if not _verify_password(user, password) or user is None:
        raise AuthenticationError("That name and password do not match.")
    with database.write_unscoped() as session:
        return _issue_credential(session, user.id, "session", "")


def sign_out(database: Database, secret: str) -> None:
    """Delete the session with `secret`, if it exists."""
    with database.write_unscoped() as session:
        session.execute(delete(CredentialRow).where(_match_credential("session", secret)))


def confirm_password(context: ServiceContext, password: str) -> None:
    """Raise AuthenticationError unless `password` is the user's. Without sign-in, any is accepted."""
    with context.database.read_unscoped() as session:
        if (user := session.get(UserRow, context.user_id)) and not _verify_password(user, password):
            raise AuthenticationError("That is not your password.")


def change_password(
    context: ServiceContext, old_password: str, new_password: str, revoke_tokens: bool = False
) -> IssuedCredential:
    """Set `new_password` and replace all sessions with a new one. `revoke_tokens` also revokes API tokens."""
    confirm_password(context, old_password)
    password_hash = _hash_password(new_password)
    with context.database.write_unscoped() as session:
        _get_user(session, context.user_id).password_hash = password_hash
        return _reset_credentials(session, context.user_id, revoke_tokens)


def create_token(context: ServiceContext, name: str) -> IssuedCredential:
    """Issue an API token called `name`, within the `max_tokens` limit."""
    with context.database.write_unscoped() as session:
        count_tokens = select(func.count()).where(
            CredentialRow.owner == context.user_id, CredentialRow.credential_type == "token"
        )
        check_limit("max_tokens", session.scalars(count_tokens).one() + 1, "tokens")
        return _issue_credential(session, _get_user(session, context.user_id).id, "token", name)


def list_credentials(context: ServiceContext, credential_type: CredentialType) -> list[Credential]:
    """Return the user's unexpired credentials of `credential_type`, oldest first."""
    with context.read() as repository:
        rows = (
            repository.query(CredentialRow)
            .filter(CredentialRow.credential_type == credential_type, _match_unexpired(time.time()))
            .order_by(CredentialRow.created)
        )
        return [Credential(row.id, row.name, row.created, row.expires) for row in rows]


def revoke_credential(context: ServiceContext, credential_id: str) -> None:
    """Delete the user's token or invitation with `credential_id`."""
    with context.write() as repository:
        repository.delete(repository.get(CredentialRow, credential_id))


def list_users(database: Database) -> list[User]:
    """Return all users, oldest first."""
    with database.read_unscoped() as session:
        rows = session.scalars(select(UserRow).order_by(UserRow.created))
        return [User(row.id, row.name, row.id == OWNER_USER_ID) for row in rows]


def delete_user(context: ServiceContext, user_id: str) -> None:
    """Delete the account `user_id` and all of its data. The caller must have authorised this."""
    if user_id == OWNER_USER_ID:
        raise ConflictError("The owner's account cannot be removed, though its data can be deleted.")
    with context.database.for_user(user_id).write_unscoped() as session:
        session.delete(_get_user(session, user_id))
        session.execute(delete(CredentialRow).where(CredentialRow.target_user_id == user_id))
        erase_owned_rows(session, user_id)
    context.caches.evict_user(user_id)


def are_styles_public(database: Database) -> bool:
    """Return whether anonymous clients may fetch seeded pictures of the built-in styles."""
    return database.fetch_row_unscoped(_PUBLIC_STYLES_QUERY) is not None


def set_public_styles(database: Database, is_public: bool) -> None:
    """Set the server-wide flag that `are_styles_public` returns."""
    with database.write_unscoped() as session:
        _get_user(session, OWNER_USER_ID).public_styles = is_public


def _get_user(session: Session, user_id: str) -> UserRow:
    if not user_id.isalnum() or (user := session.get(UserRow, user_id)) is None:
        raise NotFoundError(
            f"There is no user {user_id!r:.60}. A server has users only when it requires sign-in."
        )
    return user


def _get_invitation(session: Session, secret: str) -> tuple[CredentialRow, UserRow | None]:
    """Return the invitation, and the user whose password it resets. The owner's first link has no user."""
    invitation = session.scalar(select(CredentialRow).where(_match_credential("invitation", secret)))
    if invitation is None:
        raise AuthenticationError(
            "This link has been used, revoked or has expired. Ask the owner for another."
        )
    return invitation, session.get(UserRow, invitation.target_user_id) if invitation.target_user_id else None


def _find_user_by_name(session: Session, name: str) -> UserRow | None:
    return session.scalar(select(UserRow).where(UserRow.name == _normalise_name(name)))


def _normalise_name(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().lower()


def _hash_password(password: str) -> str:
    if len(password) < MIN_PASSWORD_LENGTH:
        raise InputError(f"A password needs at least {MIN_PASSWORD_LENGTH} characters.")
    return _PASSWORD_HASHER.hash(unicodedata.normalize("NFKC", password))


def _verify_password(user: UserRow | None, password: str) -> bool:
    """Verify against a dummy hash if `user` is None, so that timing does not reveal which names exist."""
    password_hash = user.password_hash if user else _get_dummy_hash()
    try:
        return _PASSWORD_HASHER.verify(password_hash, unicodedata.normalize("NFKC", password))
    except VerifyMismatchError:
        return False


@cache
def _get_dummy_hash() -> str:
    return _PASSWORD_HASHER.hash(secrets.token_hex())


def _reset_credentials(session: Session, user_id: str, revoke_tokens: bool) -> IssuedCredential:
    """Revoke the sessions, reset links and optionally tokens of `user_id`, and return a new session."""
    revoked_types = ["session", "token"] if revoke_tokens else ["session"]
    is_revoked = (CredentialRow.owner == user_id) & CredentialRow.credential_type.in_(revoked_types)
    session.execute(delete(CredentialRow).where(is_revoked | (CredentialRow.target_user_id == user_id)))
    return _issue_credential(session, user_id, "session", "")


def _issue_credential(
    session: Session,
    owner: str,
    credential_type: CredentialType,
    name: str,
    target_user_id: str | None = None,
) -> IssuedCredential:
    """Store a new credential of `owner`, and delete the expired ones."""
    now, secret = time.time(), f"svgarden_{secrets.token_urlsafe(32)}"
    expires = now + LIFETIME_SECONDS[credential_type] if credential_type in LIFETIME_SECONDS else None
    session.execute(delete(CredentialRow).where(CredentialRow.owner == owner, CredentialRow.expires < now))
    row = CredentialRow(
        id=generate_id(),
        owner=owner,
        credential_type=credential_type,
        name=name,
        created=now,
        expires=expires,
        secret_hash=_hash_secret(secret),
        target_user_id=target_user_id,
    )
    session.add(row)
    return IssuedCredential(row.id, name, now, expires, secret)


@cache
def _select_credential_owner() -> Select[str, str]:
    return (
        select(UserRow.id, UserRow.name)
        .join(CredentialRow, CredentialRow.owner == UserRow.id)
        .where(
            CredentialRow.secret_hash == bindparam("secret_hash"),
            CredentialRow.credential_type == bindparam("credential_type"),
            _match_unexpired(bindparam("now")),
        )
    )


def _match_credential(credential_type: CredentialType, secret: str) -> ColumnElement[bool]:
    return (
        (CredentialRow.secret_hash == _hash_secret(secret))
        & (CredentialRow.credential_type == credential_type)
        & _match_unexpired(time.time())
    )


def _match_unexpired(now: float | BindParameter[float]) -> ColumnElement[bool]:
    return or_(CredentialRow.expires.is_(None), CredentialRow.expires > now)


def _hash_secret(secret: str) -> str:
    """SHA-256 is enough: a secret has 256 random bits, so it needs no slow hash."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
