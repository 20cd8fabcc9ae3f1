"""A visit where the closed form does not serve: other venues, Kelly traders, a size fee."""

import math
from typing import Any

import numpy as np

from msrlab.agents.crowd.book_trader import take_and_post
from msrlab.agents.strategies.kelly import keeping_solvent, kelly_in
from msrlab.agents.strategies.noise import choose_noise
from msrlab.agents.strategies.utility import worth_sending
from msrlab.agents.traders import KELLY, NOISE, Traders, taste_in, weigh_by_wealth
from msrlab.exchange.compiled.intrinsics import front
from msrlab.exchange.compiled.kernel import kernel
from msrlab.exchange.rules.room import LOSS_LIMIT, room_for
from msrlab.exchange.search.trader import Trader
from msrlab.exchange.state import Exchange, Ticket
from msrlab.exchange.submit import count_cut
from msrlab.exchange.vectors import copy_into
from msrlab.exchange.venues.mixed import Mixed, exponential, has_maker, respond, submit_to_maker
from msrlab.exchange.venues.seam import execute


def visit_anywhere(
    venue: Any, traders: Traders, exchange: Exchange, ticket: Ticket, draw: np.uint64
) -> None:
    if traders.groups[ticket.group].strategy != NOISE:
        _trade(venue, traders, exchange, ticket, _trader_in(venue, traders, exchange, ticket))
    elif choose_noise(traders, exchange, ticket, draw):
        execute(venue, exchange, ticket, front(exchange.scratch.order, ticket), math.inf)
    else:
        count_cut(exchange, ticket, 0)


@kernel
def _trader_in(venue: Mixed, traders: Traders, exchange: Exchange, ticket: Ticket) -> Trader:
    log_belief, weighed = traders.scratch.log_marginal, venue.sorting.belief
    if traders.groups[ticket.group].strategy == KELLY:
        return kelly_in(traders, exchange, ticket, log_belief)
    copy_into(log_belief, weighed)
    weigh_by_wealth(traders, exchange, ticket.account, weighed)
    return exponential(venue, taste_in(traders, exchange, ticket, weighed))


@kernel
def _trade(
    venue: Mixed, traders: Traders, exchange: Exchange, ticket: Ticket, trader: Trader
) -> None:
    if trader.tolerance == 0:
        count_cut(exchange, ticket, 0)
    elif has_maker(venue, ticket):
        room = room_for(exchange, ticket, math.inf)
        cut = respond(venue, exchange, ticket, keeping_solvent(room, trader), trader)
        if exchange.rulebook.terms[ticket.group].loss_limit == math.inf:
            cut &= ~LOSS_LIMIT  # Its own prudence is no rule.
        sends, cut = worth_sending(traders, exchange, ticket, room, trader, cut)
        if sends:
            submit_to_maker(venue, exchange, ticket, room, cut)
        else:
            count_cut(exchange, ticket, cut)
    else:
        take_and_post(traders, exchange, ticket, trader)
