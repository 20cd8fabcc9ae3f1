"""The numbers that steer scoring, and the ranges that they must lie in."""

from numbers import Integral, Real
from typing import Any, NamedTuple

from msrlab.exchange.errors import InputError


class Settings(NamedTuple):
    buckets: int | None = None
    min_questions: int | None = None
    floor: float | None = None
    warm_up: int = 0
    error_rate: float = 0.01
    pairs: int = 1
    unit: float = 1.0


RANGES = {
    "buckets": (Integral, 1, 100),
    "min_questions": (Integral, 1, 1e9),
    "floor": (Real, 1e-300, 0.5),
    "warm_up": (Integral, 0, 1e9),
    "error_rate": (Real, 1e-15, 0.5),
    "pairs": (Integral, 1, 1e9),
    "unit": (Real, 1e-15, 1e15),
}


def checked(**given: Any) -> Settings:
    given = {key: value for key, value in given.items() if value is not None}
    for key, value in given.items():
        kind, low, high = RANGES[key]
        if not (isinstance(value, kind) and low <= float(value) <= high):
            number = "a whole number" if kind is Integral else "a number"
            option = key.replace("_", "-")
            raise InputError(
                f"--{option} must be {number} from {low:g} to {high:g}, not {value!r}."
            )
    return Settings(**given)
