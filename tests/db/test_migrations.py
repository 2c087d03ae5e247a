"""The migrations produce the schema that the models declare."""

from alembic import command
from svgarden.db.database import Database, build_migration_config


def test_the_migrations_match_the_models(tmp_path):
    with Database(tmp_path / "new.db").engine.begin() as connection:
        command.check(build_migration_config(connection))  # raises if a table differs
        assert connection.exec_driver_sql("SELECT count(*) FROM designs").scalar() == 0
