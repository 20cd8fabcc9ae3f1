"""What a rule of your own sees, and what it answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

from msrlab.agents.view import MarketView, terms_in_force
from msrlab.exchange.operator import Operator


@dataclass(frozen=True)
class Change:
    """New limits or fees, under their names in `[rules]`, for these agents or for everybody."""

    terms: Mapping[str, float]
    agents: Sequence[str] | None = None


@dataclass(frozen=True)
class Halt:
    """No trade for this long, in one market or in all."""

    length: float
    market: str | None = None


Ruling: TypeAlias = Change | Halt | Sequence[Change | Halt]


class RuleView:
    """The public side of the exchange, before any trade at this time."""

    def __init__(
        self, operator: Operator, agents: Sequence[str], options: Mapping[str, Any], time: float
    ) -> None:
        self._operator, self._agents, self.options, self.time = operator, agents, options, time

    @property
    def markets(self) -> dict[str, MarketView]:
        listings = enumerate(self._operator.listings)
        return {m.name: MarketView(self._operator, index, self.time) for index, m in listings}

    @property
    def rules(self) -> dict[str, dict[str, float]]:
        """By agent, the limits and fees that apply to it now."""
        agents = enumerate(self._agents)
        return {name: terms_in_force(self._operator, group) for group, name in agents}


class Rule(Protocol):
    def review(self, view: RuleView) -> Ruling | None: ...
