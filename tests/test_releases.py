"""What users stored with any release opens, whole, in this one. See docs/architecture.md."""

import json
import shutil

import numpy as np
import pytest
import svgarden
from PIL import Image
from support.external_services import wait_until
from support.release_fixtures import (
    RELEASES_DIRECTORY,
    get_reference_directory,
    get_search_problems,
    render_thumbnail,
)
from support.server import Server, run_command
from support.users import PASSWORD, MultiUserServer, get_success_json
from svgarden.design.export import read_metadata
from svgarden.grammar import builtins

RELEASES = sorted(path.parent for path in RELEASES_DIRECTORY.glob("*/answers.json"))
MAX_MEAN_DIFFERENCE = 0.5  # of 255, over a thumbnail's channels
MAX_PIXEL_DIFFERENCE = 24


@pytest.fixture(scope="module", params=RELEASES, ids=lambda path: path.name)
def release(request):
    return request.param


@pytest.fixture(scope="module")
def answers(release):
    return json.loads((release / "answers.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def owner(release, tmp_path_factory):
    (data := tmp_path_factory.mktemp("release") / "data").mkdir()
    shutil.copyfile(release / "svgarden.db", data / "svgarden.db")
    with MultiUserServer(data.parent) as site:
        client = site.create_client()
        client.post("/api/v1/session", json={"name": "first", "password": PASSWORD}).raise_for_status()
        yield client


@pytest.fixture(scope="module")
def reference_directory(release):
    return get_reference_directory(release)


@pytest.fixture(scope="module")
def expected(reference_directory):
    return json.loads((reference_directory / "expected.json").read_text(encoding="utf-8"))


def contains_fields(actual, expected):
    """Whether `actual` equals `expected`, apart from fields that a later release added."""
    if isinstance(expected, dict):
        return all(contains_fields(actual[name], value) for name, value in expected.items())
    if isinstance(expected, list):
        return len(actual) == len(expected) and all(map(contains_fields, actual, expected, strict=True))
    return actual == expected


def matches_thumbnail(svg, reference):
    actual, expected = (
        np.asarray(image.convert("RGBA").convert("RGBa"), int) for image in (render_thumbnail(svg), reference)
    )
    if actual.shape != expected.shape:
        return False
    difference = abs(actual - expected)
    return difference.mean() <= MAX_MEAN_DIFFERENCE and difference.max() <= MAX_PIXEL_DIFFERENCE


def test_its_database_opens_whole_and_its_lineages_continue(owner, answers):
    for path, stored in answers["stored"].items():
        if path.endswith(".svg"):
            assert matches_thumbnail(owner.get(path).text, render_thumbnail(stored)), path
        else:
            assert contains_fields(get_success_json(owner.get(path)), stored), path
        if "/lineages/" in path:
            picks = [stored["generation"]["designs"][0]["id"]]
            assert (
                len(get_success_json(owner.post(f"{path}/generations", json={"picks": picks}))["designs"]) > 1
            )


def test_its_pinned_urls_look_the_same(owner, answers, reference_directory):
    changed_urls = [
        url
        for index, url in enumerate(answers["pinned"])
        if not matches_thumbnail(
            owner.get(url).text, Image.open(reference_directory / f"pinned-{index}.webp")
        )
    ]
    assert changed_urls == []


def test_the_comparison_detects_one_small_added_shape(release, reference_directory):
    svg = (release / "waves.svg").read_text(encoding="utf-8")
    reference = Image.open(reference_directory / "export-waves.webp")
    assert matches_thumbnail(svg, reference)
    dot = '<circle cx="50%" cy="50%" r="1%" fill="#f0f"/></svg>'
    assert not matches_thumbnail(svg.strip().removesuffix("</svg>") + dot, reference)


def test_its_exports_regenerate_with_the_same_look_and_metadata(owner, release, reference_directory):
    exports = sorted(release.glob("*.svg"))
    assert len(exports) > 20
    for export in exports:
        if (grammar := export.with_suffix("")).exists():
            get_success_json(
                owner.post("/api/v1/grammars", files={"file": (grammar.name, grammar.read_bytes())})
            )
        design = get_success_json(owner.post("/api/v1/designs", files={"file": export.read_bytes()}))
        response = owner.get(f"/api/v1/designs/{design['id']}.svg")
        assert read_metadata(response.content, "actual") == read_metadata(export.read_bytes(), export.name)
        reference = Image.open(reference_directory / f"export-{export.stem}.webp")
        assert matches_thumbnail(response.text, reference), export.name


@pytest.mark.parametrize("name", ["bits", "grammar"])
def test_its_saved_searches_continue_identically(release, reference_directory, expected, name, tmp_path):
    space, fitness = get_search_problems(release)[name]
    checkpoint = shutil.copy(reference_directory / f"search-{name}.json", tmp_path)
    loaded = svgarden.Search.load(checkpoint, space).run(fitness, generations=6)
    resumed = svgarden.evolve(space, fitness, generations=6, checkpoint=checkpoint)
    for search in loaded, resumed:
        assert contains_fields(
            [vars(statistics) for statistics in search.history], expected["searches"][name]
        )


def test_its_paused_fits_resume_from_their_checkpoints(reference_directory, expected, tmp_path):
    backup = shutil.copy(reference_directory / "paused-fits.db", tmp_path)
    run_command("restore", backup, directory=tmp_path).check_returncode()
    with Server(tmp_path / "data") as server:
        for kind, fit in expected["fits"].items():
            paused, path = fit["paused"], f"/fits/{fit['paused']['id']}"
            assert contains_fields(get_success_json(server.api.get(path)), paused), kind
            get_success_json(server.api.post(f"{path}/resume"))
            wait_until(
                lambda path=path: get_success_json(server.api.get(path))["state"] not in ("queued", "running")
            )
            finished = get_success_json(server.api.get(path))
            assert finished["state"] == "done", finished["message"]
            fractions = [fraction for fraction, _ in finished["curve"]]
            assert fractions == sorted(fractions), f"the {kind} fit restarted"
            assert finished["error"] < 1.05 * fit["final_error"], kind


def get_field_names(document, node, prefix=""):
    """The dotted names of the parameters and schema properties under `node`, with references resolved."""
    if isinstance(node, list):
        return {name for item in node for name in get_field_names(document, item, prefix)}
    if not isinstance(node, dict):
        return set()
    if "$ref" in node:
        schema_name = node["$ref"].rpartition("/")[2]
        schemas = dict(document["components"]["schemas"])
        schema = schemas.pop(schema_name, {})  # so that a recursive schema is expanded once
        return get_field_names({"components": {"schemas": schemas}}, schema, prefix)
    if "in" in node and "name" in node:
        return {f"{prefix}{node['in']}:{node['name']}"}
    names = get_field_names(document, [value for key, value in node.items() if key != "properties"], prefix)
    for name, schema in node.get("properties", {}).items():
        names |= {prefix + name} | get_field_names(document, schema, f"{prefix}{name}.")
    return names


def get_api_surface(document):
    return {
        (method, path, name)
        for path, operations in document["paths"].items()
        for method, operation in operations.items()
        for name in {operation["operationId"]} | get_field_names(document, operation)
    }


def test_its_api_operations_and_fields_remain(server, reference_directory):
    released = get_api_surface(json.loads((reference_directory / "openapi.json").read_text(encoding="utf-8")))
    assert ("post", "/api/v1/lineages", "generation.designs.id") in released
    assert released - get_api_surface(get_success_json(server.client.get("/openapi.json"))) == set()


def test_a_changed_style_is_still_found_in_the_archive(tmp_path, monkeypatch):
    old = builtins.load_builtin("geometric")
    for directory in tmp_path, tmp_path / "archive/earlier":
        shutil.copytree(
            builtins.BUILTIN_DIRECTORY,
            directory,
            dirs_exist_ok=True,
            ignore=shutil.ignore_patterns("archive"),
        )
    with (tmp_path / "library/palettes.ebnf").open("a") as palettes:
        palettes.write("// changed")
    monkeypatch.setattr(builtins, "BUILTIN_DIRECTORY", tmp_path)
    assert builtins.load_builtin("geometric").source.digest != old.source.digest
    assert builtins.find_released("geometric", old.source.digest).source == old.source
