"""Choosing a style, breeding, and uploading a grammar, in a browser."""

import json

from browser.page_objects import DISCS_GRAMMAR
from playwright.sync_api import expect
from support.server import decode_rgba


def test_breed_cross_undo_and_download(studio, page):
    page.goto("/")
    styles = page.get_by_role("region", name="Styles").locator(".card-title").all_inner_texts()
    assert (styles[0], styles[-1]) == ("geometric", "full-svg")
    studio.get_button("geometric").click()
    initial_ids = studio.wait_for_studio()
    assert len(set(initial_ids)) == 12
    for tile in page.locator(".picture").all():
        expect(tile).to_be_in_viewport(ratio=0.99)

    offspring_ids = studio.click_and_wait("Breed from design 5")
    assert offspring_ids[0] == initial_ids[4] and set(offspring_ids[1:]).isdisjoint(initial_ids)
    expect(page.locator(".badge:visible")).to_have_count(1)

    studio.get_button("Mark design 3").click()
    studio.get_button("Mark or unmark design 8").click()
    assert studio.click_and_wait("Cross 2 designs")[:2] == [offspring_ids[2], offspring_ids[7]]
    expect(page.locator(".badge:visible")).to_have_count(2)
    assert studio.click_and_wait("Undo") == offspring_ids

    studio.get_button("View and export design 2").click()
    assert studio.download_file("Download SVG") == studio.api.get(f"/designs/{offspring_ids[1]}.svg").content
    page.get_by_label("PNG width").fill("320")
    assert decode_rgba(studio.download_file("Download PNG")).shape[:2] == (180, 320)


def test_double_click_creates_one_generation_with_embedded_svgs(studio, page):
    studio.start_lineage_from_text(DISCS_GRAMMAR)
    request_methods = []
    page.on("request", lambda request: "/api/" in request.url and request_methods.append(request.method))
    with studio.expect_new_generation():
        studio.get_button("Breed from design 2").dblclick()
    # The second click of a slow double click comes after the new generation.
    page.locator(".picture").nth(1).dispatch_event("click", {"detail": 2})
    studio.get_button("Family tree").click()
    expect(page.locator(".generation-node")).to_have_count(2)
    assert request_methods[0] == "POST" and request_methods.count("POST") == 1 and len(request_methods) < 5


def test_reload_keeps_generation_marks_strength_and_unsent_values(studio, page):
    studio.start_lineage_from_text(DISCS_GRAMMAR)
    bred_ids = studio.click_and_wait("Breed from design 2")
    page.get_by_label("Mutation strength").fill("0.8")
    studio.get_button("Mark design 4").click()
    page.reload()
    assert studio.wait_for_studio() == bred_ids and len(studio.get_generations()) == 2

    page.get_by_label("Radius").fill("9")
    page.reload()
    expect(page.locator("#generation")).to_have_text("Generation 3")
    assert studio.get_design(studio.get_design_ids()[0])["parameters"] == {"radius": 9}
    expect(page.get_by_label("Mutation strength")).to_have_value("0.8")
    expect(studio.get_button("Mark design 4")).to_have_attribute("aria-pressed", "true")


def test_breed_cross_and_undo_by_keyboard(studio, page):
    initial_ids = studio.start_lineage_from_text(DISCS_GRAMMAR)
    studio.get_button("Family tree").focus()

    def press_keys(*names):
        with studio.expect_new_generation():
            for name in names:
                page.keyboard.press(name)
        return studio.get_design_ids()

    offspring_ids = press_keys("Tab", "ArrowRight", "Enter")
    assert offspring_ids[0] == initial_ids[1]
    assert press_keys("m", "ArrowRight", "m", "c")[:2] == offspring_ids[1:3]
    assert press_keys("Control+z") == offspring_ids
    studio.get_button("Family tree").press("Enter")
    expect(page.locator(".generation-node[aria-current=true]")).to_be_focused()
    assert press_keys("ArrowLeft", "Enter") == initial_ids


def test_invalid_grammar_shows_its_line_and_can_be_uploaded_again(studio, page):
    page.goto("/library")

    def upload_grammar(text):
        with page.expect_file_chooser() as chooser:
            studio.get_button("Open a grammar or SVG").click()
        chooser.value.set_files({"name": "mine.ebnf", "mimeType": "", "buffer": text.encode()})

    upload_grammar(DISCS_GRAMMAR.replace("overlay '</svg>'", "overlya '</svg>'"))
    for expected in "line 5", "overlya '</svg>'", "Did you mean 'overlay'?":
        expect(page.locator("#errors")).to_contain_text(expected)
    upload_grammar(DISCS_GRAMMAR + "spare : 'x';")
    assert len(studio.wait_for_studio()) == 12
    expect(page.locator("#picture-warnings")).to_contain_text("spare")


def test_dropped_grammar_shows_captions_and_warnings_as_text(studio, page):
    svg = '<svg viewBox="0 0 9 9"><script>1</script><circle cx="#n#" cy="#n#" r="3"/></svg>'
    page.goto("/library")
    studio.drop_file("<i>.json", json.dumps({"origin": f"Dot & co {{svg {svg}}}", "n": list("1234567")}))
    studio.wait_for_studio()
    expect(page.locator("#lineage-name")).to_have_text("<i>")
    expect(page.locator(".tile .caption").first).to_have_text("Dot & co")
    expect(page.locator("#picture-warnings")).to_contain_text("script")


def test_network_error_is_shown_and_keeps_unsent_values(studio, page):
    initial_ids = studio.start_lineage_from_text(DISCS_GRAMMAR)
    page.context.set_offline(True)
    page.get_by_label("Headline").fill("Still here")
    studio.get_button("Breed from design 1").click()
    expect(page.locator("#errors")).to_contain_text("cannot be reached")
    expect(page.locator("#grid")).to_have_attribute("aria-busy", "false")
    assert studio.get_design_ids() == initial_ids

    page.context.set_offline(False)
    studio.get_button("Breed from design 1").click()
    expect(page.locator("#generation")).to_have_text("Generation 3")
    assert studio.get_design(studio.get_design_ids()[5])["parameters"] == {"headline": "Still here"}
    expect(page.locator("#errors")).to_be_empty()
