"""Seeded random markup, valid and malformed, must normalise safely and idempotently or raise InputError."""

import random
import re
from xml.etree import ElementTree

import pytest
from svgarden.errors import InputError
from svgarden.picture.finish import Finish, finish
from svgarden.picture.svg.allowlist import ELEMENTS

TAGS = [
    *ELEMENTS,
    "script",
    "foreignObject",
    "p",
    "b",
    "br",
    "iframe",
    "tref",
    "svg:rect",
    "RECT",
    "metadata",
]
UNUSUAL_ATTRIBUTES = [
    "onload",
    "xlink:href",
    "xmlns",
    "xmlns:x",
    "data-a",
    "pathLength",
    "xml:base",
    "STYLE",
    "src",
]
PROPERTIES = [
    "fill",
    "transform",
    "font",
    "animation",
    "--v",
    "background",
    "r",
    "filter",
    "margin",
    "rotate",
]
VALUES = [
    *["0", "1", "-3", ".5", "40", "99", "1e30", "1e999", "1e-9", "50%", "2em", "3cm"],
    *["00000000001", "NaN", "١٢", "none", "auto", "inherit", "indefinite", "2s"],
    *["a", "b", "#a", "#b", "#fff", "#12345678", "red", "currentcolor", "url(#a)"],
    *["url(#b)", "url(far.svg#a)", "far.png", "javascript:go()"],
    *["fill", "r", "href", "transform", "d", "freeze", "sum", "rotate"],
    *["userSpaceOnUse", "var(--v)", "var(--v,red)", "1;2", "red;blue"],
    *[
        "",
        " ",
        "1 2",
        "0 0 10 10",
        "0 0 1e-7 5",
        "1,2 3,4 5",
        "M0 0L9 9Z 5",
        "m1 1a1 1 0 011e9 1",
        "M1e99.5-.5.5",
    ],
    *["hsl(1e999 5% 5%)", "oklch(1 1e300 0)", "color()", "rgb(0 0 0 / none)", "url(#a) red", "u\\72l(far)"],
    *["rotate(1e999)", "scale(0)", "skew(9deg)", "translate(1px,2px)", "blur(2px) url(#a)", "k 2s infinite"],
    *["drop-shadow(1px 1px red)", "bold 9px/2 a, serif", "data:image/png;base64,AAAA", "xMinYMax slice"],
    *["&#1;", "&lt;script&gt;", "a&#10;b", "}*{fill:url(far)", "\ud800", "é\u2028", "/*", "((", "1\xa02"],
]
SELECTORS = [
    "*",
    "rect",
    "g > *",
    "#a",
    ":root",
    ":nth-child(2n)",
    "a|b",
    "[",
    "::before",
    ":not(g)",
    ":lang()",
    "",
]
SYNTAX_FRAGMENTS = [
    "<",
    ">",
    "</",
    '"',
    "'",
    "&",
    "<!--",
    "-->",
    "<![CDATA[",
    "]]>",
    "{svg ",
    "}",
    "{alt x}",
    "\0",
    "<svg>",
]


def generate_declarations(rng):
    return ";".join(f"{rng.choice(PROPERTIES)}:{rng.choice(VALUES)}" for _ in range(rng.randrange(4)))


def generate_element(rng, tag, depth):
    spec = ELEMENTS.get(tag, ELEMENTS["rect"])
    allowed_names = list(spec.attributes)
    names = ["id", *UNUSUAL_ATTRIBUTES, *allowed_names, *allowed_names[-12:] * 8]
    attributes = {rng.choice(names): rng.choice(VALUES) for _ in range(rng.randrange(7))}
    for name, value in ("style", generate_declarations(rng)), ("id", rng.choice("ab")), ("href", "#a"):
        if rng.random() < 0.25:
            attributes[name] = value
    content = rng.choice(["", "", "words ", *VALUES[-9:]])
    if rng.random() < 0.1:
        frames = f"@keyframes k{{from,to{{{generate_declarations(rng)}}}}}"
        content += f"<style>{rng.choice(SELECTORS)}{{{generate_declarations(rng)}}}{frames}</style>"
    for _ in range(rng.randrange(4) if depth else 0):
        content += generate_element(rng, rng.choice(sorted(spec.children) * 4 + TAGS[-10:]), depth - 1)
    attribute_text = "".join(f' {name}="{value}"' for name, value in attributes.items())
    return f"<{tag}{attribute_text}>{content}</{tag}>"


def generate_markup(seed):
    rng = random.Random(seed)
    text = generate_element(rng, rng.choice(["svg"] * 5 + ["g"]), 3)
    for _ in range(rng.choice([0, 0, 1, 4])):
        offset = rng.randrange(len(text) + 1)
        text = text[:offset] + rng.choice(SYNTAX_FRAGMENTS) + text[offset + rng.randrange(3) :]
    return text


def assert_no_active_content(svg):
    for node in ElementTree.fromstring(svg).iter():
        namespace, _, tag = node.tag.partition("}")
        assert namespace == "{http://www.w3.org/2000/svg"
        assert tag not in ("script", "foreignObject", "iframe", "metadata")
        assert not re.search(r"href|^on", node.get("attributeName", ""))
        for name, value in [*node.items(), ("css", node.text if tag == "style" else "")]:
            assert not name.startswith("on")
            if name.endswith("href"):
                assert value.startswith("#")
            elif not name.startswith(("data-", "aria-", "class")):
                assert not re.search(r"(?i)url\((?!#)|\\|@import", value)


def check_seed(seed, options):
    """Check the markup generated from `seed`. Return False if it is rejected with InputError."""
    try:
        svg = finish(generate_markup(seed), options).svg
    except InputError:
        return False
    assert_no_active_content(svg)
    assert finish(svg).svg == svg
    return True


@pytest.mark.parametrize("first_seed", range(0, 1500, 500))
def test_random_markup_normalises_safely_and_idempotently_or_raises_input_error(first_seed):
    assert sum(check_seed(seed, Finish()) for seed in range(first_seed, first_seed + 500)) > 350


def test_random_markup_can_be_resized_recoloured_and_made_transparent():
    options = Finish(width=300, height=100, colours=("#123", "#fa0"), transparent=True)
    assert sum(check_seed(seed, options) for seed in range(400)) > 280
