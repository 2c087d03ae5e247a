"""The preferences page, autopilot, remixing and similar designs, in a browser."""

from browser.page_objects import DISCS_GRAMMAR
from playwright.sync_api import expect
from support.accessibility import get_accessibility_violations
from support.server import PHOTOS


def test_preferences_page_shows_disables_and_deletes_the_model(studio, page, api):
    api.delete("/taste")
    studio.start_lineage_from_text(DISCS_GRAMMAR)
    studio.get_button("My taste").click()
    expect(page.locator("#errors")).to_contain_text("Pick a few designs")
    bred_ids = studio.click_and_wait("Breed from design 2")
    assert not set(studio.click_and_wait("My taste")) & set(bred_ids)

    page.goto("/library")
    page.get_by_role("link", name="Your taste").click()
    expect(page.locator("#preference-summary")).to_contain_text("From your last pick.")
    assert get_accessibility_violations(page) == []
    page.get_by_label("Learn from my picks").click()
    expect(page.locator("#preference-summary")).to_contain_text("It is turned off")
    studio.get_button("Erase what it has learned").click()
    studio.get_button("Erase").click()
    expect(page.locator("#preference-summary")).to_contain_text("Nothing yet")
    assert api.patch("/taste", json={"learning": True}).json()["picks"] == 0


def test_autopilot_towards_an_image_can_be_undone(studio, page):
    initial_ids = studio.start_lineage_from_text(DISCS_GRAMMAR)
    with studio.expect_new_generation(), page.expect_file_chooser() as chooser:
        studio.get_button("An image…").click()
        chooser.value.set_files(PHOTOS / "rocket.jpg")
    assert len(studio.get_design_ids()) == 12
    assert studio.click_and_wait("Undo") == initial_ids


def test_blend_is_previewed_and_saved(studio, page):
    original_id, *_ = studio.start_lineage_from_text(DISCS_GRAMMAR)
    studio.get_button("View and export design 1").click()
    page.get_by_role("link", name="Remix").click()
    page.get_by_text("Blend", exact=True).click()
    page.locator("#sources button").first.click()
    page.get_by_label("Share of the other design").fill("0.25")
    page.wait_for_selector("#result[src$='share=0.25']")
    preview_svg = page.request.get(page.get_attribute("#result", "src")).text()
    assert get_accessibility_violations(page) == []
    with page.expect_navigation():
        studio.get_button("Keep as a new design").click()
    kept_id = page.url.rpartition("/")[2]
    assert studio.get_svg(kept_id) == preview_svg != studio.get_svg(original_id)

    page.get_by_role("link", name="More like this").click()
    nearest_id = studio.api.get(f"/designs/{kept_id}/similar").json()["items"][0]["id"]
    expect(page.locator(".card-grid a").first).to_have_attribute("href", f"/designs/{nearest_id}")
    assert get_accessibility_violations(page) == []
