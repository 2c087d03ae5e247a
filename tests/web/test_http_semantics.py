"""Idempotency keys, protocol upgrades, query keys, conditional requests and CORS."""

import http.client
import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version

import pytest
from support.server import PHOTOS
from support.users import DOTS, MultiUserServer, get_success_json
from svgarden.web import caching

PICTURE_PATH = "/grammars/geometric/picture.svg?seed=1"
UPGRADE_HEADERS = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": "AAMAAABk"}


def create_design(client, prefix=""):
    return get_success_json(client.post(f"{prefix}/inspections/design", json={"grammar": "geometric"}))["id"]


def test_an_idempotency_key_is_bound_to_its_body_and_route(api):
    headers = {"Idempotency-Key": "bound", "Content-Type": "application/json"}
    first = get_success_json(api.post("/lineages", content='{"grammar":"waves","count":2}', headers=headers))
    assert (
        get_success_json(api.post("/lineages", content='{"count": 2, "grammar": "waves"}', headers=headers))
        == first
    )
    for path, body in [
        ("/lineages", {"grammar": "waves", "count": 3}),
        (f"/lineages/{first['id']}/generations", {"picks": []}),
        ("/generate", {"grammar": "waves", "count": 2}),
    ]:
        response = api.post(path, json=body, headers=headers)
        assert (response.status_code, "Idempotency-Key" in response.text) == (422, True)


def test_only_one_of_two_concurrent_bodies_claims_a_key(api):
    def start_lineage(seed):
        body = {"grammar": "waves", "seed": seed}
        return api.post("/lineages", json=body, headers={"Idempotency-Key": "concurrent"}).status_code

    with ThreadPoolExecutor(2) as executor:
        assert sorted(executor.map(start_lineage, "ab")) == [201, 422]


def test_an_idempotency_key_is_bound_to_its_upload(api):
    def start_fit(content, shape_count):
        form = {"files": {"image": ("a.jpg", content)}, "data": {"shapes": shape_count, "effort": "quick"}}
        return api.post("/fits", headers={"Idempotency-Key": "upload"}, **form)

    photo = (PHOTOS / "rocket.jpg").read_bytes()
    fit_id = get_success_json(start_fit(photo, 2))["id"]
    assert get_success_json(start_fit(photo, 2))["id"] == fit_id
    assert [start_fit(photo, 3).status_code, start_fit(photo + b"\0", 2).status_code] == [422, 422]
    api.delete(f"/fits/{fit_id}").raise_for_status()


def test_an_upgrade_request_keeps_its_body_and_its_connection(server):
    body = json.dumps({"grammar": "waves", "seed": 1}).encode()
    expected = server.api.post("/generate", json=json.loads(body)).content
    connection = http.client.HTTPConnection(server.url.removeprefix("http://"))
    headers = UPGRADE_HEADERS | {"Content-Type": "application/json"}
    for content in body, iter([body[:9], body[9:]]), body + b" " * 500_000:
        connection.request("POST", "/api/v1/generate", content, headers)
        response = connection.getresponse()
        assert (response.read(), response.will_close) == (expected, False)
    connection.close()


def test_unterminated_headers_are_rejected(server):
    with socket.create_connection(("127.0.0.1", server.client.base_url.port), timeout=30) as connection:
        connection.sendall(b"GET /healthz HTTP/1.1\r\nX-Long: ".ljust(256 * 1024 + 1, b"x"))
        assert connection.recv(100).startswith(b"HTTP/1.1 400")


def test_every_api_route_names_an_unknown_query_key(server):
    paths = server.client.get("/openapi.json").json()["paths"]
    operations = [(method, path) for path in paths if path.startswith("/api/") for method in paths[path]]
    assert len(operations) > 60
    for method, path in operations:
        response = server.client.request(method, re.sub(r"\{\w+\}", "x", path), params={"heigth": 630})
        assert (response.status_code, "'heigth'" in response.text) == (422, True), (method, path)


@pytest.mark.parametrize(
    ("path", "expected_status"),
    [
        (f"/api/v1{PICTURE_PATH}&v=2&set.width=90&fbclid=x&utm_source=y", 200),
        (f"/api/v1{PICTURE_PATH}&format=webp", 422),
        (f"/api/v1{PICTURE_PATH}&id=waves", 422),
        ("/api/v1/designs?v=2&limit=1", 200),
        ("/api/v1/designs?set.width=90", 422),
        ("/library?anything=1", 200),
    ],
)
def test_which_query_keys_are_accepted(server, path, expected_status):
    assert server.client.get(path).status_code == expected_status


@pytest.mark.parametrize(
    ("template", "expected_status"),
    [("*", 304), ("{}", 304), ("W/{}", 304), ('"a,b", W/"c" , {}', 304), ('"*"', 200), ('"a", "b"', 200)],
)
def test_if_none_match(api, template, expected_status):
    design_id = create_design(api)
    for path in PICTURE_PATH, f"/designs/{design_id}.svg", f"/designs/{design_id}.png?width=20":
        etag = api.get(path).headers["etag"]
        response = api.get(path, headers={"If-None-Match": template.format(etag)})
        assert (response.status_code, response.headers["etag"]) == (expected_status, etag)
        assert bool(response.content) == (expected_status == 200)


def test_a_wildcard_does_not_hide_an_error(api):
    assert api.get("/grammars/waves/picture.svg?codons=-1", headers={"If-None-Match": "*"}).status_code == 422


@pytest.mark.parametrize("package", ["svgarden", "resvg"])
def test_the_etag_depends_on_package_versions(api, monkeypatch, package):
    response = api.get(f"/designs/{create_design(api)}.svg")
    assert caching.compute_etag(response.content) == response.headers["etag"]
    monkeypatch.setattr(caching, "version", lambda name: "99" if name == package else version(name))
    monkeypatch.setattr(caching, "get_package_versions", caching.get_package_versions.__wrapped__)
    assert caching.compute_etag(response.content) != response.headers["etag"]


def test_a_browser_does_not_serve_deleted_pictures_from_its_cache(api, page):
    design_id, other_id = create_design(api), create_design(api)
    grammar = get_success_json(api.post("/grammars", files={"file": ("cached.ebnf", DOTS)}))
    paths = [
        f"/designs/{design_id}.svg",
        f"/designs/{design_id}.png?width=20",
        f"/designs/{other_id}/blend.svg?other={design_id}",
        f"/grammars/{grammar['id']}/picture.svg?seed=1&version={grammar['version']}",
    ]
    script = """paths => Promise.all(paths.map(async path => {
        const response = await fetch(`/api/v1${path}`);
        await response.blob();
        return response.status;
    }))"""
    page.goto("/library")
    assert page.evaluate(script, paths) == page.evaluate(script, paths) == [200] * 4
    api.delete(f"/designs/{design_id}").raise_for_status()
    api.delete(f"/grammars/{grammar['id']}").raise_for_status()
    assert page.evaluate(script, paths) == [404] * 4


def test_only_public_pictures_allow_other_origins(tmp_path):
    def get_allowed_origin(client, path):
        return client.get(f"/api/v1{path}").headers.get("access-control-allow-origin")

    with MultiUserServer(tmp_path, workers=1) as server:
        design_id = create_design(server.owner, "/api/v1")
        share_id = get_success_json(server.owner.post("/api/v1/shares", json={"design": design_id}))["id"]
        grammar_id = get_success_json(
            server.owner.post("/api/v1/grammars", files={"file": ("a.ebnf", DOTS)})
        )["id"]
        assert get_allowed_origin(server.anonymous_client, PICTURE_PATH) is None
        for path in PICTURE_PATH, f"/designs/{design_id}.svg", f"/grammars/{grammar_id}/picture.svg?seed=1":
            assert get_allowed_origin(server.owner, path) is None
        server.owner.patch("/api/v1/server", json={"open_styles": True}).raise_for_status()
        for path in PICTURE_PATH, f"/shares/{share_id}.svg", f"/shares/{share_id}.png?width=20":
            assert get_allowed_origin(server.anonymous_client, path) == "*"
