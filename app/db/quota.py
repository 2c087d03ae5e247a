"""Measures each user's stored data, and enforces the `max_storage_megabytes` quota."""

import json
from typing import Any

from sqlalchemy import JSON, LargeBinary, Text, cast, func, inspect, select
from sqlalchemy.orm import Session

from ..errors import StorageQuotaError
from ..settings import get_settings, get_variable_name
from .models.accounts import UserRow
from .ownership import iterate_ownership_conditions

MAX_EXEMPT_BYTES = 300  # a write this small, such as a rename, is allowed even over the quota


def measure_storage(session: Session, user_id: str) -> int:
    """Return the total length of the text, JSON and binary values in the rows of `user_id`."""
    total = 0
    for table, is_owned in iterate_ownership_conditions(user_id):
        for column in table.c:
            if isinstance(column.type, Text | JSON | LargeBinary):
                content = cast(column, Text) if isinstance(column.type, JSON) else column
                total += session.scalar(select(func.sum(func.length(content))).where(is_owned)) or 0
    return total


def measure_pending_writes(session: Session) -> int:
    """Return the total length of the values that the next flush of `session` will write."""
    new_values = [value for row in session.new for value in vars(row).values()]
    changed_values = [
        value
        for row in session.dirty
        for attribute in inspect(row).attrs
        for value in attribute.history.added
    ]
    return sum(map(_measure_value, new_values + changed_values))


def record_usage(session: Session, user_id: str, written_bytes: int) -> None:
    """Add `written_bytes` to the usage of `user_id`, and raise StorageQuotaError if it exceeds the quota.

    Deletions do not reduce the running total. It is measured exactly only when it exceeds the quota.
    """
    if written_bytes <= MAX_EXEMPT_BYTES or (user := session.get(UserRow, user_id)) is None:
        return
    max_megabytes = get_settings().max_storage_megabytes
    user.stored_bytes += written_bytes
    if user.stored_bytes > max_megabytes * 1_000_000:
        user.stored_bytes = measure_storage(session, user_id)
    if user.stored_bytes > max_megabytes * 1_000_000:
        raise StorageQuotaError(
            f"Your data would exceed the storage quota of {max_megabytes:,g} MB "
            f"({get_variable_name('max_storage_megabytes')}). Delete some of it, and try again."
        )


def _measure_value(value: Any) -> int:
    if isinstance(value, list | dict):
        return len(json.dumps(value, default=id))  # a list may hold rows, which are measured separately
    return len(value) if isinstance(value, str | bytes) else 0
