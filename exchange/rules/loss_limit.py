"""A limit on an account's worst loss in a market."""

import math

from msrlab.exchange.arrays import Vector
from msrlab.exchange.compiled.intrinsics import rarely
from msrlab.exchange.compiled.kernel import kernel
from msrlab.exchange.rules.exemption import (
    exempt_loss,
    exemption_of,
    netted_deals,
)
from msrlab.exchange.rules.rule import ROUNDING, Key, Room, Rule, is_spent
from msrlab.exchange.state import CALLED_OFF, Exchange, Ticket, terms_of
from msrlab.exchange.vectors import highest, lowest

BIT = 2
KEY = Key(
    "loss_limit",
    math.inf,
    "limit",
    "Loss limit",
    "The largest worst loss, fees included.",
    "loss limit",
)


@kernel
def allowance(
    exchange: Exchange, ticket: Ticket, held: Vector, losses: Vector
) -> tuple[float, bool, bool]:
    """The room's `budget`, `past_limit` and `has_losses`, by this rule alone. Fills `losses`."""
    terms, locked = terms_of(exchange, ticket), exchange.ledger.accounts[ticket.account].locked
    limit, spent = terms.loss_limit, exchange.ledger.spent[ticket.account, ticket.market]
    if rarely(terms.count_deals > 0):
        limit = max(0.0, limit - locked)
    budget, excess, has_losses = limit - spent, spent - limit, False
    if rarely(terms.hedge_exemption > 0) and limit < math.inf:
        has_losses = _exempt_losses(exchange, ticket, terms.loss_limit, losses) > 0
        if has_losses:
            budget = highest(losses) - spent
            excess = _take_off_losses(held, spent, losses)
    past_limit = rarely(excess > 0) and excess > 100 * ROUNDING * (abs(spent) + highest(held))
    return 0.0 if past_limit else max(0.0, budget), past_limit, has_losses


@kernel
def _exempt_losses(exchange: Exchange, ticket: Ticket, limit: float, losses: Vector) -> float:
    """Fill in the limit by band, the least of its outcomes, and return the most that is exempt."""
    exemption = exemption_of(exchange, ticket.account)
    most, band_of = exemption.best - exemption.worst, exchange.markets.band_of[ticket.market]
    if exemption.counts_deals:
        limit -= exchange.ledger.accounts[ticket.account].locked
    for j in range(len(losses)):
        losses[j] = math.inf
    for k in range(len(band_of)):
        exempt = min(most, exempt_loss(exemption, k) + netted_deals(exemption, k))
        if band_of[k] != CALLED_OFF:
            losses[band_of[k]] = min(losses[band_of[k]], limit + exempt)
    return most


@kernel
def _take_off_losses(held: Vector, spent: float, losses: Vector) -> float:
    """Take what the account already stands to lose off `losses`, and return how far past it is.

    It may go that far past in any band, and no further.
    """
    for j in range(len(losses)):
        losses[j] += held[j] - spent
    excess = max(0.0, -lowest(losses))
    for j in range(len(losses)):
        losses[j] += excess
    return excess


@kernel
def _binds(exchange: Exchange, ticket: Ticket, room: Room) -> bool:
    if room.has_losses and is_spent(exchange, ticket, lowest(room.losses)):
        return True
    return room.budget_rule == BIT and is_spent(exchange, ticket, room.budget)


RULE = Rule(
    KEY.name,
    "loss limit",
    BIT,
    (KEY,),
    binds=_binds,
    needs_search=lambda on, bands: {"loss_limit", "hedge_exemption"} <= on,
)
