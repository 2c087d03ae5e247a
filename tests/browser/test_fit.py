"""Creating, controlling and downloading a fit, in a browser."""

import re
import sqlite3

import numpy as np
import pytest
from playwright.sync_api import expect
from support.images import COFFEE, compute_rmse, create_cutout, encode_image
from support.server import decode_rgba

LONG_WAIT = {"timeout": 150_000}  # the first fit may wait for the compiler


@pytest.fixture
def choose_file(page):
    def choose_file(name, content):
        page.goto("/fit")
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="Choose a photo").click()
        chooser.value.set_files({"name": name, "mimeType": "application/octet-stream", "buffer": content})

    return choose_file


def click_button(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def wait_for_state(page, title):
    expect(page.get_by_role("heading", name=title)).to_be_visible(**LONG_WAIT)


def download_file(page, name):
    with page.expect_download() as download:
        click_button(page, name)
    return download.value.path().read_bytes()


def test_photo_is_masked_fitted_compared_continued_and_bred(page, choose_file, server):
    choose_file("<b>cat.tif", encode_image(COFFEE, "TIFF"))  # a format that the browser cannot decode
    page.get_by_label("How many").fill("20")
    page.get_by_role("button", name="Paint where detail matters").press("Enter")
    for key in ["ArrowLeft"] * 9 + ["ArrowUp"] * 8 + ["Space", "Shift+ArrowDown", "Shift+ArrowRight"]:
        page.keyboard.press(key)
    click_button(page, "Redraw it")
    wait_for_state(page, "Done")
    expect(page.get_by_role("heading", name="<b>cat.tif")).to_be_visible()
    expect(page.get_by_role("img", name="The error has gone from")).to_be_visible()
    query = "select content from fit_files where name = 'focus' and fit_id = ?"
    [[mask]] = sqlite3.connect(server.log.with_name("svgarden.db")).execute(query, [page.url.split("/")[-1]])
    assert (decode_rgba(mask)[70, 80, 3], decode_rgba(mask)[170, 256, 3]) == (255, 0)
    svg = download_file(page, "SVG")
    expect(page.locator("#error")).to_have_text(f"{compute_rmse(svg):.2f}")

    page.get_by_role("slider").press("End")
    assert page.locator("#comparison").evaluate("frame => frame.style.getPropertyValue('--split')") == "100%"

    click_button(page, "Continue")
    expect(page.locator("#shapes")).to_have_text("40", **LONG_WAIT)
    wait_for_state(page, "Done")
    click_button(page, "Breed from it")
    expect(page).to_have_url(re.compile("/lineages/"), **LONG_WAIT)


def test_transparent_fit_is_paused_resumed_cancelled_and_deleted(page, choose_file):
    choose_file("oval.png", encode_image(create_cutout()))
    page.get_by_label("Keep it transparent").check()
    page.get_by_text("More options").click()
    page.get_by_label("Seconds to search").fill("15")
    click_button(page, "Redraw it")
    expect(page.get_by_alt_text("The photo redrawn in shapes")).to_be_visible(**LONG_WAIT)
    click_button(page, "Pause")
    wait_for_state(page, "Paused")
    page.reload()
    click_button(page, "Resume")
    wait_for_state(page, "Drawing…")
    click_button(page, "Cancel")
    wait_for_state(page, "Cancelled")
    assert decode_rgba(download_file(page, "PNG"))[0, 0, 3] == 0

    page.goto("/fit")
    click_button(page, "Delete oval.png")
    click_button(page, "Delete")
    expect(page.get_by_role("link", name="oval.png")).to_have_count(0)


def test_decoding_error_names_the_file(page, choose_file):
    choose_file("notes.png", b"not a picture")
    expect(page.get_by_role("alert")).to_contain_text("notes.png is damaged")


def test_animation_reveals_shapes_and_placeholder_approximates_the_photo(page, api):
    fit = api.post("/fits", data={"shapes": 20}, files={"image": encode_image(COFFEE)}).json()
    page.goto(f"/fit/{fit['id']}")
    wait_for_state(page, "Done")
    page.goto(f"/api/v1/fits/{fit['id']}/animation.svg")
    count_visible_shapes = """time => {
        for (const animation of document.getAnimations()) { animation.pause(); animation.currentTime = time; }
        const shapes = [...document.querySelectorAll("polygon")];
        return shapes.filter((shape) => getComputedStyle(shape).visibility == "visible").length;
    }"""
    assert 0 < page.evaluate(count_visible_shapes, 3000) < page.evaluate(count_visible_shapes, 4000) == 20

    page.goto(f"/api/v1/fits/{fit['id']}/placeholder.svg")
    screenshot = decode_rgba(page.screenshot(clip={"x": 0, "y": 0, "width": 96, "height": 64}))[..., :3]
    assert np.abs(screenshot - np.asarray(COFFEE)).mean() < 16
