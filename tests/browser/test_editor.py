"""The grammar editor and the inspector, in a browser."""

import json

import pytest
from playwright.sync_api import expect
from support.accessibility import get_accessibility_violations
from support.server import Server

DOTS = """picture : '<svg viewBox="0 0 90 30">' glow @dot(15) @dot(45) bar '</svg>';
dot(x)  : '<circle cx="' x '" cy="15" r="' size '" fill="teal"/>';
size    : 5..14;
bar     : '<rect x="70" width="9" height="30" fill="url(#g)"/>';
glow    : '<linearGradient id="g" spreadMethod="' spread '"><stop stop-color="red"/></linearGradient>';
spread  : 'pad' | 'repeat' | 'reflect';
"""
TRACERY_BOT = {
    "origin": "Hello",
    "art": "Look {svg <svg><circle r='#r#'/><script>x</script></svg>}",
    "r": [4, 5, 6],
}


def wait_for_samples(page):
    page.wait_for_selector(".sample[aria-busy=false]")
    page.wait_for_selector(".sample[aria-busy=true]", state="detached")


def open_draft(page, text, url=""):
    page.goto(f"{url}/workbench")
    page.get_by_label("Paste a grammar").fill(text)
    page.get_by_role("button", name="Start editing").click()
    wait_for_samples(page)
    return page.get_by_label("Grammar text")


def append_text(editor, text):
    editor.press("Control+End")
    editor.press_sequentially(text)


def get_highlighted(page):
    return page.locator("#highlight-layer .highlighted")


def get_tree_row(page, text):
    return page.get_by_role("treeitem").filter(has_text=text).first


def test_grammar_error_is_marked_samples_are_kept_and_undo_clears_it(page):
    editor = open_draft(page, DOTS)
    append_text(editor, appended_text := "x : '😀' sizes;")
    expect(page.locator("#grammar-error")).to_contain_text("Line 7, column 9")
    expect(page.locator("#grammar-error")).to_contain_text("Did you mean 'size'?")
    expect(page.locator("#error-marker mark")).to_have_text("sizes")
    expect(page.locator(".sample img")).to_have_count(9)
    assert get_accessibility_violations(page) == []
    for _ in appended_text:  # on a slow machine, each keystroke may be a separate undo step
        if editor.input_value() != DOTS:
            editor.press("Control+z")
    expect(editor).to_have_value(DOTS)
    expect(page.locator("#grammar-error")).to_be_empty()
    editor.press("Control+Shift+z")
    expect(editor).not_to_have_value(DOTS)


def test_text_typed_immediately_after_load_can_be_undone(page):
    page.add_init_script("Object.defineProperty(Event.prototype, 'timeStamp', { value: 100 })")
    append_text(editor := open_draft(page, DOTS), "// early")
    editor.press("Control+z")
    expect(editor).to_have_value(DOTS)


def test_unsaved_text_survives_a_reload(page, api):
    editor = open_draft(page, f"{DOTS}// reload")
    page.route("**/api/v1/drafts/*", lambda route: route.abort())
    append_text(editor, "ed")
    expect(page.locator("#save-status")).to_contain_text("Not saved")
    page.goto("about:blank")
    page.unroute("**/api/v1/drafts/*")
    page.go_back()
    expect(editor).to_have_value(f"{DOTS}// reloaded")
    assert api.get(f"/drafts/{page.url.rpartition('/')[2]}").json()["text"].endswith("reloaded")


def test_conflicting_save_from_another_tab_can_be_restored(page, api, studio):
    editor = open_draft(page, f"{DOTS}// tabs")
    api.put(f"/drafts/{page.url.rpartition('/')[2]}", json={"text": "a : 'theirs';", "revision": 1})
    append_text(editor, "!")
    expect(page.locator("#status")).to_contain_text("another tab")
    studio.get_button("Versions").click()
    expect(page.get_by_label("Text of this version")).to_have_value("a : 'theirs';")
    assert get_accessibility_violations(page) == []
    studio.get_button("Restore this version").click()
    expect(page.locator(".sample .sample-text").first).to_have_text("theirs")
    studio.get_button("Undo").click()
    expect(editor).to_have_value(f"{DOTS}// tabs!")


def test_tracery_grammar_gets_a_start_suggestion_and_is_converted_and_bred(page, studio):
    editor = open_draft(page, json.dumps(TRACERY_BOT))
    expect(page.locator(".sample .sample-text").first).to_have_text("Hello")
    studio.get_button("Start from art").click()
    expect(page.locator("#samples p").first).to_have_text("Look")
    expect(page.locator("#picture-warnings")).to_contain_text("script")
    studio.get_button("Convert to EBNF").click()
    expect(page.get_by_label("File name")).to_have_value("Untitled.ebnf")
    assert studio.download_file("Download the text").decode() == editor.input_value()
    studio.get_button("Parameters").click()
    page.get_by_label("width").fill("-4")
    expect(page.locator("#parameters")).to_contain_text("'width' must be")
    page.get_by_label("width").fill("321")
    studio.get_button("Breed this").click()
    assert studio.get_design(studio.wait_for_studio()[0])["width"] == 321


def test_sample_timeout_does_not_affect_other_samples(page, tmp_path):
    slow_expression = "@for(i in 400000) @(len(contours(land, [0, 0, 99, 99], [0.5], 3)))"
    text = f"""a : '<circle r="' 1..9 '"/>'^75 | ({slow_expression})^25; land(x, y) = noise(x, y);"""
    with Server(tmp_path, sample_seconds=2, max_steps=10**10, workers=2) as server:
        open_draft(page, text, server.url)
        expect(page.locator(".sample .sample-error").first).to_contain_text("takes too long")
        assert page.locator(".sample img").count() >= 5


def test_invalid_dropped_grammar_opens_in_the_editor_at_the_error(page, studio):
    page.goto("/")
    studio.drop_file("slip.ebnf", "a : b;\r\nb : 'x' cc;\r\n")
    studio.get_button("Fix it in the workbench").click()
    expect(page.get_by_label("Grammar text")).to_be_focused()
    assert page.evaluate("(({ value, selectionStart }) => value.slice(selectionStart))(text)") == "cc;\n"


def test_style_is_forked_from_its_card(page, studio):
    page.goto("/library?shelf=grammars")
    page.get_by_role("link", name="Workbench").click()
    expect(studio.get_button("triangles")).to_be_visible()
    assert get_accessibility_violations(page) == []
    page.goto("/")
    studio.get_button("Edit the grammar of geometric").click()
    expect(page.locator(".sample img")).to_have_count(9)


@pytest.fixture
def inspector_page(page, api):
    design = api.post("/inspections/design", json={"source": {"text": DOTS}, "codons": [92, 1, 2]}).json()
    page.goto(f"/designs/{design['id']}")
    page.get_by_role("link", name="Inspect").click()
    expect(get_tree_row(page, "92 mod 3")).to_contain_text('92 mod 3 = 2, "reflect"')


def test_nodes_highlight_their_elements_by_pointer_and_keyboard(page, inspector_page):
    get_tree_row(page, "2 mod 10").hover()
    expect(get_highlighted(page)).to_have_attribute("cx", "45")
    get_tree_row(page, "92 mod 3").hover()
    expect(get_highlighted(page)).to_have_attribute("x", "70")
    page.mouse.move(0, 0)
    expect(get_highlighted(page)).to_have_count(0)
    for _ in range(5):
        page.get_by_role("tree").press("ArrowDown")
    expect(get_highlighted(page)).to_have_attribute("cx", "15")
    assert get_accessibility_violations(page) == []
    page.locator("#highlight-layer").click()
    expect(page.locator("#selection-description")).to_contain_text('dot: <circle cx="45"')


def test_codon_edit_rerenders_and_can_be_downloaded_undone_and_bred(page, studio, inspector_page):
    studio.get_button("Codons").click()
    get_tree_row(page, "1 mod 10").click()
    page.get_by_label("Codon", exact=True).fill("19")
    expect(page.locator("#highlight-layer circle").first).to_have_attribute("r", "14")
    assert b"<codons>92,19,2</codons>" in studio.download_file("Download SVG")
    studio.get_button("Undo edit").click()
    expect(page.locator("#highlight-layer circle").first).to_have_attribute("r", "6")
    page.get_by_label("Remainder").press("ArrowRight")
    expect(page.locator("#highlight-layer circle").first).to_have_attribute("r", "7")
    studio.get_button("Breed this design").click()
    assert studio.get_design(studio.wait_for_studio()[0])["codons"] == [92, 2, 2]


def test_large_tree_renders_only_visible_rows(page):
    open_draft(
        page,
        """a : '<svg viewBox="0 0 99 99">' dot{2000} '</svg>'; dot : '<circle r="1" cx="' 0..99 '"/>';""",
    )
    page.get_by_role("button", name="Inspect sample 1").click()
    expect(page.locator("#node-count")).to_have_text("2,000 codons")
    page.get_by_role("tree").press("End")
    expect(get_highlighted(page)).to_have_attribute("data-element", "2000")
    assert page.get_by_role("treeitem").count() < 60
