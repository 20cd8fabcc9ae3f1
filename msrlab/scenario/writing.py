"""A scenario as TOML, with every table's keys in their order.

A study numbers its cells by that order, and TOML writers move a table's tables to its end.
"""

import datetime
import re
from collections.abc import Iterator
from typing import Any

import tomli_w

from msrlab.scenario.overrides import LISTS_OF_TABLES, as_text, in_quotes
from msrlab.scenario.problems import KeyProblem


def to_toml(data: dict[str, Any]) -> str:
    _require_writable(data, "")
    # Order means nothing at the top, so there every table can have a heading.
    ordered = dict(sorted(data.items(), key=lambda pair: _takes_heading(pair[1], pair[0])))
    return "".join(_lines(ordered, "", "")).lstrip()


def _lines(table: dict[str, Any], heading: str, place: str) -> Iterator[str]:
    """A heading ends its parent's own keys, so a table that is followed by one goes on one line."""
    pairs = list(table.items())
    lines = len(pairs)
    while lines and _takes_heading(pairs[lines - 1][1], place + pairs[lines - 1][0]):
        lines -= 1
    for key, value in pairs[:lines]:
        if isinstance(value, str):  # A text of many lines would lose its carriage returns.
            yield tomli_w.dumps({key: value}, multiline_strings="\r" not in value)
        else:
            yield f"{_key(key)} = {as_text(value, key=_key)}\n"
    for key, value in pairs[lines:]:
        name = heading + _key(key)
        if isinstance(value, dict):
            yield f"\n[{name}]\n"
            yield from _lines(value, f"{name}.", f"{place}{key}.")
        else:
            for entry in value:
                yield f"\n[[{name}]]\n"
                yield from _lines(entry, f"{name}.", f"{place}{key}.#.")


def _takes_heading(value: Any, place: str) -> bool:
    if place in LISTS_OF_TABLES and isinstance(value, list) and value:
        return all(isinstance(entry, dict) for entry in value)
    return isinstance(value, dict)


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else in_quotes(name)


def _require_writable(value: Any, key: str) -> None:
    if isinstance(value, dict):
        for name, item in value.items():
            _require_writable(item, f"{key}.{name}")
    elif isinstance(value, list):
        for item in value:
            _require_writable(item, key)
    elif not isinstance(value, str | int | float | datetime.date | datetime.time):
        raise KeyProblem(
            f"{key[1:]}: a scenario file cannot hold a {type(value).__name__}: "
            "give numbers, texts, lists or tables"
        )
