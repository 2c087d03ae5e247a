"""The content-addressed store of grammar sources. It has no owners: users with equal text share one row."""

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from ..grammar.source import GrammarSource, SourceFile
from .locks import acquire_advisory_lock
from .models.designs import SourceRow
from .ownership import SOURCE_REFERENCING_TABLES, SOURCES_TABLE


def save_source(session: Session, source: GrammarSource) -> None:
    """Insert `source` if it is absent, and lock it against deletion until the transaction ends.

    Another user's transaction may be inserting or deleting the same source concurrently.
    """
    lock_existing = (
        select(SOURCES_TABLE.c.digest)
        .filter_by(digest=source.digest)
        .with_for_update(read=True, key_share=True)
    )
    if session.scalar(lock_existing) is not None:
        return
    acquire_advisory_lock(session, source.digest)
    if session.scalar(lock_existing) is None:
        session.add(
            SourceRow(
                digest=source.digest,
                notation=source.notation,
                start=source.start,
                text=source.file.text,
                imports={file.name: file.text for file in source.imports},
            )
        )
        session.flush()


def load_source(session: Session, digest: str, file_name: str) -> GrammarSource:
    """Return the source with `digest`, and name its main file `file_name`."""
    row = session.get_one(SourceRow, digest)
    imports = tuple(SourceFile(name, text) for name, text in row.imports.items())
    return GrammarSource(SourceFile(file_name, row.text), row.notation, imports, row.start)


def delete_unreferenced_sources(session: Session) -> None:
    """Delete every source that no row of any user refers to."""
    session.flush()
    digest = SOURCES_TABLE.c.digest
    unreferenced = select(digest).where(
        *(
            ~select(table.c.digest).where(table.c.digest == digest).exists()
            for table in SOURCE_REFERENCING_TABLES
        )
    )
    # Lock first and then check again, since another transaction may have added a reference in between.
    locked_digests = session.scalars(unreferenced.with_for_update(skip_locked=True)).all()
    still_unreferenced = unreferenced.where(digest.in_(locked_digests)).correlate(None)
    session.execute(delete(SOURCES_TABLE).where(digest.in_(still_unreferenced)))
