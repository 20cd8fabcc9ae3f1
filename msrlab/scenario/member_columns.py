"""`[agents.forecasts.columns]`: each member's own values, from the file of its forecasts."""

from functools import cache
from typing import TYPE_CHECKING, Any, get_args

import numpy as np
from pydantic import TypeAdapter, ValidationError

from msrlab.exchange.arrays import Matrix, Vector
from msrlab.exchange.errors import suggest
from msrlab.scenario.agents import Agent, model_of
from msrlab.scenario.draws import Listed, Uniform
from msrlab.scenario.event import Outcomes
from msrlab.scenario.fields import LARGEST_AMOUNT

if TYPE_CHECKING:
    from msrlab.tables.panel import Panel

EXPOSURE = "exposure"


class Unread(Uniform):
    """Stands for a column while the entry is checked, with a value that every key allows."""

    low: float = 0.5
    high: float = 0.5


def with_unread_columns(entry: Any) -> Any:
    """An `[[agents]]` entry as written, in which a key that a column gives counts as given."""
    try:
        model = model_of(entry)
        keys = [key for key in entry["forecasts"]["columns"] if key in _per_member_keys(model)]
    except (AttributeError, KeyError, TypeError):
        return entry  # It has no columns, or a fault that checking it will name.
    return {key: Unread() for key in keys} | entry


@cache
def _per_member_keys(model: type[Agent]) -> list[str]:
    def can_be_drawn(annotation: Any) -> bool:
        return annotation is Uniform or any(map(can_be_drawn, get_args(annotation)))

    return [key for key, field in model.model_fields.items() if can_be_drawn(field.annotation)]


def columns_named(spec: Agent, outcomes: Outcomes) -> list[str]:
    """The columns that the file must have, once each key is known to take one."""
    known, names = [*_per_member_keys(type(spec)), EXPOSURE], list[str]()
    for key, given in (spec.forecasts.columns if spec.forecasts else {}).items():
        if key not in known:
            raise ValueError(f"a column cannot give this strategy's {key!r}. {suggest(key, known)}")
        if isinstance(given, dict) != (key == EXPOSURE):
            table = f'a table of outcome = column, such as {{ "{outcomes.names[0]}" = "loss" }}'
            raise ValueError(f"`{key}` takes {table if key == EXPOSURE else 'one column'}")
        names += given.values() if isinstance(given, dict) else [given]
    return names


def with_own_values(spec: Agent, panel: "Panel") -> Agent:
    """An empty cell takes the entry's value, or else the key's default."""
    assert spec.forecasts is not None
    own = {}
    for key, column in spec.forecasts.columns.items():
        if isinstance(column, dict):
            continue
        field, values = type(spec).model_fields[key], panel.numbers(column)
        default = field.default if isinstance(getattr(spec, key), Unread) else getattr(spec, key)
        empty = np.isnan(values)
        if empty.any() and not isinstance(default, float) and not hasattr(default, "draw"):
            problem = (
                f"gives no `{key}`, which has no default. Fill it in, or set it for the agent."
            )
            raise panel.error(int(empty.argmax()), column, problem)
        allowed = _checker(type(spec), key)
        for member in _extremes(values):
            try:
                allowed.validate_python(float(values[member]))
            except ValidationError as error:
                reason = error.errors()[0]["msg"].removeprefix("Value error, ")
                raise panel.error(member, column, f"is no `{key}`: it {reason}.") from None
        own[key] = Listed(values, default if empty.any() else 0.0)
    return spec.model_copy(update=own)


@cache
def _checker(model: type[Agent], key: str) -> TypeAdapter[Any]:
    return TypeAdapter(model.model_fields[key].rebuild_annotation())


def _extremes(values: Vector) -> set[int]:
    """Where the least, the greatest and the greatest finite value stand."""
    kinds = (own for own in (~np.isnan(values), np.isfinite(values)) if own.any())
    return {
        int(np.flatnonzero(own)[pick(values[own])])
        for own in kinds
        for pick in (np.argmin, np.argmax)
    }


def own_exposures(spec: Agent, panel: "Panel", outcomes: Outcomes, usual: Vector) -> Matrix | None:
    """By member and outcome, where columns give them. An empty cell takes the `usual` amount."""
    assert spec.forecasts is not None
    if not isinstance(columns := spec.forecasts.columns.get(EXPOSURE), dict):
        return None
    exposures = np.tile(usual, (len(panel.names), 1))
    for outcome, column in columns.items():
        values = panel.numbers(column)
        for member in np.flatnonzero(np.abs(values) > LARGEST_AMOUNT)[:1]:
            raise panel.error(member, column, "is no `exposure`: it must be at most 1e15 in size.")
        np.copyto(exposures[:, outcomes.index(outcome)], values, where=~np.isnan(values))
    return exposures
