"""Alternating offers: who proposes which split of the surplus, and when it is accepted."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from msrlab.exchange.contracts.terms import SIDES, Side

Tactic: TypeAlias = Literal["equilibrium", "conceding"]

# Shares that differ by less than this are a tie, and a tie is accepted.
TIE = 1e-12


class Offer(NamedTuple):
    proposer: Side
    buyer_share: float
    accepted: bool


@dataclass(frozen=True)
class Bargainer:
    patience: float
    """What a share agreed one round later is worth to it now."""
    tactic: Tactic = "equilibrium"
    firmness: float = 1.0
    """How late a conceding bargainer gives way: 1 is evenly, more is later."""

    def conceding_demand(self, turn: int, rounds: int) -> float:
        """1 - (t/T)^firmness: all at first and nothing at the deadline (Faratin et al. 1998)."""
        return 1 - float((turn / max(rounds - 1, 1)) ** self.firmness)


def alternating_offers(buyer: Bargainer, seller: Bargainer, rounds: int | None) -> list[Offer]:
    """The offers made, the buyer's first, up to the one accepted.

    With no limit on `rounds` both must play the equilibrium, in which the first proposer takes
    (1 - δ_other)/(1 - δ_own δ_other) at once (Rubinstein 1982).
    """
    if rounds is None:
        share = (1 - seller.patience) / (1 - buyer.patience * seller.patience)
        return [Offer("buyer", share, accepted=True)]
    offers = _by_backward_induction((buyer, seller), rounds)
    agreed = next(turn for turn, offer in enumerate(offers) if offer.accepted)
    return offers[: agreed + 1]


def _by_backward_induction(pair: tuple[Bargainer, Bargainer], rounds: int) -> list[Offer]:
    """The offer that each round would see if talks got that far.

    An equilibrium bargainer foresees the other's play, whatever its tactic. A conceding one
    follows its schedule, and accepts whatever is worth as much as its own next demand.
    """
    offers = []
    waiting = [0.0, 0.0]  # What each gets if this round fails, valued in this round.
    for turn in reversed(range(rounds)):
        own, other = turn % 2, 1 - turn % 2
        proposer, responder = pair[own], pair[other]
        needs = waiting[other]
        if responder.tactic == "conceding" and turn < rounds - 1:
            needs = responder.patience * responder.conceding_demand(turn + 1, rounds)
        if proposer.tactic == "conceding":
            demand = proposer.conceding_demand(turn, rounds)
        else:
            demand = 1 - needs if 1 - needs >= waiting[own] - TIE else 1.0
        accepted = 1 - demand >= needs - TIE
        if accepted:
            waiting[own], waiting[other] = demand, 1 - demand
        waiting = [side.patience * share for side, share in zip(pair, waiting, strict=True)]
        offers.append(Offer(SIDES[own], 1 - demand if own else demand, accepted))
    return offers[::-1]
