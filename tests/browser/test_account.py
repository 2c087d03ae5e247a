"""Registration, sign-in, the account page and session expiry, in a browser."""

import re
import zipfile

import pytest
from playwright.sync_api import expect
from support.accessibility import get_accessibility_violations
from support.server import PHOTOS, Server
from support.users import DOTS, PASSWORD, MultiUserServer, create_draft, get_success_json

LONG_WAIT = {"timeout": 60_000}


def submit_credentials(page, name, button):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name=button).click()
    expect(page.get_by_role("link", name="Account")).to_be_visible(**LONG_WAIT)


def test_the_owner_joins_shares_a_design_and_invites_someone_who_breeds_from_it(browser, tmp_path):
    with Server(tmp_path, "--host", "0.0.0.0") as multi_user_server:
        owner, guest = (browser.new_context(base_url=multi_user_server.url).new_page() for _ in range(2))
        for page in owner, guest:
            page.set_default_timeout(LONG_WAIT["timeout"])
        owner.goto(
            re.search(r"/join#\S+", multi_user_server.log.read_text())[0].replace("#", "?next=/account#")
        )
        assert get_accessibility_violations(owner) == []
        submit_credentials(owner, "first", "Join")
        owner.get_by_label("What it is for").fill("<b>script</b>")
        owner.get_by_role("button", name="Make a token").click()
        expect(owner.locator("#prompt-dialog")).to_be_visible(**LONG_WAIT)
        auth_headers = {"Authorization": f"Bearer {owner.locator('#prompt-dialog input').input_value()}"}
        lineage = get_success_json(
            multi_user_server.api.post("/lineages", json={"grammar": "geometric"}, headers=auth_headers)
        )

        owner.goto(f"/designs/{lineage['generation']['designs'][0]['id']}")
        owner.get_by_role("button", name="Share…").click()
        expect(owner.locator("#prompt-dialog")).to_be_visible(**LONG_WAIT)
        share_url = owner.locator("#prompt-dialog input").input_value()
        guest.goto(share_url)
        expect(guest.get_by_role("link", name="Sign in to breed")).to_be_visible()
        assert guest.locator("main img").evaluate("image => image.naturalWidth") == 1600
        assert get_accessibility_violations(guest) == []

        owner.goto("/account")
        expect(owner.get_by_text("<b>script</b>")).to_be_visible()
        assert get_accessibility_violations(owner) == []
        owner.get_by_role("button", name="Invite someone").click()
        expect(owner.locator("#prompt-dialog")).to_be_visible(**LONG_WAIT)
        guest.goto(owner.locator("#prompt-dialog input").input_value().replace("#", "?next=/account#"))
        submit_credentials(guest, "second", "Join")
        guest.get_by_role("button", name="Sign out").click()
        guest.wait_for_url("**/sign-in")
        guest.goto(share_url)
        guest.get_by_role("link", name="Sign in to breed").click()
        submit_credentials(guest, "second", "Sign in")
        guest.get_by_role("button", name="Breed from this design").click()
        guest.wait_for_url("**/lineages/*")


@pytest.fixture(scope="module")
def multi_user_server(tmp_path_factory):
    with MultiUserServer(tmp_path_factory.mktemp("site"), workers=1) as started_server:
        yield started_server


@pytest.fixture
def owner_page(browser, multi_user_server):
    """A page with its own session of the owner. A script error fails the test."""
    with browser.new_context(base_url=multi_user_server.url) as context:
        context.set_default_timeout(LONG_WAIT["timeout"])
        assert context.request.post("/api/v1/session", data={"name": "first", "password": PASSWORD}).ok
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert not errors


def count_items(multi_user_server, collection):
    return len(get_success_json(multi_user_server.owner.get(f"/api/v1/{collection}"))["items"])


def record_writes(page):
    """A list that receives the URL of each later request that is not a GET."""
    urls = []
    page.on("request", lambda request: request.method == "GET" or urls.append(request.url))
    return urls


def sign_in_from_notice(page, expected_path):
    link = page.locator("#session-notice").get_by_role("link", name="Sign in")
    expect(link).to_have_attribute("href", f"/sign-in?next={expected_path.replace('/', '%2F')}", **LONG_WAIT)
    expect(page.locator("body")).not_to_contain_text(re.compile("Bearer TOKEN|cannot be reached"))
    link.click()
    page.locator("#sign-in-dialog").get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.locator("#session-notice")).to_have_count(0, **LONG_WAIT)


def test_a_reset_link_shows_a_reset_form_and_a_used_link_shows_none(multi_user_server, owner_page):
    page = owner_page
    multi_user_server.invite_user("forgetful")
    link = (
        "/join#"
        + get_success_json(multi_user_server.owner.post("/api/v1/invitations", json={"user": "forgetful"}))[
            "secret"
        ]
    )
    page.goto(link)
    expect(page.get_by_role("heading", name="Reset your password")).to_be_visible(**LONG_WAIT)
    expect(page.get_by_label("Name")).to_have_value("forgetful")
    expect(page.get_by_label("Name")).not_to_be_editable()
    assert get_accessibility_violations(page) == []
    page.get_by_label("New password").fill("a replacement password")
    write_urls = record_writes(page)
    page.get_by_role("button", name="Set the password").dblclick()
    page.wait_for_url(f"{multi_user_server.url}/")
    assert len(write_urls) == 1
    page.goto(link)
    expect(page.get_by_text("This link has been used")).to_be_visible(**LONG_WAIT)
    expect(page.locator("#sign-in-form input")).to_have_count(0)


@pytest.mark.parametrize(
    ("collection", "label"), [("tokens", "Make a token"), ("invitations", "Invite someone")]
)
def test_repeated_activation_creates_one_secret_and_cancel_revokes_it(
    multi_user_server, owner_page, collection, label
):
    page, initial_count = owner_page, count_items(multi_user_server, collection)
    page.goto("/account")
    page.get_by_label("What it is for").fill("script")
    button, dialog, write_urls = (
        page.get_by_role("button", name=label),
        page.locator("#prompt-dialog"),
        record_writes(page),
    )
    button.dblclick()
    dialog.get_by_role("button", name="Cancel").click()
    expect(page.locator("#status")).to_contain_text("is revoked", **LONG_WAIT)
    assert (len(write_urls), count_items(multi_user_server, collection)) == (2, initial_count)

    button.evaluate("button => { button.click(); button.click(); }")
    expect(dialog).to_be_visible(**LONG_WAIT)
    page.keyboard.press("Enter")
    with page.expect_navigation():
        dialog.get_by_role("button", name="Done").click()
    assert (len(write_urls), count_items(multi_user_server, collection)) == (3, initial_count + 1)


def test_the_password_form_reports_that_tokens_stay_valid_and_can_revoke_them(multi_user_server, owner_page):
    page, user = owner_page, multi_user_server.invite_user("careful")
    token = get_success_json(user.post("/api/v1/tokens", json={"name": "script"}))
    page.request.post("/api/v1/session", data={"name": "careful", "password": PASSWORD})
    page.goto("/account")
    write_urls = record_writes(page)
    for revoke, expected_text, expected_status in (False, "stay valid", 200), (True, "are revoked", 401):
        page.get_by_label("Present password").fill(PASSWORD)
        page.get_by_label("New password").fill(PASSWORD)
        page.get_by_label("Also revoke").set_checked(revoke)
        page.get_by_role("button", name="Change it").dblclick()
        expect(page.locator("#status")).to_contain_text(f"tokens {expected_text}", **LONG_WAIT)
        response = multi_user_server.api.get(
            "/session", headers={"Authorization": f"Bearer {token['secret']}"}
        )
        assert response.status_code == expected_status
    assert len(write_urls) == 2


def test_text_typed_after_the_session_expires_is_saved_after_sign_in(multi_user_server, owner_page):
    page = owner_page
    draft_id = create_draft(multi_user_server.owner, "dots.ebnf", DOTS)
    page.goto(f"/workbench/{draft_id}", wait_until="networkidle")
    page.context.clear_cookies()
    page.locator("textarea").first.fill(f"{DOTS} // unsaved")
    sign_in_from_notice(page, f"/workbench/{draft_id}")
    expect(page.locator("#save-status")).to_have_text("Saved", **LONG_WAIT)
    expect(page.locator("#grammar-error")).to_be_empty()
    assert get_success_json(multi_user_server.owner.get(f"/api/v1/drafts/{draft_id}"))["text"].endswith(
        "// unsaved"
    )


def test_polling_reports_an_expired_session_and_resumes_after_sign_in(multi_user_server, owner_page):
    page, photo = owner_page, {"image": (PHOTOS / "rocket.jpg").read_bytes()}
    fit_id = get_success_json(
        multi_user_server.owner.post("/api/v1/fits", files=photo, data={"shapes": 2000})
    )["id"]
    get_success_json(multi_user_server.owner.post(f"/api/v1/fits/{fit_id}/pause"))
    page.goto(f"/fit/{fit_id}")
    page.context.clear_cookies()
    expect(page.locator("#session-notice")).to_be_visible(**LONG_WAIT)
    get_success_json(multi_user_server.owner.post(f"/api/v1/fits/{fit_id}/cancel"))
    sign_in_from_notice(page, f"/fit/{fit_id}")
    expect(page.locator("#state")).to_have_text("Cancelled", **LONG_WAIT)


def test_a_form_keeps_its_input_and_a_download_continues_after_sign_in(multi_user_server, owner_page):
    page, initial_count = owner_page, count_items(multi_user_server, "tokens")
    page.goto("/account")
    page.context.clear_cookies()
    page.get_by_label("What it is for").fill("typed before sign-in")
    page.get_by_role("button", name="Make a token").click()
    expect(page.locator("#session-notice")).to_be_visible(**LONG_WAIT)
    assert get_accessibility_violations(page) == []
    with page.expect_download() as download:
        page.get_by_role("link", name="Download everything").click()
        sign_in_from_notice(page, "/account")
    assert "index.json" in zipfile.ZipFile(download.value.path()).namelist()
    expect(page.get_by_label("What it is for")).to_have_value("typed before sign-in")
    assert count_items(multi_user_server, "tokens") == initial_count


def test_an_image_reports_an_expired_session_and_loads_after_sign_in_in_another_tab(owner_page):
    page = owner_page
    page.goto("/account")
    page.context.clear_cookies()
    logo = page.locator(".brand img")
    logo.evaluate("image => { image.src = '/api/v1/grammars/geometric/picture.svg?seed=1'; }")
    expect(page.locator("#session-notice")).to_be_visible(**LONG_WAIT)
    page.request.post("/api/v1/session", data={"name": "first", "password": PASSWORD})
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(page.locator("#session-notice")).to_have_count(0, **LONG_WAIT)
    expect(logo).not_to_have_js_property("naturalWidth", 0, **LONG_WAIT)


@pytest.mark.parametrize("label", ["Sign out", "Delete my account"])
def test_leaving_clears_browser_storage_without_clear_site_data(multi_user_server, owner_page, label):
    page = owner_page
    multi_user_server.invite_user(label)
    page.request.post("/api/v1/session", data={"name": label, "password": PASSWORD})
    page.goto("/account")
    page.evaluate("localStorage.draft = sessionStorage.lineage = 'private'")
    # Without the header, as over plain HTTP, where browsers ignore it.
    page.route("**/api/v1/**", lambda route: route.fulfill(status=route.fetch().status))
    page.get_by_label("Password", exact=True).last.fill(PASSWORD)
    page.get_by_role("button", name=label).click()
    if label == "Delete my account":
        page.locator("#prompt-dialog").get_by_role("button", name="Delete").click()
    page.wait_for_url("**/sign-in*")
    assert page.evaluate("localStorage.length + sessionStorage.length") == 0


@pytest.mark.parametrize("width", [320, 1360])
def test_a_server_without_sign_in_links_to_the_account_and_the_api(page, width):
    page.set_viewport_size({"width": width, "height": 700})
    page.goto("/library")
    page.evaluate("document.fonts.ready")
    link = page.get_by_role("link", name="Account")
    expect(link).to_be_in_viewport(ratio=1)
    link.click()
    expect(page.get_by_role("link", name="See the API")).to_have_attribute("href", "/docs")
