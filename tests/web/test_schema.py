"""Schemathesis over the whole API. For a long run: FUZZ_EXAMPLES=100 pytest -s tests/web/test_schema.py"""

import json
import os
import re
import subprocess

import pytest
from support.server import COMMAND, ROOT
from support.users import MultiUserServer, create_user_resources, get_success_json

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
    "allow_header_conformance",
    "missing_required_header",
    "invalid_json_is_rejected",
]
HIGH_RATE_LIMITS = {"requests_per_minute": 10**6, "sign_ins_per_minute": 10**6}
LOW_WORK_LIMITS = {
    "max_designs": 4,
    "max_png_pixels": 2_000_000,
    "autopilot_seconds": 0.1,
    "max_queued_fits": 1,
}


@pytest.mark.parametrize(
    ("field", "value"),
    [("count", True), ("count", "2"), ("plain", 0), ("plain", "no"), ("codons", [False]), ("seed", False)],
)
def test_type_error_names_the_field(api, field, value):
    response = api.post("/generate", json={"grammar": "geometric", field: value})
    assert (response.status_code, f"body.{field}" in response.json()["detail"]) == (422, True)


@pytest.mark.parametrize("name", ["width", "headline"])
def test_boolean_is_rejected_for_a_number_or_text_parameter(api, name):
    response = api.post("/generate", json={"grammar": "geometric", "parameters": {name: True}})
    assert (response.status_code, f"'{name}' must be" in response.json()["detail"]) == (422, True)


def test_schema_documents_the_values_of_every_parameter_kind(server):
    schemas = server.client.get("/openapi.json").json()["components"]["schemas"]
    documented_kinds = {schema["title"] for schema in schemas["ParameterValue"]["anyOf"]}
    parameters = get_success_json(server.api.get("/grammars/geometric"))["parameters"]
    assert {"int", "colours"} <= {parameter["kind"] for parameter in parameters} <= documented_kinds


def test_no_request_causes_a_server_error_or_a_schema_violation(tmp_path):
    example_count = os.environ.get("FUZZ_EXAMPLES")
    with MultiUserServer(tmp_path, workers=1, **HIGH_RATE_LIMITS, **LOW_WORK_LIMITS) as server:
        environment = {
            "RESOURCE_IDS": json.dumps(create_user_resources(server.owner)),
            "PYTHONPATH": str(ROOT / "tests"),
            "SCHEMATHESIS_HOOKS": "web.schemathesis_hooks",
            "NO_PROXY": "127.0.0.1",
        }
        token = get_success_json(server.owner.post("/api/v1/tokens", json={"name": "fuzzer"}))
        # Schemathesis reuses ids from responses, and would revoke its own token or delete the resources.
        selections = [["--exclude-method=DELETE"], ["--include-method=DELETE"]] if example_count else [[]]
        for selection in selections:
            command = [
                *(COMMAND.with_name("st"), "run", f"{server.url}/openapi.json", *selection),
                f"--header=Authorization: Bearer {token['secret']}",
                f"--checks={','.join(CHECKS)}",
                f"--phases={'examples,coverage,fuzzing,stateful' if example_count else 'fuzzing'}",
                f"--max-examples={example_count or 4}",
                *("--seed=1", "--generation-database=none", "--suppress-health-check=all"),
                *("--no-shrink", "--continue-on-failure", "--request-timeout=120", "--warnings=off"),
            ]
            process = subprocess.run(
                command, cwd=tmp_path, env=os.environ | environment, capture_output=True, text=True
            )
            print(process.stdout, process.stderr)
            assert process.returncode == 0
    log = server.log.read_text()
    assert "Traceback" not in log
    assert len(set(re.findall(r'"route": "([^"]+)", "status": 2', log))) > 40  # routes that returned 2xx
