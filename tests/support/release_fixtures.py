"""Paths, thumbnails and fitness functions that the release fixtures and their tests share."""

import io

import svgarden
from PIL import Image
from support.server import ROOT
from svgarden.picture.render import png

RELEASES_DIRECTORY = ROOT / "tests/releases"
RENDER_WIDTH = 384
REDUCTION_FACTOR = 4


def get_reference_directory(release_directory):
    return release_directory.with_name(f"{release_directory.name}-reference")


def render_thumbnail(svg):
    """`svg` as an RGBA image of 96 pixels' width. The reduction averages out antialiasing and grain."""
    return Image.open(io.BytesIO(png(svg, RENDER_WIDTH))).convert("RGBA").reduce(REDUCTION_FACTOR)


def sum_codon_residues(design):
    return sum(codon % 7 for codon in design.codons)


def get_search_problems(release_directory):
    """The space and fitness function of each saved search, by its file's stem."""
    return {
        "bits": (svgarden.Bits(40), sum),
        "grammar": (svgarden.load(release_directory / "dots.ebnf"), sum_codon_residues),
    }
