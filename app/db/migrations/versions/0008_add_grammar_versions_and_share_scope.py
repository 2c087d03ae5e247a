"""Add the earlier versions of grammars and `shares.include_grammar`, and delete unreferenced sources."""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

# Publishing a draft kept its text as a version of the draft, and left the replaced source unreferenced.
REPLACED_SOURCES = """
    SELECT g.id AS grammar_id, g.owner, s.digest, min(v.created) AS created
    FROM grammars g
    JOIN versions v ON v.draft_id = g.id AND v.owner = g.owner
    JOIN sources s ON s.text = v.text AND s.start = v.start
    WHERE s.digest <> g.digest
    GROUP BY g.id, g.owner, s.digest
"""


def upgrade() -> None:
    op.add_column(
        "shares", sa.Column("include_grammar", sa.Boolean(), server_default=sa.false(), nullable=False)
    )
    grammar_versions = op.create_table(
        "grammar_versions",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("owner", sa.Text(), nullable=False, index=True),
        sa.Column("created", sa.Double(), nullable=False),
        sa.Column("grammar_id", sa.Text(), sa.ForeignKey("grammars.id", ondelete="CASCADE"), nullable=False),
        sa.Column("digest", sa.Text(), sa.ForeignKey("sources.digest"), nullable=False, index=True),
        sa.UniqueConstraint("grammar_id", "digest"),
    )
    connection = op.get_bind()
    replaced = connection.execute(sa.text(REPLACED_SOURCES)).mappings()
    op.bulk_insert(grammar_versions, [{"id": secrets.token_hex(10), **row} for row in replaced])

    unreferenced = " AND ".join(
        f"NOT EXISTS (SELECT 1 FROM {table} WHERE {table}.digest = sources.digest)"
        for table in ("grammars", "grammar_versions", "designs", "fits")
    )
    op.execute(f"DELETE FROM sources WHERE {unreferenced}")
    if connection.dialect.name == "sqlite":
        op.execute("PRAGMA user_version = 1")  # a purge is pending: see purging.py
