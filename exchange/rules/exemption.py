"""The hedge exemption: by outcome, how far past its limits an account may go to insure itself.

It may be paid more where its exposure loses, and lose more where its exposure gains. So the
exemption frees no trade that adds to its risk.
"""

import math
from typing import NamedTuple

from msrlab.exchange.arrays import Vector
from msrlab.exchange.compiled.kernel import kernel
from msrlab.exchange.ledger import unscaled_exposure
from msrlab.exchange.rules.rule import Key, Rule
from msrlab.exchange.state import CALLED_OFF, Exchange, Ledger, Ticket
from msrlab.exchange.vectors import lowest

KEY = Key(
    "hedge_exemption",
    0.0,
    "amount",
    "Hedge exemption",
    "Beyond the limits on what it holds, an account may insure this share of its exposure.",
)
RULE = Rule(KEY.name, "hedge exemption", account_keys=(KEY,))


class Exemption(NamedTuple):
    ledger: Ledger
    account: int
    scale: float
    best: float
    worst: float
    counts_deals: bool  # Then its deals share the exemption with its trades.
    least_dealt: float


@kernel
def exemption_of(exchange: Exchange, account: int) -> Exemption:
    holder = exchange.ledger.accounts[account]
    terms, deals = exchange.rulebook.terms[holder.group], exchange.ledger.deals
    scale, counted = (
        terms.hedge_exemption * holder.exposure_scale,
        terms.count_deals > 0 and len(deals) > 0,
    )
    best, worst = -math.inf, math.inf
    for k in range(exchange.ledger.exposure.shape[1]):
        insured = scale * unscaled_exposure(exchange.ledger, account, k)
        best, worst = max(best, insured), min(worst, insured)
    least = lowest(deals[account]) if counted else 0.0
    return Exemption(exchange.ledger, account, scale, best, worst, counted, least)


@kernel
def netted_deals(exemption: Exemption, outcome: int) -> float:
    """What the deals that count pay here, beyond what they pay anyway."""
    if not exemption.counts_deals:
        return 0.0
    paid: float = exemption.ledger.deals[exemption.account, outcome]
    return paid - exemption.least_dealt


@kernel
def _insured(exemption: Exemption, outcome: int) -> float:
    return exemption.scale * unscaled_exposure(exemption.ledger, exemption.account, outcome)


@kernel
def exempt_payoff(exemption: Exemption, outcome: int) -> float:
    """What it may be paid beyond the position limit: its loss here against its best outcome."""
    return exemption.best - _insured(exemption, outcome)


@kernel
def exempt_loss(exemption: Exemption, outcome: int) -> float:
    """What it may lose beyond the loss limit: its gain here against its worst outcome."""
    return _insured(exemption, outcome) - exemption.worst


@kernel
def exempt_shares(exchange: Exchange, ticket: Ticket, out: Vector) -> None:
    """By band: the least `exempt_payoff` of its outcomes."""
    exempts = exchange.rulebook.terms[ticket.group].hedge_exemption > 0
    for j in range(len(out)):
        out[j] = math.inf if exempts else 0.0
    if exempts:
        exemption, band_of = exemption_of(exchange, ticket.account), exchange.markets.band_of
        for k in range(band_of.shape[1]):
            band = band_of[ticket.market, k]
            if band != CALLED_OFF:
                out[band] = min(out[band], exempt_payoff(exemption, k))
