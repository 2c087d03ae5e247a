"""Two servers share one PostgreSQL database."""

import io
import re
import sqlite3
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import httpx
import pytest
from alembic import command as alembic
from sqlalchemy import select
from support.external_services import Postgres, wait_until
from support.server import PHOTOS, ROOT, Server
from support.users import DOTS, PASSWORD, create_user_resources, get_success_json
from svgarden.db.backup import create_backup, restore_backup
from svgarden.db.database import Database, build_migration_config
from svgarden.db.models.accounts import ShareRow
from svgarden.errors import UnavailableError

PHOTO = {"image": (PHOTOS / "rocket.jpg").read_bytes()}


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as database_server:
        yield database_server


@pytest.fixture(scope="module")
def url(postgres):
    return postgres.create_database()


@pytest.fixture(scope="module")
def servers(url, tmp_path_factory):
    """Two servers, started concurrently on an empty database."""
    directories = [tmp_path_factory.mktemp("data") for _ in range(2)]
    with ExitStack() as stack, ThreadPoolExecutor() as executor:
        yield list(
            executor.map(
                lambda directory: stack.enter_context(Server(directory, database_url=url, workers=1)),
                directories,
            )
        )


def register_user(servers, invitation, name):
    """Accept `invitation` as `name`, and return the new user's client for each of `servers`."""
    registration = {"invitation": invitation, "name": name, "password": PASSWORD}
    cookies = dict(
        httpx.post(f"{servers[0].url}/api/v1/users", json=registration, trust_env=False, timeout=120).cookies
    )
    return [
        httpx.Client(base_url=peer.url, cookies=cookies, timeout=120, trust_env=False) for peer in servers
    ]


@pytest.fixture(scope="module")
def owner_clients(servers):
    return register_user(servers, re.search(r"/join#(\S+)", servers[1].log.read_text())[1], "first")


@pytest.fixture
def invite_user(servers, owner_clients):
    return lambda name: register_user(
        servers, get_success_json(owner_clients[0].post("/api/v1/invitations", json={}))["secret"], name
    )


def test_only_one_of_the_servers_initial_invitations_creates_an_owner(servers, owner_clients):
    second_invitation = re.search(r"/join#(\S+)", servers[0].log.read_text())[1]
    registration = {"invitation": second_invitation, "name": "second owner", "password": PASSWORD}
    assert servers[0].api.post("/users", json=registration).status_code == 401
    assert get_success_json(owner_clients[1].get("/api/v1/account"))["user"]["is_owner"]


def test_the_migrations_match_the_models(url, servers, override_settings):
    override_settings(database_url=url)
    with closing(Database()) as database, database.engine.begin() as connection:
        alembic.check(build_migration_config(connection))  # raises if a table differs


def test_data_created_on_one_server_is_read_changed_exported_and_erased_on_the_other(invite_user):
    first_client, second_client = invite_user("worker")
    resource_ids = create_user_resources(first_client)
    collections = "grammars", "lineages", "designs", "drafts", "fits"
    lineage, design = f"/lineages/{resource_ids['lineages']}", f"/designs/{resource_ids['designs']}"
    other_paths = [
        f"{lineage}/generations",
        f"{design}/similar",
        f"{design}.svg",
        "/taste",
        "/account",
        "/shares",
    ]
    for path in [
        *(f"/{collection}" for collection in collections),
        *(f"/{collection}/{resource_ids[collection]}" for collection in collections),
        *other_paths,
    ]:
        assert (
            second_client.get(f"/api/v1{path}").raise_for_status().text
            == first_client.get(f"/api/v1{path}").text
        )
    get_success_json(
        second_client.post(f"/api/v1{lineage}/restylings", json={"parameters": {"headline": "Καλημέρα"}})
    )
    get_success_json(second_client.post(f"/api/v1{lineage}/autopilot", json={"generations": 1}))
    archive = zipfile.ZipFile(io.BytesIO(second_client.get("/api/v1/account/export.zip").content))
    assert [path for path in archive.namelist() if path.startswith("photos/rocket")]

    for collection in collections:
        second_client.delete(f"/api/v1/{collection}/{resource_ids[collection]}").raise_for_status()
    second_client.post("/api/v1/account/erasure", json={"password": PASSWORD}).raise_for_status()
    assert get_success_json(first_client.get("/api/v1/designs"))["items"] == []


NUL_TEXT = "a\0 \ufdd00 \ufdd01 \ufdd0\0"


def test_a_draft_with_nul_and_the_escape_character_is_read_back_unchanged(owner_clients):
    draft = get_success_json(owner_clients[0].post("/api/v1/drafts", json={"grammar": "geometric"}))
    get_success_json(
        owner_clients[0].put(f"/api/v1/drafts/{draft['id']}", json={"text": NUL_TEXT, "revision": 1})
    )
    assert get_success_json(owner_clients[1].get(f"/api/v1/drafts/{draft['id']}"))["text"] == NUL_TEXT


def test_users_add_and_delete_the_same_grammar_concurrently(invite_user):
    def add_and_delete_grammars(client):
        for iteration in range(12):
            file = {"file": ("dots.ebnf", f"{DOTS} // {iteration // 3}")}
            path = f"/api/v1/grammars/{get_success_json(client.post('/api/v1/grammars', files=file))['id']}"
            get_success_json(client.get(path))
            client.delete(path).raise_for_status()
        return get_success_json(client.get("/api/v1/account"))["stored_bytes"]

    clients = [invite_user(f"user {index}")[index % 2] for index in range(4)]
    with ThreadPoolExecutor() as executor:
        assert max(executor.map(add_and_delete_grammars, clients)) < len(DOTS)


def test_an_idempotent_request_sent_to_both_servers_creates_one_generation(owner_clients):
    lineage = get_success_json(owner_clients[0].post("/api/v1/lineages", json={"grammar": "geometric"}))
    path = f"/api/v1/lineages/{lineage['id']}/generations"
    request = {
        "json": {"picks": [lineage["generation"]["designs"][0]["id"]]},
        "headers": {"Idempotency-Key": "k"},
    }
    with ThreadPoolExecutor() as executor:
        first, second = executor.map(
            lambda client: get_success_json(client.post(path, **request)), owner_clients
        )
    assert first == second
    assert len(get_success_json(owner_clients[1].get(path))["items"]) == 2


def test_a_database_crash_gives_503_and_a_running_fit_still_completes(postgres, owner_clients):
    client = owner_clients[0]
    fit = get_success_json(client.post("/api/v1/fits", files=PHOTO, data={"seconds": 4}))
    fit_path = f"/api/v1/fits/{fit['id']}"
    wait_until(lambda: get_success_json(client.get(fit_path))["fraction"])
    expected_lineages = get_success_json(client.get("/api/v1/lineages"))
    postgres.crash()
    try:
        for response in (
            client.get("/healthz"),
            client.post("/api/v1/lineages", json={"grammar": "geometric"}),
        ):
            assert (response.status_code, "cannot be reached" in response.text) == (503, True)
    finally:
        postgres.start()
    assert [get_success_json(peer.get("/api/v1/lineages")) for peer in owner_clients] == [
        expected_lineages,
        expected_lineages,
    ]
    wait_until(lambda: get_success_json(client.get(fit_path))["state"] != "running")
    assert get_success_json(client.get(fit_path))["state"] == "done"


def dump_rows(path):
    with closing(sqlite3.connect(path)) as connection:
        return sorted(line for line in connection.iterdump() if line.startswith("INSERT"))


def test_every_row_round_trips_between_postgresql_and_sqlite(
    postgres, url, owner_clients, override_settings, tmp_path
):
    resource_ids = create_user_resources(owner_clients[0])
    draft = get_success_json(
        owner_clients[0].post("/api/v1/drafts", json={"source": {"name": "nul.ebnf", "text": NUL_TEXT}})
    )
    override_settings(database_url=url)
    with closing(Database()) as database:
        create_backup(database, tmp_path / "first.db")
    override_settings(database_url="", data=tmp_path)
    restore_backup(tmp_path / "first.db", replace=False)
    override_settings(database_url=postgres.create_database())
    for replace in False, True:
        restore_backup(tmp_path / "svgarden.db", replace)
    with closing(Database()) as database:
        create_backup(database, tmp_path / "second.db")
    assert dump_rows(tmp_path / "second.db") == dump_rows(tmp_path / "first.db")
    assert resource_ids["designs"] in "".join(dump_rows(tmp_path / "second.db"))
    with closing(sqlite3.connect(tmp_path / "second.db")) as connection:
        query = "SELECT text FROM drafts WHERE id = ?"
        assert connection.execute(query, [draft["id"]]).fetchone() == (NUL_TEXT,)


def test_a_database_without_tables_is_not_backed_up_or_initialised(postgres, override_settings, command):
    override_settings(database_url=postgres.create_database())
    for _ in range(2):
        assert "no svgarden database in PostgreSQL" in command("backup", "new.db").stderr


def test_the_first_release_restores_into_postgresql(postgres, override_settings):
    override_settings(database_url=postgres.create_database())
    restore_backup(ROOT / "tests/releases/0.1.0/svgarden.db", replace=False)
    with closing(Database()) as database, database.read_unscoped() as session:
        assert session.scalars(select(ShareRow.include_grammar)).all() == [False]


def test_a_wrong_password_is_reported_without_revealing_it(postgres, url, override_settings):
    override_settings(database_url=url.replace(postgres.password, "wrong-password"))
    with pytest.raises(UnavailableError, match="password authentication failed") as error_info:
        Database()
    assert "wrong-password" not in str(error_info.value)
