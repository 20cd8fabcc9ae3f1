"""Cash and limits, reduced to the room that an account has for one more bilateral deal."""

import math
from typing import NamedTuple

from msrlab.exchange.arrays import Vector
from msrlab.exchange.compiled.kernel import entry, kernel
from msrlab.exchange.ledger import free_cash
from msrlab.exchange.rules.exemption import exempt_loss, exempt_payoff, exemption_of
from msrlab.exchange.state import Exchange
from msrlab.exchange.vectors import highest, lowest


class DealRoom(NamedTuple):
    cash: float = math.inf  # The most collateral that its cash covers.
    loss_limit: float = math.inf  # The most collateral that its loss limit allows.
    position_limit: float = math.inf  # The largest position that all its deals may amount to.
    own_limit: float = math.inf  # The same, by its own limit.


class Leeway(NamedTuple):
    """What a hedge exemption adds to the room, which depends on the deal.

    `after` is the payoff of all the account's deals, the new one included.
    """

    position: Vector  # By outcome: how far `after` may stand above the position limit.
    loss: Vector  # By outcome: the most collateral allowed, less what `after` pays there.


@kernel
def deal_room(exchange: Exchange, account: int, leeway: Leeway) -> DealRoom:
    """Where deals count toward limits, they count in every market, so the fullest one binds.

    Fills `leeway`. The room's loss limit is the most that any deal could be allowed.
    """
    ledger = exchange.ledger
    holder, cash = ledger.accounts[account], max(0.0, free_cash(exchange, account))
    terms, dealt = exchange.rulebook.terms[holder.group], ledger.deals[account]
    for k in range(len(dealt)):
        leeway.position[k], leeway.loss[k] = 0.0, math.inf
    if not terms.count_deals:
        return DealRoom(cash, math.inf, math.inf, math.inf)
    held, lost = max(0.0, highest(ledger.shares[account])), max(0.0, highest(ledger.spent[account]))
    own_limit, spare = max(holder.dealt, holder.own_limit - held), terms.loss_limit - holder.locked
    exemption, unexempt = exemption_of(exchange, account), 0.0
    for k in range(len(dealt)):
        leeway.loss[k] = spare + exempt_loss(exemption, k)
        for market in range(len(exchange.markets.rows)):
            column = exchange.markets.rows[market].first + exchange.markets.band_of[market, k]
            shares, spent = ledger.shares[account, column], ledger.spent[account, market]
            leeway.position[k] = max(leeway.position[k], shares)
            leeway.loss[k] = min(leeway.loss[k], spare + exempt_loss(exemption, k) + shares - spent)
        unexempt = max(unexempt, leeway.position[k] - exempt_payoff(exemption, k))
    limit, least = terms.position_limit - unexempt, lowest(dealt)
    for k in range(len(dealt)):  # What its shares have used of the exemption is gone.
        leeway.position[k] = exempt_payoff(exemption, k) - max(0.0, leeway.position[k] - unexempt)
        limit = max(limit, dealt[k] - least - leeway.position[k])
    most = max(0.0, spare - lost + (exemption.best - exemption.worst))
    return DealRoom(cash, most, limit, own_limit)


@kernel
def room_given(room: DealRoom, leeway: Leeway, after: Vector) -> DealRoom:
    """The room for the deal that would leave the account's deals paying `after`."""
    least, counted, allowed = lowest(after), 0.0, room.loss_limit
    for k in range(len(after)):
        counted = max(counted, after[k] - least - leeway.position[k])
        allowed = min(allowed, leeway.loss[k] + (after[k] - least))
    exempt = highest(after) - least - counted
    return DealRoom(room.cash, max(0.0, allowed), room.position_limit + exempt, room.own_limit)


@entry
def deal_room_from_python(exchange: Exchange, account: int, leeway: Leeway) -> DealRoom:
    return deal_room(exchange, account, leeway)


@entry
def room_given_from_python(room: DealRoom, leeway: Leeway, after: Vector) -> DealRoom:
    return room_given(room, leeway, after)
