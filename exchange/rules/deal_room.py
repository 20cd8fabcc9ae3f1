"""Cash and limits, reduced to the room that an account has for one more bilateral deal."""

import math
from typing import NamedTuple

from msrlab.exchange.kernel import entry, kernel
from msrlab.exchange.ledger import free_cash
from msrlab.exchange.state import Exchange
from msrlab.exchange.vectors import highest


class DealRoom(NamedTuple):
    cash: float = math.inf  # The most collateral that its cash covers.
    loss_limit: float = math.inf  # The most collateral that its loss limit allows.
    position_limit: float = math.inf  # The largest position that all its deals may amount to.


@kernel
def deal_room(exchange: Exchange, account: int) -> DealRoom:
    """Where deals count toward limits, they count in every market, so the fullest one binds."""
    ledger = exchange.ledger
    holder, cash = ledger.accounts[account], max(0.0, free_cash(exchange, account))
    terms = exchange.rulebook.terms[holder.group]
    if not terms.count_deals:
        return DealRoom(cash, math.inf, math.inf)
    held, lost = max(0.0, highest(ledger.shares[account])), max(0.0, highest(ledger.spent[account]))
    return DealRoom(
        cash,
        max(0.0, terms.loss_limit - lost - holder.locked),
        max(holder.dealt, terms.position_limit - held),
    )


@entry
def deal_room_from_python(exchange: Exchange, account: int) -> DealRoom:
    return deal_room(exchange, account)
