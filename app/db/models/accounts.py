"""Models of users, their credentials and their shared links."""

import time

from sqlalchemy import BigInteger, ForeignKey, false
from sqlalchemy.orm import Mapped, mapped_column

from .base import Base, OwnedRow


class UserRow(Base):
    """An account. A server without sign-in has none."""

    __tablename__ = "users"

    id: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    password_hash: Mapped[str] = mapped_column("password")  # Argon2id
    created: Mapped[float] = mapped_column(default=time.time)
    # An upper estimate: see `quota.record_usage`.
    stored_bytes: Mapped[int] = mapped_column("stored", BigInteger, default=0)
    # Whether anonymous clients may fetch pictures of built-in styles. Only the server owner's row is read.
    public_styles: Mapped[bool] = mapped_column("opens_styles", default=False)


class CredentialRow(OwnedRow):
    """A browser session, an API token or an invitation. Only a hash of its secret is stored."""

    __tablename__ = "keys"
    resource_name = "token or invitation"

    credential_type: Mapped[str] = mapped_column("kind")
    name: Mapped[str]
    secret_hash: Mapped[str] = mapped_column("digest", unique=True)
    expires: Mapped[float | None]
    # The user whose password an invitation sets, or None if it creates a user.
    target_user_id: Mapped[str | None] = mapped_column("for_user")


class ShareRow(OwnedRow):
    """A read-only link to a design. Its `id` is the secret in the URL."""

    __tablename__ = "shares"
    resource_name = "shared link"

    design_id: Mapped[str] = mapped_column(ForeignKey("designs.id", ondelete="CASCADE"), unique=True)
    include_grammar: Mapped[bool] = mapped_column(default=False, server_default=false())
