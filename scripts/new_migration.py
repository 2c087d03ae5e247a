"""Writes the migration that brings the database up to the tables: new_migration.py "Add fits." """

import sys
import tempfile
from pathlib import Path

from alembic import command
from alembic.script import ScriptDirectory
from svgarden.db.database import Database, build_migration_config

with (
    tempfile.TemporaryDirectory() as directory,
    Database(Path(directory, "scratch.db")).engine.begin() as connection,
):
    config = build_migration_config(connection)
    number = int(ScriptDirectory.from_config(config).get_current_head() or 0) + 1
    command.revision(config, sys.argv[1], autogenerate=True, rev_id=f"{number:04}")
