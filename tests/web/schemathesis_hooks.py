"""Schemathesis hooks. A generated id only gives a 404, so most are replaced by ids of real resources."""

import json
import os
import random

import schemathesis
from schemathesis.specs.openapi.checks import negative_data_rejection
from support.server import PHOTOS

RESOURCE_IDS = json.loads(os.environ["RESOURCE_IDS"])
IDS_BY_FIELD = dict.fromkeys(["design", "source", "other", "like"], RESOURCE_IDS["designs"]) | {
    "grammar": RESOURCE_IDS["grammars"]
}
PHOTO = (PHOTOS / "rocket.jpg").read_bytes()

rng = random.Random(0)


@schemathesis.hook
def before_call(context, case, kwargs):
    if case.method == "DELETE" or rng.random() < 0.2:
        return
    segments = case.path.replace(".", "/").split("/")
    for name in case.path_parameters or ():
        case.path_parameters[name] = RESOURCE_IDS[segments[segments.index(f"{{{name}}}") - 1]]
    for values in case.query, case.body:
        if isinstance(values, dict):
            values.update(
                {name: id for name, id in IDS_BY_FIELD.items() if isinstance(values.get(name), str)}
            )
            if isinstance(values.get("picks"), list):
                values["picks"] = [RESOURCE_IDS["designs"] for _ in values["picks"]]
            if "image" in values and case.media_type == "multipart/form-data":
                values["image"] = PHOTO


@schemathesis.check
def invalid_json_is_rejected(context, response, case):
    """Check JSON bodies only, since Schemathesis reports a real photo's bytes as a schema violation."""
    if case.media_type == "application/json":
        negative_data_rejection(context, response, case)
