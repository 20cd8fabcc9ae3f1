"""The hedge exemption: by outcome, how far past its limits an account may go to insure itself.

It may be paid more where its exposure loses, and lose more where its exposure gains. So the
exemption frees no trade that adds to its risk.
"""

import math
from typing import NamedTuple

from msrlab.exchange.compiled.kernel import kernel
from msrlab.exchange.ledger import unscaled_exposure
from msrlab.exchange.state import Exchange, Ledger


class Exemption(NamedTuple):
    ledger: Ledger
    account: int
    scale: float
    best: float
    worst: float


@kernel
def exemption_of(exchange: Exchange, account: int) -> Exemption:
    holder = exchange.ledger.accounts[account]
    scale = exchange.rulebook.terms[holder.group].hedge_exemption * holder.exposure_scale
    best, worst = -math.inf, math.inf
    for k in range(exchange.ledger.exposure.shape[1]):
        insured = scale * unscaled_exposure(exchange.ledger, account, k)
        best, worst = max(best, insured), min(worst, insured)
    return Exemption(exchange.ledger, account, scale, best, worst)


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
