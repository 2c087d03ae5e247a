"""The routes for preferences, autopilot and remixes, on a server whose user has no other history."""

import io
import re

import pytest
from PIL import Image
from support.server import Server, decode_rgba

DISC = """
picture : `<svg viewBox="0 0 30 20"><rect width="30" height="20" fill="{ground}"/>`
          `<circle cx="{5..25}" cy="{5..15}" r="{radius}" fill="#fff"/></svg>`;
@palette ground = oklch(0.25..0.85 by 0.05, 0.13, 0..350 by 10);
@motif radius = 3..7;
"""


@pytest.fixture(scope="module")
def isolated_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("data")) as running:
        yield running


@pytest.fixture
def api(isolated_server):
    isolated_server.api.delete("/taste")
    isolated_server.api.patch("/taste", json={"learning": True})
    return isolated_server.api


def create_resource(api, path, **request):
    response = api.post(path, **request)
    assert response.status_code == 201, response.text
    return response.json()


def start_lineage(api, text=DISC, **fields):
    if "grammar" not in fields:
        fields["grammar"] = create_resource(api, "/grammars", files={"file": ("disc.ebnf", text)})["id"]
    lineage = create_resource(api, "/lineages", json=fields)
    return lineage["id"], lineage["generation"]["designs"]


def fetch_svg(api, design):
    return api.get(f"/designs/{design['id']}.svg?plain=true").text


def fetch_background_rgb(api, design):
    return tuple(bytes.fromhex(re.search('fill="#(.{6})"', fetch_svg(api, design))[1]))


def measure_lightness(api, designs):
    return sum(sum(fetch_background_rgb(api, design)) for design in designs) / len(designs) / 3


def pick_darkest_designs(api, lineage_count=5):
    for number in range(lineage_count):
        lineage, designs = start_lineage(api, seed=f"dark {number}")
        darkest = min(designs, key=lambda design: measure_lightness(api, [design]))
        create_resource(api, f"/lineages/{lineage}/generations", json={"picks": [darkest["id"]]})
    return lineage


def build_photo_upload(colour):
    Image.new("RGB", (40, 30), colour).save(file := io.BytesIO(), "JPEG")
    return {"image": ("photo.jpg", file.getvalue())}


def test_preferences_are_summarised_and_guide_other_styles_unless_seeded(api):
    def create_first_generation(**fields):
        return start_lineage(api, DISC.replace("circle cx", "circle opacity='0.9' cx"), **fields)[1]

    seeded = [fetch_svg(api, design) for design in create_first_generation(seed=7)]
    pick_darkest_designs(api)
    summary = api.get("/taste").json()
    assert (summary["picks"], summary["trust"], "dark" in summary["qualities"]) == (5, 1, True)
    assert [fetch_svg(api, design) for design in create_first_generation(seed=7)] == seeded

    guided_lightness = measure_lightness(
        api, create_first_generation() + create_first_generation() + create_first_generation()
    )
    api.patch("/taste", json={"learning": False})
    assert (
        guided_lightness
        < measure_lightness(
            api, create_first_generation() + create_first_generation() + create_first_generation()
        )
        - 10
    )


def test_preferences_survive_lineage_deletion_and_can_be_paused_and_erased(api):
    api.delete(f"/lineages/{pick_darkest_designs(api, 2)}")
    assert api.patch("/taste", json={"learning": False}).json()["picks"] == 2
    pick_darkest_designs(api, 1)
    assert api.get("/taste").json()["picks"] == 2
    assert api.delete("/taste").status_code == 204
    empty_summary = {"learning": False, "picks": 0, "trust": 0, "qualities": [], "colours": []}
    assert api.get("/taste").json() == empty_summary


def test_a_pick_after_an_undo_replaces_the_one_before(api):
    lineage, designs = start_lineage(api)
    for design in designs[:2]:
        create_resource(api, f"/lineages/{lineage}/generations", json={"picks": [design["id"]]})
    assert api.get("/taste").json()["picks"] == 1


def test_autopilot_needs_picks_and_then_follows_them(api):
    lineage, before = start_lineage(api, seed=1)
    rejected = api.post(f"/lineages/{lineage}/autopilot", json={})
    assert (rejected.status_code, "Pick a few" in rejected.text) == (409, True)
    pick_darkest_designs(api, 3)
    after = create_resource(api, f"/lineages/{lineage}/autopilot", json={"generations": 5})["designs"]
    assert len({fetch_svg(api, design) for design in after}) == 12
    assert measure_lightness(api, after) < 0.6 * measure_lightness(api, before)


def test_image_autopilot_approaches_the_image_and_respects_locks(api):
    lineage, before = start_lineage(api, seed=1)
    fields = {"files": build_photo_upload("#2050b0"), "data": {"generations": 5, "locks": ["motif"]}}
    after = create_resource(api, f"/lineages/{lineage}/autopilot/image", **fields)["designs"]
    assert all(
        blue > red + 40 for red, _, blue in (fetch_background_rgb(api, design) for design in after[:6])
    )
    assert len({re.search(' r="(.)"', fetch_svg(api, design))[1] for design in [before[0], *after]}) == 1
    invalid = api.post(f"/lineages/{lineage}/autopilot/image", files={"image": ("notes.txt", b"words")})
    assert (invalid.status_code, "notes.txt" in invalid.text) == (422, True)


def test_saved_transfer_equals_its_preview(api):
    design, source = (
        start_lineage(api, grammar=name, seed=1, count=2)[1][0] for name in ("geometric", "waves")
    )
    fields = {"source": source["id"], "take": "palette"}
    preview = api.get(f"/designs/{design['id']}/transfer.svg", params=fields).text
    assert (
        fetch_svg(api, create_resource(api, f"/designs/{design['id']}/transfers", json=fields))
        == preview
        != fetch_svg(api, design)
    )


def test_a_design_takes_the_colours_of_a_photo(api):
    design = start_lineage(api, seed=1, count=2)[1][0]
    recoloured = create_resource(
        api, f"/designs/{design['id']}/transfers/image", files=build_photo_upload("#b02020")
    )
    red, green, _, _ = decode_rgba(api.get(f"/designs/{recoloured['id']}.png?width=30").content)[0, 0]
    assert red > green + 60


def test_only_designs_of_one_style_blend(api):
    first, second = start_lineage(api, seed=1, count=2)[1]
    other_style_design = start_lineage(api, grammar="geometric", count=2)[1][0]
    end = create_resource(api, f"/designs/{first['id']}/blends", json={"other": second["id"], "share": 1})
    assert fetch_svg(api, end) == fetch_svg(api, second)
    assert (
        api.get(f"/designs/{first['id']}/blend.svg", params={"other": other_style_design["id"]}).status_code
        == 422
    )


def test_similar_designs_are_sorted_by_distance_and_deduplicated(api):
    first, second = start_lineage(api, grammar="geometric", seed="alike", count=2)[1]
    create_resource(
        api, "/designs", files={"file": ("duplicate.svg", api.get(f"/designs/{first['id']}.svg").content)}
    )
    near = create_resource(api, f"/designs/{first['id']}/blends", json={"other": second["id"], "share": 0.08})
    similar = api.get(f"/designs/{first['id']}/similar?limit=3").json()["items"]
    assert (similar[0]["id"], len(similar)) == (near["id"], 3)
    assert api.get("/designs/nothing/similar").status_code == 404
