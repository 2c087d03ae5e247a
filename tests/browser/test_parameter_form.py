"""The studio and the editor both offer a working field for each parameter type."""

from playwright.sync_api import expect

GRAMMAR = """
@param disc_count : int 1..9 = 3 'How many';
@param scale : number 0..2 = 1 'How large';
@param glow : flag = true 'Whether it glows';
@param note : text = 'hello' 'A note';
@param edge : 'none' | 'black' = 'none' 'The outline';
@param tint : colour = '#336699' 'The fill';
picture : `<svg viewBox="0 0 90 30"><circle cx="{0..90}" cy="{0..30}" r="9" fill="{tint}"/></svg>`;
"""
TYPED_VALUES = {"disc_count": "7", "scale": "0.5", "note": "bye", "tint": "#ff0000", "colours": "teal"}
EXPECTED_PARAMETERS = {
    "colours": ["#008080"],
    "disc_count": 7,
    "edge": "black",
    "glow": False,
    "note": "bye",
    "scale": 0.5,
    "tint": "#ff0000",
}


def get_input(page, name):
    return page.locator(f"#parameters [name={name}]")


def set_every_parameter(page):
    for name, text in TYPED_VALUES.items():
        get_input(page, name).fill(text)
    get_input(page, "glow").uncheck()
    get_input(page, "edge").select_option("black")


def test_studio_shows_defaults_and_submits_every_type(studio, page):
    studio.start_lineage_from_text(GRAMMAR)
    expect(page.get_by_label("Disc count")).to_have_value("3")
    expect(get_input(page, "tint")).to_have_attribute("type", "color")
    set_every_parameter(page)
    studio.get_button("View and export design 1").click()  # submits pending changes before it opens
    expect(page.locator("#preview")).to_be_visible()
    assert studio.get_design(studio.get_design_ids()[0])["parameters"] == EXPECTED_PARAMETERS


def test_editor_shows_defaults_as_placeholders_and_submits_every_type(studio, page, api):
    draft = api.post("/drafts", json={"source": {"text": GRAMMAR}}).raise_for_status().json()
    page.goto(f"/workbench/{draft['id']}")
    page.wait_for_selector(".sample img")
    studio.get_button("Parameters").click()
    expect(page.get_by_label("disc_count")).to_have_value("")
    expect(page.get_by_label("disc_count")).to_have_attribute("placeholder", "3")
    set_every_parameter(page)
    studio.get_button("Breed this").click()
    assert studio.get_design(studio.wait_for_studio()[0])["parameters"] == EXPECTED_PARAMETERS
