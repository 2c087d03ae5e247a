"""Loads the bundled fonts, and maps CSS font families to them."""

from functools import cache
from pathlib import Path
from typing import Any

FONT_DIRECTORY = Path(__file__).with_name("fonts")
UNITS_PER_EM = 1000  # every font is scaled to this
DEFAULT_FAMILY = "Tinos"  # the default in browsers is Times
FALLBACK_FAMILY = "DejaVu Sans"

# Arimo, Tinos and Cousine are metric-compatible with Arial, Times and Courier.
_FAMILY_ALIASES = {
    "Arimo": "sans-serif, arial, helvetica, liberation sans",
    "Tinos": "serif, times, times new roman, liberation serif, ui-serif, cursive, fantasy",
    "Cousine": "courier, courier new, liberation mono",
    "DejaVu Sans": "system-ui, ui-sans-serif",
    "DejaVu Sans Mono": "monospace, ui-monospace",
}
_FAMILIES_BY_ALIAS = {
    name: family for family, names in _FAMILY_ALIASES.items() for name in [family.lower(), *names.split(", ")]
}


def resolve_families(font_family: str) -> tuple[list[str], str]:
    """Return the unbundled families at the start of the list `font_family`, and the first bundled one.

    The bundled family is used where none of the unbundled families is installed.
    """
    unbundled_families: list[str] = []
    for name in filter(None, (part.strip(" '\"") for part in font_family.split(","))):
        if name.lower() in _FAMILIES_BY_ALIAS:
            return unbundled_families, _FAMILIES_BY_ALIAS[name.lower()]
        unbundled_families.append(name)
    return unbundled_families, DEFAULT_FAMILY


def get_font_name(family: str, is_bold: bool = False, is_italic: bool = False) -> str:
    """Return the file stem of the bundled `family` in the given style, or else of its regular style."""
    stem = family.replace(" ", "")
    styled_name = f"{stem}-{'Bold' * is_bold + 'Italic' * is_italic}"
    return styled_name if (FONT_DIRECTORY / f"{styled_name}.ttf").exists() else f"{stem}-Regular"


@cache
def load_font(name: str) -> Any:
    """Return the HarfBuzz font with the file stem `name`, scaled to UNITS_PER_EM."""
    import uharfbuzz

    font = uharfbuzz.Font(uharfbuzz.Face(uharfbuzz.Blob.from_file_path(str(FONT_DIRECTORY / f"{name}.ttf"))))
    font.scale = (UNITS_PER_EM, UNITS_PER_EM)
    return font


@cache
def get_supported_characters(name: str) -> frozenset[str]:
    """Return the characters that the font with the file stem `name` has glyphs for."""
    return frozenset(map(chr, load_font(name).face.unicodes))


def find_unsupported_characters(text: str) -> str:
    """Return the printable characters of `text` that FALLBACK_FAMILY lacks, sorted and without repeats."""
    if text.isascii():
        return ""
    supported = get_supported_characters(f"{FALLBACK_FAMILY.replace(' ', '')}-Regular")
    return "".join(sorted(character for character in set(text) - supported if character.isprintable()))
