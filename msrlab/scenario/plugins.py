"""Users' own strategies. A command or Python code loads them; a scenario only names them."""

import atexit
import os
import runpy
import traceback
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from msrlab.agents.strategies.plugin import Plugin
from msrlab.agents.view import Strategy
from msrlab.collector import note_users_code
from msrlab.exchange.errors import InputError, suggest
from msrlab.scenario import own_metrics
from msrlab.scenario.agents import STRATEGIES
from msrlab.scenario.problems import KeyProblem

StrategyClass = TypeVar("StrategyClass", bound=type[Strategy])

_registered: dict[str, Plugin] = {}
# This module may outlast the exit, and Python closes users' files only once it can free their code.
atexit.register(_registered.clear)
atexit.register(own_metrics.registered.clear)


def register(strategy: StrategyClass, name: str | None = None) -> StrategyClass:
    """Let scenarios use a class with a `decide(view)` method, under its own name or `name`."""
    if not _is_strategy(strategy):
        raise InputError(f"{strategy!r} is not a strategy: give a class with a `decide` method")
    name = name or strategy.__name__
    if name in STRATEGIES:
        raise InputError(f"{name!r} is a built-in strategy: choose another name")
    code = getattr(strategy.decide, "__code__", None)
    _registered[name] = Plugin(strategy, Path(code.co_filename).name if code else name)
    return strategy


def provide(plugins: Mapping[str, Plugin]) -> None:
    """Register what another process has registered."""
    if plugins:
        note_users_code()
    _registered.update(plugins)


def load_plugin(path: str | os.PathLike[str]) -> None:
    """Run a Python file, and register its metrics and each class that has a `decide` method."""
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
        value for value in defined.values() if _is_strategy(value) and value is not Strategy
    ]
    if not strategies and metrics == own_metrics.registered and not _holds_a_metric(defined):
        raise InputError(
            f"{path}: holds no strategy or metric: write a class with a `decide(view)` method, "
            "or a function of a run under @msrlab.metric"
        )
    for strategy in strategies:
        register(strategy)
    for name, plugin in _registered.items():
        if plugin is not before.get(name):
            _registered[name] = plugin._replace(loaded_from=os.fspath(path))


def plugins_for(data: dict[str, Any]) -> dict[str, Plugin]:
    """The registered classes that a scenario names. A name that nothing provides is an error."""
    entries, found = data.get("agents"), {}
    for entry in entries if isinstance(entries, list) else []:
        name = entry.get("strategy") if isinstance(entry, dict) else None
        if isinstance(name, str) and name not in STRATEGIES:
            if name not in _registered:
                raise KeyProblem(
                    f"agents.{entry.get('name')}.strategy: there is no strategy {name!r}. "
                    f"{suggest(name, [*STRATEGIES, *_registered])} "
                    "Load one of your own with --plugin FILE."
                )
            found[name] = _registered[name]
    return found


def _holds_a_metric(defined: Mapping[str, Any]) -> bool:
    return any(defined.get(name) is own.function for name, own in own_metrics.registered.items())


def _is_strategy(value: Any) -> bool:
    return isinstance(value, type) and callable(getattr(value, "decide", None))
