"""Oversized or malformed input gets a clear error, and is not processed in the server process."""

import json
import os
import resource
import sqlite3
import sys
from contextlib import closing
from dataclasses import fields

import pytest
from support.server import PHOTOS, Server
from support.users import DOTS, get_success_json
from svgarden.design.batch import iterate_batch
from svgarden.errors import InputError, LimitError
from svgarden.grammar import builtins
from svgarden.jobs.workers import Workers
from svgarden.picture.raster.contact_sheet import compute_sheet_layout
from svgarden.services import grammar_loading
from svgarden.services.context import ServiceContext
from svgarden.settings import Settings, get_settings, get_variable_name

JSON_HEADERS = {"Content-Type": "application/json"}


def assert_limit_error(response, name, status=422):
    assert (response.status_code, get_variable_name(name) in response.text) == (status, True), response.text[
        :300
    ]


@pytest.fixture(scope="module")
def data_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("bounded")


@pytest.fixture(scope="module")
def bounded_server(data_directory):
    limits = {"max_batch_bytes": 30_000, "max_parsed_grammar_bytes": 20_000, "max_request_bytes": 100_000}
    with Server(data_directory, workers=1, **limits) as running:
        yield running


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    ("value", "limit"),
    [
        ("[" * 300 + "]" * 300, "max_json_depth"),
        ("[" + "[]," * 20_000 + "0]", "max_json_items"),
        ("[" + '"\\\\",' * 20_000 + "0]", "max_json_items"),
        ("[" + "0," * 1_200_000 + "0]", "max_json_values"),
    ],
    ids=["depth", "arrays", "strings", "numbers"],
)
def test_json_structure_is_bounded(api, value, limit, encoding):
    body = f'{{"text": "a", "revision": 1, "parameters": {{"a": {value}}}}}'.encode(encoding)
    assert_limit_error(api.put("/drafts/x", content=body, headers=JSON_HEADERS), limit)


def test_brackets_and_quotes_in_a_json_string_are_not_counted(api):
    text = '[{"\\' * 20_000
    assert get_success_json(api.post("/drafts", json={"source": {"text": text}}))["text"] == text


def test_a_multipart_content_type_does_not_raise_a_json_routes_limit(bounded_server):
    response = bounded_server.api.post("/generate", files={"file": b"x" * 100_001})
    assert_limit_error(response, "max_request_bytes", 413)


def test_the_file_count_of_a_form_is_bounded(api):
    assert api.post("/grammars", files=[("file", ("a.ebnf", DOTS))] * 5).status_code == 400


def test_a_stored_draft_with_deep_parameters_is_readable(bounded_server, data_directory):
    draft_id = get_success_json(bounded_server.api.post("/drafts", json={"source": {"text": "deep"}}))["id"]
    parameters = '{"a": ' + "[" * 600 + "]" * 600 + "}"
    with closing(sqlite3.connect(data_directory / "svgarden.db")) as connection, connection:
        connection.execute("UPDATE drafts SET parameters = ? WHERE id = ?", (parameters, draft_id))
    assert get_success_json(bounded_server.api.get(f"/drafts/{draft_id}"))["parameters"] == json.loads(
        parameters
    )
    assert bounded_server.client.get(f"/workbench/{draft_id}").status_code == 200


@pytest.mark.parametrize("parameters", ["[[1,2]]", '[["shapes",2]]', "[]", "null", "{"])
def test_fit_parameters_must_be_a_json_object(api, parameters):
    photo = {"image": (PHOTOS / "rocket.jpg").read_bytes()}
    response = api.post("/fits", files=photo, data={"parameters": parameters})
    assert (response.status_code, "JSON object" in response.text) == (422, True)


def test_a_short_grammar_is_parsed_in_a_worker_and_its_result_is_bounded(bounded_server):
    response = bounded_server.api.post("/checks", json={"text": "s : " + "a? " * 2_000 + "; a : 'x';"})
    assert_limit_error(response, "max_parsed_grammar_bytes")


@pytest.mark.parametrize("parameters", [{"colours": "a( " * 1_000}, {"unknown": 1}])
def test_costly_parameters_are_validated_in_a_worker(monkeypatch, parameters):
    grammar = builtins.load_builtin("waves")
    monkeypatch.delattr(grammar_loading.Style, "create")  # in this process only
    with Workers(1) as workers, pytest.raises(InputError, match=next(iter(parameters))):
        grammar_loading.build_style(ServiceContext(None, workers), grammar, parameters)


def test_a_workers_result_is_bounded(override_settings):
    override_settings(max_result_bytes=1_000)
    with Workers(1) as workers, pytest.raises(LimitError, match="MAX_RESULT_BYTES"):
        workers.run(bytes, 2_000)


@pytest.mark.parametrize("path", ["/generate", "/lineages"])
def test_the_total_size_of_a_batch_is_bounded(bounded_server, path):
    body = {"grammar": "waves", "seed": 1}
    assert_limit_error(bounded_server.api.post(path, json=body | {"count": 40}), "max_batch_bytes")
    assert bounded_server.api.post(path, json=body | {"count": 2}).is_success


def test_an_oversized_batch_stops_submitting_tasks(override_settings):
    override_settings(max_batch_bytes=250, workers=1)
    tasks = iter([(100,)] * 1_000)
    with Workers(1) as workers, pytest.raises(LimitError, match="first 3 designs"):
        list(iterate_batch(workers, bytes, tasks))
    assert len(list(tasks)) > 990


def test_a_batch_that_is_spooled_to_disk_arrives_whole(api):
    text = (
        """p : '<svg viewBox="0 0 9 9"><rect width="9" height="9"/><desc>' x{3000} '</desc></svg>';"""
        f"x : '{'é' * 500}';"
    )
    grammar_id = get_success_json(api.post("/grammars", files={"file": ("large.ebnf", text)}))["id"]
    response = api.post("/generate", json={"grammar": grammar_id, "count": 4})
    assert len(response.content) > 8 << 20
    assert [design["svg"].count("é") for design in get_success_json(response)["designs"]] == [1_500_000] * 4


@pytest.mark.parametrize("width", [100_000, 10**400], ids=["large", "huge"])
def test_an_oversized_contact_sheet_is_rejected_before_rendering(width):
    with pytest.raises(LimitError, match="contact sheet"):
        compute_sheet_layout(12, 1.5, width)


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_a_full_disk_is_503_for_uploads_and_exports(tmp_path):
    with Server(tmp_path, workers=1) as server:
        get_success_json(server.api.post("/drafts", json={"source": {"text": os.urandom(200_000).hex()}}))
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (50_000, 50_000))
        upload = server.api.post("/fits", files={"image": bytes(1_100_000)})
        for response in upload, server.api.get("/account/export.zip"):
            assert (response.status_code, "disk is full" in response.text) == (503, True), response.text


@pytest.mark.parametrize("text", ["inf", "nan", "-1", "1e400", "9" * 400, "many"], ids=lambda text: text[:5])
def test_every_numeric_setting_rejects_a_value_out_of_range(override_settings, text):
    for setting in fields(Settings):
        if not isinstance(setting.default, str):
            override_settings(**{setting.name: text})
            with pytest.raises(InputError, match=f"{get_variable_name(setting.name)} must be"):
                get_settings()
            override_settings(**{setting.name: setting.default})
