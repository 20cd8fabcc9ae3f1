"""The life of a contract as a SimPy process: declare, bargain, sign, pay."""

import math
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import simpy

from msrlab.agents.bargaining.offers import Bargainer, alternating_offers
from msrlab.agents.bargaining.proposal import Proposal, Talks
from msrlab.agents.bargaining.reservation import Party
from msrlab.agents.bargaining.sharing import largest_surplus
from msrlab.analysis.explanation import unhedged_quote
from msrlab.contracts.parties import declare, party_of
from msrlab.exchange.arrays import Matrix, Vector
from msrlab.exchange.contracts.misreports import best_misreport
from msrlab.exchange.contracts.observation import Observation
from msrlab.exchange.contracts.terms import SIDES, ContractTerms
from msrlab.scenario.contracts.plan import ContractPlan, Declaration, Extraction
from msrlab.scenario.problems import at_key, in_file
from msrlab.simulation.clock import Clock, Phase, Process
from msrlab.simulation.world import World


class Lifetime:
    def __init__(self, world: World, clock: Clock, plan: ContractPlan) -> None:
        self.world, self.clock, self.plan = world, clock, plan

    def run(self, outcome: int | None) -> Process:
        buyer, seller = self.plan.declarations
        if isinstance(seller, Extraction):
            yield self._at(seller.at)
            seller = self._extract(seller)
        yield self._at(self.plan.spec.at)
        stage_payments = self._open(buyer, seller)
        signed = yield from self._bargain(stage_payments)
        if signed is not None:
            payoff = self._sign(signed, stage_payments)
            paid = yield from self._pay_stages(signed.size * stage_payments, outcome)
            yield from self._remedy(payoff, paid)

    def _at(self, time: float, phase: Phase = Phase.CONTRACTS) -> simpy.Event:
        return self.clock.at(time, phase, self.plan.source)

    def _record(self, table: str, **columns: Any) -> None:
        journal, name = self.world.operator.journal, self.plan.spec.name
        journal.append(table, time=float(self.clock.now), contract=name, **columns)

    def _parties(self) -> tuple[Party, Party]:
        buyer, seller = (party_of(self.world, group) for group in self.plan.parties)
        return buyer, seller

    @contextmanager
    def _blaming(self, key: str = "") -> Iterator[None]:
        """Some faults in a scenario show only once the forecasts are known."""
        with in_file(self.world.plan.source.name), at_key(f"contracts.{self.plan.spec.name}{key}"):
            yield

    def _extract(self, extraction: Extraction) -> Vector:
        world, market = replace(self.world, time=float(self.clock.now)), extraction.market
        quote: Vector | None = world.operator.quote(market)
        if extraction.corrected:
            quote = unhedged_quote(world, market)
        with self._blaming(".seller_forecast"):
            if quote is None:
                raise ValueError(
                    "only an LMSR market whose utility traders all mind risk can be corrected for "
                    'hedging: give them a finite `risk_tolerance`, or use extraction = "raw"'
                )
        contract_band = np.empty(len(quote), np.intp)
        contract_band[world.plan.listings[market].band_of] = self.plan.terms.observation.band_of
        return np.bincount(contract_band, quote).astype(np.float64)

    def _open(self, *declarations: Declaration) -> Matrix:
        """Fix the two forecasts on the tape, and return the payments that follow from them."""
        terms, (buyer, seller) = self.plan.terms, self._parties()
        beliefs = [terms.observation.total(party.belief) for party in (buyer, seller)]
        with self._blaming():
            declared = _declared(terms, declarations, beliefs)
            terms.refuse_unbounded(*declared)
        declare(self.world, float(self.clock.now), self.plan.spec.name, *declared)
        every_outcome = Observation.of_outcomes(self.world.plan.outcomes.names)
        self._record(
            "talks",
            buyer_belief=buyer.belief[None],
            seller_belief=seller.belief[None],
            buyer_log_prices=buyer.log_prices[None],
            best_on_bands=largest_surplus(buyer, seller, terms.observation),
            best_on_outcomes=largest_surplus(buyer, seller, every_outcome),
        )
        return terms.stage_payments(*declared)

    def _rounds(self) -> list[tuple[str, float, bool]]:
        """Who proposes, the buyer's share of the surplus, and whether the other accepts that."""
        spec = self.plan.spec
        if spec.protocol == "nash":
            return [("both", spec.buyer_power, True)]
        buyer, seller = map(Bargainer, spec.patience, spec.tactics, spec.firmness)
        return list(alternating_offers(buyer, seller, self.plan.rounds))

    def _bargain(self, stage_payments: Matrix) -> Generator[simpy.Event, Any, Proposal | None]:
        """Each offer is priced anew, since the parties trade and learn between rounds."""
        spec = self.plan.spec
        for turn, (proposer, share, accepted) in enumerate(self._rounds()):
            if turn:
                yield self._at(min(spec.at + turn * spec.round_time, self.plan.last_offer))
            proposal = self._propose(stage_payments, share)
            priced = {"size": proposal.size, **proposal.interval._asdict()}
            obstacle = proposal.obstacle
            # Nobody needs the collateral for an offer that is turned down anyway.
            if obstacle and (accepted or obstacle.reason in ("mandate", "no_surplus")):
                self._record("refusals", **obstacle._asdict(), **priced)
                return None
            self._record("offers", proposer=proposer, fee=proposal.fee, accepted=accepted, **priced)
        return proposal

    def _propose(self, stage_payments: Matrix, buyer_share: float) -> Proposal:
        talks = Talks(self.plan.terms, stage_payments, *self._parties())
        if not self.plan.spec.bargain_size:
            return talks.propose(buyer_share)
        with self._blaming(".bargain_size"):
            return talks.propose_best_size(buyer_share, self.plan.spec.max_size)

    def _sign(self, signed: Proposal, stage_payments: Matrix) -> Vector:
        """Book the deal, and return the buyer's payoff by band."""
        plan, operator, now = self.plan, self.world.operator, float(self.clock.now)
        payoff: Vector = signed.size * stage_payments.sum(axis=0) - signed.fee
        buyer, seller = (group.first for group in plan.parties)
        operator.deal(now, buyer, seller, plan.source, payoff[plan.terms.observation.band_of])
        worst_losses = np.maximum([-payoff.min(), payoff.max()], 0.0)
        for account, more in zip((buyer, seller), signed.collateral - worst_losses, strict=True):
            if more > 0:
                operator.pledge(now, plan.source, account, float(more))
        locked = dict(zip((f"{s}_collateral" for s in SIDES), signed.collateral, strict=True))
        self._record("signings", size=signed.size, fee=signed.fee, **locked)
        return payoff

    def _pay_stages(
        self, stage_payments: Matrix, outcome: int | None
    ) -> Generator[simpy.Event, Any, float]:
        """Pay on each early report, and return the total. A run without an outcome has none."""
        if outcome is None:
            return 0.0
        amounts = stage_payments[:-1, self.plan.terms.observation.band_of[outcome]].tolist()
        for stage, said, due in zip(self.plan.spec.stages, self.plan.reports, amounts, strict=True):
            yield self._at(stage.at)
            report = said.names[said.band_of[outcome]]
            self._record("instalments", stage=stage.name, report=report, amount=due)
        return math.fsum(amounts)

    def _remedy(self, payoff: Vector, paid: float) -> Process:
        """Without a usable result, pay on the fallback band, or nothing beyond the stages paid."""
        plan = self.plan
        if plan.spec.result != "recorded":
            yield self._at(self.world.plan.duration, Phase.DISPUTES)
            total = paid if plan.fallback is None else payoff[plan.fallback]
            change = total - payoff[plan.terms.observation.band_of]
            buyer, seller = (group.first for group in plan.parties)
            self.world.operator.restate(float(self.clock.now), buyer, seller, plan.source, change)


def _declared(
    terms: ContractTerms, declarations: tuple[Declaration, ...], beliefs: list[Vector]
) -> list[Vector]:
    """If both look for their best misreport, the buyer goes first and the seller answers it."""
    declared = [
        terms.declare(given if isinstance(given, np.ndarray) else belief)
        for given, belief in zip(declarations, beliefs, strict=True)
    ]
    for own, (side, given) in enumerate(zip(SIDES, declarations, strict=True)):
        if isinstance(given, str) and given == "best":
            terms.refuse_unbounded(*declared)
            declared[own] = best_misreport(terms, side, beliefs[own], declared[1 - own]).report
    return declared
