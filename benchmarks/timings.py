"""Measures latency through each interface, on a typical input and on one ten times as large."""

import itertools
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent / "tests"))

import svgarden
from conftest import CHROMIUM_FLAGS
from mapping import generate_long_grammars
from PIL import Image
from playwright.sync_api import sync_playwright
from support.server import PHOTOS, Server, run_command
from svgarden.grammar import builtins

GENERATION_COUNT = 910  # of 11 new designs each, which makes a library of 10,000
PHOTO = PHOTOS / "chelsea.png"
BRAND_PARAMETERS = {"headline": "What a year of slow gardening taught us", "colours": "#1d3557,#e63946"}
seeds = map(str, itertools.count())


def print_timing(interface, label, function, run_count=5):
    """Print the median time of `run_count` calls of `function`. Several runs follow one warm-up run."""
    times = []
    for _ in range(run_count + (run_count > 1)):
        start_time = time.perf_counter()
        function()
        times.append(time.perf_counter() - start_time)
    print(f"| {interface} | {label} | {statistics.median(times[-run_count:]) * 1000:,.0f} |", flush=True)


def time_commands(directory):
    def time_command(label, *arguments, run_count=3):
        print_timing(
            "Command",
            label,
            lambda: run_command(*arguments, directory=directory).check_returncode(),
            run_count,
        )

    time_command("`--help`", "--help")
    time_command("`generate geometric`", "generate", "geometric")
    time_command(
        "with a headline", "generate", "geometric", "--set", f"headline={BRAND_PARAMETERS['headline']}"
    )
    time_command("as a 4K PNG", "generate", "mountains", "--seed", "poster", "--width", 3840, "-o", "out.png")
    time_command("a sheet of 48", "generate", "geometric", "--count", 48, "-o", "out.png")
    time_command("a sheet of 480", "generate", "geometric", "--count", 480, "-o", "out.png", run_count=1)
    time_command("a grammar of 3,000 lines", "generate", "long.ebnf", "--raw")
    time_command("fit 200 triangles", "fit", PHOTO, "-o", "out.svg")
    time_command("the same from 50 megapixels", "fit", "large.jpg", "-o", "out.svg")
    time_command("2,000 triangles", "fit", PHOTO, "-o", "out.svg", "--shapes", 2000, run_count=1)
    time_command(
        "2,000 at a working size of 1,024",
        "fit",
        "large.jpg",
        "-o",
        "out.svg",
        "--shapes",
        2000,
        "--working-size",
        1024,
        run_count=1,
    )
    time_command(
        "genetic fit, 750 renders",
        "fit",
        PHOTO,
        "-o",
        "out.svg",
        "--grammar",
        "blobs",
        "--effort",
        "quick",
        run_count=1,
    )


def time_python_api(directory):
    style = svgarden.load("geometric")
    print_timing("Python", "a design's SVG", lambda: style.grow(next(seeds)).svg, 50)
    print_timing("Python", "a 4K PNG", lambda: style.grow(next(seeds)).png(3840))
    print_timing(
        "Python",
        "100 generations of 100 bit strings",
        lambda: svgarden.evolve(svgarden.Bits(64), sum, seed=1),
        1,
    )
    print_timing("Python", "fit 200 triangles", lambda: svgarden.fit(PHOTO), 3)


def time_rest_api(api, directory):
    def time_get(label, path, run_count=5, **query):
        print_timing(
            "API",
            label,
            lambda: api.get(
                path, params=query | ({"seed": next(seeds)} if "/picture." in path else {})
            ).raise_for_status(),
            run_count,
        )

    def post_json(path, **request):
        return api.post(path, **request).raise_for_status().json()

    def run_fit(grammar):
        state = post_json("/fits", files={"image": PHOTO.read_bytes()}, data={"grammar": grammar})
        while state["state"] != "done":
            time.sleep(0.02)
            state = api.get(f"/fits/{state['id']}").json()

    time_get("a picture", "/grammars/geometric/picture.svg", 50)
    time_get(
        "with words and colours",
        "/grammars/geometric/picture.svg",
        20,
        **{f"set.{n}": v for n, v in BRAND_PARAMETERS.items()},
    )
    time_get("a 4K PNG", "/grammars/mountains/picture.png", width=3840)
    for count in 100, 1000:
        request_body = {"grammar": "geometric", "count": count}
        print_timing(
            "API",
            f"{count:,} designs",
            lambda request_body=request_body: post_json("/generate", json=request_body),
            2,
        )
    print_timing(
        "API",
        "upload 3,000 lines",
        lambda: post_json("/grammars", files={"file": (directory / "long.ebnf").read_bytes()}),
        3,
    )
    for grammar in builtins.list_names("photo"):
        print_timing("API", f"fit 200 `{grammar}`", lambda grammar=grammar: run_fit(grammar), 2)

    print_timing(
        "API",
        "a first screen",
        lambda: post_json("/lineages", json={"grammar": "geometric", "seed": next(seeds)}),
    )
    lineage = post_json("/lineages", json={"grammar": "avatars", "seed": next(seeds)})
    path, generations = f"/lineages/{lineage['id']}", [lineage["generation"]]

    def click_design():
        pick = generations[-1]["designs"][len(generations) % 11]["id"]
        generations.append(post_json(f"{path}/generations", json={"picks": [pick]}))

    print_timing("API", "a click", click_design, 10)
    while len(generations) < GENERATION_COUNT:
        click_design()
    print_timing("API", f"a click on screen {GENERATION_COUNT}", click_design, 10)
    print_timing(
        "API",
        "new words for 12 designs",
        lambda: post_json(f"{path}/restylings", json={"parameters": BRAND_PARAMETERS}),
    )
    time_get(f"a family tree of {GENERATION_COUNT}", f"{path}/generations")
    time_get("more like this, among 10,000", f"/designs/{generations[-1]['designs'][0]['id']}/similar")
    print_timing(
        "API",
        "autopilot",
        lambda: post_json(f"{path}/autopilot", json={"like": generations[0]["designs"][0]["id"]}),
        1,
    )
    print_timing("API", "export 10,000 designs", lambda: api.get("/account/export.zip").raise_for_status(), 1)
    return path


def time_pages(url, lineage):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=CHROMIUM_FLAGS)
        for label, path in [
            ("the styles", "/"),
            (f"a lineage of {GENERATION_COUNT} screens", lineage),
            ("a library of 10,000", "/library?shelf=designs"),
            ("the photo page", "/fit"),
        ]:
            page = browser.new_page()

            def load_page(page=page, path=path):
                page.goto(url + path)
                page.wait_for_function(
                    "() => [...document.images].every((each) => each.complete || each.y > innerHeight)"
                )

            print_timing("Page", f"{label}, first visit", load_page, 1)
            page.close()


def main():
    print("| Through | What | ms |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        directory = Path(scratch)
        (directory / "long.ebnf").write_text(dict(generate_long_grammars(3_000))["ebnf"])
        Image.open(PHOTO).resize((8660, 5774)).save(directory / "large.jpg")
        time_commands(directory)
        time_python_api(directory)
        start_time = time.perf_counter()
        with Server(directory) as server:
            print(
                f"| Command | `serve`, until it answers | {(time.perf_counter() - start_time) * 1000:,.0f} |"
            )
            time_pages(server.url, time_rest_api(server.api, directory))


if __name__ == "__main__":
    main()
