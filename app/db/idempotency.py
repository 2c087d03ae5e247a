"""Derives a new row's id from the request's Idempotency-Key, so that a retry finds the row it created."""

import hashlib

from sqlalchemy import select, union_all
from sqlalchemy.orm import Session

from ..errors import InputError
from .models.designs import GenerationRow, LineageRow
from .models.fits import FitRow

IDEMPOTENT_MODELS = (LineageRow, GenerationRow, FitRow)  # whose ids come from `Repository.allocate_id`


class IdempotentRequest:
    """A request of `user_id` with the Idempotency-Key `key`. `fingerprint` is a hash of its path and body.

    `row_id` is a hash of the user and key, followed by a hash that also covers the fingerprint. So users
    cannot collide, and a reused key is detected by its prefix without a table of keys.
    """

    def __init__(self, user_id: str, key: str, fingerprint: str):
        self._key = key
        self._prefix = _hash_text(f"{user_id} {key}")[:20]
        self.row_id = self._prefix + _hash_text(f"{user_id} {key} {fingerprint}")[:12]

    def check_key(self, session: Session) -> None:
        """Raise InputError if a stored row was created with the same key and another fingerprint."""
        queries = (
            select(model.id).where(
                model.id.between(self._prefix, f"{self._prefix}g"), model.id != self.row_id
            )
            for model in IDEMPOTENT_MODELS
        )
        if session.scalar(union_all(*queries).limit(1)):
            raise InputError(
                f"The Idempotency-Key {self._key!r:.80} was already used with another route or "
                "body. Send a new key for each distinct request."
            )


def _hash_text(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
