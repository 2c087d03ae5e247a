"""Advisory locks, which serialise conflicting writers on PostgreSQL. SQLite allows only one writer anyway."""

from sqlalchemy import text
from sqlalchemy.orm import Session

LOCK_TIMEOUT_SECONDS = 30

# The idle timeout releases the lock of a server that has become unreachable.
_LOCK_STATEMENT = text(
    f"SELECT set_config('lock_timeout', '{LOCK_TIMEOUT_SECONDS}s', true),"
    f" set_config('idle_in_transaction_session_timeout', '{LOCK_TIMEOUT_SECONDS * 2}s', true),"
    " pg_advisory_xact_lock(hashtextextended(:name, 0))"
)


def acquire_advisory_lock(session: Session, name: str) -> None:
    """Hold the lock called `name` until the transaction of `session` ends. Does nothing on SQLite."""
    if (connection := session.connection()).dialect.name == "postgresql":
        connection.execute(_LOCK_STATEMENT, {"name": f"svgarden {name}"})
