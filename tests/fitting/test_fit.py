"""Photo fits by both searches: options, checkpoints, cut-outs, palettes, animations and placeholders."""

import io
import json
import re
from itertools import islice, pairwise

import numpy as np
import pytest
from PIL import Image, ImageFilter
from support.images import COFFEE, compute_rmse, create_cutout, encode_image, render_svg
from support.server import PHOTOS, decode_rgba
from svgarden.design.style import Style
from svgarden.errors import InputError, RenderError
from svgarden.fitting import genetic
from svgarden.fitting.animation import create_animated_gif, create_animated_svg
from svgarden.fitting.options import FitOptions
from svgarden.fitting.palette import resolve_palette
from svgarden.fitting.preparation import InitialDesign, build_progress_design, prepare_fit
from svgarden.fitting.search import run_fit, uses_compiled_search
from svgarden.fitting.target import TargetImage
from svgarden.grammar import builtins
from svgarden.grammar.loader import read_grammar
from svgarden.picture.raster.photo import read_photo
from svgarden.picture.raster.placeholder import create_placeholder
from svgarden.picture.render import png

SQUARE_DOTS = """
picture : '<svg viewBox="0 0 100 100"><rect width="100" height="100" fill="' ink '"/>' dot{30} '</svg>';
dot     : '<circle cx="' 0..100 '" cy="' 0..100 '" r="' 1..40 '" fill="' ink '"/>';
ink     : 'rgb(' 0..255 ',' 0..255 ',' 0..255 ')';
"""
SMALL_GENETIC = {"shapes": 3, "population": 8, "elites": 2}


def create_job(grammar="triangles", image=COFFEE, focus=None, initial_design=None, **options):
    resolved = read_grammar(grammar) if ":" in grammar else builtins.load_builtin(grammar)
    photo, mask = (item and read_photo(encode_image(item), "photo", 1024) for item in (image, focus))
    return prepare_fit(
        resolved, photo, mask, FitOptions.from_public_options(**{"effort": "quick"} | options), initial_design
    )


def fit_design(*arguments, **options):
    style, job = create_job(*arguments, **options)
    *_, last = run_fit(job)
    return build_progress_design(style, last.parameters, last.codons)


def fit_svg(*arguments, **options):
    return fit_design(*arguments, **options)[1].picture.svg


def test_the_search_is_selected_by_the_grammar_unless_genetic_is_requested():
    assert uses_compiled_search(create_job(SQUARE_DOTS)[1])
    assert not uses_compiled_search(create_job("radial-gradients")[1])
    assert not uses_compiled_search(create_job(search="genetic")[1])
    assert not uses_compiled_search(create_job(population=20)[1])


@pytest.mark.parametrize(
    "options", [{"shapes": 30}, SMALL_GENETIC | {"generations": 6}], ids=["compiled", "genetic"]
)
def test_a_checkpoint_resumes_to_the_same_result(options):
    _, job = create_job(**options)
    reports = list(run_fit(job))
    assert [report.fraction == 1 for report in reports] == [False] * (len(reports) - 1) + [True]
    assert reports[-1].rmse < reports[0].rmse
    assert list(run_fit(job, checkpoint=reports[2].checkpoint))[-1].codons == reports[-1].codons


@pytest.mark.parametrize(
    "options", [{"shapes": 30}, SMALL_GENETIC | {"generations": 3}], ids=["compiled", "genetic"]
)
def test_a_continuation_is_no_worse(options):
    style, design = fit_design(**options)
    continued = fit_svg(initial_design=InitialDesign(style, design.codons), seed="2", **options)
    assert compute_rmse(continued) <= compute_rmse(design.picture.svg) + 0.05


def test_a_continuation_with_more_shapes_improves():
    style, design = fit_design(shapes=10, colours="black,white,sienna", width=300)
    extended_style, continued = fit_design(initial_design=InitialDesign(style, design.codons), shapes=40)
    assert extended_style.parameters == style.parameters | {"shapes": 40}
    assert compute_rmse(continued.picture.svg) < compute_rmse(design.picture.svg) - 1


def test_a_grammar_of_another_aspect_ratio_is_fitted_in_its_visible_region():
    style, job = create_job(SQUARE_DOTS)
    *_, last = run_fit(job)
    picture = build_progress_design(style, last.parameters, last.codons)[1].picture
    assert (picture.width, picture.height) == COFFEE.size
    assert compute_rmse(picture.svg) == pytest.approx(last.rmse, rel=0.05)


def test_the_output_size_is_independent_of_the_working_size():
    style, job = create_job(working_size=48)
    assert (job.target.size, style.parameters["width"], style.parameters["height"]) == ((48, 32), 96, 64)
    style, job = create_job(width=900)
    assert (job.target.size, style.parameters["height"]) == ((96, 64), 600)
    _, job = create_job(width=500, height=500)
    assert np.array_equal(job.target.pixels, COFFEE.crop((16, 0, 80, 64)))


@pytest.mark.parametrize("mode", ["L", "RGBA"])
def test_a_focus_mask_lowers_the_error_in_its_region(mode):
    mask = Image.new(mode, COFFEE.size)
    mask.paste("white" if mode == "L" else "black", (0, 0, 32, 32))
    corner = np.s_[:32, :32]
    assert compute_rmse(fit_svg(shapes=20, focus=mask), region=corner) < 0.8 * compute_rmse(
        fit_svg(shapes=20), region=corner
    )


def test_a_palette_gives_only_its_colours():
    svg = fit_svg(shapes=30, colours="#102030, ivory,sienna")
    assert set(re.findall(r'fill="([^"]*)"', svg)) <= {"#102030", "#fffff0", "#a0522d"}


@pytest.mark.parametrize(("background", "colour"), [(None, (255, 255, 255)), ("navy", (0, 0, 128))])
def test_a_cut_out_lies_on_its_background(background, colour):
    corner = render_svg(fit_svg(image=create_cutout(), shapes=40, background=background))[:6, :6, :3]
    assert np.abs(corner - colour).mean() < 8


def test_a_cut_out_can_stay_transparent():
    svg = fit_svg(image=create_cutout(), shapes=40, background="transparent")
    expected = np.asarray(create_cutout().getchannel("A"), float)
    for alpha in decode_rgba(png(svg))[..., 3], render_svg(svg, background=None)[..., 3]:
        assert np.abs(alpha - expected).mean() < 6
        assert alpha[32, 48] == alpha[0, 0] == 0


@pytest.mark.parametrize(
    "alpha", [0, np.random.default_rng(1).integers(0, 256, (200, 200))], ids=["clear", "noise"]
)
def test_any_alpha_gives_an_outline_that_can_be_stored(alpha):
    pixels = np.full((200, 200, 4), 90, np.uint8)
    pixels[..., 3] = alpha
    svg = fit_svg(image=Image.fromarray(pixels), shapes=2, background="transparent")
    assert decode_rgba(png(svg))[..., 3].mean() == pytest.approx(pixels[..., 3].mean(), abs=8)


@pytest.mark.parametrize(("blur", "max_opacity"), [(5, 1), (0, 0.4)], ids=["feathered", "translucent"])
def test_a_soft_cut_out_stays_soft(blur, max_opacity):
    image = create_cutout()
    alpha = image.getchannel("A").filter(ImageFilter.GaussianBlur(blur)).point(lambda a: a * max_opacity)
    image.putalpha(alpha)
    svg = fit_svg(image=image, shapes=10, background="transparent")
    assert np.abs(decode_rgba(png(svg))[..., 3] - np.asarray(alpha)).mean() < 4


def test_fine_soft_hair_keeps_its_strands():
    y, x = np.mgrid[-256:256, -256:256]
    alpha = ((200 - np.hypot(x, y) + 30 * np.sin(np.arctan2(y, x) * 120)) * 8).clip(0, 255).astype(np.uint8)
    image = Image.merge("LA", [Image.new("L", alpha.shape), Image.fromarray(alpha)])
    svg = fit_svg(image=image, shapes=2, background="transparent")
    assert np.abs(decode_rgba(png(svg))[..., 3] - alpha).mean() < 5


def test_a_count_of_colours_takes_that_many_from_the_photo():
    resolved = resolve_palette(
        FitOptions(colours=" 4"), read_photo(encode_image(COFFEE), "photo", 1024)
    ).colours
    extracted_svg, explicit_svg = (
        fit_svg(shapes=60, colours=item) for item in (resolved, "black,sienna,tan,white")
    )
    assert len(set(re.findall(r'fill="(#\w+)"', extracted_svg))) == 4
    assert "opacity" not in extracted_svg
    assert compute_rmse(extracted_svg) < compute_rmse(explicit_svg)


@pytest.mark.parametrize("count", ["0", "65"])
def test_a_count_of_colours_has_bounds(count):
    with pytest.raises(InputError, match="from 1 to 64"):
        resolve_palette(FitOptions(colours=count), read_photo(encode_image(COFFEE), "photo", 1024))


@pytest.mark.parametrize("outline", ['M0 0z"/><script/>', "M0 0l50 50z5 5", "M0 0l1e30 1z", 7])
def test_an_outline_accepts_only_closed_polygons(outline):
    with pytest.raises(InputError, match="cutout"):
        Style.create(builtins.load_builtin("triangles"), {"cutout": outline})


def test_the_two_metrics():
    target = TargetImage(np.zeros((1, 2, 3), np.uint8))
    picture = np.array([[[3, 4, 0], [0, 0, 12]]], np.uint8)
    assert target.compute_loss(picture, "distance") == 5 + 12
    assert (
        target.compute_loss(picture, "squared")
        == target.compute_rmse(picture)
        == pytest.approx((169 / 6) ** 0.5)
    )


def make_recording_map(rendered):
    def parallel_map(function, argument_tuples):
        tasks = list(argument_tuples)
        rendered.extend(task[1] for task in tasks if function is genetic._score_text)
        return [function(*task) for task in tasks]

    return parallel_map


def test_the_render_limit_is_exact_and_no_picture_is_rendered_twice():
    list(
        run_fit(
            create_job(renders=45, mutation_probability=0.3, **SMALL_GENETIC)[1],
            make_recording_map(rendered := []),
        )
    )
    assert len(rendered) == len(set(rendered)) == 45


def test_a_grammar_with_few_pictures_ends_on_its_best():
    grammar = """
    picture : '<svg viewBox="0 0 3 2"><rect width="3" height="2" fill="' ink '"/></svg>';
    ink     : 'blue' | 'sienna' | 'lime';
    """
    assert "#a0522d" in fit_svg(grammar, population=8, elites=0)


def test_the_best_is_never_lost_even_without_elites():
    errors = [
        report.rmse
        for report in islice(run_fit(create_job(**SMALL_GENETIC | {"elites": 0, "strength": 1})[1]), 8)
    ]
    assert all(current <= previous for previous, current in pairwise(errors))


def test_a_stagnant_population_restarts():
    grammar = """
    picture : '<svg viewBox="0 0 3 2"><rect id="a' 0..9999 '" width="3" height="2" fill="' ink '"/></svg>';
    ink     : 'blue'^30 | 'sienna'^1;
    """
    clones = {"population": 3, "mutation_probability": 0, "generations": 200, "seed": "stuck"}
    assert "#a0522d" not in fit_svg(grammar, patience=0, **clones)
    assert "#a0522d" in fit_svg(grammar, **clones)


def test_the_target_rmse_ends_the_search():
    assert len(list(run_fit(create_job(good_enough=200, **SMALL_GENETIC)[1]))) == 1


def test_a_grammar_that_draws_nothing_raises_an_error():
    with pytest.raises(RenderError, match="nothing to draw"):
        fit_svg("p : 'hello' | 'goodbye';")


@pytest.mark.parametrize(
    "options",
    [{"effort": "heroic"}, {"seconds": float("nan")}, {"working_size": 10**5}, {"shapes": 0}, {"elites": 50}],
    ids=str,
)
def test_an_invalid_option_is_rejected(options):
    with pytest.raises(InputError):
        FitOptions.from_public_options(**options)


def test_the_default_elite_count_scales_with_the_population():
    assert FitOptions.from_public_options(population=4).genetic_config.get_elite_count() == 1


def test_a_genetic_checkpoint_has_its_stored_keys():
    *_, last = run_fit(create_job(generations=2, **SMALL_GENETIC)[1])
    population, totals = json.loads(last.checkpoint)
    assert " ".join(population) == "members fitness generation evaluations stalled"
    assert " ".join(totals) == "seconds renders generations restarts barren crowned scores champion"
    assert totals["champion"] == [last.rmse, last.codons, last.rmse]


def test_options_are_stored_under_their_public_names():
    options = FitOptions.from_public_options(shapes=5, effort="best", strength=0.5, stalled=9)
    stored = json.loads(json.dumps(options.to_public_options()))
    assert [stored[name] for name in ("shapes", "effort", "strength", "stalled")] == [5, "best", 0.5, 9]
    assert (stored["search"], stored["elites"], stored["patience"]) == ("genetic", None, 3)
    assert FitOptions.from_public_options(**stored) == options


def test_the_animations_end_on_the_picture():
    svg = fit_svg(shapes=30)
    delays = [float(delay) for delay in re.findall(r"wait ([0-9.]+)s", create_animated_svg(svg))]
    assert len(delays) == 30
    assert delays == sorted(delays)
    assert np.array_equal(render_svg(create_animated_svg(svg)), render_svg(svg))
    gif = Image.open(io.BytesIO(create_animated_gif(svg)))
    assert len(gif.convert("RGB").getcolors()) == 1
    gif.seek(gif.n_frames - 1)
    assert compute_rmse(svg, gif.convert("RGB")) < 5


@pytest.mark.parametrize("path", sorted(PHOTOS.glob("*.*g")), ids=lambda path: path.name)
def test_a_placeholder_is_tiny_and_looks_like_its_photo(path):
    image = Image.open(path).convert("RGB")
    svg = create_placeholder(image, *image.size)
    assert len(svg.encode()) < 1000
    image.thumbnail((128, 128))
    rendered = Image.open(io.BytesIO(png(svg, image.width))).convert("RGB").resize(image.size)
    max_error = 12 if path.stem == "astronaut" else 9  # its contrast is high at the thumbnail's resolution
    assert np.abs(np.asarray(rendered, float) - image.filter(ImageFilter.GaussianBlur(2))).mean() < max_error
