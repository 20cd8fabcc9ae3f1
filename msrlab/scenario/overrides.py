"""Changing a scenario by dotted keys, as `--set` and studies do."""

import contextlib
import copy
import json
import re
import tomllib
from collections.abc import Callable, Mapping
from typing import Any

from msrlab.exchange.errors import InputError, suggest
from msrlab.scenario.problems import at_key

# In an entry of these lists, setting one key removes the other, which would contradict it.
ENTRIES_WITH_CHOICES = ("agents.#", "signals.#", "shocks.#", "markets.#")
CHOICES = (("rate", "times"), ("push_to", "push_by"), ("liquidity", "subsidy"))
REPLACES = {one: other for pair in CHOICES for one, other in (pair, pair[::-1])}
EVERY = "*"  # In place of an entry's name, unless one has that name.
# By their whole place, # being an entry: in a user's own table, such a name is just a name.
LISTS_OF_TABLES = (
    *("markets", "agents", "signals", "shocks", "joint_laws", "rules.changes", "rules.own"),
    *("contracts", "contracts.#.stages", "amendments", "meetings", "sharing", "event.questions"),
)


def parse_setting(setting: str) -> tuple[str, Any]:
    """KEY=VALUE, written as in TOML. Plain text needs no quotes, nor does a key without =."""
    if setting.startswith('"'):
        with contextlib.suppress(ValueError, RecursionError):
            (pair,) = tomllib.loads(setting).items()
            return pair
    parts = re.split(r"(?<!\.)=", setting, maxsplit=1)  # After a dot, = starts a name.
    key, text = parts[0], parts[-1]
    if len(parts) < 2 or not key.strip():
        raise InputError(f"--set {setting}: write KEY=VALUE, such as rules.position_limit=50")
    try:
        return key.strip(), tomllib.loads(f"value = {text}")["value"]
    except (ValueError, RecursionError):
        return key.strip(), text.strip()


def as_setting(key: str, value: Any) -> str:
    """What `parse_setting` reads back exactly."""
    is_bare = re.fullmatch(r"[\w.-]*[\w-]", key)
    return f"{as_text(key, quoted=not is_bare)}={as_text(value, quoted=True)}"


def in_quotes(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def as_text(value: Any, *, quoted: bool = False, key: Callable[[str], str] = in_quotes) -> str:
    """`value` as TOML on one line. Text on its own is in quotes only if `quoted`."""
    if isinstance(value, dict):
        pairs = (f"{key(name)} = {as_text(v, quoted=True, key=key)}" for name, v in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(as_text(item, quoted=True, key=key) for item in value) + "]"
    if isinstance(value, bool):
        return str(value).lower()
    return in_quotes(value) if quoted and isinstance(value, str) else str(value)


def with_overrides(data: dict[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of `data` with each key set. A value of None removes its key."""
    changed = copy.deepcopy(data)
    for key, value in overrides.items():
        with at_key(key):
            _assign(changed, key, plain(value))
    return changed


def value_at(holder: Any, path: str) -> Any:
    """What a dotted key is set to; None if it is not."""
    while path and holder is not None:
        step, path = _first_step(holder, path)
        holder = holder.get(step) if isinstance(holder, dict) else holder[step]
    return holder


def plain(value: Any) -> Any:
    """`value` in the types that TOML gives. It has no None, so a key set to None is left out."""
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value.tolist() if hasattr(value, "tolist") else value


def _assign(holder: Any, path: str, value: Any, place: str = "") -> None:
    if place in LISTS_OF_TABLES and _means_every_entry(holder, path):
        for entry in holder:
            _assign(entry, path.removeprefix(f"{EVERY}."), copy.deepcopy(value), f"{place}.#")
        return
    step, rest = _first_step(holder, path)
    if rest:
        inner = f"{place}.{step if isinstance(holder, dict) else '#'}".removeprefix(".")
        if isinstance(holder, dict):
            holder.setdefault(step, [] if inner in LISTS_OF_TABLES else {})
        _assign(holder[step], rest, value, inner)
    elif value is None:
        holder.pop(step, *([None] if isinstance(holder, dict) else []))
    else:
        holder[step] = value
        if place in ENTRIES_WITH_CHOICES and step in REPLACES:
            holder.pop(REPLACES[step], None)


def _means_every_entry(holder: Any, path: str) -> bool:
    if not (isinstance(holder, list) and holder and path.startswith(f"{EVERY}.")):
        return False
    return all(isinstance(entry, dict) and entry.get("name") != EVERY for entry in holder)


def _first_step(holder: Any, path: str) -> tuple[Any, str]:
    """The entry of `holder` that `path` starts with, and the rest. A name may hold dots."""
    first = path.partition(".")[0]
    if isinstance(holder, dict):
        steps: dict[str, Any] = {first: first} | {str(key): key for key in holder}
    elif isinstance(holder, list):
        named = {
            str(entry["name"]): index
            for index, entry in enumerate(holder)
            if isinstance(entry, dict) and "name" in entry
        }
        steps = {str(index + 1): index for index in range(len(holder))} | named
    else:
        raise ValueError(f"the value {holder!r} has no part {first!r}: set the whole value")
    fitting = [name for name in steps if path == name or path.startswith(f"{name}.")]
    if not fitting:
        raise ValueError(f"there is no entry {first!r}. {suggest(first, named or steps)}")
    name = max(fitting, key=len)
    return steps[name], path[len(name) + 1 :]
