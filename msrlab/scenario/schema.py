"""A JSON Schema for scenario files, which gives editors completion and help."""

import math
from typing import Any

from msrlab.scenario.fields import Table
from msrlab.scenario.model import Scenario


def scenario_schema() -> dict[str, Any]:
    schema = Scenario.model_json_schema()
    replay = {"properties": {"agents": {"contains": {"required": ["log"]}}}}
    schema["anyOf"] = [
        {"required": schema.pop("required")},
        {"required": ["renewals"]},
        {"required": ["event", "agents"], **replay},
    ]
    return {"$schema": "http://json-schema.org/draft-07/schema#", **_for_editors(schema)}


def help_texts(table: type[Table]) -> dict[str, str]:
    """The docstring under each field, by its key."""
    return {
        field.alias or name: " ".join(field.description.split())
        for name, field in table.model_fields.items()
        if field.description
    }


def _for_editors(part: Any) -> Any:
    """A value may fit several of its forms, and JSON can write neither inf nor TOML's absent."""
    if isinstance(part, list):
        return [_for_editors(item) for item in part if item != {"type": "null"}]
    if isinstance(part, str):
        return " ".join(part.split("\n"))
    if not isinstance(part, dict):
        return part
    return {
        "anyOf" if key == "oneOf" else key: _for_editors(value)
        for key, value in part.items()
        if not (key == "default" and value in (None, math.inf))
    }
