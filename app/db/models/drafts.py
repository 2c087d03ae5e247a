"""Models of the grammar editor's drafts and their versions. Their text need not be a valid grammar."""

import time
from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from .base import OwnedRow


class DraftRow(OwnedRow):
    """A grammar being edited. It has the same `id` as the grammar that it is published as."""

    __tablename__ = "drafts"
    resource_name = "draft"

    file_name: Mapped[str]
    start: Mapped[str]
    parameters: Mapped[dict[str, Any]]
    revision: Mapped[int] = mapped_column(default=1)  # incremented by each save, to detect concurrent edits
    updated: Mapped[float] = mapped_column(default=time.time)
    text: Mapped[str] = mapped_column(deferred=True)


class DraftVersionRow(OwnedRow):
    """A labelled snapshot of a draft."""

    __tablename__ = "versions"
    resource_name = "version"

    draft_id: Mapped[str] = mapped_column(ForeignKey("drafts.id", ondelete="CASCADE"), index=True)
    label: Mapped[str]
    file_name: Mapped[str]
    start: Mapped[str]
    text: Mapped[str] = mapped_column(deferred=True)
