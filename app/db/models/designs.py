"""Models of grammars and their sources, designs, lineages and generations."""

import time
from typing import Any

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from .base import Base, OwnedRow


class SourceRow(Base):
    """A grammar's text and imports, addressed by their hash. It is immutable and shared between users."""

    __tablename__ = "sources"

    digest: Mapped[str] = mapped_column(primary_key=True)
    notation: Mapped[str]
    start: Mapped[str]  # the start rule, or "" for the default
    text: Mapped[str]
    imports: Mapped[dict[str, Any]]  # file name to text, in import order


class GrammarRow(OwnedRow):
    """An uploaded or published grammar. `digest` refers to its current source."""

    __tablename__ = "grammars"
    resource_name = "grammar"

    file_name: Mapped[str]
    digest: Mapped[str] = mapped_column(ForeignKey("sources.digest"), index=True)


class GrammarVersionRow(OwnedRow):
    """A source that a grammar had before its draft was published again. Pinned URLs refer to it."""

    __tablename__ = "grammar_versions"
    resource_name = "grammar version"

    grammar_id: Mapped[str] = mapped_column(ForeignKey("grammars.id", ondelete="CASCADE"))
    digest: Mapped[str] = mapped_column(ForeignKey("sources.digest"), index=True)

    __table_args__ = (UniqueConstraint("grammar_id", "digest"),)


class DesignRow(OwnedRow):
    """A design: its grammar source, parameters and codons, and the SVG that they generated."""

    __tablename__ = "designs"
    resource_name = "design"

    file_name: Mapped[str]  # of its grammar
    digest: Mapped[str] = mapped_column(ForeignKey("sources.digest"), index=True)
    parameters: Mapped[dict[str, Any]]
    width: Mapped[float]
    height: Mapped[float]
    warnings: Mapped[list[str]] = mapped_column("notes")
    caption: Mapped[str]
    name: Mapped[str] = mapped_column(default="")
    favourite: Mapped[bool] = mapped_column(default=False)
    # The large columns are last and deferred, so that listing designs does not read them.
    codons: Mapped[list[int]] = mapped_column(deferred=True, deferred_group="content")
    svg: Mapped[str] = mapped_column(deferred=True, deferred_group="content")
    mutation_step_scale: Mapped[float] = mapped_column(
        "stride", server_default="1", deferred=True, deferred_group="content"
    )

    __table_args__ = (Index(None, "owner", "favourite", "created"), Index(None, "owner", "created"))


class LineageRow(OwnedRow):
    """A tree of generations, and the one that its page displays."""

    __tablename__ = "lineages"
    resource_name = "lineage"

    name: Mapped[str]
    seed: Mapped[str]
    current_generation_id: Mapped[str] = mapped_column("current")
    updated: Mapped[float] = mapped_column(default=time.time)


class GenerationRow(OwnedRow):
    """One generation of a lineage: the designs selected in its parent, followed by their offspring."""

    __tablename__ = "screens"
    resource_name = "generation"

    lineage_id: Mapped[str] = mapped_column(ForeignKey("lineages.id", ondelete="CASCADE"), index=True)
    parent_id: Mapped[str | None]
    number: Mapped[int]  # 1 for the root, and otherwise its parent's number plus 1
    selected_ids: Mapped[list[str]] = mapped_column("picks")
    request: Mapped[dict[str, Any]]  # keys: strength, locks, part, size
    members: Mapped[list[GenerationMemberRow]] = relationship(
        order_by="GenerationMemberRow.position", passive_deletes="all"
    )


class GenerationMemberRow(Base):
    """A design's position in a generation. A selected design is a member of several generations."""

    __tablename__ = "places"

    generation_id: Mapped[str] = mapped_column(
        "screen_id", ForeignKey("screens.id", ondelete="CASCADE"), primary_key=True
    )
    position: Mapped[int] = mapped_column(primary_key=True)
    design_id: Mapped[str] = mapped_column(ForeignKey("designs.id", ondelete="CASCADE"), index=True)
    design: Mapped[DesignRow] = relationship(lazy="joined")
