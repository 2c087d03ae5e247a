"""Per-user limits on a server with sign-in, repeated requests, and caching of pinned pictures."""

from concurrent.futures import ThreadPoolExecutor, as_completed

import psutil
import pytest
from support.server import PHOTOS
from support.users import DOTS, PASSWORD, MultiUserServer, get_success_json

SLOW_GRAMMAR = "s : @for(i in 900) @for(j in 900) @len(contours(f, [0, 0, 1, 1], [], 1)); f(x, y) = x;"


@pytest.fixture(scope="module")
def limited_server(tmp_path_factory):
    limits = {
        "requests_per_minute": 60,
        "sign_ins_per_minute": 3,
        "max_open_requests": 6,
        "max_queued_fits": 2,
        "max_drafts": 2,
        "max_versions": 2,
    }
    limits |= {
        "max_storage_megabytes": 1,
        "max_upload_bytes": 900_000,
        "max_steps": 10**9,
        "render_seconds": 3,
    }
    with MultiUserServer(tmp_path_factory.mktemp("limits"), workers=1, **limits) as server:
        yield server


def upload_grammar(user, text):
    return user.post("/api/v1/grammars", files={"file": ("test.ebnf", text)})


def is_limit_error(response, status, limit):
    return (response.status_code, f"SVGARDEN_{limit}" in response.text) == (status, True)


def test_rate_limit_is_per_user(limited_server):
    heavy_user, other_user = limited_server.invite_user("flooder"), limited_server.invite_user("bystander")
    rejected = next(response for _ in range(200) if (response := heavy_user.get("/api/v1/tokens")).is_error)
    assert is_limit_error(rejected, 429, "REQUESTS_PER_MINUTE")
    assert int(rejected.headers["retry-after"]) >= 1
    assert other_user.get("/api/v1/tokens").is_success


def test_storage_quota_is_atomic_and_deletion_frees_it(limited_server):
    user = limited_server.invite_user("uploader")
    first, _ = (
        get_success_json(upload_grammar(user, f"{DOTS} // {letter * 400_000}"))["id"] for letter in "ab"
    )
    assert is_limit_error(upload_grammar(user, f"{DOTS} // {'c' * 400_000}"), 413, "MAX_STORAGE_MEGABYTES")
    assert 800_000 < get_success_json(user.get("/api/v1/account"))["stored_bytes"] < 810_000
    user.delete(f"/api/v1/grammars/{first}").raise_for_status()
    assert upload_grammar(user, f"{DOTS} // {'c' * 400_000}").is_success
    assert is_limit_error(upload_grammar(user, "x" * 900_001), 413, "MAX_UPLOAD_BYTES")


def test_queued_fit_count_is_limited(limited_server):
    user, photo = limited_server.invite_user("fitter"), {"image": (PHOTOS / "rocket.jpg").read_bytes()}
    fits = [user.post("/api/v1/fits", files=photo, data={"seconds": 600}) for _ in range(3)]
    for fit in fits[:2]:
        user.delete(f"/api/v1/fits/{get_success_json(fit)['id']}").raise_for_status()
    assert is_limit_error(fits[2], 429, "MAX_QUEUED_FITS")


def test_slow_grammar_does_not_block_other_users(limited_server):
    heavy_user, other_user = limited_server.invite_user("heavy"), limited_server.invite_user("light")
    path = f"/api/v1/grammars/{get_success_json(upload_grammar(heavy_user, SLOW_GRAMMAR))['id']}/picture.svg"
    with ThreadPoolExecutor(7) as executor:
        futures = [executor.submit(heavy_user.get, path) for _ in range(7)]
        next(
            item for item in as_completed(futures) if is_limit_error(item.result(), 429, "MAX_OPEN_REQUESTS")
        )
        assert other_user.post(
            "/api/v1/lineages", json={"grammar": get_success_json(upload_grammar(other_user, DOTS))["id"]}
        ).is_success
        assert sum(item.done() for item in futures) < 6  # other_user did not queue behind them
        assert any(is_limit_error(item.result(), 422, "RENDER_SECONDS") for item in as_completed(futures))


def test_generation_that_times_out_names_the_limit_and_stores_nothing(limited_server):
    user = limited_server.invite_user("breeder")
    generation = user.post(
        "/api/v1/lineages",
        json={"grammar": get_success_json(upload_grammar(user, SLOW_GRAMMAR))["id"], "count": 3},
    )
    assert is_limit_error(generation, 422, "RENDER_SECONDS")
    assert [
        get_success_json(user.get(f"/api/v1/{resource}"))["items"] for resource in ("lineages", "designs")
    ] == [
        [],
        [],
    ]
    assert user.post(
        "/api/v1/lineages", json={"grammar": get_success_json(upload_grammar(user, DOTS))["id"]}
    ).is_success


def test_long_grammar_is_parsed_in_a_worker_with_the_same_result(limited_server):
    user, server_process = limited_server.invite_user("writer"), psutil.Process(limited_server.process.pid)
    deep = "deep : " + "('x' " * 190 + ")" * 190 + ";"
    text = DOTS + deep + "".join(f"\nr{number} : {'(a|b)' * 8};" for number in range(1_500)) + "a:'';b:'';"

    def get_cpu_seconds():
        return server_process.cpu_times().user, sum(
            child.cpu_times().user for child in server_process.children()
        )

    before = get_cpu_seconds()
    long_id = get_success_json(upload_grammar(user, text))["id"]
    server_seconds, worker_seconds = (
        end - start for end, start in zip(get_cpu_seconds(), before, strict=True)
    )
    assert server_seconds < worker_seconds
    pictures = [
        user.get(f"/api/v1/grammars/{id}/picture.svg?seed=1&plain=true").raise_for_status().text
        for id in (long_id, get_success_json(upload_grammar(user, DOTS))["id"])
    ]
    assert pictures[0] == pictures[1]
    response = user.post("/api/v1/checks", json={"text": f"{text}\nc : d;"})
    assert (response.status_code, response.json()["line"]) == (422, text.count("\n") + 2)


def test_draft_and_version_limits_do_not_block_saving(limited_server):
    user = limited_server.invite_user("drafter")
    drafts = [user.post("/api/v1/drafts", json={"source": {"text": text}}) for text in "abc"]
    assert is_limit_error(drafts[2], 422, "MAX_DRAFTS")
    path = f"/api/v1/drafts/{get_success_json(drafts[0])['id']}"
    get_success_json(user.post(f"{path}/versions", json={"label": "Mine"}))
    assert is_limit_error(user.post(f"{path}/versions", json={}), 422, "MAX_VERSIONS")
    for text in "one tab", "another tab":
        get_success_json(user.put(path, json={"text": text, "revision": 1}))
    labels = [version["label"] for version in get_success_json(user.get(f"{path}/versions"))["items"]]
    assert labels == ["Automatic", "Mine", "Original"]


def test_wrong_passwords_are_rate_limited(limited_server):
    guesses = [{"name": "first", "password": f"{PASSWORD} {number}"} for number in range(5)]
    responses = [limited_server.anonymous_client.post("/api/v1/session", json=guess) for guess in guesses]
    assert responses[0].status_code == 401
    assert is_limit_error(responses[-1], 429, "SIGN_INS_PER_MINUTE")


def test_repeated_request_creates_one_generation(api):
    lineage = get_success_json(api.post("/lineages", json={"grammar": "geometric"}))
    path, generation = f"/lineages/{lineage['id']}/generations", lineage["generation"]
    body = {"picks": [generation["designs"][0]["id"]]}
    with ThreadPoolExecutor(2) as executor:
        first, second = executor.map(lambda _: get_success_json(api.post(path, json=body)), range(2))
    assert first == second == get_success_json(api.post(path, json=body | {"generation": generation["id"]}))

    keyed_ids = [
        get_success_json(api.post(path, json=body, headers={"Idempotency-Key": key}))["id"] for key in "aab"
    ]
    assert keyed_ids[0] == keyed_ids[1] != keyed_ids[2]
    assert len(get_success_json(api.get(path))["items"]) == 4
    starts = [
        api.post("/lineages", json={"grammar": "geometric"}, headers={"Idempotency-Key": "c"}) for _ in "ab"
    ]
    assert get_success_json(starts[0]) == get_success_json(starts[1])


def test_pinned_picture_is_cached_as_immutable(api):
    path = "/grammars/geometric/picture.svg"
    unpinned = api.get(path, params={"seed": "moss"})
    pin = {"seed": "moss", "version": unpinned.headers["grammar-version"]}
    pinned = api.get(path, params=pin)
    assert pinned.text == unpinned.text
    assert ["immutable" in item.headers["cache-control"] for item in (unpinned, pinned)] == [False, True]
    conditional_headers = {"If-None-Match": pinned.headers["etag"]}
    assert api.get(path, params=pin, headers=conditional_headers).status_code == 304
    assert api.get(path, params=pin | {"set.width": 99}, headers=conditional_headers).status_code == 200
    assert api.get(path, params=pin | {"version": "0" * 24}).status_code == 404
    assert api.get(path).headers["cache-control"] == "no-store"
