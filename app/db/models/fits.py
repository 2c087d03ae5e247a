"""Models of photo fits. They hold a fit's whole state, so that any server can resume it."""

from typing import Any

from sqlalchemy import JSON, ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from .base import Base, OwnedRow


class FitRow(OwnedRow):
    """A fit job: its inputs, its lease and its progress."""

    __tablename__ = "fits"
    resource_name = "fit"

    name: Mapped[str]  # of the photo's file
    width: Mapped[int]  # of the photo, before it was downscaled for storage
    height: Mapped[int]
    file_name: Mapped[str]  # of its grammar
    digest: Mapped[str] = mapped_column(ForeignKey("sources.digest"), index=True)
    options: Mapped[dict[str, Any]]

    state: Mapped[str] = mapped_column(default="queued")
    lease_token: Mapped[str] = mapped_column("runner", default="")  # only its holder may write progress
    lease_expires_at: Mapped[float] = mapped_column("lease", default=0)

    message: Mapped[str] = mapped_column(default="")
    progress: Mapped[float] = mapped_column("fraction", default=0)  # from 0 to 1
    elapsed_seconds: Mapped[float] = mapped_column("seconds", default=0)
    shape_count: Mapped[int | None] = mapped_column("shapes")
    error: Mapped[float | None]  # the RMSE of the best picture
    error_curve: Mapped[list[list[float]]] = mapped_column("curve", JSON, default=list)
    design_id: Mapped[str | None] = mapped_column(ForeignKey("designs.id", ondelete="SET NULL"), index=True)

    __table_args__ = (Index(None, "state", "lease"),)


class FitFileRow(Base):
    """A fit's blob. It is in a separate table so that renewing a lease does not rewrite it.

    `name` is `photo`, `focus` (the weight mask), `earlier` (the initial design), `checkpoint` or `best`.
    """

    __tablename__ = "fit_files"

    fit_id: Mapped[str] = mapped_column(ForeignKey("fits.id", ondelete="CASCADE"), primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    content: Mapped[bytes]
