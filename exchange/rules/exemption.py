"""The hedge exemption: by outcome, how far past its limits an account may go to insure itself.

It may be paid more where its exposure loses, and lose more where its exposure gains. So the
exemption frees no trade that adds to its risk.
"""

import math
from typing import NamedTuple

from msrlab.exchange.arrays import Vector
from msrlab.exchange.compiled.kernel import kernel
from msrlab.exchange.state import Exchange


class Exemption(NamedTuple):
    exposure: Vector
    scale: float
    best: float
    worst: float


@kernel
def exemption_of(exchange: Exchange, account: int) -> Exemption:
    holder = exchange.ledger.accounts[account]
    scale = exchange.rulebook.terms[holder.group].hedge_exemption * holder.exposure_scale
    exposure, best, worst = exchange.ledger.exposure[holder.group], -math.inf, math.inf
    for k in range(len(exposure)):
        best, worst = max(best, scale * exposure[k]), min(worst, scale * exposure[k])
    return Exemption(exposure, scale, best, worst)


@kernel
def exempt_payoff(exemption: Exemption, outcome: int) -> float:
    """What it may be paid beyond the position limit: its loss here against its best outcome."""
    payoff: float = exemption.best - exemption.scale * exemption.exposure[outcome]
    return payoff


@kernel
def exempt_loss(exemption: Exemption, outcome: int) -> float:
    """What it may lose beyond the loss limit: its gain here against its worst outcome."""
    loss: float = exemption.scale * exemption.exposure[outcome] - exemption.worst
    return loss
