"""Uploaded files are decoded in workers, and never in the server's process."""

from contextlib import closing

import pytest
from lxml import etree
from PIL import Image
from support.server import PHOTOS, ROOT
from svgarden.db.database import Database
from svgarden.fitting.options import FitOptions
from svgarden.jobs.workers import Workers
from svgarden.services import designs, fits
from svgarden.services.context import ServiceContext


def test_photos_and_exports_are_decoded_only_in_workers(tmp_path, monkeypatch):
    def fail_test(*arguments, **options):
        pytest.fail("An upload was decoded in the server's process.")

    photo = (PHOTOS / "rocket.jpg").read_bytes(), "rocket.jpg"
    export = (ROOT / "tests/releases/0.1.0/waves.svg").read_bytes()
    with closing(Database(tmp_path / "db")) as database, Workers(1) as workers:
        context = ServiceContext(database, workers)
        monkeypatch.setattr(Image, "open", fail_test)
        monkeypatch.setattr(etree, "fromstring", fail_test)
        assert designs.import_design(context, export, "waves.svg").grammar == "waves"
        fit = fits.create_fit(context, photo, photo, "triangles", FitOptions.from_public_options(colours="3"))
        assert fit.options["colours"].count("#") == 3
        assert "image/png" in fits.create_placeholder(context, fit.id)
