"""A cache of offspring that are bred speculatively, while the pointer rests on a design before a click.

Each user has at most one entry, for their latest hint. The cache belongs to one process, so a click that
reaches another server is only slower.
"""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from dataclasses import dataclass, field

from ..interactive.variation import Candidate
from ..jobs.admission import SpeculativeExecutor

MAX_USER_COUNT = 32  # the oldest entry is evicted first


@dataclass
class _PrefetchEntry:
    key: object
    executor: SpeculativeExecutor
    offspring: Future[list[Candidate]] = field(default_factory=Future)


class PrefetchCache:
    """Each user's latest prefetch, finished or running. A `key` identifies the request by equality."""

    def __init__(self) -> None:
        self._entries: dict[str, _PrefetchEntry] = {}  # oldest first
        self._lock = threading.Lock()

    def run_prefetch(
        self, user_id: str, key: object, executor: SpeculativeExecutor, breed: Callable[[], list[Candidate]]
    ) -> None:
        """Cache the result of `breed`, which submits its tasks to `executor`, unless `key` is already cached.

        An error is not raised or cached: the click repeats the work and reports it.
        """
        with self._lock:
            if self._find_entry(user_id, key):
                return
            self._cancel_uncommitted()
            self._entries.pop(user_id, None)
            self._entries[user_id] = entry = _PrefetchEntry(key, executor)
            if len(self._entries) > MAX_USER_COUNT:
                del self._entries[next(iter(self._entries))]
        try:
            entry.offspring.set_result(breed())
        except Exception as error:
            with self._lock:
                if self._entries.get(user_id) is entry:
                    del self._entries[user_id]
            entry.offspring.set_exception(error)

    def get_or_compute(
        self, user_id: str, key: object, breed: Callable[[], list[Candidate]]
    ) -> list[Candidate]:
        """Wait for the offspring prefetched for `key`, or else call `breed`. Removes the user's entry."""
        with self._lock:
            if entry := self._find_entry(user_id, key):
                entry.executor.commit()
            self._cancel_uncommitted()
            self._entries.pop(user_id, None)
        if entry:
            with suppress(CancelledError):
                return entry.offspring.result()
        return breed()

    def evict(self, user_id: str) -> None:
        """Remove the entry of `user_id`, if there is one."""
        with self._lock:
            self._entries.pop(user_id, None)

    def _find_entry(self, user_id: str, key: object) -> _PrefetchEntry | None:
        entry = self._entries.get(user_id)
        return entry if entry and entry.key == key else None

    def _cancel_uncommitted(self) -> None:
        """Cancel every user's speculative work, so that at most one prefetch runs and none delays a click."""
        for entry in self._entries.values():
            entry.executor.close()
