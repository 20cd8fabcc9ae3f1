"""Exponential utility, -exp(-w/τ). Its risk tolerance τ is the same at any wealth."""

import math
from typing import Any

import numpy as np

from msrlab.agents.traders import Traders, into_bands, own_belief
from msrlab.agents.utility import EXPONENTIAL
from msrlab.exchange.arrays import Vector
from msrlab.exchange.compiled.elementary import expm1, log1p
from msrlab.exchange.compiled.intrinsics import front, plus
from msrlab.exchange.compiled.kernel import entry, kernel
from msrlab.exchange.ledger import add_exposure, add_payoff
from msrlab.exchange.rules.room import Room
from msrlab.exchange.search.preferences import Preferences
from msrlab.exchange.search.prices import Price, log_ratio
from msrlab.exchange.state import CALLED_OFF, Exchange, Ticket
from msrlab.exchange.vectors import lowest, normalise


@kernel
def certainty_equivalent(
    log_belief: Vector, belief: Vector, wealth: Vector, tolerance: float
) -> float:
    """The certainty equivalent -τ ln Σ p exp(-w/τ), to full precision at any τ."""
    least, total = lowest(wealth), 0.0
    if math.isinf(tolerance):
        for k in range(len(wealth)):
            total += belief[k] * wealth[k]
        return total
    for k in range(len(wealth)):
        total = plus(total, belief[k] * expm1((least - wealth[k]) * (1 / tolerance)))
    if total > -0.5:
        return least - tolerance * log1p(total)
    # The worst outcome is unlikely, so 1 + total would cancel: sum the logarithms instead.
    top, total = -math.inf, 0.0
    for k in range(len(wealth)):
        top = max(top, log_belief[k] + (least - wealth[k]) / tolerance)
    for k in range(len(wealth)):
        total += math.exp(log_belief[k] + (least - wealth[k]) / tolerance - top)
    return least - tolerance * (top + math.log(total))


@entry
def _certainty_equivalent(
    log_belief: Vector, belief: Vector, wealth: Vector, tolerance: float
) -> float:
    return certainty_equivalent(log_belief, belief, wealth, tolerance)


def certainty_equivalent_from_python(log_belief: Vector, wealth: Vector, tolerance: float) -> float:
    """The sure amount that is as good as `wealth` by outcome. `log_belief` is normalised."""
    logs = np.array(log_belief, dtype=float)
    return _certainty_equivalent(
        logs, np.exp(logs), np.array(wealth, dtype=float), float(tolerance)
    )


@kernel
def mixture(old: float, new: float, share: float, tolerance: float) -> float:
    if math.isinf(tolerance):
        return old + share * (new - old)
    least, most, chance = (old, new, share) if old < new else (new, old, 1 - share)
    return least - tolerance * math.log1p(chance * math.expm1((least - most) / tolerance))


def opening_tolerance(members: Any, accounts: Any) -> Any:
    return members["tolerance"]


@kernel
def endowment(traders: Traders, exchange: Exchange, account: int, out: Vector) -> None:
    for k in range(len(out)):
        out[k] = 0.0
    add_exposure(exchange, account, 1.0, out)


@kernel
def gain(traders: Traders, exchange: Exchange, account: int, group: int, payoff: Vector) -> float:
    """The payoff, valued at the marginal prices that the exposure leaves."""
    log_weights, tolerance = traders.scratch.log_marginal, traders.members[account].tolerance
    own_belief(traders, account, group, log_weights)
    add_exposure(exchange, account, -1 / tolerance, log_weights)
    normalise(log_weights, traders.scratch.spare)
    return certainty_equivalent(log_weights, traders.scratch.spare, payoff, tolerance)


@kernel
def marginal_prices(
    traders: Traders, exchange: Exchange, account: int, log_belief: Vector
) -> float:
    """Turn a log belief into log marginal prices, r ∝ p exp(-w/τ)."""
    tolerance: float = traders.members[account].tolerance
    if not math.isinf(tolerance):
        add_exposure(exchange, account, -(1 / tolerance), log_belief)
        add_payoff(exchange, account, -(1 / tolerance), log_belief)
    return tolerance


@kernel
def note_trade(traders: Traders, exchange: Exchange, ticket: Ticket, fraction: float) -> None:
    """Keep the marginal prices up to date for the markets still to visit."""
    if ticket.market + 1 < len(exchange.markets.rows):
        log_marginal, band_of = (
            traders.scratch.log_marginal,
            exchange.markets.band_of[ticket.market],
        )
        weight = fraction / traders.members[ticket.account].tolerance
        for k in range(len(log_marginal)):
            if band_of[k] != CALLED_OFF:
                log_marginal[k] -= weight * exchange.scratch.order[band_of[k]]
            elif weight > 0:  # The refund is the order's whole price, complete sets included.
                trades, row = exchange.trades, exchange.trades.size[0] - 1
                sets = fraction * exchange.scratch.order[0] - trades.shares[row, 0]
                log_marginal[k] -= weight / fraction * (trades.cost[row] + trades.fee[row] + sets)


@kernel
def note_profit_fee(traders: Traders, exchange: Exchange, ticket: Ticket, room: Room) -> None:
    """The same for the fee on the trade just made. `room` is from before it, and `held` is live."""
    trades, band_of = exchange.trades, exchange.markets.band_of[ticket.market]
    row, weight = trades.size[0] - 1, 1 / traders.members[ticket.account].tolerance
    spent = exchange.ledger.spent[ticket.account, ticket.market]
    for k in range(len(band_of) if ticket.market + 1 < len(exchange.markets.rows) else 0):
        band = band_of[k]
        if band != CALLED_OFF:
            before = room.held[band] - trades.shares[row, band] - room.further.spent
            rise = max(0.0, room.held[band] - spent) - max(0.0, before)
            traders.scratch.log_marginal[k] += weight * room.further.profit_fee * rise


@kernel
def preferences(traders: Traders, exchange: Exchange, ticket: Ticket) -> Preferences:
    scratch, tolerance = traders.scratch, traders.members[ticket.account].tolerance
    by_band, none = front(scratch.by_band, ticket), front(scratch.spare, (0, 0))
    into_bands(exchange, ticket.market, scratch.log_marginal, by_band, scratch.spare)
    return Preferences(EXPONENTIAL, tolerance, by_band, none, none, exchange.markets.band_of[0])


@kernel
def bid(trader: Preferences, band: int, shares: float, paid: float) -> Price:
    """r exp(-Δ/τ): what it paid is part of the shared factor."""
    aversion = 1 / trader.tolerance
    return Price(trader.log_marginal[band] - aversion * shares, 1.0, aversion)


@kernel
def most_loss(trader: Preferences, band: int) -> float:
    return math.inf


@kernel
def prudent_room(trader: Preferences, room: Room) -> Room:
    return room


@kernel
def prefers(trader: Preferences, shares: Vector, paid: float, spare: Vector) -> bool:
    marginal = front(spare, (0, len(shares)))
    normalise(trader.log_marginal, marginal)
    return certainty_equivalent(trader.log_marginal, marginal, shares, trader.tolerance) > paid


@kernel
def demand(trader: Preferences, band: int, shares: float, paid: float, price: float) -> float:
    log_odds = log_ratio(bid(trader, band, shares, paid), bid(trader, 1 - band, 0.0, paid))
    gap = log_odds - math.log(price / (1 - price))
    return trader.tolerance * gap if gap > 1e-12 else 0.0
