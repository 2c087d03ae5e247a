"""The tutorial's demos, in a browser."""

from playwright.sync_api import expect
from support.accessibility import get_accessibility_violations
from support.server import PHOTOS


def test_sliders_control_codon_origins(studio, page):
    page.goto("/")
    page.get_by_role("link", name="Learn").click()
    expect(page.locator("#children .gradient")).to_have_count(6)
    page.get_by_label("Crossover probability").press("Home")
    page.get_by_label("Mutation probability").press("Home")
    expect(page.locator("#children [data-origin=mother]")).to_have_count(48)
    page.get_by_label("Mutation probability").press("End")
    expect(page.locator("#children [data-origin=mutation]")).to_have_count(48)
    page.get_by_role("button", name="Father").press("Enter")
    expect(page.locator("#codon-rows [data-origin=father]")).to_have_count(8)


def test_search_demos_stream_and_the_page_is_accessible(studio, page):
    page.goto("/how")
    knapsack, ant = page.locator("#knapsack"), page.locator("#ant")
    knapsack.get_by_label("Selection").select_option("sus")
    knapsack.get_by_label("Seed").fill("4")
    knapsack.get_by_label("Seed").press("Enter")
    expect(knapsack.get_by_role("status")).to_contain_text("Seed 4 reached 51")
    expect(page.locator("#knapsack-items tfoot")).to_have_text("In the bag51$19")
    expect(knapsack.get_by_role("img", name="to 51.")).to_be_visible()

    ant.get_by_label("Selection").select_option("roulette")  # a long run, which leaves time to stop it
    ant.get_by_label("Seed").fill("5")
    ant.get_by_role("button", name="Run").click()
    expect(ant.get_by_role("img", name="The path of an ant")).to_be_visible()
    ant.get_by_role("button", name="Stop").click()
    expect(ant.get_by_role("status")).to_have_text("Seed 5 was stopped.")
    expect(page.locator("#program pre")).to_contain_text("move")
    page.get_by_text("The grammar", exact=True).click()
    assert get_accessibility_violations(page) == []


def test_fit_progress_uses_the_shared_plot(studio, page, api):
    photo = min(PHOTOS.glob("*.[jp][pn]g")).read_bytes()
    fit = api.post("/fits", files={"image": photo}, data={"shapes": 5, "effort": "quick"}).raise_for_status()
    page.goto(f"/fit/{fit.json()['id']}")
    plot = page.get_by_role("img", name="The error has gone from")
    expect(plot.locator("circle")).to_be_visible(timeout=120_000)
    expect(plot.locator(".axis-maximum")).not_to_be_empty()
