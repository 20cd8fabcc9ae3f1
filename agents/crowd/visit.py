"""One arrival: the trader forms its belief, and visits its markets in file order."""

import math

import numpy as np

from msrlab.agents.errors_of_belief import add_whim
from msrlab.agents.strategies.registry import believe, draft_order
from msrlab.agents.traders import Traders
from msrlab.agents.utility import exponential
from msrlab.exchange.compiled.intrinsics import assume, rarely
from msrlab.exchange.compiled.kernel import kernel
from msrlab.exchange.rules.room import room_for
from msrlab.exchange.state import Exchange, ticket_for
from msrlab.exchange.submit import count_cut, is_open
from msrlab.exchange.venues.seam import send


@kernel
def arrive(
    traders: Traders, exchange: Exchange, time: float, account: int, draw: np.uint64
) -> None:
    group = exchange.ledger.accounts[account].group
    assume(group >= 0)
    believes, log_marginal = traders.groups[group].has_belief, traders.scratch.log_marginal
    if believes:
        believe(traders, exchange, account, group, log_marginal)
        if rarely(traders.groups[group].whim > 0):
            add_whim(traders.groups[group].whim, draw, log_marginal)
        # Constant risk aversion is weighed once for all markets. Any other is weighed in each.
        exponential.marginal_prices(traders, exchange, account, log_marginal)
    for market in range(len(exchange.markets.rows)):
        ticket = ticket_for(exchange, time, account, market)
        if traders.visits[group, market] and is_open(exchange, ticket):
            room = room_for(exchange, ticket, math.inf)
            sends, cut = draft_order(
                traders.groups[group].order, traders, exchange, ticket, room, draw
            )
            if sends:
                fraction = send(exchange.venue, exchange, ticket, room, cut)
                if believes:
                    exponential.note_trade(traders, exchange, ticket, fraction)
                    if rarely(room.further.profit_fee > 0) and fraction > 0:
                        exponential.note_profit_fee(traders, exchange, ticket, room)
            else:
                count_cut(exchange, ticket, cut)
