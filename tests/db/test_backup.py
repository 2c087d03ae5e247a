"""Backup and restore, including corrupt databases and corrupt backups."""

import resource
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest
from support.server import COMMAND, ROOT, Server, run_command
from support.users import create_user_resources
from svgarden.db.backup import create_backup, restore_backup
from svgarden.db.database import Database
from svgarden.errors import SvgardenError

RELEASED_DATABASE = ROOT / "tests/releases/0.1.0/svgarden.db"


def dump_rows(path):
    with closing(sqlite3.connect(path)) as connection:
        return sorted(line for line in connection.iterdump() if line.startswith("INSERT"))


def test_a_backup_of_a_running_server_restores_every_row_and_overwrites_only_with_replace(tmp_path):
    old_directory, new_directory = tmp_path / "old", tmp_path / "new"
    (old_directory / "data").mkdir(parents=True)
    new_directory.mkdir()
    with Server(old_directory / "data") as server:
        resource_ids = create_user_resources(server.client)
        picture = server.api.get(f"/designs/{resource_ids['designs']}.svg").text
        assert run_command("backup", tmp_path / "backup.db", directory=old_directory).returncode == 0
    assert dump_rows(tmp_path / "backup.db") == dump_rows(old_directory / "data/svgarden.db")
    assert "exists already" in run_command("backup", tmp_path / "backup.db", directory=old_directory).stderr

    assert run_command("restore", tmp_path / "backup.db", directory=new_directory).returncode == 0
    assert "--replace" in run_command("restore", tmp_path / "backup.db", directory=new_directory).stderr
    (tmp_path / "truncated.db").write_bytes((tmp_path / "backup.db").read_bytes()[:200_000])
    for invalid_name in "truncated.db", "old/data":
        result = run_command("restore", tmp_path / invalid_name, "--replace", directory=new_directory)
        assert (result.returncode, "Traceback" in result.stderr) == (1, False)
    assert dump_rows(new_directory / "data/svgarden.db") == dump_rows(tmp_path / "backup.db")
    with Server(new_directory / "data") as restored_server:
        assert restored_server.api.get(f"/designs/{resource_ids['designs']}.svg").text == picture


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir() if not path.name.endswith("-shm")}


@pytest.fixture
def database_path(tmp_path, override_settings):
    """The configured database, restored from the first release's."""
    override_settings(data=tmp_path / "data")
    restore_backup(shutil.copyfile(RELEASED_DATABASE, tmp_path / "backup.db"), replace=False)
    return tmp_path / "data/svgarden.db"


CORRUPTIONS = {
    "header": lambda content: b"x" * 100 + content[100:],
    "schema": lambda content: content[:100] + b"\xff" * 3_996 + content[4_096:],
    "pages": lambda content: content[:40_960] + b"\xff" * 40_960 + content[81_920:],
    "truncated": lambda content: content[: len(content) // 2],
    "empty": lambda content: b"",
}


@pytest.mark.parametrize("corrupt", CORRUPTIONS.values(), ids=CORRUPTIONS)
def test_replace_moves_a_corrupt_database_aside_unchanged(database_path, tmp_path, corrupt):
    expected_rows = dump_rows(database_path)
    database_path.write_bytes(corrupt(database_path.read_bytes()))
    database_path.with_name("svgarden.db-wal").write_bytes(b"the last commits" * 100)
    corrupt_files = read_files(database_path.parent)
    with pytest.raises(SvgardenError, match=r"svgarden\.db is corrupt.*--replace"):
        restore_backup(tmp_path / "backup.db", replace=False)
    assert read_files(restore_backup(tmp_path / "backup.db", replace=True)) == corrupt_files
    assert dump_rows(database_path) == expected_rows
    assert (tmp_path / "backup.db").read_bytes() == RELEASED_DATABASE.read_bytes()


@pytest.mark.parametrize(
    "corrupt",
    [*CORRUPTIONS.values(), lambda content: content.replace(b"[]", b"[[")],
    ids=[*CORRUPTIONS, "json"],
)
def test_a_corrupt_backup_is_named_and_changes_nothing(database_path, tmp_path, corrupt):
    expected_rows = dump_rows(database_path)
    (tmp_path / "bad.db").write_bytes(corrupt(RELEASED_DATABASE.read_bytes()))
    with pytest.raises(SvgardenError, match=r"bad\.db"):
        restore_backup(tmp_path / "bad.db", replace=True)
    assert dump_rows(database_path) == expected_rows


def test_commands_name_a_corrupt_database(database_path, command):
    database_path.write_bytes(b"x" * 10_000)
    assert str(database_path) in command("backup", "new.db").stderr
    assert "data/corrupt-" in command("restore", "backup.db", "--replace").stderr


@pytest.mark.parametrize("arguments", [("backup", "new.db"), ("invite",), ("restore", "missing.db")])
def test_a_missing_database_or_backup_is_an_error_and_creates_nothing(command, tmp_path, arguments):
    result = command(*arguments)
    assert (result.returncode, "Traceback" in result.stderr) == (1, False)
    assert ("missing.db" if "restore" in arguments else str(tmp_path / "data")) in result.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_copy_with_all_its_tables_in_the_wal_restores_and_is_not_modified(tmp_path, override_settings):
    (copy_directory := tmp_path / "copy").mkdir()
    with closing(sqlite3.connect(RELEASED_DATABASE.as_uri() + "?immutable=1", uri=True)) as source:
        with closing(sqlite3.connect(tmp_path / "live.db")) as live:
            live.execute("PRAGMA journal_mode = WAL")
            live.execute("PRAGMA wal_autocheckpoint = 0")
            source.backup(live)
            for suffix in "", "-wal":
                shutil.copy(tmp_path / f"live.db{suffix}", copy_directory)
        [(design_id,)] = source.execute("SELECT id FROM designs LIMIT 1")
    copied_files = read_files(copy_directory)
    assert b"designs" not in copied_files["live.db"]
    override_settings(data=tmp_path / "data")
    restore_backup(copy_directory / "live.db", replace=False)
    assert design_id in "".join(dump_rows(tmp_path / "data/svgarden.db"))
    assert read_files(copy_directory) == copied_files


def test_the_databases_own_files_are_rejected(database_path):
    with closing(Database()) as database:
        for suffix in "", "-wal", "-shm", "-journal":
            with pytest.raises(SvgardenError, match="part of the database"):
                create_backup(database, database_path.with_name(f"svgarden.db{suffix}"))
    with pytest.raises(SvgardenError, match="is the current database"):
        restore_backup(database_path, replace=True)


def test_a_backup_that_fills_the_disk_leaves_no_file(database_path, tmp_path):
    (output_directory := tmp_path / "output").mkdir()
    max_file_size = database_path.stat().st_size // 2
    result = subprocess.run(
        [COMMAND, "backup", output_directory / "new.db"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (max_file_size, max_file_size)),
    )
    assert (result.returncode, "new.db" in result.stderr, "Traceback" in result.stderr) == (1, True, False)
    assert list(output_directory.iterdir()) == []
