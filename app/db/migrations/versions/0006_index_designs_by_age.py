"""Index designs by age, so that listing a user's newest reads no others."""

from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_index("ix_designs_owner_created", "designs", ["owner", "created"])
