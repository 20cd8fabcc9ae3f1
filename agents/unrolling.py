"""Copies of a kernel for one market on two or three outcomes, which is what most runs have.

Told so small a width, the compiler unrolls every loop and finds rows by constant strides.
"""

from typing import Any, cast

from msrlab.agents.traders import Traders
from msrlab.exchange.compiled.intrinsics import assume
from msrlab.exchange.compiled.kernel import Function, implements, kernel, operation
from msrlab.exchange.state import Exchange
from msrlab.exchange.venues.lmsr.pricing import Lmsr
from msrlab.exchange.venues.mixed import Mixed


def unrolled(function: Function) -> Function:
    """For an entry whose first two arguments are the traders and the exchange."""
    body = kernel(function)

    @operation
    def run_at(venue: Any, traders: Traders, exchange: Exchange, rest: Any) -> Any:
        raise NotImplementedError

    @implements(run_at, Lmsr)
    def by_width(venue: Any, traders: Traders, exchange: Exchange, rest: Any) -> Any:
        if _has_width(exchange, 2):
            _assume_width(traders, exchange, 2)
            return body(traders, exchange, *rest)
        if _has_width(exchange, 3):
            _assume_width(traders, exchange, 3)
            return body(traders, exchange, *rest)
        return body(traders, exchange, *rest)

    @implements(run_at, Mixed)
    def as_it_is(venue: Any, traders: Traders, exchange: Exchange, rest: Any) -> Any:
        """The searches of other venues would take too long to compile three times."""
        return body(traders, exchange, *rest)

    def run(traders: Traders, exchange: Exchange, *rest: Any) -> Any:
        return run_at(exchange.venue, traders, exchange, rest)

    run.__name__, run.__module__, run.__doc__ = body.__name__, body.__module__, body.__doc__
    return cast(Function, run)


@kernel
def _has_width(exchange: Exchange, width: int) -> bool:
    markets = exchange.markets
    return len(markets.rows) == 1 and markets.direct and len(markets.quote) == width


@kernel
def _assume_width(traders: Traders, exchange: Exchange, width: int) -> None:
    """What follows from `_has_width`."""
    ledger, scratch = exchange.ledger, traders.scratch
    assume(ledger.spent.shape[1] == 1)
    assume(traders.visits.shape[1] == 1)
    assume(traders.log_belief.shape[1] == width)
    assume(traders.news.shape[1] == width)
    assume(len(scratch.log_marginal) == width)
    assume(len(scratch.by_band) == width)
    assume(len(scratch.spare) == width)
    assume(ledger.shares.shape[1] == width)
    assume(ledger.exposure.shape[1] == width)
    assume(len(exchange.scratch.order) == width)
