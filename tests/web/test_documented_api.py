"""The curl commands and routes in the API's documentation work as documented."""

import json
import re
import shlex
import subprocess

from support.server import ROOT, decode_rgba


def test_the_curl_commands_work(server, tmp_path):
    manual = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    commands = re.findall(r"(?m)^curl .*", re.sub(r"http://[\d.:]+", server.url, manual))
    _, batch = (
        subprocess.check_output([*shlex.split(line), "--fail", "--noproxy", "*"], cwd=tmp_path)
        for line in commands
    )
    assert decode_rgba((tmp_path / "header.png").read_bytes()).std() > 5
    assert len(json.loads(batch)["designs"]) == 3


def test_each_listed_route_exists(server):
    manual = "".join((ROOT / f"docs/{page}.md").read_text(encoding="utf-8") for page in ("api", "workbench"))
    listed = re.findall(r"`(GET|POST|PUT|PATCH|DELETE) (/[^`]+)`", manual)
    paths = server.client.get("/openapi.json").json()["paths"]
    assert len(listed) > 20
    assert [path for method, path in listed if method.lower() not in paths.get(f"/api/v1{path}", ())] == []
