"""Models for preference learning: the features of designs, a user's recent selections, and their settings."""

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from .base import OwnedRow


class DesignFeaturesRow(OwnedRow):
    """The packed feature vector of the design with the same `id`. It is empty if rendering failed."""

    __tablename__ = "looks"
    resource_name = "feature vector"

    id: Mapped[str] = mapped_column(ForeignKey("designs.id", ondelete="CASCADE"), primary_key=True)
    features: Mapped[bytes]


class PreferenceObservationRow(OwnedRow):
    """The selection in one generation. It copies the features, so it outlives a deleted lineage."""

    __tablename__ = "clicks"
    resource_name = "preference observation"

    lineage_id: Mapped[str] = mapped_column("lineage")
    generation_id: Mapped[str] = mapped_column("screen")
    # The first selected design.
    design_id: Mapped[str | None] = mapped_column(ForeignKey("designs.id", ondelete="SET NULL"), index=True)
    selected_indexes: Mapped[list[int]] = mapped_column("picked")  # into `packed_features`
    packed_features: Mapped[bytes] = mapped_column("shown")  # of every displayed design, concatenated


class PreferenceSettingsRow(OwnedRow):
    """A user's preference-learning settings. Without a row, learning is enabled."""

    __tablename__ = "tastes"
    resource_name = "preference settings"

    learning_enabled: Mapped[bool] = mapped_column("learning")

    __table_args__ = (Index("one_taste_each", "owner", unique=True),)
