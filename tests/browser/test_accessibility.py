"""Pages and dialogs have no serious axe-core violations."""

from browser.page_objects import DISCS_GRAMMAR
from playwright.sync_api import expect
from support.accessibility import get_accessibility_violations


def test_pages_have_no_accessibility_violations(studio, page):
    design_id = studio.start_lineage_from_text(DISCS_GRAMMAR)[0]
    for path in "/", "/library", "/library?shelf=designs&page=999", f"/designs/{design_id}", "/lost":
        page.goto(path)
        assert get_accessibility_violations(page) == [], path


def test_studio_is_accessible_with_marks_locks_warnings_and_errors(studio, page):
    studio.start_lineage_from_text(
        DISCS_GRAMMAR.replace("disc(x) :", "@motif disc(x) :") + "spare : 'x'; idle : 'y';"
    )
    studio.click_and_wait("Add to colours")
    studio.get_button("Motif").click()
    studio.get_button("Mark design 2").click()
    studio.drop_file("broken.ebnf", "picture : missing;")
    expect(page.locator("#errors pre")).to_be_visible()
    assert get_accessibility_violations(page) == []
    page.locator("#show-panel").dispatch_event("click")
    assert get_accessibility_violations(page) == []


def test_dialogs_have_no_accessibility_violations(studio, page):
    studio.start_lineage_from_text(DISCS_GRAMMAR)
    studio.click_and_wait("Breed from design 1")
    studio.get_button("Family tree").click()
    expect(page.locator("#family-tree")).to_be_visible()
    assert get_accessibility_violations(page) == []
    page.keyboard.press("Escape")
    studio.get_button("View and export design 1").click()
    studio.get_button("Regrow a part").click()
    expect(page.locator("#subtree-slider")).to_be_visible()
    assert get_accessibility_violations(page) == []
    studio.get_button("Delete").click()
    assert get_accessibility_violations(page) == []


def test_missing_alt_text_is_reported_as_a_violation(page):
    page.goto("/lost")
    page.locator(".brand img").evaluate("image => image.removeAttribute('alt')")
    assert any("image-alt" in violation for violation in get_accessibility_violations(page))
