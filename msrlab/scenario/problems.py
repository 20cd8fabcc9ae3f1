"""Saying what is wrong with a scenario: the key, and the fix."""

import reprlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from msrlab.exchange.errors import InputError

MOST_LISTED = 5
WORDING = {
    "float_type": "must be a number, without quotes",
    "int_type": "must be a whole number, without quotes",
    "bool_type": "must be true or false, without quotes",
    "string_type": "must be text in quotes",
    "list_type": "must be a list in square brackets",
    "dict_type": "must be a table",
    "model_type": "must be a table",
    "finite_number": "must be a finite number",
    "greater_than": "must be above {gt:g}",
    "greater_than_equal": "must be at least {ge:g}",
    "less_than": "must be below {lt:g}",
    "less_than_equal": "must be at most {le:g}",
    "literal_error": "must be {expected}",
}


class KeyProblem(InputError):
    """An error that names its key. The file's name is added where the scenario is read."""


@contextmanager
def at_key(key: str) -> Iterator[None]:
    """Blame `key` for a ValueError, unless it names a key already."""
    try:
        yield
    except KeyProblem:
        raise
    except ValueError as error:
        raise KeyProblem(f"{key}: {error}") from None


@contextmanager
def in_file(name: str) -> Iterator[None]:
    try:
        yield
    except KeyProblem as error:
        raise InputError(f"{name}: {error}") from None


def require_within_run(key: str, times: Sequence[float], duration: float) -> None:
    if times and max(times) > duration:
        raise KeyProblem(
            f"{key}: {max(times):g} is after the run ends at {duration:g}: "
            "make it earlier, or raise `duration`"
        )


def explain(error: ValidationError, data: Any) -> KeyProblem:
    lines = list(dict.fromkeys(_describe(details, data) for details in error.errors()))
    more = [f"and {len(lines) - MOST_LISTED} more"] if len(lines) > MOST_LISTED else []
    return KeyProblem("\n  ".join(lines[:MOST_LISTED] + more))


def _describe(details: ErrorDetails, data: Any) -> str:
    kind, context, given = details["type"], details.get("ctx", {}), details["input"]
    place = (*details["loc"], context["key"]) if kind == "unknown_key" else details["loc"]
    key = _dotted(place, data)
    if kind == "missing":
        message = "is required: add it"
    elif kind == "list_type" and isinstance(given, dict):
        message = f"is a list of tables: start each with [[{key}]], in double brackets"
    elif kind == "too_short":
        message = f"has too few entries: give at least {context['min_length']}"
    elif kind == "too_long":
        message = f"has too many entries: the limit is {context['max_length']:,}"
    elif kind in WORDING:
        shown = str(given).lower() if isinstance(given, bool) else reprlib.repr(given)
        message = f"{WORDING[kind].format(**context)}, not {shown}"
    else:
        message = details["msg"].removeprefix("Value error, ")
    return f"{key}: {message}" if key else message


def _dotted(place: Sequence[str | int], data: Any) -> str:
    """The key as `--set` takes it: list entries go by name, or else by number from 1."""
    parts = []
    for step in place:
        if isinstance(step, int) and isinstance(data, list | tuple) and step < len(data):
            data = data[step]
            name = data.get("name") if isinstance(data, dict) else None
            parts.append(name if isinstance(name, str) and name else str(step + 1))
        elif isinstance(data, dict) and step in data:
            data = data[step]
            parts.append(str(step))
        elif not str(step).startswith("("):  # A tag that says which form of a value was tried.
            parts.append(str(step))
    return ".".join(parts)
