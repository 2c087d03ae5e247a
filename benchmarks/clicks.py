"""Times a click in the studio, until Chromium has decoded and painted the 12 designs of the next generation.

python benchmarks/clicks.py [STYLE ...] [--clicks 40] [--headline TEXT] [--taste]
"""

import argparse
import io
import random
import shutil
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from conftest import CHROMIUM_FLAGS
from support.server import Server

MAX_MEDIAN_MS, MAX_P95_MS, MAX_MEDIAN_KB = 250, 500, 50
MAX_GUIDED_MEDIAN_MS = 350
# From the pointer's arrival to the click. People average over 300 ms; a program or a quick tap gives none.
HOVER_DELAYS_MS = {"after a hover": 300, "without a hover": 0}
CLICKS_PER_LINEAGE = 5  # children resemble their parent, so a fair sample needs several families

# The clock runs from the browser's own time for the click. The studio swaps in its pictures once all are
# decoded; a marker is added to that same frame, and Element Timing says when the frame was presented.
TIMER_SCRIPT = """() => {
  window.elapsed = new Promise((resolve) => {
    const grid = document.querySelector("#grid");
    const marker = Object.assign(document.createElement("p"), { textContent: "x", elementTiming: "screen" });
    marker.style.cssText = "position: fixed; top: 0; right: 0";
    const before = grid.dataset.generation;
    let clicked;
    addEventListener("click", (event) => (clicked = event.timeStamp), { capture: true, once: true });
    new MutationObserver((_, observer) => {
      if (grid.dataset.generation === before) return;
      observer.disconnect();
      const drawn = [...grid.children].every((tile) => tile.querySelector("img")?.naturalWidth);
      if (drawn) document.body.append(marker);
    }).observe(grid, { attributeFilter: ["data-generation"] });
    new PerformanceObserver((list, observer) => {
      const painted = list.getEntries().find((entry) => entry.element === marker);
      if (!painted) return;
      observer.disconnect();
      marker.remove();
      resolve(painted.renderTime - clicked);
    }).observe({ type: "element" });
    setTimeout(() => resolve(null), 30_000);
  });
}"""


def get_displayed_ids(page):
    return page.locator(".tile img").evaluate_all("all => all.map((image) => image.dataset.design)")


def find_darkest_index(page, server):
    pngs = (
        server.api.get(f"/designs/{id}.png?width=32").raise_for_status().content
        for id in get_displayed_ids(page)
    )
    return int(np.argmin([np.mean(Image.open(io.BytesIO(png)).convert("L")) for png in pngs]))


def click_picture(page, picture, hover_delay_ms, rng):
    box = picture.bounding_box()
    page.mouse.move(box["x"] + box["width"] * rng.uniform(0.3, 0.7), box["y"] + box["height"] / 2)
    time.sleep(hover_delay_ms / 1000)
    page.mouse.down()
    page.mouse.up()


def measure_lineage(page, server, style, seed, parameters, has_preference, hover_delay_ms):
    """Return each click's latency in ms, each design's size, and whether each generation was incomplete."""
    times, sizes, incomplete_flags, rng = [], {}, [], random.Random(f"{style} {seed}")
    request = {"grammar": style, "seed": seed, "parameters": parameters}
    lineage = server.api.post("/lineages", json=request).raise_for_status().json()
    page.goto(f"{server.url}/lineages/{lineage['id']}", wait_until="networkidle")
    page.wait_for_selector(".tile img")
    for _ in range(CLICKS_PER_LINEAGE):
        pictures = page.locator(".picture")
        index = find_darkest_index(page, server) if has_preference else rng.randrange(pictures.count())
        page.evaluate(TIMER_SCRIPT)
        click_picture(page, pictures.nth(index), hover_delay_ms, rng)
        if (elapsed := page.evaluate("elapsed")) is None:
            sys.exit(f"{style}: no new generation appeared. {page.inner_text('#errors')}")
        times.append(elapsed)
        incomplete_flags.append(pictures.count() < 12)
        for id in get_displayed_ids(page):
            sizes[id] = len(server.api.get(f"/designs/{id}.svg?plain=true").raise_for_status().content)
    return times, list(sizes.values()), incomplete_flags


def print_report(mode, runs, has_preference):
    """Print a table of `runs`, and return whether every style meets the targets."""
    missed = []
    print(f"{'Clicked ' + mode:20}{'median ms':>10}{'95% ms':>10}{'median KB':>11}{'incomplete':>15}")
    for style, lineages in runs.items():
        times, sizes, incomplete_flags = map(np.concatenate, zip(*lineages, strict=True))
        (median, p95), size = np.percentile(times, [50, 95]), np.median(sizes) / 1000
        print(f"{style:20}{median:10.0f}{p95:10.0f}{size:11.1f}{incomplete_flags.sum():15}")
        meets_latency = (
            median <= MAX_GUIDED_MEDIAN_MS
            if has_preference
            else median <= MAX_MEDIAN_MS and p95 <= MAX_P95_MS
        )
        if incomplete_flags.any() or not (meets_latency and size <= MAX_MEDIAN_KB):
            missed.append(style)
    print(f"{len(runs) - len(missed)} of {len(runs)} styles meet the targets.", *missed, end="\n\n")
    return not missed


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("styles", nargs="*", help="by default, all")
    parser.add_argument("--clicks", type=int, default=40, help="for each style")
    parser.add_argument("--headline", help="text to set on every design")
    parser.add_argument("--taste", action="store_true", help="pick the darkest, so that the model steers")
    options = parser.parse_args()
    parameters = {"headline": options.headline} if options.headline else {}
    with tempfile.TemporaryDirectory() as data, Server(data) as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=CHROMIUM_FLAGS)
        page = browser.new_page(viewport={"width": 1360, "height": 860})
        grammars = server.api.get("/grammars").json()["items"]
        styles = options.styles or [grammar["id"] for grammar in grammars if grammar["kind"] == "styles"]
        runs = {mode: {style: [] for style in styles} for mode in HOVER_DELAYS_MS}
        # Styles and modes are interleaved, so that variation in the machine's speed affects all equally.
        for click_offset, style, mode in product(
            range(0, options.clicks, CLICKS_PER_LINEAGE), styles, HOVER_DELAYS_MS
        ):
            seed = f"clicks-{click_offset} {mode}"
            runs[mode][style].append(
                measure_lineage(page, server, style, seed, parameters, options.taste, HOVER_DELAYS_MS[mode])
            )
    results = [print_report(mode, runs[mode], options.taste) for mode in HOVER_DELAYS_MS]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
