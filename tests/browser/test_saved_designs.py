"""Favourites, renaming, deletion and pagination of saved designs."""

import re

from browser.page_objects import DISCS_GRAMMAR
from playwright.sync_api import expect


def rename_resource(studio, button, name):
    studio.get_button(button).first.click()
    studio.page.locator("#prompt-dialog input").fill(name)
    studio.page.keyboard.press("Enter")


def test_favourite_survives_confirmed_deletion_of_its_lineage(studio, page):
    kept_id, unstarred_id, *_ = studio.start_lineage_from_text(DISCS_GRAMMAR)
    studio.get_button("Favourite design 1").click()
    expect(studio.get_button("Favourite design 1")).to_have_attribute("aria-pressed", "true")
    rename_resource(studio, "Rename this lineage", '<b>"Spring"</b>')
    expect(page.locator("#lineage-name")).to_have_text('<b>"Spring"</b>')

    page.goto("/library")
    delete_button = studio.get_button('Delete <b>"Spring"</b>')
    delete_button.click()
    page.keyboard.press("Enter")
    assert studio.api.get(f"/designs/{unstarred_id}").status_code == 200
    delete_button.click()
    with page.expect_navigation():
        studio.get_button("Delete").click()
    assert studio.api.get(f"/designs/{unstarred_id}").status_code == 404

    page.get_by_role("link", name="Favourites").click()
    expect(page.locator(f'a[href="/designs/{kept_id}"]')).to_be_visible()


def test_a_design_is_renamed_and_deleted_from_its_preview(studio, page):
    first_ids = studio.start_lineage_from_text(DISCS_GRAMMAR)
    studio.get_button("View and export design 3").click()
    rename_resource(studio, "Rename", "Three discs")
    expect(page.locator("#design-name")).to_have_text("Three discs")
    studio.get_button("Delete").click()
    page.locator("#prompt-dialog").get_by_role("button", name="Delete").click()
    expect(page.locator(".tile")).to_have_count(11)
    assert studio.get_design_ids() == first_ids[:2] + first_ids[3:]
    page.goto(f"/designs/{first_ids[2]}")
    expect(page.get_by_role("main")).to_contain_text("There is no design")


def test_a_grammar_is_renamed_and_deleted(studio, page):
    studio.api.post("/grammars", files={"file": ("before.ebnf", DISCS_GRAMMAR)})
    page.goto("/library?shelf=grammars")
    rename_resource(studio, "Rename before", "a/b")
    expect(page.locator("#prompt-dialog")).to_contain_text("no slash")
    page.locator("#prompt-dialog input").fill("after 1.2")
    with page.expect_navigation():  # the new page shows its buttons before its script has run
        studio.get_button("Save").click()
    studio.get_button("Delete after 1.2").click()
    with page.expect_navigation():
        studio.get_button("Delete").click()
    names = {grammar["name"] for grammar in studio.api.get("/grammars").json()["items"]}
    assert names.isdisjoint({"before", "after 1.2"})


def test_saved_designs_are_paginated(server, api):
    grammar = api.post("/grammars", files={"file": ("discs.ebnf", DISCS_GRAMMAR)}).json()["id"]
    designs = api.post("/lineages", json={"grammar": grammar, "count": 48}).json()["generation"]["designs"]
    pages = [server.client.get(f"/library?shelf=designs&page={number}").text for number in (1, 2)]
    first_ids, second_ids = (set(re.findall(r'href="/designs/(\w+)"', html)) for html in pages)
    assert len(first_ids) == 36 and first_ids.isdisjoint(second_ids)
    assert {design["id"] for design in designs} <= first_ids | second_ids
