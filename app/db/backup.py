"""Creates and restores backups.

A backup is an SQLite database whatever its source, so the migrations can upgrade an old one.
"""

import os
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from sqlalchemy import Connection, delete, insert, select
from sqlalchemy.exc import SQLAlchemyError

from ..errors import ConflictError, InputError, SvgardenError, UnavailableError
from .database import Database, get_sqlite_path
from .ownership import TABLES, mark_erasure

COPY_BATCH_SIZE = 100
SQLITE_HEADER = b"SQLite format 3\0"
FILE_SUFFIXES = ("-wal", "-journal", "-shm", "")  # of the files that make up one SQLite database
CORRUPTION_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


def create_backup(database: Database, path: Path) -> None:
    """Write a snapshot of `database` to `path`, atomically. Servers may be running."""
    with _prefix_errors(f"Cannot back up {database.path or 'PostgreSQL'} to {path}"):
        if database.path and path.resolve() in _list_database_files(database.path.resolve()):
            raise ConflictError("That file is part of the database. Choose a new name.")
        for file in _list_database_files(path):  # SQLite would apply a stale WAL or journal to the backup
            if os.path.lexists(file):
                raise ConflictError(f"{file} exists already. Choose a new name.")
        with _create_snapshot(database, path.parent) as snapshot:
            _move_without_overwriting(snapshot, path)


def restore_backup(path: Path, replace: bool) -> Path | None:
    """Fill the configured database from the backup at `path`, in one transaction. `path` is only read.

    `replace` allows deleting existing data. If the current database is corrupt, return the directory
    that its files were moved to.
    """
    target_path = get_sqlite_path()
    with _prefix_errors(f"Cannot restore {path}"):
        if target_path and target_path.exists() and target_path.samefile(path):
            raise ConflictError("That file is the current database. Give a backup or a copy.")
        with _open_backup(path) as backup:
            if target_path and target_path.exists() and (corruption := _find_corruption(target_path)):
                if not replace:
                    raise ConflictError(
                        f"The current database {target_path} is corrupt ({corruption}). "
                        "To move it aside and restore, add --replace."
                    )
                return _replace_corrupt_database(backup, target_path.resolve())
            with closing(Database()) as database:
                _copy_rows(backup, database, replace)
    return None


@contextmanager
def _open_backup(path: Path) -> Iterator[Database]:
    """Open a verified temporary copy of `path`, since recovery and migrations write to it."""
    with path.open("rb") as file:
        if file.read(len(SQLITE_HEADER)) != SQLITE_HEADER:
            raise InputError("It is not a backup of svgarden.")
    with tempfile.TemporaryDirectory() as directory:
        copy_path = Path(directory, "backup.db")
        shutil.copyfile(path, copy_path)
        with suppress(FileNotFoundError):  # a copy of a data directory has its latest commits in the WAL
            shutil.copyfile(f"{path.resolve()}-wal", f"{copy_path}-wal")
        if corruption := _find_corruption(copy_path):
            raise InputError(f"It is corrupt ({corruption}).")
        with closing(sqlite3.connect(copy_path)) as connection:
            table_names = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
        if not {"alembic_version", "designs"} <= table_names:
            raise InputError(
                f"It is not a backup of svgarden. If it is a copy of a database, copy {path.name}-wal too."
            )
        with closing(Database(copy_path)) as backup:
            yield backup


def _find_corruption(path: Path) -> str | None:
    """Return the first integrity error in the SQLite database at `path`, without writing it or its WAL."""
    path = path.resolve()
    if path.stat().st_size == 0:  # SQLite would treat it as new, and delete its WAL
        return "the file is empty" if Path(f"{path}-wal").exists() else None
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as connection:
            [result] = connection.execute("PRAGMA integrity_check(1)").fetchone()
            if result != "ok":
                return str(result).splitlines()[-1]
            violation = connection.execute("PRAGMA foreign_key_check").fetchone()
            return f"a row of {violation[0]} refers to a missing row" if violation else None
    except UnicodeDecodeError:
        return "its schema is not UTF-8"
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF in CORRUPTION_CODES:
            return str(error)
        raise UnavailableError(f"The database {path} cannot be read: {error}.") from None


def _replace_corrupt_database(backup: Database, path: Path) -> Path:
    """Move the files of `path` to a new directory and return it, once their replacement is on disk."""
    with _create_snapshot(backup, path.parent) as snapshot:
        directory = Path(tempfile.mkdtemp(prefix=time.strftime("corrupt-%Y%m%d-"), dir=path.parent))
        for file in _list_database_files(path):
            with suppress(FileNotFoundError):
                file.rename(directory / file.name)
        _sync_directory(directory)
        _move_without_overwriting(snapshot, path)
    return directory


@contextmanager
def _create_snapshot(source: Database, parent_directory: Path) -> Iterator[Path]:
    """Yield a temporary, self-contained copy of `source`, on the file system of `parent_directory`."""
    with tempfile.TemporaryDirectory(dir=parent_directory) as directory:
        with closing(Database(path := Path(directory, "snapshot.db"))) as snapshot:
            _copy_rows(source, snapshot, replace=False)
        # The checkpoint on closing fails silently on a full disk. This one raises.
        with closing(sqlite3.connect(path)) as connection:
            connection.execute("PRAGMA journal_mode = DELETE").fetchall()
        path.chmod(0o600)
        yield path


def _move_without_overwriting(source: Path, destination: Path) -> None:
    try:
        destination.hardlink_to(source)
    except OSError:
        if os.path.lexists(destination):
            raise ConflictError(f"{destination} exists already. Choose a new name.") from None
        source.rename(destination)  # the file system has no hard links
    _sync_directory(destination.parent)


def _sync_directory(directory: Path) -> None:
    with suppress(OSError):  # Windows and some network file systems cannot sync a directory
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _list_database_files(path: Path) -> list[Path]:
    return [Path(f"{path}{suffix}") for suffix in FILE_SUFFIXES]


@contextmanager
def _prefix_errors(prefix: str) -> Iterator[None]:
    """Raise file and database errors as a SvgardenError whose message starts with `prefix`."""
    try:
        yield
    except OSError as error:
        file_name = f" ({error.filename})" if error.filename else ""
        raise InputError(f"{prefix}: {error.strerror}{file_name}.") from None
    except SvgardenError as error:
        raise type(error)(f"{prefix}. {error}") from None
    except (sqlite3.Error, SQLAlchemyError, ValueError) as error:  # ValueError: a column's JSON is corrupt
        raise InputError(f"{prefix}: {getattr(error, 'orig', error)}.") from None


def _copy_rows(source: Database, target: Database, replace: bool) -> None:
    """Replace all rows of `target` with those of `source`. Existing user data requires `replace`."""
    with source.read_unscoped() as source_session, target.write_unscoped() as target_session:
        reader, writer = source_session.connection(), target_session.connection()
        if _has_user_data(writer):
            if not replace:
                raise ConflictError(
                    "The database already holds user data. To delete it and restore, add --replace."
                )
            mark_erasure(target_session)
        for table in reversed(TABLES):
            writer.execute(delete(table))
        for table in TABLES:
            result = reader.execute(select(table), execution_options={"yield_per": COPY_BATCH_SIZE})
            for rows in result.mappings().partitions():
                writer.execute(insert(table), [dict(row) for row in rows])


def _has_user_data(connection: Connection) -> bool:
    """Credentials are ignored, since the first start of a server stores an invitation."""
    return any(connection.scalar(select(select(table).exists())) for table in TABLES if table.name != "keys")
