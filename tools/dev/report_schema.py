"""Holds a JSON report to the published schema, for the tests."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator

SCHEMAS = Path(__file__).parents[2] / "reports/schemas"


def closed(schema: dict[str, Any]) -> dict[str, Any]:
    """The published schema allows keys of later releases. This release must list all its own."""
    lists_keys = schema.get("type") == "object" and "properties" in schema
    return schema | {"additionalProperties": False} if lists_keys else schema


@cache
def validator() -> Draft202012Validator:
    schema = json.loads((SCHEMAS / "report.schema.json").read_text(), object_hook=closed)
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)
