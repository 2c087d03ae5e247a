"""The `/fits` routes: results, continuations, exports, pausing and recovery."""

import io
import os
import signal
import sqlite3
import time
from pathlib import Path

import pytest
from PIL import Image
from support.images import COFFEE, compute_rmse, create_cutout, encode_image
from support.server import PHOTOS, Server, decode_rgba

QUICK = {"shapes": 20, "effort": "quick"}
GENETIC = {"shapes": 4, "population": 10}


def start_fit(api, image=None, name="cat.png", focus=None, **form):
    files = {"image": (name, image or encode_image(COFFEE))} | (
        {"focus": ("mask.png", focus)} if focus else {}
    )
    return api.post("/fits", data=form, files=files)


def wait_for_fit(api, fit, condition=lambda fit: fit["state"] in ("done", "failed")):
    deadline = time.monotonic() + 150
    while not condition(fit := api.get(f"/fits/{fit['id']}").json()):
        assert time.monotonic() < deadline, fit
        time.sleep(0.02)
    return fit


def has_progress(fit):
    return fit["fraction"] > 0


def get_design_svg(api, fit):
    return api.get(f"/designs/{fit['design']}.svg").raise_for_status().text


@pytest.fixture
def finished_fit(api):
    return wait_for_fit(api, start_fit(api, **QUICK).json())


def test_a_fit_ends_in_the_commands_design_with_cairosvgs_error(api, command, tmp_path):
    accepted = start_fit(api, seed=5, **QUICK)
    assert (accepted.status_code, accepted.json()["state"]) == (202, "queued")
    fit = wait_for_fit(api, accepted.json())
    assert fit["error"] == pytest.approx(compute_rmse(svg := get_design_svg(api, fit)))
    assert fit["curve"][-1][0] == fit["fraction"] == 1
    (tmp_path / "cat.png").write_bytes(encode_image(COFFEE))
    assert command("fit", "cat.png", "--shapes", 20, "--effort", "quick", "--seed", 5).stdout.strip() == svg


def test_a_result_can_be_continued_and_bred(api, finished_fit):
    continued = wait_for_fit(
        api, api.post(f"/fits/{finished_fit['id']}/continuations", json={"shapes": 40}).json()
    )
    assert (continued["shapes"], get_design_svg(api, continued).count("<polygon")) == (40, 40)
    assert continued["error"] < finished_fit["error"]
    assert api.post(f"/fits/{continued['id']}/continuations", json={"shapes": 30}).status_code == 422
    lineage = api.post("/lineages", json={"design": continued["design"], "count": 3}).json()
    assert lineage["generation"]["designs"][0]["id"] == continued["design"]

    for fit in finished_fit, continued:
        assert api.delete(f"/fits/{fit['id']}").status_code == 204
        assert api.get(f"/fits/{fit['id']}/photo.png").status_code == 404
    assert [api.get(f"/designs/{fit['design']}").status_code for fit in (finished_fit, continued)] == [
        404,
        200,
    ]


def test_exports(api, finished_fit):
    files = {
        name: api.get(f"/fits/{finished_fit['id']}/{name}").raise_for_status()
        for name in ("picture.svg", "animation.svg", "animation.gif", "placeholder.svg")
    }
    assert "@keyframes" in files["animation.svg"].text
    assert Image.open(io.BytesIO(files.pop("animation.gif").content)).n_frames > 10
    assert len(files["placeholder.svg"].content) < 1000
    assert all("default-src 'none'" in file.headers["content-security-policy"] for file in files.values())


def test_a_cut_out_with_a_focus_stays_transparent_when_continued(api):
    mask = encode_image(create_cutout().getchannel("A"))
    fit = wait_for_fit(
        api,
        start_fit(api, encode_image(create_cutout()), focus=mask, background="transparent", **QUICK).json(),
    )
    continued = wait_for_fit(api, api.post(f"/fits/{fit['id']}/continuations", json={}).json())
    alpha = decode_rgba(api.get(f"/designs/{continued['design']}.png").content)[..., 3]
    assert (alpha[0, 0], alpha[32, 48], alpha[32, 24]) == (0, 0, 255)


def test_pausing_suspends_a_fit_and_cancelling_keeps_its_picture(api):
    fit = wait_for_fit(api, start_fit(api, seconds=600, **GENETIC).json(), has_progress)
    path = f"/fits/{fit['id']}"
    assert (
        wait_for_fit(api, start_fit(api, **QUICK).json())["state"] == "done"
    )  # it does not wait for the long one
    paused = api.post(f"{path}/pause").json()
    wait_for_fit(api, start_fit(api, **QUICK).json())
    assert api.get(path).json() == paused
    assert paused["state"] == "paused"
    assert api.post(f"{path}/continuations", json={}).status_code == 409

    api.post(f"{path}/resume")
    wait_for_fit(api, fit, lambda fit: fit["fraction"] > paused["fraction"])
    cancelled = api.post(f"{path}/cancel").json()
    assert cancelled["state"] == "cancelled"
    assert cancelled["error"] == pytest.approx(compute_rmse(get_design_svg(api, cancelled)))
    assert api.post(f"{path}/cancel").json() == cancelled
    assert api.post(f"{path}/resume").status_code == 409


def test_a_grammar_that_fails_reports_the_error(api):
    grammar = api.post("/grammars", files={"file": ("talk.ebnf", "a : 'hello' | 'goodbye';")}).json()["id"]
    fit = wait_for_fit(api, start_fit(api, grammar=grammar).json())
    assert (fit["state"], fit["design"]) == ("failed", None)
    assert "nothing to draw" in fit["message"]


@pytest.mark.parametrize(
    ("form", "expected_detail"),
    [
        ({"image": b"not a picture", "name": "notes.png"}, "notes.png is damaged"),
        ({"focus": encode_image(Image.new("L", (9, 90)))}, "mask.png is 9 by 90"),
        ({"shapes": 10**6}, "SVGARDEN_MAX_FIT_SHAPES"),
        ({"colours": "plaid"}, "'colours' must be"),
        ({"background": "plaid"}, "'background' must be"),
        ({"parameters": "[1]"}, "JSON object"),
        ({"seconds": "inf"}, "'seconds' must be"),
        ({"shape": 5}, "shape"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_invalid_request_is_rejected_immediately(api, form, expected_detail):
    before = api.get("/fits").json()
    response = start_fit(api, **form)
    assert response.status_code == 422
    assert expected_detail in response.json()["detail"]
    assert len(api.get("/fits").json()["items"]) == len(before["items"])


def list_child_pids(pid):
    return [
        int(child)
        for task in Path(f"/proc/{pid}/task").iterdir()
        for child in (task / "children").read_text().split()
    ]


def test_a_fit_survives_server_and_worker_crashes_and_stores_no_gps_tag(tmp_path):
    tags = Image.Exif()
    tags.get_ifd(0x8825)[27] = b"at home"
    photo = encode_image(COFFEE, "JPEG", exif=tags)
    with Server(tmp_path, workers=1) as first:
        killed = wait_for_fit(
            first.api, start_fit(first.api, photo, shapes=20, seconds=3).json(), has_progress
        )
    assert killed["state"] == "running"
    with Server(tmp_path, workers=1) as second:
        wait_for_fit(second.api, killed, lambda fit: fit["fraction"] > killed["fraction"])
        for worker in list_child_pids(second.process.pid):
            os.kill(worker, signal.SIGKILL)
        resumed = wait_for_fit(second.api, killed)
    assert resumed["state"] == "done"
    assert resumed["curve"][: len(killed["curve"])] == killed["curve"]
    assert resumed["curve"] == sorted(resumed["curve"])  # it never restarted
    assert b"at home" in photo
    assert not any(b"at home" in file.read_bytes() for file in tmp_path.iterdir())
    file_names = sqlite3.connect(tmp_path / "svgarden.db").execute("select distinct name from fit_files")
    assert file_names.fetchall() == [("photo",)]


def test_a_placeholder_does_not_wait_for_the_search(api):
    fit = start_fit(api, seconds=30, width=300, colours="3").json()
    api.post(f"/fits/{fit['id']}/pause")
    assert 'width="300" height="200"' in api.get(f"/fits/{fit['id']}/placeholder.svg").text
    assert len(fit["options"]["colours"].split(",")) == 3
    api.delete(f"/fits/{fit['id']}")


def test_a_placeholder_needs_no_fit(api):
    before = api.get("/fits").json()
    response = api.post("/fits/placeholders", files={"image": (PHOTOS / "rocket.jpg").read_bytes()})
    assert response.text.startswith("<svg") and len(response.content) < 1000
    assert api.get("/fits").json() == before
    assert (
        "notes.txt" in api.post("/fits/placeholders", files={"image": ("notes.txt", b"no")}).json()["detail"]
    )
