"""Deleting text or a photo removes it from every file in the data directory."""

import shutil
import sqlite3
import subprocess
from contextlib import closing
from random import Random

import pytest
from sqlalchemy import select
from support.external_services import wait_until
from support.server import PHOTOS, ROOT
from support.users import DOTS, PASSWORD, MultiUserServer, create_user_resources, get_success_json
from svgarden.db import purging
from svgarden.db.database import Database
from svgarden.db.models.designs import GrammarVersionRow, SourceRow
from svgarden.db.models.drafts import DraftRow


@pytest.fixture(scope="module")
def multi_user_server(tmp_path_factory):
    with MultiUserServer(tmp_path_factory.mktemp("erasure"), workers=1) as server:
        yield server


def find_files_containing(directory, content):
    return [path.name for path in directory.iterdir() if content in path.read_bytes()]


def read_photo_fragments(client, fit_id):
    """Return two adjacent fragments, since a page boundary can split one."""
    png = client.get(f"/api/v1/fits/{fit_id}/photo.png").raise_for_status().content
    return png[20_000:20_032], png[20_032:20_064]


@pytest.mark.parametrize("route", ["erasure", "removal"])
def test_erasure_and_user_removal_leave_no_text_or_photo(multi_user_server, route):
    client, marker = multi_user_server.invite_user(route), f"marker of {route}"
    resource_ids = create_user_resources(client, note=marker)
    fragments = read_photo_fragments(client, resource_ids["fits"])
    client.delete(f"/api/v1/tokens/{resource_ids['tokens']}").raise_for_status()
    assert any(find_files_containing(multi_user_server.log.parent, fragment) for fragment in fragments)
    if route == "erasure":
        client.post("/api/v1/account/erasure", json={"password": PASSWORD}).raise_for_status()
    else:
        user_id = get_success_json(client.get("/api/v1/account"))["user"]["id"]
        multi_user_server.owner.delete(f"/api/v1/users/{user_id}").raise_for_status()
    for content in marker.encode(), *fragments:
        assert find_files_containing(multi_user_server.log.parent, content) == []


@pytest.mark.parametrize("last_collection", ["grammars", "drafts", "lineages", "designs", "fits"])
def test_a_grammars_text_is_removed_with_its_last_reference(multi_user_server, last_collection):
    def post_json(path, **request):
        return get_success_json(multi_user_server.owner.post(f"/api/v1{path}", **request))

    marker = f"marker of {last_collection}"
    text = (ROOT / "grammars/photo/circles.ebnf").read_text() + f"// {marker}"
    grammar_id = post_json("/grammars", files={"file": ("own.ebnf", text)})["id"]
    [generated] = post_json("/generate", json={"grammar": grammar_id, "seed": 1})["designs"]
    photo = {"image": (PHOTOS / "rocket.jpg").read_bytes()}
    ids = {
        "grammars": grammar_id,
        "drafts": post_json("/drafts", json={"grammar": grammar_id})["id"],
        "lineages": post_json("/lineages", json={"grammar": grammar_id, "count": 2})["id"],
        "designs": post_json("/designs", files={"file": generated["svg"].encode()})["id"],
        "fits": post_json("/fits", files=photo, data={"grammar": grammar_id, "seconds": 600})["id"],
    }
    fragments = read_photo_fragments(multi_user_server.owner, ids["fits"])
    for collection in sorted(ids, key=lambda collection: collection == last_collection):
        assert find_files_containing(multi_user_server.log.parent, marker.encode())
        multi_user_server.owner.delete(f"/api/v1/{collection}/{ids[collection]}").raise_for_status()
    for content in marker.encode(), *fragments:
        assert find_files_containing(multi_user_server.log.parent, content) == []


def add_draft(session, id, text):
    session.add(DraftRow(id=id, owner="owner", file_name="a", start="", parameters={}, text=text))


def delete_draft(database, id):
    with database.write_unscoped() as session:
        session.delete(session.get(DraftRow, id))


def contains_text(directory, text):
    """Search in another process: closing a file in this one would release SQLite's locks on it."""
    return subprocess.run(["grep", "-rqF", text, directory]).returncode == 0


def test_a_reader_delays_the_purge_until_its_transaction_ends_and_writers_continue(tmp_path, monkeypatch):
    monkeypatch.setattr(purging, "PURGE_WAIT_SECONDS", 0.3)
    with closing(Database(tmp_path / "db")) as database:
        with database.write_unscoped() as session:
            add_draft(session, "a", "secret text")
        with database.read_unscoped() as reader:
            reader.scalars(select(DraftRow.id)).all()
            delete_draft(database, "a")
            with database.write_unscoped() as session:
                add_draft(session, "b", "other text")
            assert reader.scalars(select(DraftRow.text)).all() == ["secret text"]
        wait_until(lambda: not contains_text(tmp_path, "secret text"), timeout_seconds=30)


def test_a_purge_that_a_shutdown_interrupted_runs_at_the_next_start(tmp_path, monkeypatch):
    with closing(sqlite3.connect(tmp_path / "db", autocommit=True)) as reader:
        with closing(Database(tmp_path / "db")) as database, monkeypatch.context() as patch:
            patch.setattr(purging, "PURGE_WAIT_SECONDS", 0)
            with database.write_unscoped() as session:
                add_draft(session, "a", "secret text")
            reader.execute("BEGIN")
            reader.execute("SELECT id FROM drafts").fetchall()
            delete_draft(database, "a")
        reader.execute("COMMIT")
        assert contains_text(tmp_path, "secret text")
        with closing(Database(tmp_path / "db")):
            wait_until(lambda: not contains_text(tmp_path, "secret text"), timeout_seconds=30)


@pytest.mark.parametrize("max_immediate_bytes", [10**9, 0])
def test_stale_copies_in_unallocated_page_space_are_removed(tmp_path, monkeypatch, max_immediate_bytes):
    monkeypatch.setattr(purging, "MAX_IMMEDIATE_VACUUM_BYTES", max_immediate_bytes)
    monkeypatch.setattr(purging, "VACUUM_DELAY_SECONDS", 0.1)
    Database(path := tmp_path / "db").close()
    rng, live_ids = Random(0), []
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("PRAGMA secure_delete = ON")
        for index in range(20_000):  # growing and shrinking rows makes SQLite rebalance their pages
            text, choice = "secret text " * rng.randint(2, 25), rng.random()
            if choice < 0.5 or not live_ids:
                connection.execute(
                    "INSERT INTO drafts (id, owner, created, file_name, start, parameters, revision, updated,"
                    " text) VALUES (?, 'owner', 0, '', '', '{}', 1, 0, ?)",
                    [index, text],
                )
                live_ids.append(index)
            elif choice < 0.7:
                connection.execute("UPDATE drafts SET text = ? WHERE id = ?", [text, rng.choice(live_ids)])
            else:
                deleted_id = live_ids.pop(rng.randrange(len(live_ids)))
                connection.execute("DELETE FROM drafts WHERE id = ?", [deleted_id])
        connection.execute("UPDATE drafts SET text = replace(text, 'secret', 'public')")
    assert contains_text(tmp_path, "secret text")
    with closing(Database(path)) as database:
        delete_draft(database, str(live_ids[0]))
        wait_until(lambda: not contains_text(tmp_path, "secret text"), timeout_seconds=30)


def test_the_upgrade_deletes_orphaned_sources_and_recovers_published_versions(tmp_path):
    path = shutil.copyfile(ROOT / "tests/releases/0.1.0/svgarden.db", tmp_path / "db")
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.executemany(
            "INSERT INTO sources (digest, notation, start, text, imports) VALUES (?, 'ebnf', '', ?, '{}')",
            [("orphan", "secret text"), ("replaced", DOTS)],
        )
        connection.execute("UPDATE versions SET text = ?", [DOTS])
    with closing(Database(path)) as database:
        wait_until(lambda: not contains_text(tmp_path, "secret text"), timeout_seconds=30)
        with database.read_unscoped() as session:
            assert session.scalars(select(GrammarVersionRow.digest)).all() == ["replaced"]
            assert session.get(SourceRow, "replaced").text == DOTS
