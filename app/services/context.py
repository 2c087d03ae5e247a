"""`ServiceContext`: the database, executors, user and caches that every service function receives."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from ..db.database import Database
from ..db.idempotency import IdempotentRequest
from ..db.repository import Repository
from ..jobs.admission import LoadMonitor
from ..jobs.executor import Executor
from .caches import ServiceCaches

OWNER_USER_ID = "owner"  # the server's owner, and the only user of a server without sign-in


@dataclass(frozen=True)
class ServiceContext:
    """The dependencies of one request. Derive it from the application's with `dataclasses.replace`."""

    database: Database
    executor: Executor
    user_id: str = OWNER_USER_ID
    idempotency_key: str = ""  # the request's Idempotency-Key header
    cluster_executor: Executor | None = None
    request_fingerprint: str = ""  # a hash of the path and body, if there is an idempotency_key
    caches: ServiceCaches = field(default_factory=ServiceCaches)
    load_monitor: LoadMonitor = field(default_factory=LoadMonitor)  # always idle, unless a pool reports to it

    @property
    def batch_executor(self) -> Executor:
        """The executor for large batches. Interactive work uses `executor`, which has no network latency."""
        return self.cluster_executor or self.executor

    @contextmanager
    def read(self) -> Iterator[Repository]:
        """Open a consistent snapshot of the rows of `user_id`."""
        with self.database.read_unscoped() as session:
            yield Repository(session, self.user_id)

    @contextmanager
    def write(self) -> Iterator[Repository]:
        """Open a transaction on the rows of `user_id`. It blocks other writers, so keep slow work outside."""
        with self.database.write_unscoped() as session:
            yield Repository(session, self.user_id, self._build_idempotent_request())

    def check_idempotency_key(self) -> None:
        """Raise InputError if `idempotency_key` was already used with another `request_fingerprint`."""
        if request := self._build_idempotent_request():
            with self.database.read_unscoped() as session:
                request.check_key(session)

    def _build_idempotent_request(self) -> IdempotentRequest | None:
        if not self.idempotency_key:
            return None
        return IdempotentRequest(self.user_id, self.idempotency_key, self.request_fingerprint)
