"""Markup that hangs, crashes or leaks through a renderer must harm neither the server nor other designs."""

import base64
import io

import pytest
from PIL import Image
from support.server import Server, decode_rgba

RECT_TEMPLATE = '<rect width="90" height="90" {}/>'
FILTER_TEMPLATE = '<filter id="f">{}</filter>' + RECT_TEMPLATE.format('filter="url(#f)"')
NESTED_USES = "".join(f'<g id="u{n}">' + f'<use href="#u{n - 1}"/>' * 10 + "</g>" for n in range(1, 7))
DASHES = 'stroke="red" stroke-width="9" stroke-linecap="round" stroke-dasharray="0.0001"'
PAYLOADS = {
    "image file": '<image href="SECRET" width="99" height="99"/>',
    "image file by URL": '<image xlink:href="file://SECRET" width="99" height="99"/>',
    "filter image file": FILTER_TEMPLATE.format('<feImage href="SECRET"/>'),
    "numbers after a close": '<path d="M0 0L50 50Z 5 5" stroke="red"/>',
    "huge radius": '<circle r="1e30"/>',
    "a million copies": f'<defs><rect id="u0" width="9" height="9"/>{NESTED_USES}</defs><use href="#u6"/>',
    "huge font size": '<text y="50" font-size="1000000">a</text>',
    "huge tile": '<pattern id="p" width="900000" height="900000" patternUnits="userSpaceOnUse">'
    + RECT_TEMPLATE.format("")
    + "</pattern>"
    + RECT_TEMPLATE.format('fill="url(#p)"'),
    "huge canvas": None,
    "tiny dashes": f'<path d="M0 0L99 99" {DASHES}/>',
    "many octaves": FILTER_TEMPLATE.format('<feTurbulence baseFrequency="0.1" numOctaves="1000000"/>'),
    "wide morphology": FILTER_TEMPLATE.format('<feMorphology operator="dilate" radius="100000"/>'),
    "image bomb": '<image href="BOMB" width="99" height="99"/>',
    "broken markup": '<rect width="9 <g></h>&bad;',
}
VALID_SVG = """`<svg viewBox="0 0 99 99"><rect width="99" height="99" fill="rgb({0..255},{0..255},{0..255})"/>
          <circle cx="{9..90}" cy="{9..90}" r="30" fill="teal"/></svg>`"""


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("malicious"), workers=2) as server:
        yield server.api


@pytest.fixture(scope="module")
def substitutions(tmp_path_factory):
    Image.new("RGB", (9, 9), "magenta").save(secret := tmp_path_factory.mktemp("private") / "secret.png")
    Image.new("1", (12_000, 12_000)).save(bomb := io.BytesIO(), "PNG")
    return {
        "SECRET": str(secret),
        "BOMB": f"data:image/png;base64,{base64.b64encode(bomb.getvalue()).decode()}",
    }


def upload_grammar(api, body):
    return (
        api.post("/grammars", files={"file": ("malicious.ebnf", f"a : {body};")})
        .raise_for_status()
        .json()["id"]
    )


@pytest.mark.parametrize("case", PAYLOADS)
def test_payload_renders_or_is_rejected_without_affecting_other_designs(api, substitutions, case):
    size = 'viewBox="0 0 99 99"' if PAYLOADS[case] else 'width="9000000" height="9000000"'
    markup = f"'<svg {size}>{PAYLOADS[case] or RECT_TEMPLATE.format('')}</svg>'"
    for name, value in substitutions.items():
        markup = markup.replace(name, value)

    grammar_id = upload_grammar(api, markup)
    png = api.get(f"/grammars/{grammar_id}/picture.png")
    lineage = api.post("/lineages", json={"grammar": grammar_id, "count": 2})
    for response in png, lineage:
        assert response.is_success or (response.status_code == 422 and response.json()["detail"])
    if png.is_success:
        assert not (decode_rgba(png.content) == (255, 0, 255, 255)).all(axis=-1).any()

    mixed = api.post(
        "/lineages", json={"grammar": upload_grammar(api, f"{markup}^1 | {VALID_SVG}^3"), "seed": 1}
    )
    designs = mixed.raise_for_status().json()["generation"]["designs"]
    assert len(designs) == 12
    assert sum("#008080" in api.get(f"/designs/{design['id']}.svg").text for design in designs) >= 6
