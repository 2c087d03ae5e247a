"""Removes deleted content from an SQLite database's files.

`secure_delete` zeroes a deleted row, but two kinds of copy remain. Earlier images of its pages stay in the
WAL until that is truncated. And when SQLite rebalances a B-tree it can leave a stale copy of a short row in a
page's unallocated space, which only VACUUM rewrites.
"""

import logging
import secrets
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, suppress
from pathlib import Path

from sqlalchemy import Connection

from .locks import LOCK_TIMEOUT_SECONDS

PURGE_WAIT_SECONDS = 2.0  # that a caller waits for a purge, which then continues in the background
CHECKPOINT_TIMEOUT_SECONDS = 0.25  # a checkpoint blocks writers while it waits for readers
RETRY_DELAY_SECONDS = 0.5
MAX_IMMEDIATE_VACUUM_BYTES = 32_000_000  # VACUUM blocks writers for a time proportional to the file's size
VACUUM_DELAY_SECONDS = 3_600.0  # for a larger file, or after a failure

log = logging.getLogger(__name__)


def mark_purge_pending(connection: Connection) -> None:
    """Set `user_version` to a new non-zero token. It commits with the deletion, so it survives a crash."""
    connection.exec_driver_sql(f"PRAGMA user_version = {1 + secrets.randbelow(2**30)}")


class Purger:
    """Truncates the WAL of the SQLite database at `path` and vacuums it, on a background thread."""

    def __init__(self, path: Path):
        self._path = path.resolve()
        self._executor = ThreadPoolExecutor(1, thread_name_prefix="purger")
        self._closed = threading.Event()
        self._vacuum_timer: threading.Timer | None = None

    def purge(self) -> None:
        """Start a purge after a commit. Return when it is done, or after PURGE_WAIT_SECONDS."""
        self._submit(MAX_IMMEDIATE_VACUUM_BYTES)

    def close(self) -> None:
        """Stop the thread. An unfinished purge runs when the database is next opened."""
        self._closed.set()
        self._executor.shutdown()
        if self._vacuum_timer:
            self._vacuum_timer.cancel()

    def _submit(self, max_vacuum_bytes: float) -> None:
        with suppress(RuntimeError):  # the executor is shut down; the next start finds the pending token
            wait([self._executor.submit(self._run_purge, max_vacuum_bytes)], PURGE_WAIT_SECONDS)

    def _run_purge(self, max_vacuum_bytes: float) -> None:
        self._truncate_wal()
        if self._closed.is_set():
            return
        try:
            if self._path.stat().st_size > max_vacuum_bytes:
                self._schedule_vacuum()
                return
            self._vacuum_if_pending()
        except (sqlite3.Error, OSError) as error:
            log.error("VACUUM of %s failed, and will be retried: %s", self._path, error)
            self._schedule_vacuum()
        self._truncate_wal()

    def _truncate_wal(self) -> None:
        """Retry until no reader's snapshot needs the WAL, and the disk can take the checkpoint."""
        while True:
            with suppress(sqlite3.Error), self._connect(CHECKPOINT_TIMEOUT_SECONDS) as connection:
                is_busy, *_ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
                if not is_busy:
                    return
            if self._closed.wait(RETRY_DELAY_SECONDS):
                return

    def _vacuum_if_pending(self) -> None:
        with self._connect(LOCK_TIMEOUT_SECONDS) as connection:
            if token := _read_token(connection):
                connection.execute("VACUUM")
                connection.execute("BEGIN IMMEDIATE")
                if _read_token(connection) == token:  # otherwise a later deletion needs its own VACUUM
                    connection.execute("PRAGMA user_version = 0")
                connection.execute("COMMIT")

    def _schedule_vacuum(self) -> None:
        if self._vacuum_timer is None:
            self._vacuum_timer = threading.Timer(VACUUM_DELAY_SECONDS, self._submit_delayed_vacuum)
            self._vacuum_timer.daemon = True
            self._vacuum_timer.start()

    def _submit_delayed_vacuum(self) -> None:
        self._vacuum_timer = None
        self._submit(float("inf"))

    def _connect(self, timeout_seconds: float) -> closing[sqlite3.Connection]:
        return closing(
            sqlite3.connect(
                f"{self._path.as_uri()}?mode=rw", timeout=timeout_seconds, uri=True, autocommit=True
            )
        )


def _read_token(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])
