"""The wallpaper style tiles seamlessly."""

import numpy as np
from support.server import decode_rgba
from svgarden.design.style import Style
from svgarden.grammar import builtins
from svgarden.picture.render import png


def test_a_png_has_no_seam_at_a_size_that_its_tiles_do_not_divide():
    style, seam_ratios = Style.create(builtins.load_builtin("wallpaper")), []
    for seed in "abcdefgh":
        pixels = decode_rgba(png(style.generate_design(seed).picture.svg, 803)).astype(float)
        for lines in pixels, pixels.swapaxes(0, 1):
            max_gradient = np.abs(np.diff(lines, axis=0)).mean(axis=(1, 2)).max()
            seam_ratios.append(np.abs(lines[0] - lines[-1]).mean() / max_gradient)
    assert max(seam_ratios) <= 1
    assert np.median(seam_ratios) < 0.1  # most patterns are mirrored at their edges
