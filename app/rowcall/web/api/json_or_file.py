"""For a route that takes JSON or a file. FastAPI reads and describes only one kind of body."""

from typing import Any

from fastapi import Request
from pydantic import BaseModel
from starlette.datastructures import FormData, UploadFile

from rowcall.domain.columns import ReadOptions
from rowcall.domain.errors import InvalidInput
from rowcall.domain.parsing import parse

READ_OPTIONS = "How to read the file, as a JSON object"


def described(body: type[BaseModel], fields: type[BaseModel]) -> dict[str, Any]:
    """The route's `openapi_extra`. `fields` are those beside the file."""
    form, schema = fields.model_json_schema(), body.model_json_schema()
    form["required"] = ["file", *form.get("required", [])]
    form["properties"] = {
        "file": {"type": "string", "format": "binary"},
        "read": {"type": "string", "description": READ_OPTIONS},
    } | form["properties"]
    content = {
        "application/json": {"schema": _inlined(schema, schema.pop("$defs", {}))},
        "multipart/form-data": {"schema": form},
    }
    return {"requestBody": {"required": True, "content": content}}


def is_file(request: Request) -> bool:
    return request.headers.get("content-type", "").startswith("multipart/form-data")


def file_in(form: FormData, what: str) -> tuple[UploadFile, ReadOptions]:
    file, read = form.get("file"), parse(ReadOptions, str(form.get("read", "{}")))
    if not isinstance(file, UploadFile):
        raise InvalidInput(f"Send the {what} as a file in the field `file`, or as JSON.")
    return file, read


def _inlined(schema: Any, definitions: dict[str, Any]) -> Any:
    """A reference would be looked up from the top of the whole description, where it is not."""
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        return definitions[schema["$ref"].rpartition("/")[2]]
    return {key: _inlined(value, definitions) for key, value in schema.items()}
