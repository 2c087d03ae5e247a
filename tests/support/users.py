"""A server with sign-in, its users, and sample resources of every type."""

import re

import httpx
from support.server import PHOTOS, Server

PASSWORD = "correct compost heap"
DOTS = """dots : '<svg viewBox="0 0 90 30">'
@for(i in 3) `<circle cx="{15 + 30 * i}" cy="15" r="{5..15}" fill="{ink}"/>`
'</svg>'; @palette ink = oklch(0.6, 0.2, 0..359);"""


def get_success_json(response):
    assert response.is_success, response.text
    return response.json()


def create_draft(client, file_name, text):
    """Returns the new draft's id."""
    return get_success_json(client.post("/api/v1/drafts/uploads", files={"file": (file_name, text)}))["id"]


class MultiUserServer(Server):
    def __init__(self, directory, **settings):
        (directory / "data").mkdir(exist_ok=True)
        super().__init__(directory / "data", public_url="http://garden.example", **settings)
        self.anonymous_client = self.client
        if link := re.search(r"http://garden\.example/join#(\S+)", self.log.read_text()):
            self.owner = self.register_user(link[1], "first")

    def create_client(self, **options):
        return httpx.Client(base_url=self.url, timeout=120, trust_env=False, **options)

    def register_user(self, invitation, name):
        client = self.create_client()
        registration = {"invitation": invitation, "name": name, "password": PASSWORD}
        client.post("/api/v1/users", json=registration).raise_for_status()
        return client

    def invite_user(self, name):
        return self.register_user(
            get_success_json(self.owner.post("/api/v1/invitations", json={}))["secret"], name
        )


def create_user_resources(client, note="private words"):
    """Create one resource of each type. Return their ids by the path segment that precedes each."""

    def post(path, **request):
        return get_success_json(client.post(f"/api/v1{path}", **request))

    grammar = post("/grammars", files={"file": ("dots.ebnf", f"{DOTS} // {note}")})["id"]
    lineage = post("/lineages", json={"grammar": grammar})
    design = lineage["generation"]["designs"][0]["id"]
    post(f"/lineages/{lineage['id']}/generations", json={"picks": [design]})
    photo = {"image": ("rocket.jpg", (PHOTOS / "rocket.jpg").read_bytes())}
    fit = post("/fits", files=photo, data={"shapes": 5, "effort": "quick"})["id"]
    client.post(f"/api/v1/fits/{fit}/pause")  # so that it stops changing, whether or not it has finished
    draft = post("/drafts", json={"grammar": grammar})["id"]
    share = post("/shares", json={"design": design, "include_grammar": True})["id"]
    token = client.post("/api/v1/tokens", json={"name": note}).json().get("id", "none")
    return {
        "grammars": grammar,
        "lineages": lineage["id"],
        "designs": design,
        "versions": post(f"/drafts/{draft}/versions", json={"label": note})["id"],
        **dict.fromkeys(["drafts", "workbench"], draft),
        **dict.fromkeys(["fits", "fit"], fit),
        **dict.fromkeys(["shares", "shared"], share),
        **dict.fromkeys(["tokens", "invitations", "users"], token),
    }
