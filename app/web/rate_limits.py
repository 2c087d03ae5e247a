"""Per-client limits on the rate of requests and on the number of concurrent requests."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.exceptions import HTTPException

from ..settings import get_settings, get_variable_name

MAX_BUCKET_COUNT = 100_000  # the least recently used bucket is evicted
MAX_CONCURRENT_REQUESTS = 8  # per client. Each takes a thread, and further requests wait


class TokenBucketLimiter:
    """A token bucket for each client. The setting `setting_name` is its capacity and refill per minute.

    `unit_name` is the plural noun for a token in the error message.
    """

    def __init__(self, setting_name: str, unit_name: str):
        self.setting_name, self.unit_name = setting_name, unit_name
        self._buckets: dict[str, tuple[float, float]] = {}

    def consume_tokens(self, client_id: str, amount: int = 1) -> None:
        """Take `amount` tokens from `client_id`, or raise a 429 error. A negative `amount` is a refund."""
        capacity, now = getattr(get_settings(), self.setting_name), time.monotonic()
        available, updated_at = self._buckets.pop(client_id, (capacity, now))
        available = min(capacity, available + (now - updated_at) * capacity / 60)
        self._buckets[client_id] = (available - amount if available >= amount else available), now
        if len(self._buckets) > MAX_BUCKET_COUNT:
            del self._buckets[next(iter(self._buckets))]
        if available < amount:
            headers = {"Retry-After": str(math.ceil((amount - available) * 60 / max(capacity, 1)))}
            variable_name = get_variable_name(self.setting_name)
            detail = f"Too many {self.unit_name}: the limit is {capacity:,} a minute ({variable_name})."
            raise HTTPException(429, detail, headers)


class ConcurrencyLimiter:
    """Runs at most MAX_CONCURRENT_REQUESTS of each client's requests at once, and queues the rest."""

    def __init__(self) -> None:
        self._queues: dict[str, tuple[asyncio.Semaphore, int]] = {}

    @asynccontextmanager
    async def acquire_slot(self, client_id: str) -> AsyncIterator[None]:
        """Wait for and hold a slot of `client_id`. Raise a 429 error beyond `max_open_requests`."""
        queue = self._queues.get(client_id)
        semaphore, request_count = queue or (asyncio.Semaphore(MAX_CONCURRENT_REQUESTS), 0)
        if request_count >= (limit := get_settings().max_open_requests):
            variable_name = get_variable_name("max_open_requests")
            detail = f"Too many requests are waiting: the limit is {limit:,} ({variable_name})."
            raise HTTPException(429, detail, {"Retry-After": "1"})
        self._queues[client_id] = semaphore, request_count + 1
        try:
            async with semaphore:
                yield
        finally:
            if (remaining_count := self._queues.pop(client_id)[1] - 1) > 0:
                self._queues[client_id] = semaphore, remaining_count
