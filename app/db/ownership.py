"""Determines which rows belong to a user, for export, erasure and the storage quota.

Ownership is derived from the tables' columns and foreign keys, so a new table is included automatically.
"""

from collections.abc import Collection, Iterator

from sqlalchemy import ColumnElement, Table, delete, or_, select
from sqlalchemy.orm import Session

from .models import preferences  # noqa: F401 (importing a model registers its table)
from .models.accounts import UserRow
from .models.base import Base
from .models.designs import DesignRow, GrammarRow, LineageRow, SourceRow
from .models.drafts import DraftRow
from .models.fits import FitRow

TABLES = Base.metadata.sorted_tables  # in dependency order: referenced tables come first
SOURCES_TABLE = Base.metadata.tables[SourceRow.__tablename__]
SOURCE_REFERENCING_TABLES = [
    table for table in TABLES if any(key.column.table is SOURCES_TABLE for key in table.foreign_keys)
]
# `session.delete` of one of these is an erasure. Routine deletions, such as of a checkpoint, are not.
ERASABLE_MODELS = (DesignRow, DraftRow, FitRow, GrammarRow, LineageRow, UserRow)


def iterate_ownership_conditions(user_id: str) -> Iterator[tuple[Table, ColumnElement[bool]]]:
    """Yield each table of user data, with the condition that selects the rows of `user_id`."""
    for table in TABLES:
        if table is SOURCES_TABLE:
            digests = (
                select(referrer.c.digest).where(referrer.c.owner == user_id)
                for referrer in SOURCE_REFERENCING_TABLES
            )
            yield table, or_(*map(table.c.digest.in_, digests))
        elif "owner" in table.c:
            yield table, table.c.owner == user_id
        elif table.foreign_keys:
            key = min(table.foreign_keys, key=lambda key: key.parent.name)
            yield table, key.parent.in_(select(key.column).where(key.column.table.c.owner == user_id))


def erase_owned_rows(session: Session, user_id: str, excluded_tables: Collection[str] = ()) -> None:
    """Delete the rows of `user_id` from every table whose name is not in `excluded_tables`."""
    for table, is_owned in reversed(list(iterate_ownership_conditions(user_id))):
        if table is not SOURCES_TABLE and table.name not in excluded_tables:
            session.execute(delete(table).where(is_owned))
    mark_erasure(session)


def mark_erasure(session: Session) -> None:
    """Make the transaction delete unreferenced sources, and purge deleted rows from SQLite's files."""
    session.info["erasure"] = True


def is_erasure(session: Session) -> bool:
    """Return whether `mark_erasure` was called on `session`."""
    return "erasure" in session.info
