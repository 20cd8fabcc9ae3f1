"""Users' own metrics. A command or Python code registers them; a study only names them."""

import inspect
import math
import reprlib
import traceback
from collections.abc import Callable
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar, overload

import numpy as np

from msrlab.collector import note_users_code
from msrlab.exchange.errors import InputError
from msrlab.scenario.metrics import METRICS

Function = TypeVar("Function", bound=Callable[[Any], object])
Better: TypeAlias = Literal["higher", "lower"]

# What else heads a column of a study's tables.
COLUMNS = {"cell", "label", "replication", "seed", "population_seed", "question", "attack"}
COLUMNS |= {"stays_out", "failure", "replications", "failed", "baseline", "chosen", "dominated"}
COLUMNS |= {"wins", "duration", "tampering_loss"}


class OwnMetric(NamedTuple):
    name: str
    function: Callable[[Any], object]
    better: Better

    @property
    def meaning(self) -> str:
        return " ".join((inspect.getdoc(self.function) or "").partition("\n\n")[0].split())

    def of(self, run: object) -> float:
        """NaN where the function gives None."""
        note_users_code()
        try:
            value = self.function(run)
        except (Exception, SystemExit) as error:
            file = inspect.getfile(inspect.unwrap(self.function))
            frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
            place = f" ({Path(file).name}, line {frames[-1].lineno})" if frames else ""
            raise InputError(
                f"the metric {self.name!r} failed{place}: {type(error).__name__}: {error}"
            ) from error
        if value is None:
            return math.nan
        if not isinstance(value, Real | np.bool_):
            raise InputError(
                f"the metric {self.name!r} returned {reprlib.repr(value)}: "
                "return one number, or None where it is undefined"
            )
        return float(value)


registered: dict[str, OwnMetric] = {}


@overload
def metric(function: Function, /, *, better: Better = ...) -> Function: ...
@overload
def metric(*, better: Better = ...) -> Callable[[Function], Function]: ...
def metric(function: Any = None, /, *, better: Better = "higher") -> Any:
    """Let studies name a function of a `Run` as a metric. A frontier needs to know `better`."""
    if better not in ("higher", "lower"):
        raise InputError(f'better is {better!r}: give "higher" or "lower"')
    if function is None:
        return partial(metric, better=better)
    if not (inspect.isfunction(inspect.unwrap(function)) and function.__name__.isidentifier()):
        raise InputError(f"{function!r} is not a metric: give a function made with `def`")
    name = function.__name__
    if name in METRICS or name in COLUMNS:
        raise InputError(f"a study already has a column {name!r}: give your metric another name")
    try:
        inspect.signature(function).bind("run")
    except TypeError:
        raise InputError(f"the metric {name!r} must take one argument, the run") from None
    registered[name] = OwnMetric(name, function, better)
    return function
