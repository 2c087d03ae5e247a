"""The deadline for rendering a PNG grows with its pixel count."""

from svgarden.design.formats import PNG_FORMAT
from svgarden.jobs.workers import Workers
from svgarden.picture.finish import finish
from svgarden.settings import get_settings


def test_a_large_png_has_a_longer_deadline():
    timeout_multipliers = []

    class RecordingWorkers(Workers):
        def submit(self, function, *args, timeout_seconds=None):
            timeout_multipliers.append(timeout_seconds / get_settings().render_seconds)
            return super().submit(function, *args, timeout_seconds=timeout_seconds)

    document = finish('<svg width="40" height="30"><circle r="9"/></svg>')
    with RecordingWorkers(1) as workers:
        assert all(
            PNG_FORMAT.encode_picture(document, None, width, workers).startswith(b"\x89PNG")
            for width in (None, 4_000)
        )
    assert timeout_multipliers == [1, 2]
