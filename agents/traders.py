"""What the agents believe and want, in arrays with one row for each account."""

from typing import NamedTuple

from msrlab.exchange.arrays import Flags, Matrix, Records, Vector
from msrlab.exchange.compiled.kernel import kernel
from msrlab.exchange.state import Exchange
from msrlab.exchange.vectors import copy_into, sum_into_bands

# News this bad for an outcome is a result that rules it out. No exposure outweighs it.
IMPOSSIBLE = -1e6


class BeliefScratch(NamedTuple):
    """Working memory for the trader in hand, as long as there are outcomes."""

    log_marginal: Vector
    by_band: Vector
    spare: Vector


class Traders(NamedTuple):
    groups: Records  # The strategies' registry has the fields of these two.
    members: Records
    visits: Flags  # By group and market.
    log_belief: Matrix  # The prior and private signals, plus any constant.
    news: Matrix  # By group: the log likelihood of what all its members have heard.
    scratch: BeliefScratch


@kernel
def own_belief(traders: Traders, account: int, group: int, out: Vector) -> None:
    """The log of the belief that the account's prior and signals give, plus any constant."""
    for k in range(len(out)):
        out[k] = traders.log_belief[account, k] + traders.news[group, k]


@kernel
def into_bands(exchange: Exchange, market: int, logs: Vector, out: Vector, spare: Vector) -> None:
    """Sum log weights by outcome into this market's bands."""
    if exchange.markets.direct:
        copy_into(logs, out)
    else:
        sum_into_bands(logs, exchange.markets.band_of[market], out, spare)
