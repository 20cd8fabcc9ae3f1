"""All that a venue asks of a trader. Each utility answers in its own module."""

from typing import NamedTuple

from msrlab.exchange.arrays import Indices, Vector
from msrlab.exchange.compiled.kernel import kernel, operation
from msrlab.exchange.search.prices import Price


class Preferences(NamedTuple):
    """A trader as one market sees it."""

    utility: int
    tolerance: float  # At its present wealth; 0 if it is ruined whatever happens.
    log_marginal: Vector  # Without a wealth effect: ln of its marginal prices, plus any constant.
    # With one: by outcome, sorted so that band j runs from `edges[j]` up to `edges[j + 1]`.
    belief: Vector
    wealth: Vector
    edges: Indices


@kernel
def has_wealth_effect(trader: Preferences) -> bool:
    """Whether what it pays changes its marginal prices."""
    return len(trader.wealth) > 0


@operation
def bid(trader: Preferences, band: int, shares: float, paid: float) -> Price:
    """Its marginal utility in `band` after a trade, up to a factor shared by all bands."""
    raise NotImplementedError


@operation
def most_loss(trader: Preferences, band: int) -> float:
    """The loss in `band` at which the bid becomes infinite."""
    raise NotImplementedError


@kernel
def depth(liquidity: float, tolerance: float) -> float:
    """s = bτ/(b+τ): the shares that close a gap of one nat between a trader and the quote."""
    return liquidity / (1 + liquidity * (1 / tolerance))
