"""The field types and base models that the API's requests and responses share."""

from typing import Annotated, Any

from fastapi import Query
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StrictInt


def _require_printable(text: str) -> str:
    if any(character < " " or "\ud800" <= character <= "\udfff" for character in text):
        raise ValueError("the text must contain no control characters or lone surrogates")
    return text


ShortText = Annotated[str, Field(max_length=200), AfterValidator(_require_printable)]
Seed = Annotated[ShortText | StrictInt, AfterValidator(str)]
Codons = Annotated[list[int], Field(fail_fast=True)]  # one validation error, not one for each element
Width = Annotated[int | None, Query(ge=1, le=100_000, description="In pixels. The aspect ratio is kept")]
OmitMetadata = Annotated[bool, Query(description="Omit the metadata from which the SVG can be regenerated")]
Limit = Annotated[int, Query(ge=1, le=1_000)]
Offset = Annotated[int, Query(ge=0, le=1_000_000_000)]


class StrictModel(BaseModel):
    """A JSON body. Unknown fields and values of another type are rejected, and never ignored or coerced."""

    model_config = ConfigDict(extra="forbid", strict=True)


class FormModel(StrictModel):
    """A form or a query. Numbers and flags are parsed from text."""

    model_config = ConfigDict(strict=False)


class ItemList[T](BaseModel):
    """The response of a route that returns a list."""

    items: list[T]


def configure_example(**example: Any) -> ConfigDict:
    """Make `example` the body that /docs prefills. By default it fills every field, even exclusive ones."""
    return ConfigDict(json_schema_extra={"examples": [example]})
