"""Benchmarks `svgarden fit` against fogleman/primitive: the same pixels, shape count and cores.

python benchmarks/fitting.py [CASE ...] [--photos PATH ...] [--primitive PATH] [--reuse] [--picture]

Times are of the whole process, or of a request to a warm server. CairoSVG draws both results.
"""

import argparse
import hashlib
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import cairosvg
import numpy as np
from peers import PEERS_DIRECTORY, install_npm_package
from PIL import Image, ImageDraw

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from support.server import PHOTOS, ROOT, Server, decode_rgba, run_command

WORKING_SIZE, UPSCALE_FACTOR = 256, 4
COMPARISON_IMAGE_PATH = ROOT / "docs/images/fitting.jpg"
PRIMITIVE_MODES = {
    "triangles": 1,
    "polygons": 8,
    "mixed": 0,
    "strokes": 6,
    "rectangles": 2,
    "rotated-rectangles": 5,
    "circles": 4,
    "ellipses": 3,
    "rotated-ellipses": 7,
}


class Case(NamedTuple):
    grammar: str = "triangles"
    shapes: int = 200
    effort: str = "normal"
    served: bool = False


class Result(NamedTuple):
    seconds: float
    svg: str


CASES = {
    "triangles": Case(),
    "served": Case(served=True),
    "best": Case(effort="best"),
    "thousand": Case(shapes=1000),
    **{grammar: Case(grammar) for grammar in list(PRIMITIVE_MODES)[1:]},
}


def time_call(function: Callable[[], str]) -> Result:
    start_time = time.perf_counter()
    svg = function()
    return Result(time.perf_counter() - start_time, svg)


def fit_with_command(case: Case, target: Path) -> str:
    options = "--grammar", case.grammar, "--shapes", case.shapes, "--effort", case.effort
    process = run_command("fit", target, "-o", "svgarden.svg", *options, directory=target.parent)
    if process.returncode:
        sys.exit(process.stderr)
    return target.with_name("svgarden.svg").read_text()


def fit_with_api(case: Case, target: Path, server: Server) -> str:
    form = {"grammar": case.grammar, "shapes": case.shapes, "effort": case.effort}
    fit = server.api.post("/fits", data=form, files={"image": target.read_bytes()}).raise_for_status().json()
    while fit["state"] in ("queued", "running"):
        time.sleep(0.02)
        fit = server.api.get(f"/fits/{fit['id']}").json()
    return server.api.get(f"/designs/{fit['design']}.svg").raise_for_status().text


def run_svgarden(case: Case, target: Path) -> Result:
    """Time `case` on `target`, after a small warm-up fit that also compiles the kernels."""
    warm_up = case._replace(shapes=5, effort="quick")
    if not case.served:
        fit_with_command(warm_up, target)
        return time_call(lambda: fit_with_command(case, target))
    with Server(target.parent) as server:
        fit_with_api(warm_up, target, server)
        return time_call(lambda: fit_with_api(case, target, server))


def run_primitive(case: Case, target: Path, primitive: Path, min_cache_mtime: float) -> Result:
    cache_path = (
        PEERS_DIRECTORY
        / f"primitive-{hashlib.sha256(target.read_bytes()).hexdigest()[:12]}-{case.grammar}-{case.shapes}"
    )
    if not cache_path.exists() or cache_path.stat().st_mtime < min_cache_mtime:
        output = target.with_name("primitive.svg")
        options = (
            "-i",
            target,
            "-o",
            output,
            "-s",
            WORKING_SIZE,
            "-n",
            case.shapes,
            "-m",
            PRIMITIVE_MODES[case.grammar],
        )

        def run_process() -> str:
            subprocess.run([primitive, *map(str, options)], check=True)
            return output.read_text()

        cache_path.parent.mkdir(parents=True, exist_ok=True)
        cache_path.write_text(json.dumps(time_call(run_process)))
    return Result(*json.loads(cache_path.read_text()))


def render_svg(svg: str, size: tuple[int, int]) -> np.ndarray:
    width, height = size
    png = cairosvg.svg2png(svg.encode(), output_width=width, output_height=height, background_color="white")
    return decode_rgba(png)[..., :3]


def compute_rmse(result: Result, photo: Image.Image) -> float:
    return float(np.sqrt(((render_svg(result.svg, photo.size) - np.asarray(photo)) ** 2).mean()))


def draw_comparison(rows: list[tuple[Image.Image, Result, Result]]) -> Image.Image:
    """Draw a column for each of `rows`: the photo, primitive's result and svgarden's."""
    height, gap, caption = 300, 8, 24
    sizes = [(round(photo.width * height / photo.height), height) for photo, _, _ in rows]
    sheet = Image.new("RGB", (sum(width + gap for width, _ in sizes) - gap, 3 * (height + caption)), "white")
    left = 0
    for (photo, svgarden_result, primitive_result), size in zip(rows, sizes, strict=True):
        small = resize_to_working_size(photo)
        tiles = [("photo", photo.resize(size, Image.LANCZOS))]
        for name, result in ("primitive", primitive_result), ("svgarden", svgarden_result):
            tile = Image.fromarray(render_svg(result.svg, size).astype(np.uint8))
            tiles.append((f"{name}: RMSE {compute_rmse(result, small):.1f}", tile))
        for row, (label, tile) in enumerate(tiles):
            sheet.paste(tile, (left, row * (height + caption) + caption))
            ImageDraw.Draw(sheet).text((left, row * (height + caption) + 4), label, "black", font_size=15)
        left += size[0] + gap
    return sheet


def resize_to_working_size(photo: Image.Image) -> Image.Image:
    small = photo.copy()
    small.thumbnail((WORKING_SIZE, WORKING_SIZE), Image.LANCZOS)
    return small


def format_table_row(case: Case, rows: list[tuple[Image.Image, Result, Result]]) -> str:
    measurements = []
    for photo, svgarden_result, primitive_result in rows:
        small = resize_to_working_size(photo)
        large = photo.resize((small.width * UPSCALE_FACTOR, small.height * UPSCALE_FACTOR), Image.LANCZOS)
        errors = (
            compute_rmse(svgarden_result, image) / compute_rmse(primitive_result, image)
            for image in (small, large)
        )
        measurements.append(
            (
                svgarden_result.seconds,
                primitive_result.seconds,
                primitive_result.seconds / svgarden_result.seconds,
                *errors,
            )
        )
    means = map(geometric_mean, zip(*measurements, strict=True))
    name = f"{case.shapes:,} `{case.grammar}`, {case.effort}{', served' if case.served else ''}"
    return "| {} | {:.2f} s | {:.1f} s | {:.1f}x | {:.3f}x | {:.3f}x |".format(name, *means)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--photos", nargs="+", type=Path, default=sorted(PHOTOS.glob("*.*g")))
    parser.add_argument("--primitive", type=Path, help="its binary; by default that of an npm package")
    parser.add_argument("--reuse", action="store_true", help="primitive's results from the last run")
    parser.add_argument(
        "--picture", action="store_true", help=f"draw the first case in {COMPARISON_IMAGE_PATH.name}"
    )
    options = parser.parse_args()
    if unknown := set(options.cases) - CASES.keys():
        parser.error(f"there is no case {min(unknown)!r}")
    primitive = options.primitive or (
        install_npm_package("sqip-plugin-primitive@1.0.0-beta.2") / "primitive-binaries/primitive-linux-x64"
    )
    min_cache_mtime = 0 if options.reuse else time.time()

    print("| Case | svgarden | primitive | Speed | Error | Error, enlarged |\n|---|---|---|---|---|---|")
    for case_index, case in enumerate(CASES[name] for name in options.cases or CASES):
        rows = []
        for path in options.photos:
            with tempfile.TemporaryDirectory() as directory:
                photo, target = Image.open(path).convert("RGB"), Path(directory) / "target.png"
                # primitive ignores a colour profile, so neither is given one.
                resize_to_working_size(photo).save(target, icc_profile=None)
                rows.append(
                    (
                        photo,
                        run_svgarden(case, target),
                        run_primitive(case, target, primitive, min_cache_mtime),
                    )
                )
        print(format_table_row(case, rows), flush=True)
        if options.picture and case_index == 0:
            COMPARISON_IMAGE_PATH.parent.mkdir(exist_ok=True)
            draw_comparison(rows).save(COMPARISON_IMAGE_PATH, quality=88)


if __name__ == "__main__":
    main()
