"""Writes fixtures of what this version stores and exports, which tests/test_releases.py opens."""

import hashlib
import io
import json
import shutil
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent / "tests"))

import svgarden
from PIL import Image
from support.external_services import wait_until
from support.release_fixtures import (
    RELEASES_DIRECTORY,
    get_reference_directory,
    get_search_problems,
    render_thumbnail,
)
from support.server import PHOTOS, Server, run_command
from support.users import DOTS, MultiUserServer, create_user_resources, get_success_json
from svgarden.grammar import builtins

RELEASE_DIRECTORY = RELEASES_DIRECTORY / version("svgarden")
REFERENCE_DIRECTORY = get_reference_directory(RELEASE_DIRECTORY)
PAUSED_FITS = {
    "compiled": {"shapes": 150, "effort": "best"},
    "genetic": {"shapes": 6, "renders": 3_000, "working_size": 32},
}
BRAND_PARAMETERS = {
    "set.width": 800,
    "set.height": 1000,
    "set.colours": "#1d3557,#e63946",
    "set.headline": "Καλημέρα, Zoë",
}
USER_GRAMMARS = {
    "dots.ebnf": DOTS,
    "framed.ebnf": '@import \'canvas\'; picture : @canvas(`<circle r="{200..900}" fill="{tone()}"/>`);',
    "bot.json": """{
        origin: "[c:#ink#]{svg <svg width=9 height=9><circle r=#r# fill=#c# /></svg>}{alt #c.a# disc}",
        ink: ["teal", "orange"], r: [3, 5, 7, 9]}""",
    "bars.bnf": '<s> ::= <svg viewBox="0 0 9 9"><b><b></svg>\n'
    '<b> ::= <rect y="<n>" width="<n>" height="1"/>\n<n> ::= GE_RANGE:9',
}


def write_exports(client):
    """Write an export of each grammar. Return the hash of each pinned URL's response."""
    hashes = {}
    for name in builtins.list_names():
        pin = {"version": builtins.load_builtin(name).source.digest}
        small = {"set.shapes": 12} if name in builtins.list_names("photo") else {}
        for query in {"seed": "kept"} | small, {"seed": "other"} | (small or BRAND_PARAMETERS):
            response = client.get(
                f"/api/v1/grammars/{name}/picture.svg", params=pin | query
            ).raise_for_status()
            hashes[response.url.raw_path.decode()] = hashlib.sha256(response.content).hexdigest()
            if query["seed"] == "kept":
                (RELEASE_DIRECTORY / f"{name}.svg").write_bytes(response.content)
    for name, text in USER_GRAMMARS.items():
        (RELEASE_DIRECTORY / name).write_text(text, encoding="utf-8")
        run_command(
            "generate", name, "--seed", "kept", "-o", f"{name}.svg", directory=RELEASE_DIRECTORY
        ).check_returncode()
    return hashes


def create_stored_resources(client):
    """Create resources of every type. Return the response of each path that reads one."""
    resource_ids = create_user_resources(client)
    client.post(f"/api/v1/fits/{resource_ids['fits']}/resume")
    while (fit := get_success_json(client.get(f"/api/v1/fits/{resource_ids['fits']}")))["state"] != "done":
        time.sleep(0.1)
    styled = get_success_json(client.post("/api/v1/lineages", json={"grammar": "geometric", "count": 3}))
    paths = [
        f"/api/v1/{kind}/{resource_ids[kind]}"
        for kind in ("grammars", "lineages", "designs", "drafts", "fits")
    ]
    paths += [
        f"/api/v1/lineages/{styled['id']}",
        f"/api/v1/drafts/{resource_ids['drafts']}/versions/{resource_ids['versions']}",
    ]
    designs = [resource_ids["designs"], fit["design"], styled["generation"]["designs"][0]["id"]]
    pictures = [
        *(f"/api/v1/designs/{id}.svg" for id in designs),
        f"/api/v1/shares/{resource_ids['shares']}.svg",
    ]
    return {path: get_success_json(client.get(path)) for path in paths} | {
        path: client.get(path).text for path in pictures
    }


def write_json(path, value):
    path.write_text(json.dumps(value, indent=1) + "\n", encoding="utf-8")


def write_reference_images(client):
    """Write a thumbnail of each pinned URL, by its index in answers.json, and of each export."""
    pinned_urls = json.loads((RELEASE_DIRECTORY / "answers.json").read_text(encoding="utf-8"))["pinned"]
    pictures = {f"pinned-{index}": client.get(url).text for index, url in enumerate(pinned_urls)}
    pictures |= {
        f"export-{path.stem}": path.read_text(encoding="utf-8") for path in RELEASE_DIRECTORY.glob("*.svg")
    }
    for name, svg in pictures.items():
        render_thumbnail(svg).save(REFERENCE_DIRECTORY / f"{name}.webp", lossless=True)


def write_saved_searches():
    """Save each search after 3 generations. Return its history after 6."""
    histories = {}
    for name, (space, fitness) in get_search_problems(RELEASE_DIRECTORY).items():
        search = svgarden.evolve(space, fitness, population=10, generations=3, seed=1)
        search.save(REFERENCE_DIRECTORY / f"search-{name}.json")
        histories[name] = [vars(statistics) for statistics in search.run(fitness, generations=6).history]
    return histories


def pause_midway(api, options):
    """Start a fit with `options`, pause it after its first checkpoint, and return its record."""
    Image.open(PHOTOS / "chelsea.png").reduce(3).save(photo := io.BytesIO(), "JPEG")
    files = {"image": ("cat.jpg", photo.getvalue())}
    path = f"/fits/{get_success_json(api.post('/fits', files=files, data=options | {'seed': 1}))['id']}"
    wait_until(lambda: get_success_json(api.get(path))["fraction"] > 0)
    return get_success_json(api.post(f"{path}/pause"))


def resume_to_completion(api, fit_id):
    get_success_json(api.post(f"/fits/{fit_id}/resume"))
    wait_until(lambda: get_success_json(api.get(f"/fits/{fit_id}"))["state"] == "done")
    return get_success_json(api.get(f"/fits/{fit_id}"))


def write_paused_fits(api, working_directory):
    """Back up a paused fit of each kind. Return each one's record then, and its error once finished."""
    paused = {kind: pause_midway(api, options) for kind, options in PAUSED_FITS.items()}
    run_command(
        "backup", REFERENCE_DIRECTORY / "paused-fits.db", directory=working_directory
    ).check_returncode()
    return {
        kind: {"paused": fit, "final_error": resume_to_completion(api, fit["id"])["error"]}
        for kind, fit in paused.items()
    }


def write_release():
    RELEASE_DIRECTORY.mkdir(parents=True)  # a release's fixtures are never rewritten
    with tempfile.TemporaryDirectory() as scratch, MultiUserServer(Path(scratch)) as server:
        answers = {"pinned": write_exports(server.owner), "stored": create_stored_resources(server.owner)}
        server.owner.delete("/api/v1/session").raise_for_status()
        run_command("backup", "svgarden.db", directory=Path(scratch)).check_returncode()
        shutil.copyfile(Path(scratch, "svgarden.db"), RELEASE_DIRECTORY / "svgarden.db")
    write_json(RELEASE_DIRECTORY / "answers.json", answers)


def write_references():
    REFERENCE_DIRECTORY.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        (data_directory := Path(scratch, "data")).mkdir()
        with Server(data_directory) as server:
            write_reference_images(server.client)
            write_json(
                REFERENCE_DIRECTORY / "openapi.json", get_success_json(server.client.get("/openapi.json"))
            )
            fits = write_paused_fits(server.api, Path(scratch))
    write_json(REFERENCE_DIRECTORY / "expected.json", {"searches": write_saved_searches(), "fits": fits})


if __name__ == "__main__":
    write_release()
    write_references()
