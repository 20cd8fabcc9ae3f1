"""One arrival: the trader forms its belief, and visits its markets in file order."""

import math
from typing import Any

import numpy as np

from msrlab.agents.crowd.any_venue import visit_anywhere
from msrlab.agents.strategies.noise import choose_noise
from msrlab.agents.strategies.utility import choose_trade, note_trade
from msrlab.agents.traders import NOISE, Traders, believe, weigh_by_wealth
from msrlab.exchange.compiled.intrinsics import assume, front
from msrlab.exchange.compiled.kernel import implements, kernel, operation
from msrlab.exchange.rules.room import room_for
from msrlab.exchange.state import Exchange, Ticket, ticket_for
from msrlab.exchange.submit import count_cut, is_open, submit
from msrlab.exchange.venues.lmsr.pricing import Lmsr
from msrlab.exchange.venues.mixed import Mixed


@kernel
def arrive(
    traders: Traders, exchange: Exchange, time: float, account: int, draw: np.uint64
) -> None:
    group = exchange.ledger.accounts[account].group
    assume(group >= 0)
    if traders.groups[group].strategy != NOISE:
        believe(traders, exchange, account, group, traders.scratch.log_marginal)
        _get_ready(exchange.venue, traders, exchange, account)
    for market in range(len(exchange.markets.rows)):
        ticket = ticket_for(exchange, time, account, market)
        if traders.visits[group, market] and is_open(exchange, ticket):
            _visit(exchange.venue, traders, exchange, ticket, draw)


@operation
def _get_ready(venue: Any, traders: Traders, exchange: Exchange, account: int) -> None:
    raise NotImplementedError


@operation
def _visit(
    venue: Any, traders: Traders, exchange: Exchange, ticket: Ticket, draw: np.uint64
) -> None:
    raise NotImplementedError


@implements(_get_ready, Mixed)
def _keep_belief(venue: Any, traders: Traders, exchange: Exchange, account: int) -> None:
    """Kelly traders weigh their wealth otherwise, so that is left to each visit."""


implements(_visit, Mixed)(visit_anywhere)


@implements(_get_ready, Lmsr)
def _weigh_once(venue: Any, traders: Traders, exchange: Exchange, account: int) -> None:
    weigh_by_wealth(traders, exchange, account, traders.scratch.log_marginal)


@implements(_visit, Lmsr)
def _visit_in_closed_form(
    venue: Any, traders: Traders, exchange: Exchange, ticket: Ticket, draw: np.uint64
) -> None:
    is_noise = traders.groups[ticket.group].strategy == NOISE
    room = room_for(exchange, ticket, math.inf)
    if is_noise:
        sends, cut = choose_noise(traders, exchange, ticket, draw), 0
    else:
        sends, cut = choose_trade(traders, exchange, ticket, room, traders.scratch.log_marginal)
    if not sends:
        count_cut(exchange, ticket, cut)
        return
    fraction = submit(exchange, ticket, room, front(exchange.scratch.order, ticket), cut)
    if not is_noise and ticket.market + 1 < len(exchange.markets.rows):
        note_trade(traders, exchange, ticket, fraction)
