"""The wheel does the main job in a clean environment, away from the checkout."""

import shutil
import subprocess
import sys

from support.server import PHOTOS, ROOT, Server, decode_rgba
from support.users import create_user_resources

UV = shutil.which("uv") or ROOT / ".uv/bin/uv"
SHIPPED = ["app", "grammars", "static", "templates", "pyproject.toml", "README.md", "LICENSE"]


def test_the_installed_wheel_serves_breeds_takes_uploads_and_fits(tmp_path, monkeypatch, command):
    (source := tmp_path / "source").mkdir()
    for name in SHIPPED:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
    monkeypatch.setenv("UV_PYTHON", sys.executable)
    monkeypatch.setenv("UV_TOOL_DIR", str(tmp_path / "tools"))
    monkeypatch.setenv("UV_TOOL_BIN_DIR", str(tmp_path / "bin"))
    subprocess.run([UV, "build", "--wheel", "--out-dir", tmp_path, source], check=True)
    [wheel] = tmp_path.glob("*.whl")
    subprocess.run([UV, "tool", "install", "--no-build", "-c", ROOT / "constraints.txt", wheel], check=True)
    shutil.rmtree(source)
    monkeypatch.setattr("support.server.COMMAND", tmp_path / "bin/svgarden")
    monkeypatch.chdir(tmp_path)

    command("generate", "cut-outs", "--set", "headline=Hello", "-o", "header.png").check_returncode()
    command("fit", PHOTOS / "rocket.jpg", "--shapes", 20, "-o", "rocket.png").check_returncode()
    assert all(
        decode_rgba((tmp_path / name).read_bytes())[..., :3].std() > 5
        for name in ("header.png", "rocket.png")
    )
    with Server(tmp_path) as server:
        ids = create_user_resources(server.client)
        paths = [
            "/",
            "/docs",
            "/static/shared/base.css",
            f"/lineages/{ids['lineages']}",
            f"/fit/{ids['fits']}",
        ]
        assert [server.client.get(path).status_code for path in paths] == [200] * len(paths)
