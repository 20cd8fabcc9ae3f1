"""What every sceptic makes of one series of forecasts."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from msrlab.analysis.strict_json import strict
from msrlab.exchange.arrays import Matrix, Vector
from msrlab.exchange.errors import InputError
from msrlab.exchange.forecasts import sceptics as bets
from msrlab.records.comparison import evidence_in
from msrlab.records.settings import checked

if TYPE_CHECKING:
    import pandas as pd

TICKETS = [*(f"fraction {fraction:+g}" for fraction in bets.FRACTIONS), "kumon_takemura"]
SHIFTED = [f"shift {shift:+g}" for shift in bets.SHIFTS]
# The first is the follower's, who repeats the forecast.
WEIGHTS = np.array(
    [bets.FOLLOWER_WEIGHT, *[(1 - bets.FOLLOWER_WEIGHT) / len(SHIFTED)] * len(SHIFTED)]
)


@dataclass(frozen=True, repr=False)
class Sceptics:
    """Bets against a series of forecasts in the ticket market and in the square-loss market."""

    forecasts: Vector
    results: Vector
    error_rate: float = 0.01
    tests: int = 1
    """How many series are tested together."""
    overlapping: int | None = None

    def __repr__(self) -> str:
        return f"<Sceptics of {len(self.results):,} forecasts>"

    @cached_property
    def summary(self) -> dict[str, Any]:
        surplus, rounds = (self.results - self.forecasts).sum(), len(self.results)
        tickets, square = self._tickets, self._square_loss
        mixture = evidence_in(tickets[-1], self.error_rate, self.tests, valid=not self.overlapping)
        debt, regret = -np.log(WEIGHTS[:2]) / bets.SQUARE_LOSS_RATE
        summary = {
            "rounds": rounds,
            "overlapping": self.overlapping,
            "surplus": surplus,
            "envelope": bets.envelope(rounds)[-1],
            "threshold": self.tests / self.error_rate,
            "tickets": {
                "bits": dict(zip(TICKETS, tickets[:-1, -1] / np.log(2), strict=True)),
                "mixture": mixture,
            },
            "log_loss": {
                name: bets.log_loss_capital(fraction, self.forecasts, self.results)[-1]
                for name, fraction in zip(TICKETS, self._fractions, strict=True)
            },
            "square_loss": {
                "capital": dict(zip(SHIFTED, square[:-1, -1], strict=True)),
                "mixture": {
                    "capital": square[-1, -1],
                    "lowest": min(square[-1].min(), 0.0),
                    "lowest_bound": -debt,
                    "regret": (square[:-1].max(axis=0) - square[-1]).max(),
                    "regret_bound": regret,
                },
            },
        }
        return strict(summary)

    @cached_property
    def rounds(self) -> "pd.DataFrame":
        """One row for each forecast, with every sceptic's capital after it."""
        import pandas as pd

        count = len(self.results)
        columns = {
            "round": np.arange(1, count + 1),
            "forecast": self.forecasts,
            "result": self.results,
            "surplus": np.cumsum(self.results - self.forecasts),
            "envelope": bets.envelope(count),
        }
        tickets = zip([*TICKETS, "ticket_mixture"], self._tickets / np.log(2), strict=True)
        square = zip([*SHIFTED, "square_loss_mixture"], self._square_loss, strict=True)
        return pd.DataFrame(columns | dict(tickets) | dict(square))

    @cached_property
    def _fractions(self) -> list[Vector | float]:
        return [*bets.FRACTIONS, bets.kumon_takemura(self.forecasts, self.results)]

    @cached_property
    def _tickets(self) -> Matrix:
        """ln K for each strategy, and last for their mixture."""
        series = self.forecasts, self.results
        capitals = [bets.ticket_log_capital(fraction, *series) for fraction in self._fractions]
        return np.array([*capitals, bets.ticket_mixture(capitals)])

    @cached_property
    def _square_loss(self) -> Matrix:
        """K for each shift, and last for their mixture."""
        moves = np.array([bets.shifted(shift, self.forecasts) for shift in (0.0, *bets.SHIFTS)])
        mixed = bets.aggregate(moves, WEIGHTS, self.results)
        return bets.square_loss_capital(np.vstack([moves[1:], mixed]), self.forecasts, self.results)


def sceptics(forecasts: ArrayLike, results: ArrayLike, *, error_rate: float = 0.01) -> Sceptics:
    """Test a series of forecasts for bias. Each result must be known before the next forecast.

    Both are numbers from 0 to 1: a probability and a 0/1 result, or an expectation and a value.
    """
    stated, seen = _series("forecasts", forecasts), _series("results", results)
    if len(stated) != len(seen):
        raise InputError(f"{len(stated)} forecasts have {len(seen)} results: give one for each.")
    return Sceptics(stated, seen, checked(error_rate=error_rate).error_rate)


def _series(name: str, given: ArrayLike) -> Vector:
    try:
        values = np.array(given, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be numbers from 0 to 1.") from None
    if values.ndim != 1 or not len(values):
        raise InputError(f"{name} must be one series of numbers, with one for each round.")
    if (faulty := ~((values >= 0) & (values <= 1))).any():
        place = faulty.argmax()
        raise InputError(f"{name}[{place}] is {values[place]:g}: give a number from 0 to 1.")
    return values
