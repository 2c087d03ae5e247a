"""Each request that /docs prefills succeeds once its ids and files are filled in."""

import pytest
from support.server import PHOTOS, Server
from support.users import DOTS, get_success_json

# These need a password, an invitation or sign-in.
EXCLUDED_TAGS = ["accounts"]


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path, workers=1, autopilot_seconds=0.1) as running:
        yield running


def create_resources(api):
    """Returns ids by the first segment of their paths."""
    lineage = get_success_json(api.post("/lineages", json={"grammar": "geometric", "seed": 1, "count": 3}))
    return {
        "lineages": lineage["id"],
        "designs": lineage["generation"]["designs"][0]["id"],
        "grammars": get_success_json(api.post("/grammars", files={"file": ("dots.ebnf", DOTS)}))["id"],
        "drafts": get_success_json(api.post("/drafts", json={"grammar": "waves"}))["id"],
        "fits": "missing",
    }


def test_every_prefilled_request_body_is_accepted(server, page):
    ids = create_resources(server.api)
    exported_svg = server.api.get(f"/designs/{ids['designs']}.svg").content
    files = {"/api/v1/designs": ("design.svg", exported_svg)}
    photo = "rocket.jpg", (PHOTOS / "rocket.jpg").read_bytes()
    page.goto("/docs")
    failures, request_count = [], 0
    for path, operations in server.client.get("/openapi.json").json()["paths"].items():
        for method, operation in operations.items():
            if "requestBody" not in operation or operation["tags"] == EXCLUDED_TAGS:
                continue
            block = page.locator(f"#operations-{operation['tags'][0]}-{operation['operationId']}")
            block.locator(".opblock-summary-control").click()
            block.locator(".try-out__btn").click()
            if "{id}" in path:
                block.locator("[data-param-name=id] input").fill(ids[path.split("/")[3]])
            if "application/json" in operation["requestBody"]["content"]:
                editor = block.locator("textarea")
                body = editor.input_value().replace('"design": "string"', '"design": "DESIGN_ID"')
                editor.fill(body.replace("DESIGN_ID", ids["designs"]))
            else:
                is_photo = "fits" in path or path.endswith("image")
                name, content = photo if is_photo else files.get(path, ("dots.ebnf", DOTS.encode()))
                upload = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
                block.locator("input[type=file]").first.set_input_files(upload)
            with page.expect_response(lambda response: "/api/v1/" in response.url) as response:
                block.locator(".execute").click()
            request_count += 1
            # A continuation needs a finished fit. Its body is validated before the fit is looked up.
            if not (response.value.ok or (path.endswith("continuations") and response.value.status == 404)):
                failures.append((method, path, response.value.text()))
            if path == "/api/v1/fits" and response.value.ok:
                server.api.delete(f"/fits/{response.value.json()['id']}")
            block.locator(".opblock-summary-control").click()
    assert failures == []
    assert request_count > 30
