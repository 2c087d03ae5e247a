"""The main REST routes, on a server without sign-in: grammars, pictures, lineages and designs."""

import json
import re
from urllib.parse import unquote

import pytest
from support.server import Server, decode_rgba
from support.users import get_success_json

STRIPES = """@param stripes : int 1..9 = 3;
flag : '<svg viewBox="0 0 90 60">' @for(i in stripes)
       `<rect x="{i * 90 / stripes}" width="90" height="60" fill="hsl({0..359} 80% 50%)"/>` '</svg>';
spare : 'unused';"""


def upload_grammar(api, text=STRIPES, name="stripes.ebnf"):
    return api.post("/grammars", files={"file": (name, text)})


def get_design_ids(generation):
    return [design["id"] for design in generation["designs"]]


@pytest.fixture
def stripes(api):
    return get_success_json(upload_grammar(api))["id"]


@pytest.fixture
def lineage(api, stripes):
    return get_success_json(api.post("/lineages", json={"grammar": stripes, "seed": 1}))


def test_an_upload_is_listed_once_with_its_warnings_and_parameters(api, stripes):
    duplicate = upload_grammar(api)
    assert (duplicate.status_code, duplicate.json()["id"]) == (201, stripes)
    assert "spare" in duplicate.json()["warnings"][0]
    assert {"stripes", "headline", "width"} <= {
        parameter["name"] for parameter in duplicate.json()["parameters"]
    }
    listed = [(item["id"], item["name"]) for item in get_success_json(api.get("/grammars"))["items"]]
    assert listed.count((stripes, "stripes")) == listed.count(("geometric", "geometric")) == 1


def test_generation_includes_new_pictures_only_on_request(api, lineage):
    path, selected_id = f"/lineages/{lineage['id']}/generations", get_design_ids(lineage["generation"])[0]
    assert get_success_json(api.post(path, json={"picks": [selected_id]}))["pictures"] == {}
    generation = get_success_json(api.post(path, params={"pictures": True}, json={"picks": [selected_id]}))
    assert generation["pictures"] == {
        id: api.get(f"/designs/{id}.svg?plain=true").text for id in get_design_ids(generation)[1:]
    }


def test_grammar_error_is_a_problem_document_with_line_and_column(api):
    response = upload_grammar(api, "a : 'x';\nb : 'y' c;")
    assert (response.status_code, response.headers["content-type"]) == (422, "application/problem+json")
    assert (response.json()["line"], response.json()["column"]) == (2, 9)


def test_a_picture_takes_codons_parameters_and_a_width(api, stripes):
    query = {"codons": "0,240", "set.stripes": 2, "width": 30}
    png = decode_rgba(api.get(f"/grammars/{stripes}/picture.png", params=query).content)
    assert png.shape == (20, 30, 4)
    assert (png[10, 5, :3].argmax(), png[10, 25, :3].argmax()) == (0, 2)
    svg = api.get(f"/grammars/{stripes}/picture.svg", params=query)
    assert "default-src 'none'" in svg.headers["content-security-policy"]
    assert re.search('<svg[^>]* width="30"[^>]* height="20"', svg.text)


def test_first_design_of_a_batch_uses_the_seed_as_text(api):
    batch = get_success_json(api.post("/generate", json={"grammar": "geometric", "seed": 5, "count": 3}))[
        "designs"
    ]
    assert batch[0]["svg"] == api.get("/grammars/geometric/picture.svg?seed=5").text
    assert (
        get_success_json(api.post("/generate", json={"grammar": "geometric", "codons": batch[2]["codons"]}))[
            "designs"
        ]
        == batch[2:]
    )


@pytest.mark.parametrize(
    ("path", "body", "status", "expected_message"),
    [
        ("/generate", {"grammar": "geometrik"}, 404, "Did you mean 'geometric'?"),
        ("/generate", {"grammar": "geometric", "parameters": {"widht": 9}}, 422, "Did you mean 'width'?"),
        ("/generate", {"grammar": "geometric", "sead": 1}, 422, "sead"),
        ("/generate", {"grammar": "geometric", "count": 10**6}, 422, "SVGARDEN_MAX_DESIGNS"),
        ("/generate", {"grammar": "geometric", "codons": [-1]}, 422, "codon"),
        ("/generate", {"grammar": "geometric", "codons": [1], "seed": 1}, 422, "without a seed"),
        ("/lineages", {}, 422, "either a grammar"),
        ("/lineages/none/generations", {"picks": []}, 404, "no lineage"),
    ],
)
def test_a_bad_request_names_its_cause(api, path, body, status, expected_message):
    response = api.post(path, json=body)
    assert response.status_code == response.json()["status"] == status
    assert expected_message in response.json()["detail"]


def test_picks_are_retained_and_any_generation_can_be_restored_and_branched(api, lineage):
    path, first = f"/lineages/{lineage['id']}", lineage["generation"]
    second = get_success_json(api.post(f"{path}/generations", json={"picks": get_design_ids(first)[3:5]}))
    assert (len(get_design_ids(second)), get_design_ids(second)[:2]) == (12, get_design_ids(first)[3:5])
    assert get_success_json(api.patch(path, json={"generation": second["parent"]}))["generation"] == first
    branch = get_success_json(api.post(f"{path}/generations", json={"picks": get_design_ids(first)[3:5]}))
    assert (branch["parent"], branch["number"]) == (first["id"], 2)
    assert (
        get_success_json(api.post(f"{path}/generations", json={"picks": get_design_ids(second)[-1:]}))[
            "parent"
        ]
        == second["id"]
    )
    assert [node["number"] for node in get_success_json(api.get(f"{path}/generations"))["items"]] == [
        1,
        2,
        2,
        3,
    ]
    assert (
        api.post(
            f"{path}/generations", json={"picks": [get_design_ids(second)[-1], get_design_ids(branch)[-1]]}
        ).status_code
        == 422
    )


def test_restyling_keeps_each_design_and_later_children_inherit_it(api, lineage):
    path = f"/lineages/{lineage['id']}"
    restyled = get_success_json(api.post(f"{path}/restylings", json={"parameters": {"stripes": 5}}))
    for old, new in zip(get_design_ids(lineage["generation"]), get_design_ids(restyled), strict=True):
        assert (
            get_success_json(api.get(f"/designs/{new}"))["codons"][:3]
            == get_success_json(api.get(f"/designs/{old}"))["codons"]
        )
    child = get_success_json(api.post(f"{path}/generations", json={"picks": get_design_ids(restyled)[:1]}))[
        "designs"
    ][5]
    assert child["parameters"] == {"stripes": 5}


def test_export_round_trips_and_breeds_after_its_grammar_is_deleted(api):
    grammar = get_success_json(upload_grammar(api, STRIPES + "// to be deleted"))["id"]
    design = get_design_ids(get_success_json(api.post("/lineages", json={"grammar": grammar}))["generation"])[
        0
    ]
    exported = api.get(f"/designs/{design}.svg").text
    api.delete(f"/grammars/{grammar}").raise_for_status()
    imported_id = get_success_json(api.post("/designs", files={"file": ("mine.svg", exported)}))["id"]
    assert api.get(f"/designs/{imported_id}.svg").text == exported
    assert (
        get_design_ids(get_success_json(api.post("/lineages", json={"design": imported_id}))["generation"])[0]
        == imported_id
    )

    plain = api.get(f"/designs/{design}.svg?plain=true").text
    assert "holds no svgarden design" in api.post("/designs", files={"file": ("plain.svg", plain)}).text
    assert unquote(api.get(f"/designs/{design}.txt").text) == f"data:image/svg+xml,{plain}"
    assert api.get(f"/designs/{design}.css").text.startswith('background: url("data:image/svg+xml,%3Csvg')


def test_deleting_a_lineage_retains_favourite_named_and_shared_designs(api, lineage):
    favourite, named, shared, other, *_ = get_design_ids(lineage["generation"])
    get_success_json(api.patch(f"/designs/{favourite}", json={"favourite": True}))
    get_success_json(api.patch(f"/designs/{named}", json={"name": "Kept"}))
    get_success_json(api.post("/lineages", json={"design": shared}))
    api.delete(f"/lineages/{lineage['id']}").raise_for_status()
    statuses = [api.get(f"/designs/{id}").status_code for id in (favourite, named, shared, other)]
    assert statuses == [200, 200, 200, 404]
    assert favourite in [item["id"] for item in get_success_json(api.get("/designs?favourite=true"))["items"]]


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://elsewhere.example"},
        {"Sec-Fetch-Site": "same-site"},
        {"Origin": "null"},
        {"Host": "elsewhere.example"},
    ],
)
def test_cross_origin_requests_and_other_hosts_are_rejected(api, headers):
    assert api.post("/generate", json={"grammar": "geometric"}, headers=headers).status_code in (400, 403)


def test_a_link_from_another_site_can_be_followed(server):
    assert server.client.get(
        "/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    ).is_success


def test_the_api_docs_need_no_other_host(page, server):
    request_urls = []
    page.on("request", lambda request: request_urls.append(request.url))
    page.goto("/docs")
    page.get_by_text("/api/v1/generate").wait_for()
    assert all(url.startswith((server.url, "data:")) for url in request_urls)


def test_restarted_server_retains_its_data_and_applies_new_limits(tmp_path):
    with Server(tmp_path) as first:
        grammar = get_success_json(upload_grammar(first.api))["id"]
        lineage = get_success_json(first.api.post("/lineages", json={"grammar": grammar}))
        picture = first.api.get(f"/designs/{get_design_ids(lineage['generation'])[0]}.svg").text
    with Server(tmp_path, max_request_bytes=1_000) as second:
        assert get_success_json(second.api.get(f"/lineages/{lineage['id']}")) == lineage
        assert second.api.get(f"/designs/{get_design_ids(lineage['generation'])[0]}.svg").text == picture
        assert second.api.get(f"/grammars/{grammar}/picture.svg").is_success

        body = json.dumps({"grammar": "x" * 2_000}).encode()
        for content in body, iter([body]):  # with and without Content-Length
            response = second.api.post(
                "/generate", content=content, headers={"Content-Type": "application/json"}
            )
            assert (response.status_code, "SVGARDEN_MAX_REQUEST_BYTES" in response.text) == (413, True)
