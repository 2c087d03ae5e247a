"""Opens and migrates the database, SQLite or PostgreSQL, and provides its transactions.

The sessions here reach every user's rows. Services wrap them in a `Repository`, which is owner-scoped.
"""

import copy
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from platformdirs import user_data_path
from sqlalchemy import URL, Connection, Engine, Executable, Row, create_engine, event, inspect, make_url
from sqlalchemy.exc import (
    ArgumentError,
    DataError,
    DBAPIError,
    IntegrityError,
    InterfaceError,
    OperationalError,
    ProgrammingError,
)
from sqlalchemy.exc import TimeoutError as PoolTimeoutError
from sqlalchemy.orm import Session

from ..errors import ConflictError, InputError, UnavailableError
from ..settings import get_settings, get_variable_name
from . import ownership, quota, sources
from .locks import LOCK_TIMEOUT_SECONDS, acquire_advisory_lock
from .purging import Purger, mark_purge_pending

CONNECT_TIMEOUT_SECONDS = 5
POOL_SIZE = 10  # connections of each server to PostgreSQL, which doubles under load
CONFLICT_MESSAGE = "A concurrent request changed the data that this request needs. Try again."
CORRUPTION_ERROR_NAMES = "SQLITE_CORRUPT", "SQLITE_NOTADB"
PRAGMAS = (
    "journal_mode = WAL",
    "synchronous = FULL",
    "foreign_keys = ON",
    "secure_delete = ON",
    "cache_size = -256",  # KiB. Each connection has its own cache, which another's write invalidates
)


def get_sqlite_path() -> Path | None:
    """Return the configured database's file, which need not exist, or None with PostgreSQL."""
    if get_settings().database_url:
        return None
    directory = Path(get_settings().data).expanduser() if get_settings().data else user_data_path("svgarden")
    return directory / "svgarden.db"


class Database:
    """A connection pool for an open, migrated database. Driver errors are raised as SvgardenError."""

    def __init__(self, path: Path | None = None, *, create: bool = True):
        """Open the SQLite file at `path`, or else the database that the settings name.

        With `create=False`, a database that has no tables yet is an error, and nothing is created.
        """
        self.path = path or get_sqlite_path()
        url = "" if self.path else get_settings().database_url
        self.engine = (
            _create_sqlite_engine(self.path, create) if self.path else _create_postgresql_engine(url)
        )
        # A reader sees one snapshot throughout its transaction, as it always does in SQLite.
        self._snapshot_engine = (
            self.engine.execution_options(isolation_level="REPEATABLE READ") if url else self.engine
        )
        self.is_remote, self._user_id = bool(url), ""
        self._purger = Purger(self.path) if self.path else None
        try:
            with self.write_unscoped() as session:
                if not create and not inspect(session.connection()).has_table("alembic_version"):
                    raise _build_missing_database_error(self.path)
                command.upgrade(build_migration_config(session.connection()), "head")
        except CommandError:
            raise InputError("This database was written by a newer svgarden. Upgrade to open it.") from None
        except (UnavailableError, ProgrammingError) as error:
            if not url:
                raise UnavailableError(f"{self.path}: {error}") from error
            # Only the operator sees this message, so it may name a host, a user or a missing privilege.
            cause = str(getattr(error.__cause__, "orig", error.__cause__)).partition("\n")[0]
            raise UnavailableError(
                f"PostgreSQL cannot be used ({get_variable_name('database_url')}): {cause}"
            ) from None
        self._lookup_connection = None if url else self.engine.connect().execution_options(is_lookup=True)
        self._lookup_lock = threading.Lock()
        if (
            self._purger
            and self._lookup_connection
            and self._lookup_connection.exec_driver_sql("PRAGMA user_version").scalar()
        ):
            self._purger.purge()  # left pending by a migration or an earlier process

    def for_user(self, user_id: str) -> Self:
        """Return a view of the database whose writes count towards the storage quota of `user_id`."""
        view = copy.copy(self)
        view._user_id = user_id
        return view

    @contextmanager
    def read_unscoped(self) -> Iterator[Session]:
        """Open a session on a consistent snapshot of all users' rows."""
        with _translate_errors(), Session(self._snapshot_engine) as session:
            yield session

    def fetch_row_unscoped(self, query: Executable, **values: Any) -> Row[*tuple[Any, ...]] | None:
        """Return the first row of `query` with `values` bound. It avoids a session's overhead."""
        if self._lookup_connection:  # a checkout from the pool would treble the time
            with _translate_errors(), self._lookup_lock:
                return self._lookup_connection.execute(query, values).first()
        with _translate_errors(), self.engine.connect() as connection:
            return connection.execute(query, values).first()

    @contextmanager
    def write_unscoped(self) -> Iterator[Session]:
        """Open a transaction on all users' rows, durable when the block ends. Keep slow work outside it."""
        with (
            _translate_errors(),
            _WriteSession(self.engine, expire_on_commit=False) as session,
            session.begin(),
        ):
            session.connection(execution_options={"is_write": True})
            acquire_advisory_lock(session, self._user_id)
            yield session
            session.flush()
            if ownership.is_erasure(session):
                sources.delete_unreferenced_sources(session)
                if self._purger:
                    mark_purge_pending(session.connection())
            if self._user_id:
                quota.record_usage(session, self._user_id, session.written_bytes)
        if self._purger and ownership.is_erasure(session):
            self._purger.purge()

    def close(self) -> None:
        """Stop the purger and close all connections."""
        if self._purger:
            self._purger.close()
        if self._lookup_connection:
            self._lookup_connection.close()
        self.engine.dispose()


class _WriteSession(Session):
    """A session that totals the size of its writes, for the storage quota."""

    written_bytes = 0


@event.listens_for(_WriteSession, "before_flush")
def _count_written_bytes(session: _WriteSession, *_: object) -> None:
    session.written_bytes += quota.measure_pending_writes(session)


@event.listens_for(_WriteSession, "before_flush")
def _detect_erasure(session: _WriteSession, *_: object) -> None:
    if any(isinstance(row, ownership.ERASABLE_MODELS) for row in session.deleted):
        ownership.mark_erasure(session)


def _build_missing_database_error(path: Path | None) -> InputError:
    location, setting = (f"at {path}", "data") if path else ("in PostgreSQL", "database_url")
    return InputError(
        f"There is no svgarden database {location}. "
        f"Check {get_variable_name(setting)}, or run `svgarden serve` first."
    )


def build_migration_config(connection: Connection) -> Config:
    """Return the Alembic configuration that runs the migrations on `connection`."""
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", f"{__package__}:migrations")
    return config


@contextmanager
def _translate_errors() -> Iterator[None]:
    """Raise driver errors as the SvgardenError that a user should see."""
    try:
        yield
    except IntegrityError as error:
        raise ConflictError(CONFLICT_MESSAGE) from error
    except DataError as error:
        raise InputError("The database cannot hold a number this large.") from error
    except (OperationalError, InterfaceError, PoolTimeoutError) as error:
        if type(getattr(error, "orig", None)).__name__ == "DeadlockDetected":
            raise ConflictError(CONFLICT_MESSAGE) from error
        raise UnavailableError(_describe_error(error)) from error
    except DBAPIError as error:
        if (
            error.connection_invalidated
            or getattr(error.orig, "sqlite_errorname", "") in CORRUPTION_ERROR_NAMES
        ):
            raise UnavailableError(_describe_error(error)) from error
        raise


def _describe_error(error: Exception) -> str:
    cause = getattr(error, "orig", None)
    name = getattr(cause, "sqlite_errorname", type(cause).__name__)
    if name in ("SQLITE_FULL", "DiskFull") or name.startswith("SQLITE_IOERR"):
        return "The database's disk is full, or cannot be written. What was saved before is safe."
    if name.startswith("SQLITE"):
        return f"The database cannot be used: {cause}."
    return "The database cannot be reached. What was saved before is safe. Try again shortly."


def _create_postgresql_engine(database_url: str) -> Engine:
    try:
        url = make_url(database_url)
        if url.get_backend_name() not in ("postgresql", "postgres"):
            raise ValueError
        return create_engine(
            url.set(drivername="postgresql+psycopg"),
            pool_pre_ping=True,
            pool_size=POOL_SIZE,
            max_overflow=POOL_SIZE,
            hide_parameters=True,
            connect_args={
                "client_encoding": "utf8",
                "connect_timeout": CONNECT_TIMEOUT_SECONDS,
                # Detect a database host that has become unreachable.
                "keepalives_idle": CONNECT_TIMEOUT_SECONDS,
                "keepalives_interval": CONNECT_TIMEOUT_SECONDS,
                "tcp_user_timeout": LOCK_TIMEOUT_SECONDS * 1_000,
            },
        )
    except ArgumentError, ValueError:
        raise InputError(
            f"{get_variable_name('database_url')} must look like postgresql://user@host/name."
        ) from None
    except ImportError:
        raise InputError("PostgreSQL needs the cluster extra: pip install '.[cluster]'") from None


def _create_sqlite_engine(path: Path, create: bool) -> Engine:
    if not create and not (path.is_file() and path.stat().st_size):
        raise _build_missing_database_error(path)
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"The data directory {path.parent} cannot be created: {error.strerror}.") from None
    url = URL.create("sqlite", database=str(path))
    engine = create_engine(
        url,
        connect_args={"timeout": LOCK_TIMEOUT_SECONDS},
        pool_size=2 * POOL_SIZE,
        pool_use_lifo=True,  # the most recently used connection has the warmest cache
        max_overflow=-1,
        hide_parameters=True,
    )

    @event.listens_for(engine, "connect")
    def configure_connection(connection: Any, _: Any) -> None:
        connection.isolation_level = None  # `begin_transaction` issues BEGIN
        for pragma in PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")

    @event.listens_for(engine, "begin")
    def begin_transaction(connection: Connection) -> None:
        # A writer takes the lock immediately, since upgrading a read transaction fails instead of waiting.
        if (options := connection.get_execution_options()).get("is_write"):
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        elif not options.get("is_lookup"):  # without a transaction, each statement sees the latest commit
            # This cannot fail, so it bypasses the overhead of SQLAlchemy's error handling.
            connection.connection.cursor().execute("BEGIN")

    return engine
