"""Users' own strategies and rules. A command or Python loads them; a scenario only names them."""

import atexit
import os
import runpy
import traceback
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from msrlab.agents.regulator import Rule
from msrlab.agents.strategies.plugin import Plugin
from msrlab.agents.view import Strategy
from msrlab.collector import note_users_code
from msrlab.exchange.errors import InputError, suggest
from msrlab.scenario import own_metrics
from msrlab.scenario.agents import STRATEGIES
from msrlab.scenario.problems import KeyProblem

OwnClass = TypeVar("OwnClass", bound=type[Strategy] | type[Rule])

METHODS = {"strategy": "decide", "rule": "review"}

_registered: dict[str, Plugin] = {}
# This module may outlast the exit, and Python closes users' files only once it can free their code.
atexit.register(_registered.clear)
atexit.register(own_metrics.registered.clear)


def register(strategy: OwnClass, name: str | None = None) -> OwnClass:
    """Let scenarios use a class with a `decide` or `review` method, by its own name or `name`."""
    if not (method := _method_of(strategy)):
        raise InputError(
            f"{strategy!r} is not a strategy: give a class with a `decide` method, "
            "or with `review` for a rule"
        )
    name = name or strategy.__name__
    if name in STRATEGIES:
        raise InputError(f"{name!r} is a built-in strategy: choose another name")
    code = getattr(method, "__code__", None)
    _registered[name] = Plugin(strategy, Path(code.co_filename).name if code else name)
    return strategy


def provide(plugins: Mapping[str, Plugin]) -> None:
    """Register what another process has registered."""
    if plugins:
        note_users_code()
    _registered.update(plugins)


def load_plugin(path: str | os.PathLike[str]) -> None:
    """Run a Python file, and register its metrics and each class that is a strategy or a rule."""
    note_users_code()
    before, metrics = dict(_registered), dict(own_metrics.registered)
    try:
        # Under a name that cannot be imported, its classes travel to workers by value.
        defined = runpy.run_path(os.fspath(path), run_name="msrlab_plugin")
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == os.fspath(path)]
        raise InputError(
            f"{path}{''.join(lines[-1:])}: cannot be loaded: {type(error).__name__}: {error}"
        ) from error
    strategies = [
        value for value in defined.values() if _method_of(value) and value not in (Strategy, Rule)
    ]
    if not strategies and metrics == own_metrics.registered and not _holds_a_metric(defined):
        raise InputError(
            f"{path}: holds no strategy or metric: write a class with a `decide(view)` method, "
            "one with `review(view)` for a rule, or a function of a run under @msrlab.metric"
        )
    for strategy in strategies:
        register(strategy)
    for name, plugin in _registered.items():
        if plugin is not before.get(name):
            _registered[name] = plugin._replace(loaded_from=os.fspath(path))


def plugins_for(data: dict[str, Any]) -> dict[str, Plugin]:
    """The registered classes that a scenario names. A name that nothing provides is an error."""
    rules, found = data.get("rules"), {}
    for entry in _tables(data.get("agents")):
        if isinstance(name := entry.get("strategy"), str) and name not in STRATEGIES:
            found[name] = _provided(f"agents.{entry.get('name')}", "strategy", name, [*STRATEGIES])
    for number, entry in enumerate(_tables(isinstance(rules, dict) and rules.get("own")), 1):
        if isinstance(name := entry.get("rule"), str):
            found[name] = _provided(f"rules.own.{number}", "rule", name, [])
    return found


def _tables(entries: Any) -> list[dict[str, Any]]:
    return [e for e in entries if isinstance(e, dict)] if isinstance(entries, list) else []


def _provided(key: str, kind: str, name: str, built_in: list[str]) -> Plugin:
    known = [each for each, own in _registered.items() if hasattr(own.strategy, METHODS[kind])]
    if name not in known:
        hint = f"{suggest(name, built_in + known)} " if built_in or known else ""
        raise KeyProblem(
            f"{key}.{kind}: there is no {kind} {name!r}. {hint}"
            "Load one of your own with --plugin FILE."
        )
    return _registered[name]


def _holds_a_metric(defined: Mapping[str, Any]) -> bool:
    return any(defined.get(name) is own.function for name, own in own_metrics.registered.items())


def _method_of(value: Any) -> Any:
    methods = (getattr(value, name, None) for name in METHODS.values())
    return next(filter(callable, methods), None) if isinstance(value, type) else None
