"""Adds to FastAPI's generated OpenAPI schema what the routes' signatures cannot express."""

from collections.abc import Callable
from typing import Any

from ..grammar.parameters import PARAMETER_TYPES
from .authentication import is_public_route


def build_openapi_schema(build_default: Callable[[], dict[str, Any]], sign_in: bool) -> dict[str, Any]:
    """Return the result of `build_default`, extended. With `sign_in`, it declares token security."""
    schema = build_default()
    _clear_optional_form_fields(schema)
    _add_parameter_values(schema)
    if sign_in:
        _add_token_security(schema)
    return schema


def _clear_optional_form_fields(schema: dict[str, Any]) -> None:
    """Give optional form fields an empty example. Without one, Swagger UI submits "string" or 0."""
    for operations in schema["paths"].values():
        for operation in operations.values():
            if form := operation.get("requestBody", {}).get("content", {}).get("multipart/form-data"):
                model = schema["components"]["schemas"][form["schema"]["$ref"].rpartition("/")[2]]
                model.pop("examples", None)  # inherited from a JSON body
                for name, field in model["properties"].items():
                    if name not in model.get("required", ()) and field.get("default") in (None, ""):
                        field["examples"] = [""]


def _add_parameter_values(schema: dict[str, Any]) -> None:
    """Document each parameter type's values. Which one applies depends on the grammar, not on the route."""
    schema["components"]["schemas"]["ParameterValue"] = {
        "title": "ParameterValue",
        "description": "A value in `parameters`, by the parameter's `kind`. A request may send it as text.",
        "anyOf": [{"title": kind, **entry.json_schema} for kind, entry in PARAMETER_TYPES.items()],
    }


def _add_token_security(schema: dict[str, Any]) -> None:
    """Mark the operations for which AdmissionMiddleware requires a token, so that /docs asks for one."""
    schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            if not is_public_route(method.upper(), path.replace("{id}", "id")):
                operation["security"] = [{"token": []}]
