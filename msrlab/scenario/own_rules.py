"""The `[[rules.own]]` tables, which name rules of the user's own."""

import math
from collections.abc import Iterator
from typing import Any, Self

from pydantic import field_validator, model_validator

from msrlab.exchange.errors import suggest
from msrlab.exchange.rules.registry import ACCOUNT_KEYS, RULES
from msrlab.scenario.fields import Name, NonNegative, Positive, Table
from msrlab.scenario.problems import KeyProblem, require_within_run

TERM_NAMES = [key.name for key in ACCOUNT_KEYS]
AT_ANY_VENUE = [key.name for rule in RULES if not rule.venues for key in rule.account_keys]
HALT = "halt"  # In the `term` column of the tape's rulings, whose `value` is then its length.
MOST_REVIEWS = 1_000_000


class OwnRule(Table):
    """A rule of your own, which `--plugin` or `msrlab.register` provides."""

    rule: Name
    """The name of its class."""
    times: list[NonNegative] | None = None
    """When it reviews the public tape."""
    every: Positive | None = None
    """In place of `times`: it reviews at each multiple of this."""
    terms: list[str] = AT_ANY_VENUE
    """The terms that it may change; by default those that every venue can apply."""
    options: dict[str, Any] = {}  # noqa: RUF012
    """Anything that the rule reads from `view.options`."""

    @field_validator("terms")
    @classmethod
    def _known(cls, terms: list[str]) -> list[str]:
        for term in sorted(set(terms) - set(TERM_NAMES)):
            raise ValueError(f"there is no term {term!r}. {suggest(term, TERM_NAMES)}")
        return terms

    @model_validator(mode="after")
    def _timed(self) -> Self:
        if (self.times is None) == (self.every is None):
            raise ValueError("needs either `times`, such as [10, 20], or `every`")
        return self

    def reviews(self, duration: float) -> Iterator[float]:
        if self.every is None:
            yield from sorted(self.times or [])
        else:
            count = math.floor(duration / self.every * (1 + 1e-12))
            yield from (min(step * self.every, duration) for step in range(1, count + 1))


def check_own_rules(rules: list[OwnRule], duration: float) -> None:
    for number, own in enumerate(rules, 1):
        require_within_run(f"rules.own.{number}.times", own.times or [], duration)
        require_within_run(f"rules.own.{number}.every", [own.every or 0.0], duration)
        if own.every and duration / own.every > MOST_REVIEWS:
            raise KeyProblem(
                f"rules.own.{number}.every: is past the limit of {MOST_REVIEWS:,} reviews: raise it"
            )
