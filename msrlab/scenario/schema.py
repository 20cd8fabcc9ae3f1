"""A JSON Schema for scenario files, which gives editors completion and help."""

import ast
import inspect
import math
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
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
    for table in _tables(Table):
        described = schema if table is Scenario else schema["$defs"].get(table.__name__)
        if described is not None:
            for key, text in help_texts(table).items():
                described["properties"].get(key, {})["description"] = text
    return {"$schema": "http://json-schema.org/draft-07/schema#", **_for_editors(schema)}


def _tables(base: type[Table]) -> Iterator[type[Table]]:
    for table in base.__subclasses__():
        yield table
        yield from _tables(table)


@cache
def help_texts(table: type[Table]) -> dict[str, str]:
    """The docstring under each field. Pydantic can read them too, but at every start-up."""
    texts = {}
    for owner in reversed(table.__mro__[: table.__mro__.index(Table)]):
        (definition,) = ast.parse(inspect.getsource(owner)).body
        for line, below in pairwise(ast.iter_child_nodes(definition)):
            match line, below:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    texts[table.model_fields[name].alias or name] = " ".join(text.split())
    return texts


def _for_editors(part: Any) -> Any:
    """A value may fit several of its forms, and JSON can write neither inf nor TOML's absent."""
    if isinstance(part, list):
        return [_for_editors(item) for item in part if item != {"type": "null"}]
    if not isinstance(part, dict):
        return part
    return {
        "anyOf" if key == "oneOf" else key: _for_editors(value)
        for key, value in part.items()
        if not (key == "default" and value in (None, math.inf))
    }
