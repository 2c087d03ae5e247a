"""Each entry of the table of export formats gives the same file from the command, Python and the API."""

import subprocess
import sys

import pytest
import svgarden
from svgarden.design.formats import EXPORT_FORMATS

# It prints the routes and the help that one more entry gives. The table is read at import time.
NEW_FORMAT_PROGRAM = """
from dataclasses import replace
from svgarden.design import formats
new_format = replace(formats.PNG_FORMAT, name="jpeg", extension="jpg", media_type="image/jpeg", label="JPEG")
formats.EXPORT_FORMATS["jpg"] = formats.IMAGE_FORMATS["jpg"] = new_format
from svgarden.web.api import designs, generation, shares
for module in designs, generation, shares:
    print(*(route.path for route in module.router.routes if route.path.endswith(".jpg")))
print(formats.describe_extensions())
"""


@pytest.mark.parametrize("extension", EXPORT_FORMATS)
def test_the_command_python_and_the_api_export_the_same_file(api, command, tmp_path, extension):
    design = svgarden.load("waves", width=240, height=120).grow("seed")
    design.save(python_path := tmp_path / f"python.{extension}")
    parameters = "--set", "width=240", "--set", "height=120"
    command("generate", "waves", "--seed", "seed", *parameters, "-o", f"command.{extension}")
    assert (tmp_path / f"command.{extension}").read_bytes() == python_path.read_bytes()

    design_id = api.post("/designs", files={"file": ("design.svg", design.svg)}).json()["id"]
    response = api.get(f"/designs/{design_id}.{extension}")
    assert response.headers["content-type"].partition(";")[0] == EXPORT_FORMATS[extension].media_type
    assert response.content == python_path.read_bytes().removesuffix(b"\n")


def test_a_new_entry_reaches_the_routes_and_the_help():
    result = subprocess.run(
        [sys.executable, "-c", NEW_FORMAT_PROGRAM], capture_output=True, text=True, check=True
    )
    *paths, help_text = result.stdout.splitlines()
    assert paths == ["/designs/{id}.jpg", "/grammars/{id}/picture.jpg", "/shares/{id}.jpg"]
    assert ".jpg" in help_text
