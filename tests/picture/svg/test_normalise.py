"""SVG normalisation: the viewport, colours, CSS, removed content, warnings and limits."""

import base64
import io
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from PIL import Image
from svgarden.errors import LimitError, RenderError
from svgarden.picture.finish import finish
from svgarden.picture.render import pixels

CIRCLE = "<circle cx='5' cy='5' r='4'/>"


def build_svg(body, attributes="viewBox='0 0 100 100'"):
    return f"<svg {attributes}>{body}</svg>"


def find_normalised_element(text, tag):
    return ElementTree.fromstring(finish(text).svg).find(f".//{{*}}{tag}")


def create_png_data_uri(side):
    file = io.BytesIO()
    Image.new("1", (side, side)).save(file, "PNG")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"


@pytest.mark.parametrize(
    ("attributes", "expected_size", "expected_view_box"),
    [
        ("width='40' height='20'", (40, 20), "0 0 40 20"),
        ("viewBox='-5,0,80,40'", (80, 40), "-5 0 80 40"),
        ("viewBox='0 0 80 40' width='160' height='100%'", (160, 80), "0 0 80 40"),
        ("width='1in' height='72pt'", (96, 96), "0 0 96 96"),
        ("viewBox='0 0 2 1'", (512, 256), "0 0 2 1"),
        ("viewBox='0 0 0 0'", (512, 512), "0 0 10 10"),
        ("style='width:30px;height:60px'", (30, 60), "0 0 30 60"),
    ],
)
def test_the_root_gets_a_namespace_a_size_and_a_view_box(attributes, expected_size, expected_view_box):
    document = finish(build_svg(CIRCLE, attributes))
    root = ElementTree.fromstring(document.svg)
    assert root.tag == "{http://www.w3.org/2000/svg}svg"
    assert (document.width, document.height, root.get("viewBox")) == (*expected_size, expected_view_box)


@pytest.mark.parametrize(
    ("colour", "expected"),
    [
        ("hsl(0, 100%, 50%)", "#ff0000"),
        ("HSL(120deg 100% 25% / 50%)", "rgba(0,128,0,0.5)"),
        ("rgb(200 40 90)", "#c8285a"),
        ("rgb(300,0,0)", "#ff0000"),
        ("#c258", "rgba(204,34,85,0.533)"),
        (" Tomato ", "#ff6347"),
        ("oklch(100% 0 0)", "#ffffff"),
        ("color-mix(in srgb, red, blue)", "#800080"),
        ("currentcolor", "currentColor"),
        ("var(--unset, teal)", "#008080"),
        ("no such colour", None),
    ],
)
def test_colours_are_normalised_to_hex_or_rgba(colour, expected):
    assert (
        find_normalised_element(build_svg(f"<circle r='4' fill='{colour}'/>"), "circle").get("fill")
        == expected
    )


@pytest.mark.parametrize(
    ("body", "removed_text", "expected_warning"),
    [
        ("<script>go()</script>", "go()", "script"),
        ("<g ONCLICK='go()'/>", "go()", "onclick"),
        ("<image href='holiday.png'/>", "<image", "holiday.png"),
        ("<filter><feImage xlink:href='/srv/a.png'/></filter>", "a.png", "/srv/a.png"),
        ("<use href='other.svg#a'/>", "other", "other.svg"),
        ("<a href='javascript:go()'><rect/></a>", "javascript", "link"),
        ("<rect style='fill:URL( \"https://example.org/a#b\" )'/>", "example", "example.org"),
        ("<style>@import 'more.css';</style>", "more", "more.css"),
        ("<style>@keyframes k{to{fill:url(far.svg#a)}}</style>", "far", "far.svg"),
        ("<a><set attributeName='href' to='javascript:go()'/></a>", "go()", "href"),
        ("<image href='data:image/png;base64,PHN2Zy8+'/>", "data:", "embedded image"),
        ("<foreignObject><iframe src='page.html'/></foreignObject>", "page", "iframe"),
        ("<path d='M0 0H9' pathLength='1'/>", "pathLength", "pathLength"),
        ("<rect vector-effect='non-scaling-stroke'/>", "vector", "vector-effect"),
        ("<rect transform='rotate(9)' style='transform-box:fill-box'/>", "box:", "transform-box"),
        ("<g id='a'><use href='#a'/></g>", "href", "back to itself"),
        ("<rect filter='url(#lost)'/>", "lost", "#lost"),
        ("<path d='M0 0L50 50Z 5 5'/>", "5 5", "outline"),
        ("<circle r='1e30'/>", "e30", "too large"),
    ],
)
def test_removed_content_is_named_in_a_warning(body, removed_text, expected_warning):
    document = finish(build_svg(CIRCLE + body))
    assert removed_text not in document.svg
    assert "<circle" in document.svg
    assert any(
        expected_warning in warning.lower() or expected_warning in warning for warning in document.notes
    )


def test_valid_svg_retains_data_attributes_and_has_no_warnings():
    document = finish(build_svg("<metadata>mine</metadata><g data-node='3 &amp; &lt;4'>" + CIRCLE + "</g>"))
    assert document.notes == ()
    assert "metadata" not in document.svg
    assert ElementTree.fromstring(document.svg)[0].get("data-node") == "3 & <4"


def test_html_markup_gives_the_same_picture_as_xml():
    xml = "<linearGradient id='g'><stop stop-color='red'/></linearGradient><text y='9'>é\xa0&amp; b</text>"
    html = "<LINEARGRADIENT ID=g><stop stop-color=red /></lineargradient><Text Y=9>&eacute;&nbsp;& b"
    assert finish(f"\ufeff<SVG VIEWBOX='0 0 100 100'>\r\n{html}</svg>").svg == finish(build_svg(xml)).svg


def test_doctype_entities_expand_one_level_and_never_from_files():
    prolog = '<!DOCTYPE svg [<!ENTITY a "teal"><!ENTITY b "&a;&a;"><!ENTITY c SYSTEM "notes.txt">]>'
    text = prolog + build_svg("<text fill='&a;'>&b;&c;</text>")
    assert (
        find_normalised_element(text, "text").get("fill"),
        find_normalised_element(text, "text").text,
    ) == ("#008080", "&a;&a;&c;")


def test_svg_caption_and_alt_text_are_extracted_from_a_bot_post():
    style = "<style>circle\\{fill:red\\} g{fill:blue}</style>"
    text = (
        f"today: {{svg <?xml version='1.0'?>{build_svg(style + CIRCLE)}}}{{alt two & dots}} {{unlisted}} #art"
    )
    assert finish(text).caption == "today: #art"
    assert find_normalised_element(text, "title").text == "two & dots"
    assert find_normalised_element(text, "circle").get("fill") == "#ff0000"


def test_alt_text_may_follow_the_picture_inside_its_wrapper():
    assert find_normalised_element(f"{{svg {build_svg(CIRCLE)} a dot}}", "title").text == "a dot"


def test_only_the_first_of_two_pictures_is_shown():
    document = finish(f"a {{svg {build_svg(CIRCLE)}}} b {{svg {build_svg('<rect/>')}}} c {{img cat.png}}")
    assert (document.caption, len(document.notes), "<rect" in document.svg) == ("a b c", 2, False)


@pytest.mark.parametrize(
    "fragment",
    [
        "<radialGradient><stop stop-color='red'/><stop offset='1' stop-color='red'/></radialGradient>",
        "<pattern id='p' width='1' height='1'><rect width='512' height='512' fill='red'/></pattern>",
        "<circle cx='900' cy='700' r='300' fill='red'/>",
        "<path d='M-90-90h60v60h-60z' transform='scale(2)' fill='red'/>",
    ],
)
def test_a_fragment_without_a_root_is_rendered_on_a_canvas(fragment):
    assert (pixels(finish(fragment).svg, 24, 24) == (255, 0, 0)).all(axis=2).mean() > 0.05


@pytest.mark.parametrize("text", ["", "just words", "a < b", "<p>a page</p>", "{img cat.png}"])
def test_text_without_graphics_raises_a_render_error(text):
    with pytest.raises(RenderError, match="nothing to draw"):
        finish(text)


def test_an_empty_svg_is_blank_and_has_a_warning():
    document = finish("<svg width='9' height='9'/>")
    assert document.svg.endswith("></svg>")
    assert "blank" in document.notes[0]


def test_foreign_text_is_wrapped_inside_its_box():
    paragraph = "<p style='font-size:12px;margin:0;color:red'>one two three four five six seven</p>"
    text = build_svg(f"<foreignObject x='10' width='60' height='90'>{paragraph}</foreignObject>")
    lines = ["".join(line.itertext()) for line in find_normalised_element(text, "svg")]
    assert len(lines) > 2
    assert " ".join(lines) == "one two three four five six seven"


def test_css_follows_the_cascade():
    stylesheet = (
        "<style>svg{--c:teal} circle{fill:red;stroke:red!important} g>.a{fill:var(--c);r:2px}</style>"
    )
    circle = find_normalised_element(
        build_svg(f"{stylesheet}<g><circle class='a' r='9' style='stroke:blue;fill:bad'/></g>"), "circle"
    )
    assert [circle.get(name) for name in ("fill", "stroke", "r")] == ["#008080", "#ff0000", "2"]


def test_css_animation_retains_its_variables_and_reduced_motion_rule():
    stylesheet = (
        "<style>@keyframes drift{to{transform:translate(var(--dx),0);fill:hsl(0,100%,50%)}}"
        "circle{animation:drift 2s infinite}@media (prefers-reduced-motion:reduce){*{animation:none}}</style>"
    )
    text = build_svg(f"{stylesheet}<circle r='4' style='--dx:9px'/>")
    assert find_normalised_element(text, "circle").get("style") == "animation:drift 2s infinite;--dx:9px"
    assert (
        "@keyframes drift{to{transform:translate(var(--dx),0);fill:#ff0000}}"
        in find_normalised_element(text, "style").text
    )
    assert "reduced-motion" in find_normalised_element(text, "style").text


def test_only_a_persistent_animation_sets_the_base_value():
    pulse = "<animate attributeName='r' values='7;9' dur='1s' repeatCount='indefinite'/>"
    fade = "<animate attributeName='opacity' from='0' to='1' dur='1s' fill='freeze'/>"
    circle = find_normalised_element(build_svg(f"<circle r='1'>{pulse}{fade}</circle>"), "circle")
    assert (circle.get("r"), circle.get("opacity"), len(circle)) == ("7", None, 2)


def test_every_drawing_filter_and_animation_element_is_kept():
    primitives = (
        "Blend ColorMatrix Composite ConvolveMatrix DisplacementMap Flood GaussianBlur Image Morphology"
        " Offset Tile Turbulence DropShadow"
    )
    body = (
        "<title>t</title><desc>d</desc><defs><symbol/><marker/><mask/><clipPath/><pattern/><view/></defs>"
        "<linearGradient><stop/></linearGradient><radialGradient/><filter>"
        + "".join(f"<fe{name}/>" for name in primitives.split())
        + "<feMerge><feMergeNode/></feMerge><feDiffuseLighting><feDistantLight/></feDiffuseLighting>"
        "<feSpecularLighting><fePointLight/><feSpotLight/></feSpecularLighting>"
        "<feComponentTransfer><feFuncR/><feFuncG/><feFuncB/><feFuncA/></feComponentTransfer></filter>"
        f"<switch><a><svg><g><image href='{create_png_data_uri(2)}'/></g></svg></a></switch><use href='#p'/>"
        "<rect/><ellipse/><line/><polyline/><polygon/><path id='p' d='M0 0H9'/>"
        "<text><tspan>a</tspan><textPath href='#p'>b</textPath></text>"
        "<circle><animate attributeName='r' to='1'/><set attributeName='r' to='1' begin='0:01:02.5'/>"
        "<animateColor attributeName='fill' to='red'/><animateMotion><mpath href='#p'/></animateMotion>"
        "<animateTransform attributeName='transform' type='rotate' to='9 1 1'/></circle>"
    )
    document = finish(build_svg(body))
    retained_tags = [element.tag.partition("}")[2] for element in ElementTree.fromstring(document.svg).iter()]
    assert retained_tags == [element.tag for element in ElementTree.fromstring(build_svg(body)).iter()]
    assert document.notes == ()


@pytest.mark.parametrize(
    ("body", "limit_name"),
    [
        (
            "<g id='n0'/>"
            + "".join(f"<g id='n{n + 1}'>" + f"<use href='#n{n}'/>" * 10 + "</g>" for n in range(7)),
            "ELEMENTS",
        ),
        ("<g>" * 5000, "DEPTH"),
        ("".join(f"<use id='n{n}' href='#n{n + 1}'/>" for n in range(5000)), "DEPTH"),
        (f"<image href='{create_png_data_uri(6000)}'/>", "EMBEDDED_PIXELS"),
        ("<style>a g g g g g g g g{fill:red}</style>" + "<g>" * 90, "STYLE_STEPS"),
    ],
    ids=["use expansion", "nesting", "chain", "image", "selector"],
)
def test_exceeding_a_limit_raises_an_error_with_its_name(body, limit_name):
    with pytest.raises(LimitError, match=limit_name):
        finish(build_svg(CIRCLE + body))


def test_valid_svg_imports_no_optional_library():
    script = (
        "import sys; from svgarden.picture.finish import Finish, finish;"
        f"finish({build_svg(CIRCLE)!r}, Finish());"
        "print({'numpy', 'cairosvg', 'PIL', 'coloraide', 'tinycss2', 'lxml', 'resvg'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_dasharray_is_removed_with_path_length():
    document = finish(
        '<svg viewBox="0 0 9 9"><circle r="4" pathLength="8" style="stroke-dasharray:1"/></svg>'
    )
    assert "dasharray" not in document.svg
    assert "pathLength" in document.notes[0]


def test_css_integer_with_too_many_digits_raises_a_render_error():
    with pytest.raises(RenderError, match="too many digits"):
        finish(build_svg(f"<style>circle{{r:{'9' * 5000}}}</style>{CIRCLE}"))


def test_animation_to_display_inherit_is_kept():
    body = "<circle r='4' display='none'><set attributeName='display' to='inherit' begin='1s'/></circle>"
    assert find_normalised_element(build_svg(body), "set").get("to") == "inline"


def test_selector_with_too_many_descendant_combinators_is_removed_with_a_warning():
    document = finish(build_svg(f"<style>{'g ' * 11}circle{{fill:red}}</style>{CIRCLE}"))
    assert "Removed the CSS rule" in document.notes[0]


def test_identical_css_rules_count_once_towards_the_step_limit():
    body = f"<style>circle{{fill:red}}</style>{CIRCLE}" * 1100
    assert finish(build_svg(body)).svg.count('fill="#ff0000"') == 1100


def test_identical_css_rules_keep_the_position_of_the_last():
    stylesheet = "<style>circle{fill:red} circle{fill:blue} circle{fill:red}</style>"
    assert find_normalised_element(build_svg(stylesheet + CIRCLE), "circle").get("fill") == "#ff0000"


@pytest.mark.parametrize(
    ("body", "limit_name"),
    [
        ("<style>" + "".join(f"G{{x:{n}}}" for n in range(1100)) + "</style>" + "<g/>" * 1100, "STYLE_STEPS"),
        (
            "<style>"
            + "".join(f"[id~=a{n}]{{x:0}}" for n in range(500))
            + f"</style><g id='{'a ' * 500_000}'/>",
            "STYLE_STEPS",
        ),
        (f"<text style='text-shadow:{'1px 1px,' * 63}0 0'>{'a' * 200_000}</text>", "CHARACTERS"),
    ],
    ids=["upper-case type selector", "attribute selector", "text shadows"],
)
def test_multiplied_work_is_counted_towards_a_limit(body, limit_name):
    with pytest.raises(LimitError, match=limit_name):
        finish(build_svg(CIRCLE + body))
