"""What a reader asks about a contract, beyond its terms."""

from typing import NamedTuple

from msrlab.exchange.arrays import Matrix, Vector
from msrlab.exchange.contracts.observation import Observation


class QuotedFee(NamedTuple):
    payments: Vector | None
    """By band; None stands for the contract's own."""
    bid: float
    ask: float


class Questions(NamedTuple):
    finer: Observation | None
    """A record that splits some of the contract's bands."""
    signals: dict[str, Matrix]
    """Likelihood tables, with a row for each band."""
    quoted_fees: tuple[QuotedFee, ...]
