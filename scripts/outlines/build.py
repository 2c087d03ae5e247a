"""Learns a latent space of outlines from exemplars.csv: build.py MODEL.npz [UNSEEN.json]

Needs npm, to fetch the drawings. Rows of the family "unseen" are kept out of the model, for the benchmark.
"""

import csv
import io
import json
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np
from contourpy import contour_generator
from PIL import Image, ImageFilter
from svgarden.grammar.functions import closed_curves
from svgarden.grammar.functions.outlines import RADIUS, Exemplar
from svgarden.picture.render import png

VERSIONS = {"fluent-emoji-flat": "1.2.6", "mdi": "1.2.3", "noto": "1.2.9"}
RASTER_SIZE = 600
BLUR_RADII = (2, 3, 4, 5, 6, 8)  # in pixels; more blur closes the slits that a small move would make cross
CONTOUR_SAMPLE_COUNT = 2_000
COMPONENT_COUNT = 12
NEIGHBOUR_COUNT = 4
REGULARISATION = 0.0006  # of a warp: limbs may grow and lean, but not fold
DISPLACEMENT_SCALE = 0.075  # how far a random vector moves a point, as a share of the radius
GRID = np.array([complex(x, y) for x in np.linspace(-1, 1, 6) for y in np.linspace(-1, 1, 6)])


def download_icon_set(package):
    with tempfile.TemporaryDirectory() as directory:
        package_spec = f"@iconify-json/{package}@{VERSIONS[package]}"
        subprocess.run(
            ["npm", "pack", "--silent", package_spec], cwd=directory, check=True, stdout=subprocess.DEVNULL
        )
        with tarfile.open(next(Path(directory).glob("*.tgz"))) as archive:
            return json.load(archive.extractfile("package/icons.json"))


def render_silhouette(icons, name):
    icon = icons["icons"][name]
    side = icon.get("width", icons.get("width", 16))
    namespaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    box = f"{-side / 10} {-side / 10} {side * 1.2} {side * 1.2}"
    svg = (
        f'<svg {namespaces} width="{RASTER_SIZE}" height="{RASTER_SIZE}" viewBox="{box}">{icon["body"]}</svg>'
    )
    return Image.open(io.BytesIO(png(svg))).getchannel("A")


def compute_signed_area(points):
    return (points.conj() * np.roll(points, -1)).imag.sum() / 2


def resample_contour(points, weights, count):
    """Return `count` points on the closed contour `points`, at equal steps of the edge `weights`."""
    arc_lengths = np.concatenate([[0], np.cumsum(weights)])
    return np.interp(np.arange(count) * arc_lengths[-1] / count, arc_lengths, np.append(points, points[0]))


def smooth_periodic(values, width):
    gaussian = np.exp(-0.5 * (np.fft.fftfreq(len(values)) * 2 * np.pi * width) ** 2)
    return np.fft.ifft(np.fft.fft(values) * gaussian)


def trace_contour(mask, row, blur):
    """Return the largest outer contour of `mask`, then the eye: upright, facing left, and within radius 1."""
    heights = np.array(mask.filter(ImageFilter.GaussianBlur(blur)), float)
    contours = [line[:-1] @ [1, 1j] for line in contour_generator(z=heights).lines(127.5)]
    contour = max(contours, key=lambda points: abs(compute_signed_area(points)))
    contour = smooth_periodic(
        resample_contour(contour, abs(np.roll(contour, -1) - contour), CONTOUR_SAMPLE_COUNT), 1.5
    )
    eye = complex(int(row["eye_x"] or 50) + 10, int(row["eye_y"] or 50) + 10) * RASTER_SIZE / 120
    points = np.append(contour, eye) * np.exp(1j * np.radians(int(row["turn"])))
    points = -points.conj() if int(row["flip"]) else points
    points -= complex(points.real.min() + points.real.max(), points.imag.min() + points.imag.max()) / 2
    return points / abs(points).max()


def fit_control_points(contour):
    """Return control points of a curve along `contour`, denser where its curvature is high."""
    edges = np.roll(contour, -1) - contour
    curvature = smooth_periodic(abs(np.angle(edges / np.roll(edges, 1))), 3).real.clip(0)
    weights = smooth_periodic(abs(edges) + np.sqrt(curvature * abs(edges)), 6).real
    samples = resample_contour(contour, weights, int(np.clip(weights.sum() * 5.5, 48, 170)))
    # A piece's middle is (1, 6, 1) / 8 of three control points. Undoing that keeps the tips sharp.
    mixing = (6 + 2 * np.cos(2 * np.pi * np.fft.fftfreq(len(samples)))) / 8
    return np.fft.ifft(np.fft.fft(samples) / mixing)


def evaluate_radial_basis(points):
    """Return the Gaussian basis functions at `points`. A warp is a weighted sum of them."""
    return np.exp(-((abs(points[:, None] - GRID) / 0.5) ** 2))


def fit_warp(source, target):
    """Return the weights of a smooth warp from `source` to `target`, by symmetric closest-point matching."""
    basis, moved = evaluate_radial_basis(source), source
    for regularisation in np.geomspace(100 * REGULARISATION, REGULARISATION, 12):
        distances = abs(moved[:, None] - target)
        source_indexes = np.concatenate([np.arange(len(source)), distances.argmin(axis=0)])
        target_indexes = np.concatenate([distances.argmin(axis=1), np.arange(len(target))])
        normal = basis[source_indexes].T @ basis[source_indexes] + regularisation * len(
            source_indexes
        ) * np.eye(len(GRID))
        weights = np.linalg.solve(
            normal, basis[source_indexes].T @ (target[target_indexes] - source[source_indexes])
        )
        moved = source + basis @ weights
    return weights


def compute_similarity(a, b):
    distances = abs(a[:, None] - b)
    return -distances.min(axis=0).mean() - distances.min(axis=1).mean()


def compute_principal_warps(contours):
    """The principal components of the warps from each member of a family to its nearest neighbours."""
    warps = []
    for source in contours:
        others = sorted(
            (c for c in contours if c is not source), key=lambda c: -compute_similarity(source, c)
        )
        warps += [fit_warp(source, target) for target in others[:NEIGHBOUR_COUNT]]
    displacements = np.array(warps) @ evaluate_radial_basis(np.concatenate(contours)).T
    displacements -= displacements.mean(
        axis=1, keepdims=True
    )  # outlines are centred, so a shift is no change
    components, singular_values, _ = np.linalg.svd(
        np.hstack([displacements.real, displacements.imag]), full_matrices=False
    )
    components, singular_values = components[:, :COMPONENT_COUNT], singular_values[:COMPONENT_COUNT]
    components = components * np.sign(components[0])  # a component's sign is arbitrary
    # Sizes are evened out by a root, so that every coordinate shows. A uniform one has variance 1 / 3.
    scale = DISPLACEMENT_SCALE * np.sqrt(3 * displacements.shape[1] / singular_values.sum() / singular_values)
    return np.array(warps).T @ components * scale


def quantise_points(points):
    return np.rint(np.stack([points.real, points.imag], axis=1) * RADIUS).astype(np.int64)


def build_exemplar(row, mask, warps):
    """Use the smallest blur at which the exemplar, and nearly all of its variants, are simple."""
    vectors = np.random.default_rng(0).integers(-100, 101, (40, COMPONENT_COUNT))
    for blur in BLUR_RADII:
        dense = trace_contour(mask, row, blur)
        points = np.append(fit_control_points(dense[:-1]), dense[-1])
        displacements = evaluate_radial_basis(points) @ warps
        exemplar = Exemplar(
            row["family"],
            quantise_points(points),
            quantise_points(displacements - displacements.mean(axis=0)),
            bool(row["eye_x"]),
        )
        simple_fraction = np.mean(
            [closed_curves.is_simple(exemplar.deform(vector, 1)[:-1]) for vector in vectors]
        )
        if simple_fraction >= 0.8 and closed_curves.is_simple(exemplar.deform(vectors[0], 0)[:-1]):
            return exemplar
    sys.exit(f"The outline of {row['name']} crosses itself too easily. Choose another drawing.")


def main(model, unseen=None):
    if Path(model).exists():
        sys.exit(f"{model} exists, and stored designs may regrow from it. Give the new model a new name.")
    with Path(__file__).with_name("exemplars.csv").open() as table:
        rows = list(csv.DictReader(table))
    sets = {package: download_icon_set(package) for package in VERSIONS}
    masks = {row["name"]: render_silhouette(sets[row["package"]], row["icon"]) for row in rows}
    contours = {row["name"]: trace_contour(masks[row["name"]], row, BLUR_RADII[0])[:-1:10] for row in rows}

    families = {}
    for row in rows:
        families.setdefault(row["family"], []).append(row)
    held_out = {
        row["name"]: quantise_points(contours[row["name"]]).tolist() for row in families.pop("unseen")
    }
    exemplars = {}
    for members in families.values():
        warps = compute_principal_warps([contours[row["name"]] for row in members])
        exemplars |= {row["name"]: build_exemplar(row, masks[row["name"]], warps) for row in members}

    np.savez_compressed(
        model,
        names=list(exemplars),
        families=[exemplar.family for exemplar in exemplars.values()],
        eyes=[exemplar.has_eye for exemplar in exemplars.values()],
        cuts=np.cumsum([len(exemplar.points) for exemplar in exemplars.values()])[:-1],
        points=np.concatenate([exemplar.points for exemplar in exemplars.values()]).astype(np.int16),
        axes=np.concatenate([exemplar.axes for exemplar in exemplars.values()]).astype(np.int16),
    )
    if unseen:
        Path(unseen).write_text(json.dumps(held_out, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
