"""The studio's parameters, locks, subtree picker, family tree and exports, in a browser."""

import re

from browser.page_objects import DISCS_GRAMMAR
from playwright.sync_api import expect


def get_disc_colours(svg):
    return re.findall(r'<circle[^>]* fill="([^"]+)"', svg)


def get_background_colour(svg):
    return re.search(r'<rect[^>]* fill="([^"]+)"', svg)[1]


def test_blog_header_is_edited_locked_branched_exported_and_imported(studio, page):
    studio.start_lineage()
    studio.click_and_wait("Blog header")
    headline_ids = studio.fill_and_wait("Headline", "Grown, not drawn")
    studio.get_button("Palette").click()
    locked_ids = studio.click_and_wait("Breed from design 3")
    assert locked_ids[0] == headline_ids[2]
    assert {get_background_colour(studio.get_svg(design_id)) for design_id in locked_ids} == {
        get_background_colour(studio.get_svg(headline_ids[2]))
    }

    studio.get_button("Family tree").click()
    assert studio.click_and_wait("Generation 3, branch 1") == headline_ids
    branch_ids = studio.click_and_wait("Breed from design 6")
    assert [generation["number"] for generation in studio.get_generations()] == [1, 2, 3, 4, 4]

    studio.get_button("View and export design 2").click()
    exported_svg = studio.download_file("Download SVG").decode()
    assert 'width="1600" height="640"' in exported_svg and "Grown, not drawn" in exported_svg

    page.goto("/library")
    studio.drop_file("header.svg", exported_svg, "image/svg+xml")
    assert studio.get_svg(studio.wait_for_studio()[0]) == studio.get_svg(branch_ids[1])
    expect(page.get_by_label("Headline")).to_have_value("Grown, not drawn")
    expect(studio.get_button("Blog header")).to_have_attribute("aria-pressed", "true")


def test_resampling_keeps_locked_traits_and_a_new_tab_restores_the_locks(studio, page):
    initial_ids = studio.start_lineage()
    studio.get_button("Palette").click()
    studio.get_button("Mark design 4").click()
    assert {get_background_colour(studio.get_svg(id)) for id in studio.click_and_wait("Surprise me")} == {
        get_background_colour(studio.get_svg(initial_ids[3]))
    }
    tab = page.context.new_page()
    tab.goto(page.url)
    expect(tab.get_by_role("button", name="Palette")).to_have_attribute("aria-pressed", "true")


def test_consecutive_parameter_edits_keep_the_designs_and_add_one_generation(studio, page):
    initial_ids = studio.start_lineage_from_text(DISCS_GRAMMAR)
    previews = [studio.fill_and_wait("Radius", radius) for radius in ("7", "8", "9")]
    assert len(studio.get_generations()) == 2
    assert studio.api.get(f"/designs/{previews[0][0]}").status_code == 404
    with studio.expect_new_generation():
        page.get_by_label("Edge").select_option("black")
    final_ids = studio.get_design_ids()
    assert studio.get_design(final_ids[0])["parameters"] == {"edge": "black", "radius": 9}
    assert [get_disc_colours(studio.get_svg(id)) for id in final_ids] == [
        get_disc_colours(studio.get_svg(id)) for id in initial_ids
    ]
    studio.click_and_wait("Undo")
    assert studio.click_and_wait("Undo") == initial_ids
    expect(page.get_by_label("Radius")).to_have_value("14")


def test_viewed_design_survives_later_parameter_edits(studio, page):
    studio.start_lineage_from_text(DISCS_GRAMMAR)
    viewed_id = studio.fill_and_wait("Radius", "7")[0]
    studio.get_button("View and export design 1").click()
    studio.get_button("Close").click()
    studio.fill_and_wait("Radius", "8")
    assert studio.get_design(viewed_id)["parameters"] == {"radius": 7}


def test_rejected_value_shows_a_field_error_and_blocks_no_other_field(studio, page):
    studio.start_lineage_from_text(DISCS_GRAMMAR)
    colours = page.get_by_label("Colours", exact=True)
    colours.fill("teal, blurple")
    colours.blur()
    expect(colours).to_have_accessible_description(re.compile("must be up to 64 colours"))
    with studio.expect_new_generation():
        page.get_by_label("Transparent").check()
    expect(colours).to_have_value("teal, blurple")

    studio.fill_and_wait("Colours", "teal")
    parameters = studio.get_design(studio.click_and_wait("Add to colours")[0])["parameters"]
    assert parameters == {"colours": ["#008080", "#1d3557"], "transparent": True}


def test_only_the_selected_subtree_is_resampled_by_pointer_and_keyboard(studio, page):
    parent_colours = get_disc_colours(studio.get_svg(studio.start_lineage_from_text(DISCS_GRAMMAR)[0]))

    def open_subtree_picker():
        studio.get_button("View and export design 1").click()
        studio.get_button("Regrow a part").click()
        expect(page.locator("#subtree-slider")).to_be_focused()

    def get_changed_disc_indexes():
        children = [get_disc_colours(studio.get_svg(id)) for id in studio.get_design_ids()[1:]]
        return {index for child in children for index in range(3) if child[index] != parent_colours[index]}

    open_subtree_picker()
    page.locator("#subtree-overlay").hover()
    expect(page.locator("#subtree-overlay .highlighted")).to_have_attribute("cx", "45")
    with studio.expect_new_generation():
        page.locator("#subtree-overlay").click()
    assert get_changed_disc_indexes() == {1}

    open_subtree_picker()
    with studio.expect_new_generation():
        for key in "ArrowRight", "ArrowRight", "Enter":
            page.keyboard.press(key)
    assert get_changed_disc_indexes() == {2}


def test_design_is_copied_as_css_data_uri_and_link(studio, page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    design_id = studio.start_lineage_from_text(DISCS_GRAMMAR)[0]
    studio.get_button("View and export design 1").click()

    def copy_export(label):
        studio.get_button(f"Copy {label}").click()
        expect(page.locator("#status")).to_contain_text(f"Copied the {label}")
        return page.evaluate("navigator.clipboard.readText()")

    assert copy_export("CSS").startswith('background: url("data:image/svg+xml,')
    assert copy_export("data URI").startswith("data:image/svg+xml,")
    page.goto(copy_export("link"))
    page.get_by_label("PNG width").fill("99999")
    studio.get_button("Download PNG").click()
    expect(page.locator("#errors .error")).to_be_visible()
    studio.get_button("Breed from this design").click()
    assert studio.wait_for_studio()[0] == design_id


def test_studio_page_embeds_its_svgs(studio, page):
    studio.start_lineage()
    studio.fill_and_wait("Headline", "</script><!--")
    design_ids, request_urls = studio.click_and_wait("Breed from design 3"), []
    page.on("request", lambda request: request_urls.append(request.url))
    page.reload()
    expect(page.locator("#grid img")).to_have_count(12)
    assert studio.get_design_ids() == design_ids
    assert request_urls and not [url for url in request_urls if "/designs/" in url]


def test_large_svgs_are_fetched_separately(studio, page):
    long_grammar = DISCS_GRAMMAR.replace("'</svg>'", "'<desc>' @for(i in 11000) 'ten chars.' '</desc></svg>'")
    studio.start_lineage_from_text(long_grammar)
    with page.expect_response("**/generations?*") as breed_call:
        studio.click_and_wait("Breed from design 3")
    assert breed_call.value.json()["pictures"] == {}
    assert len(page.reload().body()) < 100_000
    studio.wait_for_studio()
    assert page.locator(".tile img").evaluate_all("all => all.every((image) => image.naturalWidth > 0)")


def test_prefetch_request_equals_the_following_breed_request(studio, page):
    studio.start_lineage()
    studio.get_button("Palette").click()
    for point_at_design in (
        studio.get_button("Breed from design 3").hover,
        studio.get_button("Breed from design 5").focus,
    ):
        with page.expect_response("**/hints") as prefetch_call:
            point_at_design()
        assert prefetch_call.value.status == 204
    with page.expect_request("**/generations?*") as breed_call, studio.expect_new_generation():
        page.keyboard.press("Enter")
    assert breed_call.value.post_data_json == prefetch_call.value.request.post_data_json
    assert len(studio.get_generations()) == 2
