"""Alembic's entry point. It runs the migrations on the connection in `build_migration_config`."""

from importlib import import_module

from alembic import context

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=import_module("svgarden.db.ownership").Base.metadata,
    render_as_batch=True,
)
context.run_migrations()
