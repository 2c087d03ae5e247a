"""Authentication, isolation between users, and the export and erasure of an account."""

import io
import json
import re
import resource
import zipfile
from pathlib import Path

import httpx
import pytest
from fastapi.routing import iter_route_contexts
from support.external_services import wait_until
from support.server import PHOTOS, Server, run_command
from support.users import (
    DOTS,
    PASSWORD,
    MultiUserServer,
    create_draft,
    create_user_resources,
    get_success_json,
)
from svgarden.db.database import Database
from svgarden.services.archive_paths import ArchivePaths, split_extension
from svgarden.web.app import create_app

PUBLIC_ROUTES = {
    ("GET", "/healthz"),
    ("GET", "/sign-in"),
    ("GET", "/join"),
    ("GET", "/shared/{id}"),
    ("GET", "/api/v1/shares/{id}.svg"),
    ("GET", "/api/v1/shares/{id}.png"),
    ("POST", "/api/v1/session"),
    ("DELETE", "/api/v1/session"),
    ("POST", "/api/v1/users"),
    ("POST", "/api/v1/invitation-lookups"),
}


@pytest.fixture(scope="module")
def multi_user_server(tmp_path_factory):
    with MultiUserServer(tmp_path_factory.mktemp("site")) as started_server:
        yield started_server


@pytest.fixture(scope="module")
def resource_ids(multi_user_server):
    return create_user_resources(multi_user_server.owner)


@pytest.fixture(scope="module")
def routes(tmp_path_factory):
    """Every method and path, pages included."""
    app = create_app(Database(tmp_path_factory.mktemp("routes") / "routes.db"), sign_in=True)
    all_routes = {
        (method, item.path) for item in iter_route_contexts(app.routes) for method in item.methods or ()
    }
    assert all_routes > PUBLIC_ROUTES
    assert {("GET", "/library"), ("GET", "/openapi.json")} < all_routes
    return sorted(all_routes)


def fill_path(path, resource_ids):
    """Replace each placeholder in `path` with the id of the collection that precedes it."""
    return re.sub(r"(\w+)/\{\w+\}", lambda match: f"{match[1]}/{resource_ids[match[1]]}", path)


def test_an_anonymous_client_gets_401_on_every_route_that_is_not_public(
    multi_user_server, resource_ids, routes
):
    for method, path in routes:
        response = multi_user_server.anonymous_client.request(
            method, fill_path(path, resource_ids), params={"seed": "1"}
        )
        assert (response.status_code == 401) == ((method, path) not in PUBLIC_ROUTES), (method, path)
    page = multi_user_server.anonymous_client.get("/library", headers={"Accept": "text/html"})
    assert page.headers["location"] == "/sign-in?next=%2Flibrary"


def build_request_options(method, path, resource_ids):
    """Return a body and query that pass validation, so that the route looks up its row."""
    design, last_segment = resource_ids["designs"], path.rpartition("/")[2]
    if last_segment == "image":
        return {"files": {"image": (PHOTOS / "rocket.jpg").read_bytes()}}
    bodies = {
        "{id}": {"name": "mine"} if method == "PATCH" else {},
        "generations": {"picks": [design]},
        "hints": {"picks": [design]},
        "restylings": {"parameters": {}},
        "transfers": {"source": design},
        "blends": {"other": design},
    }
    body = {"text": "", "revision": 1} if method == "PUT" else bodies.get(last_segment, {})
    queries = {"blend.svg": bodies["blends"], "transfer.svg": bodies["transfers"]}
    return {"json": body, "params": queries.get(last_segment)}


def test_no_route_gives_access_to_another_users_data(multi_user_server, resource_ids, routes):
    other_user, account_before = (
        multi_user_server.invite_user("second"),
        multi_user_server.owner.get("/api/v1/account").json(),
    )
    private_values = [*resource_ids.values(), "private words"]
    hints_path = f"/api/v1/lineages/{resource_ids['lineages']}/hints"  # ignored while the server is busy
    wait_until(lambda: other_user.post(hints_path, json={"picks": []}).status_code != 204, 60)
    for method, path in routes:
        if (method, path) in PUBLIC_ROUTES or path.endswith("/copies") or path == "/api/v1/session":
            continue
        response = other_user.request(
            method, fill_path(path, resource_ids), **build_request_options(method, path, resource_ids)
        )
        if "{" in path:
            assert response.status_code in (403, 404), (method, path, response.text)
        elif method == "GET":
            assert not [secret for secret in private_values if len(secret) > 9 and secret in response.text], (
                path
            )

    own_ids = create_user_resources(other_user)
    for path, body in [
        ("/lineages", {"design": resource_ids["designs"]}),
        ("/lineages", {"grammar": resource_ids["grammars"]}),
        ("/generate", {"grammar": resource_ids["grammars"]}),
        ("/shares", {"design": resource_ids["designs"]}),
        ("/drafts", {"design": resource_ids["designs"]}),
        (f"/lineages/{own_ids['lineages']}/generations", {"picks": [resource_ids["designs"]]}),
        (f"/designs/{own_ids['designs']}/transfers", {"source": resource_ids["designs"]}),
        (f"/designs/{own_ids['designs']}/blends", {"other": resource_ids["designs"]}),
        (f"/lineages/{own_ids['lineages']}/autopilot", {"like": resource_ids["designs"]}),
        ("/inspections", {"design": resource_ids["designs"]}),
    ]:
        response = other_user.post(f"/api/v1{path}", json=body)
        assert re.match("There is no|The picks must be", response.json()["detail"]), path
    assert multi_user_server.owner.get("/api/v1/account").json() == account_before


def test_only_the_owner_can_administer_the_server(multi_user_server):
    other_user = multi_user_server.invite_user("third")
    for method, path in ("POST", "/api/v1/invitations"), ("GET", "/api/v1/users"), ("GET", "/metrics"):
        assert other_user.request(method, path, json={}).status_code == 403
    assert re.search(r'route="[/\w]*/users",status="403"} 1', multi_user_server.owner.get("/metrics").text)


def test_invitations_are_single_use_tokens_are_revocable_and_no_secret_is_stored(multi_user_server):
    secret = get_success_json(multi_user_server.owner.post("/api/v1/invitations", json={}))["secret"]
    user = multi_user_server.register_user(secret, "Fourth")
    registration = {"invitation": secret, "name": "fifth", "password": PASSWORD}
    assert multi_user_server.anonymous_client.post("/api/v1/users", json=registration).status_code == 401

    token = get_success_json(user.post("/api/v1/tokens", json={"name": "script"}))
    bearer = {"Authorization": f"Bearer {token['secret']}"}
    assert (
        get_success_json(multi_user_server.anonymous_client.get("/api/v1/account", headers=bearer))["user"][
            "name"
        ]
        == "fourth"
    )
    stored_bytes = b"".join(path.read_bytes() for path in multi_user_server.log.parent.iterdir())
    assert b"fourth" in stored_bytes
    assert not [
        text
        for text in (secret, token["secret"], PASSWORD, *user.cookies.values())
        if text.encode() in stored_bytes
    ]
    user.delete(f"/api/v1/tokens/{token['id']}").raise_for_status()
    assert multi_user_server.anonymous_client.get("/api/v1/account", headers=bearer).status_code == 401


def test_a_password_change_or_sign_out_ends_sessions_and_invite_resets_a_password(multi_user_server):
    first, second = multi_user_server.invite_user("sixth"), multi_user_server.create_client()
    second.post("/api/v1/session", json={"name": " SIXTH", "password": PASSWORD}).raise_for_status()
    second.post(
        "/api/v1/account/password", json={"old": PASSWORD, "new": "another long one"}
    ).raise_for_status()
    assert [item.get("/api/v1/account").status_code for item in (first, second)] == [401, 200]
    old_cookies = dict(second.cookies)
    second.delete("/api/v1/session").raise_for_status()
    assert multi_user_server.create_client(cookies=old_cookies).get("/api/v1/account").status_code == 401

    link = run_command("invite", "sixth", directory=multi_user_server.log.parent.parent).stdout
    assert (
        multi_user_server.register_user(link.strip().partition("#")[2], "sixth")
        .get("/api/v1/account")
        .is_success
    )


def test_a_cross_site_request_cannot_use_the_session_cookie(multi_user_server, resource_ids):
    cross_site_headers = {"Sec-Fetch-Site": "same-site"}
    assert (
        multi_user_server.owner.get(
            f"/api/v1/designs/{resource_ids['designs']}.svg", headers=cross_site_headers
        ).status_code
        == 401
    )
    assert (
        multi_user_server.owner.post(
            "/api/v1/lineages", json={"grammar": "geometric"}, headers=cross_site_headers
        ).status_code
        == 403
    )


def test_a_shared_link_shows_one_design_lets_users_copy_it_and_can_be_revoked(multi_user_server):
    sharer, reader = multi_user_server.invite_user("seventh"), multi_user_server.invite_user("eighth")
    own_ids = create_user_resources(sharer)
    get_success_json(
        sharer.post("/api/v1/shares", json={"design": own_ids["designs"], "include_grammar": True})
    )
    sharer.delete(f"/api/v1/lineages/{own_ids['lineages']}").raise_for_status()
    picture = multi_user_server.anonymous_client.get(
        f"/api/v1/shares/{own_ids['shares']}.svg", headers={"Sec-Fetch-Site": "cross-site"}
    )
    assert picture.text == sharer.get(f"/api/v1/designs/{own_ids['designs']}.svg").text
    copy_id = get_success_json(reader.post(f"/api/v1/shares/{own_ids['shares']}/copies"))["id"]
    sharer.delete(f"/api/v1/shares/{own_ids['shares']}").raise_for_status()
    assert multi_user_server.anonymous_client.get(f"/shared/{own_ids['shares']}").status_code == 404
    assert reader.post("/api/v1/lineages", json={"design": copy_id}).status_code == 201
    assert own_ids["shares"] not in multi_user_server.log.read_text()


def test_public_styles_expose_only_seeded_pictures_of_built_in_styles(multi_user_server, resource_ids):
    multi_user_server.owner.patch("/api/v1/server", json={"open_styles": True}).raise_for_status()
    paths = [
        "geometric/picture.svg?seed=1",
        "geometric/picture.svg",
        f"{resource_ids['grammars']}/picture.svg?seed=1",
    ]
    assert [
        multi_user_server.anonymous_client.get(f"/api/v1/grammars/{path}").status_code for path in paths
    ] == [
        200,
        401,
        401,
    ]
    multi_user_server.owner.patch("/api/v1/server", json={"open_styles": False}).raise_for_status()
    assert multi_user_server.anonymous_client.get(f"/api/v1/grammars/{paths[0]}").status_code == 401


def test_a_user_can_export_and_erase_all_their_own_data_and_no_other(multi_user_server, resource_ids):
    user = multi_user_server.invite_user("ninth")
    own_ids = create_user_resources(user, note="only the ninth wrote this")
    archive = zipfile.ZipFile(io.BytesIO(user.get("/api/v1/account/export.zip").content))
    assert (
        archive.read(f"designs/dots-{own_ids['designs'][:6]}.svg")
        == user.get(f"/api/v1/designs/{own_ids['designs']}.svg").content
    )
    assert b"only the ninth" in archive.read("grammars/dots.ebnf")
    assert "photos/rocket.png" in archive.namelist()
    assert [json.loads(line)["id"] for line in archive.open("tables/lineages.jsonl")] == [own_ids["lineages"]]

    assert user.post("/api/v1/account/erasure", json={"password": "not the password"}).status_code == 401
    user.post("/api/v1/account/erasure", json={"password": PASSWORD, "account": True}).raise_for_status()
    assert user.get("/api/v1/account").status_code == 401
    run_command("backup", "after.db", directory=multi_user_server.log.parent.parent)
    backup_content = (multi_user_server.log.parent.parent / "after.db").read_bytes()
    assert resource_ids["designs"].encode() in backup_content
    assert not [text for text in ("only the ninth", *own_ids.values()) if text.encode() in backup_content]


def test_a_reset_link_names_its_account_and_cannot_rename_it(multi_user_server):
    multi_user_server.invite_user("forgetful")
    secret = get_success_json(
        multi_user_server.owner.post("/api/v1/invitations", json={"user": "Forgetful"})
    )["secret"]
    client, lookup = multi_user_server.create_client(), {"invitation": secret}
    assert get_success_json(client.post("/api/v1/invitation-lookups", json=lookup)) == {"user": "forgetful"}
    reset = lookup | {"password": "a replacement password"}
    response = client.post("/api/v1/users", json=reset | {"name": "renamed"})
    assert (response.status_code, "cannot rename" in response.text) == (409, True)
    client.post("/api/v1/users", json=reset).raise_for_status()
    assert get_success_json(client.get("/api/v1/session"))["name"] == "forgetful"
    client.post(
        "/api/v1/session", json={"name": "forgetful", "password": reset["password"]}
    ).raise_for_status()
    assert client.post("/api/v1/invitation-lookups", json=lookup).status_code == 401


def test_an_invitation_for_a_new_account_requires_a_name(multi_user_server):
    lookup = {
        "invitation": get_success_json(multi_user_server.owner.post("/api/v1/invitations", json={}))["secret"]
    }
    assert get_success_json(
        multi_user_server.anonymous_client.post("/api/v1/invitation-lookups", json=lookup)
    ) == {"user": None}
    assert (
        multi_user_server.anonymous_client.post(
            "/api/v1/users", json=lookup | {"password": PASSWORD}
        ).status_code
        == 422
    )


@pytest.mark.parametrize("method", ["change", "reset"])
def test_a_new_password_revokes_only_that_users_tokens_and_only_on_request(
    multi_user_server, resource_ids, method
):
    user = multi_user_server.invite_user(method)
    get_success_json(user.post("/api/v1/tokens", json={"name": "script"}))
    for option, expected_count in ({}, 1), ({"revoke_tokens": True}, 0):
        if method == "change":
            path, body = "account/password", {"old": PASSWORD, "new": PASSWORD}
        else:
            secret = get_success_json(
                multi_user_server.owner.post("/api/v1/invitations", json={"user": method})
            )["secret"]
            path, body = "users", {"invitation": secret, "password": PASSWORD}
        user.post(f"/api/v1/{path}", json=body | option).raise_for_status()
        assert len(get_success_json(user.get("/api/v1/tokens"))["items"]) == expected_count
    assert get_success_json(multi_user_server.owner.get("/api/v1/tokens"))["items"]


def test_an_expired_session_is_distinguished_from_a_wrong_password(multi_user_server):
    expired_response = multi_user_server.create_client(cookies={"svgarden_session": "expired"}).get(
        "/api/v1/lineages"
    )
    assert "session has expired" in expired_response.json()["detail"]
    assert expired_response.headers["Svgarden-Sign-In"] == "required"
    wrong_password_response = multi_user_server.owner.post(
        "/api/v1/account/erasure", json={"password": "not the password"}
    )
    assert wrong_password_response.status_code == 401
    assert not {"svgarden-sign-in", "clear-site-data"} & wrong_password_response.headers.keys()


def test_erasure_and_sign_out_clear_site_data(multi_user_server):
    user = multi_user_server.invite_user("departing")
    responses = [
        user.post("/api/v1/account/erasure", json={"password": PASSWORD, "account": remove_account})
        for remove_account in (False, True)
    ]
    assert not user.cookies
    for response in *responses, user.delete("/api/v1/session"):
        assert response.headers["Clear-Site-Data"] == '"cache", "storage"'


def test_the_export_has_drafts_and_versions_under_readable_unique_names(multi_user_server):
    user, ids = multi_user_server.invite_user("exporter"), []
    for text in "first text", "second text":
        ids.append(create_draft(user, "petals.ebnf", text))
        get_success_json(user.post(f"/api/v1/drafts/{ids[-1]}/versions", json={"label": "../before: red?"}))
    designs = get_success_json(user.post("/api/v1/lineages", json={"grammar": "geometric"}))["generation"][
        "designs"
    ]
    for design in designs[:2]:
        get_success_json(user.patch(f"/api/v1/designs/{design['id']}", json={"name": "Blue hour"}))
    archive = zipfile.ZipFile(io.BytesIO(user.get("/api/v1/account/export.zip").content))
    assert {"designs/Blue-hour.svg", "designs/Blue-hour-2.svg"} < set(archive.namelist())
    assert archive.read("drafts/petals.ebnf") == b"first text"
    assert archive.read("drafts/petals-2.ebnf") == b"second text"
    assert archive.read("versions/petals-2/002-..-before-red.ebnf") == b"second text"
    assert json.loads(archive.read("index.json"))["drafts/petals-2.ebnf"] == ids[1]


def test_archive_paths_are_portable_and_unique():
    cases = [
        ("../../etc/passwd", "etc-passwd.txt"),
        ("C:\\a\\b.bnf", "C-a-b.bnf"),
        ("..", "untitled.txt"),
        ("con.ebnf", "_con.ebnf"),
        ("petals v1.2.ebnf", "petals-v1.2.ebnf"),
        ("a\u202egnp.json", "a-gnp.json"),
        ("हिन्दी.ebnf", "हिन्दी.ebnf"),
        ("花" * 200 + ".ebnf", "花" * 33 + ".ebnf"),
        ("é.ebnf", "é.ebnf"),
        ("é-2.ebnf", "é-2.ebnf"),
        ("E\u0301.bnf", "É-3.bnf"),
    ]
    paths = ArchivePaths()
    for file_name, expected in cases:
        assert paths.allocate_path("drafts", *split_extension(file_name)) == f"drafts/{expected}"


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="prlimit is specific to Linux")
def test_an_export_that_cannot_be_written_is_503_and_leaves_no_temporary_file(tmp_path, monkeypatch):
    (temporary_directory := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary_directory))
    with Server(tmp_path, workers=1) as server:
        create_draft(server.client, "dots.ebnf", DOTS)
        archive_size = len(server.api.get("/account/export.zip").raise_for_status().content)
        pid = server.process.pid
        for max_file_size in 100, archive_size - 1:
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (max_file_size, resource.RLIM_INFINITY))
            response = server.api.get("/account/export.zip")
            assert (response.status_code, "temporary directory" in response.text) == (503, True)
            open_files = [path.resolve() for path in Path(f"/proc/{pid}/fd").iterdir()]
            assert not [path for path in open_files if path.parent == temporary_directory]
        assert not [path for path in temporary_directory.iterdir() if path.is_file()]


def build_example(schema):
    """Return the request body that Swagger UI shows for `schema`."""
    if "examples" in schema:
        return schema["examples"][0]
    if "properties" in schema:
        return {name: build_example(field) for name, field in schema["properties"].items()}
    return schema.get("default", True if schema.get("type") == "boolean" else "string")


def test_the_documented_request_examples_succeed(tmp_path):
    with MultiUserServer(tmp_path, workers=1) as multi_user_server:
        schemas = get_success_json(multi_user_server.owner.get("/openapi.json"))["components"]["schemas"]
        invitation = get_success_json(
            multi_user_server.owner.post(
                "/api/v1/invitations", json=build_example(schemas["InvitationRequest"])
            )
        )
        multi_user_server.owner.patch(
            "/api/v1/server", json=build_example(schemas["ServerSettingsUpdate"])
        ).raise_for_status()
        for path, schema_name in [
            ("invitation-lookups", "InvitationLookupRequest"),
            ("users", "RegistrationRequest"),
            ("session", "SignInRequest"),
            ("tokens", "TokenRequest"),
            ("account/erasure", "DeleteAccountDataRequest"),
            ("account/password", "PasswordUpdate"),
        ]:
            body = build_example(schemas[schema_name])
            if "invitation" in body:
                body["invitation"] = invitation["secret"]
            response = multi_user_server.client.post(f"/api/v1/{path}", json=body)
            assert response.is_success, (path, response.text)


def test_each_request_is_logged_as_json(multi_user_server):
    multi_user_server.anonymous_client.get("/api/v1/lineages")
    entry = json.loads(multi_user_server.log.read_text().splitlines()[-1])
    assert {"timestamp", "method", "route", "status", "ms", "user"} <= entry.keys()


def test_a_server_that_is_or_was_exposed_requires_sign_in(tmp_path, server):
    assert server.client.get("/", headers={"X-Forwarded-For": "203.0.113.7"}).status_code == 400
    with Server(tmp_path, "--host", "0.0.0.0") as public_server:
        assert public_server.api.get("/lineages").status_code == 401
        secret = re.search(r"/join#(\S+)", public_server.log.read_text())[1]
        registration = {"invitation": secret, "name": "first", "password": PASSWORD}
        httpx.post(f"{public_server.url}/api/v1/users", json=registration, trust_env=False).raise_for_status()
    with Server(tmp_path) as loopback_server:
        assert loopback_server.api.get("/lineages").status_code == 401
        assert "/join#" not in loopback_server.log.read_text()
