"""The data that a shared link reveals, and the lifetime of links and pinned URLs."""

import io
import zipfile

import pytest
from playwright.sync_api import expect
from support.accessibility import get_accessibility_violations
from support.external_services import wait_until
from support.server import PHOTOS
from support.users import DOTS, MultiUserServer, get_success_json

PRIVATE_TEXT = f"{DOTS} // private comment"


@pytest.fixture(scope="module")
def multi_user_server(tmp_path_factory):
    with MultiUserServer(tmp_path_factory.mktemp("sharing"), workers=1) as server:
        yield server


def post_json(client, path, **body):
    return get_success_json(client.post(f"/api/v1{path}", json=body))


def upload_grammar(client, file_name, text):
    return get_success_json(client.post("/api/v1/grammars", files={"file": (file_name, text)}))


def create_design(client, grammar_id):
    return post_json(client, "/lineages", grammar=grammar_id, count=2)["generation"]["designs"][0]["id"]


@pytest.mark.parametrize("name", ["confidential", "geometric"])
def test_a_link_reveals_only_the_picture_of_an_uploaded_grammar(multi_user_server, name):
    reader, grammar = (
        multi_user_server.invite_user(f"reader {len(name)}"),
        upload_grammar(multi_user_server.owner, f"{name}.ebnf", PRIVATE_TEXT),
    )
    design_id = create_design(multi_user_server.owner, grammar["id"])
    share_id = post_json(multi_user_server.owner, "/shares", design=design_id)["id"]
    picture = reader.get(f"/api/v1/shares/{share_id}.svg")
    assert picture.text == multi_user_server.owner.get(f"/api/v1/designs/{design_id}.svg?plain=true").text
    page = reader.get(f"/shared/{share_id}").raise_for_status()
    copy_response = reader.post(f"/api/v1/shares/{share_id}/copies")
    assert (copy_response.status_code, "Breed from" in page.text) == (409, False)
    for secret in name, grammar["version"], design_id:
        assert secret not in picture.text + page.text + copy_response.text

    owners_export = multi_user_server.owner.get(f"/api/v1/designs/{design_id}.svg").content
    assert reader.post("/api/v1/designs", files={"file": owners_export}).status_code == 422
    own_grammar_id = upload_grammar(reader, "own.ebnf", DOTS)["id"]
    pinned_url = f"/api/v1/grammars/{own_grammar_id}/picture.svg?version={grammar['version']}"
    assert reader.get(pinned_url).status_code == 404
    archive = zipfile.ZipFile(io.BytesIO(reader.get("/api/v1/account/export.zip").content))
    assert not any(b"private comment" in archive.read(entry) for entry in archive.namelist())


def test_the_owner_can_include_the_grammar_and_withdraw_it(multi_user_server):
    reader = multi_user_server.invite_user("copier")
    design_id = create_design(
        multi_user_server.owner, upload_grammar(multi_user_server.owner, "own.ebnf", PRIVATE_TEXT)["id"]
    )
    share = post_json(multi_user_server.owner, "/shares", design=design_id, include_grammar=True)
    assert post_json(multi_user_server.owner, "/shares", design=design_id) == share
    assert "<codons>" in multi_user_server.anonymous_client.get(f"/api/v1/shares/{share['id']}.svg").text
    copy_id = post_json(reader, f"/shares/{share['id']}/copies")["id"]
    assert post_json(reader, "/drafts", design=copy_id)["text"] == PRIVATE_TEXT
    post_json(multi_user_server.owner, "/shares", design=design_id, include_grammar=False)
    assert reader.post(f"/api/v1/shares/{share['id']}/copies").status_code == 409


def test_a_design_of_a_built_in_style_can_be_copied_and_bred(multi_user_server):
    reader = multi_user_server.invite_user("breeder")
    share_id = post_json(
        multi_user_server.owner, "/shares", design=create_design(multi_user_server.owner, "geometric")
    )["id"]
    post_json(reader, "/lineages", design=post_json(reader, f"/shares/{share_id}/copies")["id"], count=2)


def test_the_dialog_shares_the_grammar_only_when_checked(multi_user_server, browser):
    design_id = create_design(
        multi_user_server.owner, upload_grammar(multi_user_server.owner, "own.ebnf", PRIVATE_TEXT)["id"]
    )

    def get_share_scopes():
        shares = get_success_json(multi_user_server.owner.get("/api/v1/shares"))["items"]
        return [share["include_grammar"] for share in shares if share["design"] == design_id]

    with browser.new_context(base_url=multi_user_server.url) as context:
        cookies = [
            {"name": name, "value": value, "url": multi_user_server.url}
            for name, value in multi_user_server.owner.cookies.items()
        ]
        context.add_cookies(cookies)
        page = context.new_page()
        page.goto(f"/designs/{design_id}")
        page.get_by_role("button", name="Share…").click()
        page.get_by_label("Share the grammar too").check()
        assert get_accessibility_violations(page) == []
        page.get_by_role("button", name="Cancel").click()
        assert get_share_scopes() == []
        for include_grammar, expected_text in (False, "stays private"), (True, "whole text"):
            page.get_by_role("button", name="Share…").click()
            expect(page.get_by_label("Share the grammar too")).not_to_be_checked()
            page.get_by_label("Share the grammar too").set_checked(include_grammar)
            page.get_by_role("button", name="Get the link").click()
            expect(page.locator("#prompt-dialog")).to_contain_text(expected_text, timeout=60_000)
            page.get_by_role("button", name="Done").click()
            assert get_share_scopes() == [include_grammar]


def test_deleting_a_fit_keeps_its_shared_design(multi_user_server):
    photo = {"image": (PHOTOS / "rocket.jpg").read_bytes()}
    fit = get_success_json(
        multi_user_server.owner.post("/api/v1/fits", files=photo, data={"shapes": 2, "effort": "quick"})
    )
    design_id = wait_until(
        lambda: get_success_json(multi_user_server.owner.get(f"/api/v1/fits/{fit['id']}"))["design"]
    )
    share_id = post_json(multi_user_server.owner, "/shares", design=design_id)["id"]
    multi_user_server.owner.delete(f"/api/v1/fits/{fit['id']}").raise_for_status()
    assert multi_user_server.anonymous_client.get(f"/api/v1/shares/{share_id}.svg").status_code == 200


def test_every_published_version_is_served_until_its_grammar_is_deleted(multi_user_server):
    texts = [f"{DOTS.replace('0.6', lightness)} // pinned comment" for lightness in ("0.3", "0.5", "0.7")]
    grammar_id = upload_grammar(multi_user_server.owner, "pinned.ebnf", texts[0])["id"]
    post_json(multi_user_server.owner, "/drafts", grammar=grammar_id)
    pictures = {}
    for text in *texts, *texts:
        draft_update = {"text": text, "name": "pinned.ebnf", "revision": 1}
        get_success_json(multi_user_server.owner.put(f"/api/v1/drafts/{grammar_id}", json=draft_update))
        version = post_json(multi_user_server.owner, f"/drafts/{grammar_id}/grammar")["version"]
        url = f"/api/v1/grammars/{grammar_id}/picture.svg?seed=1&version={version}"
        pictures[url] = multi_user_server.owner.get(url).raise_for_status().content
    multi_user_server.owner.delete(f"/api/v1/drafts/{grammar_id}").raise_for_status()
    assert len(set(pictures.values())) == 3
    for url, picture in pictures.items():
        assert multi_user_server.owner.get(url).content == picture
        design = get_success_json(multi_user_server.owner.post("/api/v1/designs", files={"file": picture}))
        multi_user_server.owner.delete(f"/api/v1/designs/{design['id']}").raise_for_status()

    multi_user_server.owner.delete(f"/api/v1/grammars/{grammar_id}").raise_for_status()
    assert {multi_user_server.owner.get(url).status_code for url in pictures} == {404}
    assert not any(b"pinned comment" in path.read_bytes() for path in multi_user_server.log.parent.iterdir())
