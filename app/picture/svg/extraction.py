"""Extracts the SVG markup from a derived text, which may be a bot post: `caption {svg <svg…>}{alt …}`."""

import re
from typing import NamedTuple

from ...errors import RenderError
from ...settings import check_limit
from .warnings import WarningList, quote_excerpt

_SVG_TAG = re.compile(
    r"<(?:!--.*?(?:-->|\Z)|!\[CDATA\[.*?(?:]]>|\Z)|(?P<end>/)?(?P<svg>(?:svg:)?svg)(?![\w:-])[^<>]*+>?)",
    re.I | re.S,
)
_SVG_WRAPPER_START = re.compile(r"\{svg\s", re.I)
_WRAPPER = re.compile(
    r"(?<!\\)\{(alt|img|vid|cut|label|lang|hide|show|public|unlisted|private|direct)\b((?:\\.|[^\\{}])*+)\}",
    re.I | re.S,
)
_ENTITY = re.compile(r"""<!ENTITY\s++(\w++)\s++(?:"([^"]*+)"|'([^']*+)')""")


class ExtractedSvg(NamedTuple):
    """The SVG markup of a derived text, with the caption and alt text that surrounded it."""

    markup: str
    has_root: bool  # whether `markup` includes the <svg> element
    caption: str = ""
    alt_text: str = ""


def extract_svg(text: str, warnings: WarningList) -> ExtractedSvg:
    """Split `text` into markup, caption and alt text. Raise RenderError if it contains no tag."""
    start, end, has_root = _find_markup_span(text)
    before, markup, after = text[:start], text[start:end], text[end:]
    if not before.strip() and not after.strip():
        return ExtractedSvg(markup, has_root)
    markup = _expand_entities(markup, before)
    alt_texts = []
    if wrapper_start := _SVG_WRAPPER_START.search(before):
        before = before[: wrapper_start.start()]
        markup = markup.replace("\\{", "{").replace("\\}", "}")
        trailing_text, _, after = after.partition("}")
        alt_texts.append(trailing_text)
    after = _remove_further_svgs(after, warnings)
    surrounding_text = f"{before} {after}"
    for name, content in _WRAPPER.findall(surrounding_text):
        if name.lower() == "alt":
            alt_texts.insert(len(alt_texts) - bool(wrapper_start), content)
        elif name.lower() in ("img", "vid"):
            warnings.add(
                f"Left out the attachment {quote_excerpt(content)}: nothing is fetched from outside."
            )
    alt_text = next(filter(None, map(_to_plain_text, alt_texts)), "")
    return ExtractedSvg(markup, has_root, _to_plain_text(_WRAPPER.sub(" ", surrounding_text)), alt_text)


def _find_markup_span(text: str) -> tuple[int, int, bool]:
    """Return the start and end offsets of the markup in `text`, and whether it has an <svg> root.

    The span is the first <svg> element or, if there is none, extends from the first tag to the last.
    """
    start = depth = 0
    for tag in _SVG_TAG.finditer(text):
        if not tag["svg"] or (tag["end"] and not depth):
            continue
        start = start if depth else tag.start()
        depth += -1 if tag["end"] else not tag[0].endswith("/>")
        if not depth:
            return start, tag.end(), True
    if depth:
        return start, max(start, text.rfind(">")) + 1, True
    if first_tag := re.search(r"<[a-zA-Z]", text):
        return first_tag.start(), max(first_tag.start(), text.rfind(">")) + 1, False
    raise RenderError(f"There is nothing to draw: the text {quote_excerpt(text)} contains no SVG element.")


def _remove_further_svgs(text: str, warnings: WarningList) -> str:
    """Return `text` without its <svg> elements and their wrappers, and add a warning if it had any."""
    tags = [tag for tag in _SVG_TAG.finditer(text) if tag["svg"]]
    if all(tag["end"] for tag in tags):
        return text
    warnings.add("Only the first picture in the text is shown.")
    before, after = text[: tags[0].start()], text[tags[-1].end() :]
    if wrapper_start := _SVG_WRAPPER_START.search(before):
        return before[: wrapper_start.start()] + after.partition("}")[2]
    return before + after


def _expand_entities(markup: str, prolog: str) -> str:
    """Expand the internal entities of `prolog` in `markup`, non-recursively to prevent exponential growth."""
    entities = {
        name: double_quoted or single_quoted for name, double_quoted, single_quoted in _ENTITY.findall(prolog)
    }
    if not entities:
        return markup
    added_length = sum(len(entities.get(name, "")) for name in re.findall(r"&(\w+);", markup))
    check_limit("max_svg_characters", len(markup) + added_length, "characters in the SVG")
    return re.sub(r"&(\w+);", lambda reference: entities.get(reference[1], reference[0]), markup)


def _to_plain_text(text: str) -> str:
    """Remove tags and brace escapes from `text`, and collapse its whitespace."""
    text = re.sub(r"<[a-zA-Z/?!][^<>]*+>|<!DOCTYPE[^<>]*+|\]>", " ", text)
    return " ".join(re.sub(r"\\([{}])", r"\1", text).split())
