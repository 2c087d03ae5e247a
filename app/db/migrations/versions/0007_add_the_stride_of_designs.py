"""Add the stride of designs."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("designs", sa.Column("stride", sa.Double(), server_default="1", nullable=False))
