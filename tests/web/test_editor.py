"""Drafts, samples and the inspector, over HTTP."""

import re

import pytest
from support.server import Server
from svgarden.db.database import Database
from svgarden.errors import NotFoundError
from svgarden.services import drafts
from svgarden.services.context import ServiceContext
from svgarden.services.editor import GrammarText

DOT_GRAMMAR = """dot : '<svg viewBox="0 0 9 9"><circle r="' 1..9 '" fill="%s"/></svg>';"""
TRACERY_GRAMMAR = """{"origin": "Hello #who#", "who": ["you", "me"],
          "art": "<svg><circle r='#size#'/></svg>", "size": [4, 5]}"""
SHAPES_GRAMMAR = """
picture : '<svg viewBox="0 0 99 99">' dot '<rect width="' 1..9 '" height="5"/>' dot '</svg>';
dot     : '<circle r="' size '" fill="' ink '"/>';
size    : 1..9;
ink     = 'red' | 'blue';
"""


def create_draft(api, text, name="mine.ebnf"):
    return api.post("/drafts", json={"source": {"text": text, "name": name}}).raise_for_status().json()


def save_draft(api, draft, text, revision=1):
    body = {"text": text, "name": draft["name"], "revision": revision}
    return api.put(f"/drafts/{draft['id']}", json=body).raise_for_status().json()


def list_version_texts(api, draft):
    path = f"/drafts/{draft['id']}/versions"
    return [api.get(f"{path}/{version['id']}").json()["text"] for version in api.get(path).json()["items"]]


def inspect_codons(api, text, codons, **fields):
    body = {"source": {"text": text}, "codons": codons, **fields}
    return api.post("/inspections", json=body).raise_for_status().json()


def test_an_invalid_draft_persists_across_a_restart(tmp_path):
    with Server(tmp_path, workers=1) as server:
        save_draft(server.api, draft := create_draft(server.api, "a : 'b';"), "a : 'é' |")
    with Server(tmp_path, workers=1) as server:
        assert server.api.get(f"/drafts/{draft['id']}").json()["text"] == "a : 'é' |"


def test_concurrent_saves_lose_neither_text(api):
    draft = create_draft(api, "first")
    assert not save_draft(api, draft, "one tab")["crossed"]
    assert save_draft(api, draft, "another tab")["crossed"]
    assert list_version_texts(api, draft) == ["one tab", "first"]
    assert api.get(f"/drafts/{draft['id']}").json()["text"] == "another tab"


def test_deleting_most_of_the_text_keeps_a_version(api):
    draft = create_draft(api, "short")
    save_draft(api, draft, "", save_draft(api, draft, "an hour's work")["revision"])
    assert list_version_texts(api, draft)[0] == "an hour's work"


def test_restoring_keeps_what_it_replaces(api):
    save_draft(api, draft := create_draft(api, "before"), "afterwards")
    path = f"/drafts/{draft['id']}/versions"
    original_id = api.get(path).json()["items"][0]["id"]
    assert api.post(f"{path}/{original_id}/restore").json()["text"] == "before"
    assert list_version_texts(api, draft) == ["afterwards", "before"]


def test_only_automatic_versions_are_pruned(tmp_path, override_settings):
    override_settings(max_automatic_versions=2)
    context = ServiceContext(Database(tmp_path / "drafts.db"), None)
    draft = drafts.create_draft(context, GrammarText("x" * 3**7, "x"), {})
    for revision in range(1, 7):
        drafts.save_draft(context, draft.id, GrammarText("x" * 3 ** (7 - revision), "x"), {}, revision)
    assert [version.label for version in drafts.list_versions(context, draft.id)] == ["Automatic"] * 2 + [
        "Original"
    ]


def test_drafts_are_private_to_their_owner(tmp_path):
    database = Database(tmp_path / "drafts.db")
    draft, other_context = (
        drafts.create_draft(ServiceContext(database, None), GrammarText("x", "x"), {}),
        ServiceContext(database, None, "other"),
    )
    assert drafts.list_drafts(other_context, 10, 0) == []
    assert drafts.create_draft(other_context, GrammarText("x", "x"), {}).id != draft.id
    for service_function in drafts.get_draft, drafts.list_versions, drafts.publish_draft, drafts.delete_draft:
        with pytest.raises(NotFoundError):
            service_function(other_context, draft.id)


def test_designs_of_an_older_grammar_version_can_still_be_bred(api):
    grammar = api.post("/grammars", files={"file": ("old.ebnf", DOT_GRAMMAR % "#ff0000")}).json()["id"]
    lineage = api.post("/lineages", json={"grammar": grammar, "count": 3}).json()
    save_draft(api, draft := api.post("/drafts", json={"grammar": grammar}).json(), DOT_GRAMMAR % "#0000ff")
    assert api.post(f"/drafts/{draft['id']}/grammar").json()["id"] == grammar
    assert "#0000ff" in api.get(f"/grammars/{grammar}/picture.svg").text

    selected_id = lineage["generation"]["designs"][0]["id"]
    offspring = api.post(f"/lineages/{lineage['id']}/generations", json={"picks": [selected_id]}).json()[
        "designs"
    ][-1]
    assert "#ff0000" in api.get(f"/designs/{offspring['id']}.svg").text
    assert api.post("/drafts", json={"design": selected_id}).json()["text"] == DOT_GRAMMAR % "#ff0000"


def test_an_unused_rule_that_generates_svg_is_suggested_and_can_be_the_start_rule(api):
    assert api.post("/checks", json={"text": TRACERY_GRAMMAR}).json()["drawing_start"] == "art"
    assert api.post("/checks", json={"text": TRACERY_GRAMMAR, "start": "art"}).json()["drawing_start"] is None
    files = {"file": ("bot.json", TRACERY_GRAMMAR)}
    assert "'art' does" in api.post("/grammars", files=files).json()["warnings"][0]
    grammar = api.post("/grammars", files=files, data={"start": "art"}).json()["id"]
    assert "<circle" in api.get(f"/grammars/{grammar}/picture.svg").text
    assert (
        api.post("/grammars", files=files, data={"start": "arts"}).json()["suggestion"]
        == "Did you mean 'art'?"
    )


def test_a_markdown_fence_is_ignored_and_lines_keep_their_numbers(api):
    assert (
        api.post("/checks", json={"text": f"```json\n{TRACERY_GRAMMAR}\n```\n"}).json()["notation"]
        == "tracery"
    )
    assert api.post("/checks", json={"text": "```\na : b;\n```"}).json()["line"] == 2


def test_a_sample_that_is_not_svg_returns_its_text(api):
    sample = api.post("/samples", json={"source": {"text": TRACERY_GRAMMAR}, "codons": [1]}).json()
    assert (sample["svg"], sample["text"]) == (None, "Hello me")


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("a : 'pad' | 'repeat' | 'reflect';", '"reflect"'),
        ("a : 'x'^80 | b^15 | 'z'^5; b : 'y';", "in 80 to 94: b"),
        ("a : 'x'?20;", "in 20 to 99: nothing"),
        ("a : 'x'*20;", "in 20 to 99: no more"),
        ("a : 0..1 by 0.05;", "0.4 of 0..1 by 0.05"),
        ("a : 'x'{2,4};", "4 of 2..4"),
        ("a : @(pick(['u', 'v', 'w']));", '"w"'),
        ("a : @(chance(0.95));", "below 95: yes"),
    ],
)
def test_each_choice_is_described(api, text, meaning):
    assert [node["meaning"] for node in inspect_codons(api, text, [92])["nodes"] if "meaning" in node] == [
        meaning
    ]


def test_each_node_lists_its_elements(api):
    inspection = inspect_codons(api, SHAPES_GRAMMAR, [0])
    assert re.findall(r'<(\w+)[^>]* data-element="(\d)"', inspection["svg"])[2] == ("rect", "2")
    nodes = inspection["nodes"]
    assert [node["elements"] for node in nodes if node["rule"] == "size"] == [[1, 2]] * 2 + [[3, 4]] * 2

    def get_dependent_elements(rule, kind):
        index = next(
            node_index
            for node_index, node in enumerate(nodes)
            if (node["rule"], node["kind"]) == (rule, kind)
        )
        body = {"source": {"text": SHAPES_GRAMMAR}, "codons": [0], "node": index}
        return api.post("/inspections/reach", json=body).json()["elements"]

    assert get_dependent_elements("ink", "value") == [1, 3]
    assert get_dependent_elements("picture", "number") == [2]


def test_an_edit_preserves_the_other_choices_unless_keep_rest_is_false(api):
    text = "a : ('-' | 0..9) ' ' 0..9;"
    edit = {"position": 0, "codon": 0}
    assert inspect_codons(api, text, [1, 5, 7], edit=edit)["text"] == "- 7"
    assert inspect_codons(api, text, [1, 5, 7], edit=edit | {"keep_rest": False})["text"] == "- 5"
    out_of_range_request = {"source": {"text": text}, "codons": [1, 5, 7], "edit": edit | {"position": 3}}
    assert "has 3 codons" in api.post("/inspections", json=out_of_range_request).json()["detail"]
