"""Whether each deal was between those who could make it, and pays what its terms say."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np

from msrlab.audit.evidence import TOLERANCE, Evidence, differs, first
from msrlab.audit.payment_rules import is_transport_schedule, stage_payments
from msrlab.exchange.arrays import Indices, Matrix, Vector
from msrlab.scenario.contracts.meetings import MeetingsPlan, SharingPlan
from msrlab.scenario.contracts.plan import ContractPlan

Rows: TypeAlias = dict[str, list[dict[str, Any]]]  # What the journal has on one source of deals.

TABLES = ("declarations", "signings", "instalments", "claims", "pledges", "restatements")


def wrong_deals(evidence: Evidence) -> Iterator[str]:
    bilateral, deals = evidence.plan.bilateral, evidence.tape.deals
    names = bilateral.sources
    for row in first((deals.source < 0) | (deals.source >= len(names))):
        yield f"deal {row + 1:,} comes from no contract or meeting"
    files: dict[str, Rows] = defaultdict(lambda: defaultdict(list))
    by_number = dict(enumerate(names))
    for table in TABLES:
        for entry in evidence.tape.journal.rows(table):
            files[entry.get("contract") or by_number.get(entry["source"], "")][table].append(entry)
    for name in files.keys() - {plan.spec.name for plan in bilateral.contracts}:
        if files[name]["restatements"]:
            yield "a deal was restated that has no terms for it"
    for contract in bilateral.contracts:
        problems = _contract(evidence, contract, files[contract.spec.name])
        yield from (f"contract {contract.spec.name} {problem}" for problem in problems)
    for sharing in bilateral.sharing:
        problems = _sharing(evidence, sharing, files[sharing.spec.name])
        yield from (f"sharing {sharing.spec.name} {problem}" for problem in problems)
    for meetings in bilateral.meetings:
        yield from _meetings(evidence, meetings)


def _wrong_parties(
    evidence: Evidence, plan: ContractPlan | SharingPlan, rows: Indices, form: str
) -> Iterator[str]:
    deals = evidence.tape.deals
    if [*deals.buyer[rows], *deals.seller[rows]] != [group.first for group in plan.parties]:
        yield "is not one deal between its two parties"
    if any(form not in group.spec.mandate for group in plan.parties):
        yield "is barred by a mandate"


def _contract(evidence: Evidence, plan: ContractPlan, file: Rows) -> Iterator[str]:
    deals, stated = evidence.tape.deals, evidence.summary["contracts"][plan.spec.name]
    rows = np.flatnonzero(deals.source == plan.source)
    if not len(rows) == len(file["signings"]) == stated["agreed"]:
        yield "has a deal, a signing and a summary that do not agree on whether it was signed"
        return
    if not len(rows):
        if file["restatements"]:
            yield "was restated without being signed"
        return
    yield from _wrong_parties(evidence, plan, rows, plan.spec.form)
    if not plan.spec.at <= deals.time[rows[0]] <= plan.last_offer:
        yield "was signed outside the time for talks"
    if problems := list(_wrong_declarations(plan, file)):
        yield from problems
        return
    size, fee = (file["signings"][0][key] for key in ("size", "fee"))
    payoff, band_of = deals.payoff[rows[0]], plan.terms.observation.band_of
    scale = np.abs(payoff).max() + abs(fee) + size * plan.spec.unit
    stages = _stages(plan, file, (payoff + fee) / size, TOLERANCE * scale / size) * size
    net = stages.sum(axis=0) - fee
    scale += np.abs(stages).max()
    if differs(payoff, net[band_of], scale).any() or (size != 1 and not plan.spec.bargain_size):
        yield "does not pay what its terms and the declared forecasts give"
        return
    if differs([*stated["payments"], stated["fee"]], np.r_[net + fee, fee], scale).any():
        yield "has payments or a fee in the summary that do not follow from the tape"
    yield from _wrong_collateral(plan, file, stages, scale)
    yield from _wrong_settlement(evidence, plan, file, stages, scale)


def _declared(file: Rows) -> list[Vector]:
    return [np.array([row[side] for row in file["declarations"]]) for side in ("buyer", "seller")]


def _wrong_declarations(plan: ContractPlan, file: Rows) -> Iterator[str]:
    times = [row["time"] for row in file["declarations"]]
    if times != [plan.spec.at] * len(plan.terms.observation.names):
        yield "does not have its forecasts declared once, as talks opened"
        return
    for forecast in _declared(file):
        if differs(forecast.sum(), 1, 1).any() or forecast.min() < plan.spec.floor:
            yield "has a declared forecast that is not one, or is below the floor"


def _stages(plan: ContractPlan, file: Rows, paid: Vector, doubt: float) -> Matrix:
    """The payments due for one size. `paid` is what the deal pays for one, by outcome."""
    buyer, seller = _declared(file)
    if plan.spec.rule != "transport":
        return stage_payments(plan, buyer, seller)
    by_band = paid[np.unique(plan.terms.observation.band_of, return_index=True)[1]]
    sound = is_transport_schedule(plan, buyer, seller, by_band, doubt)
    return np.where(sound, by_band, np.nan)[None]


def _wrong_collateral(
    plan: ContractPlan, file: Rows, stages: Matrix, scale: float
) -> Iterator[str]:
    """Beyond the worst final loss, a party must pledge for a principal or an early payment."""
    size, fee = (file["signings"][0][key] for key in ("size", "fee"))
    for party, sign in zip(plan.parties, (1, -1), strict=True):
        final = max(0.0, (sign * (fee - stages.sum(axis=0))).max())
        needed = (-sign * np.cumsum(stages[:-1], axis=0)).max(initial=final)
        if plan.spec.principal and sign > 0:
            needed = max(needed, size * plan.spec.principal + fee)
        pledged = sum(row["amount"] for row in file["pledges"] if row["account"] == party.first)
        if differs(final + pledged, needed, scale).any():
            yield f"has the wrong collateral from {party.name}"


def _wrong_settlement(
    evidence: Evidence, plan: ContractPlan, file: Rows, stages: Matrix, scale: float
) -> Iterator[str]:
    band_of, early = plan.terms.observation.band_of, [r["amount"] for r in file["instalments"]]
    results = evidence.tape.journal.rows("result")
    # An early report tells of the outcome as it was before anybody tampered with it.
    tampered = any(row["worked"] for row in evidence.tape.journal.rows("tampering"))
    bands = [band_of[row["outcome"]] for row in results] if not tampered else np.unique(band_of)
    possible = [stages[:-1, band] for band in bands] or [np.zeros(0)]
    if not any(len(early) == len(due) and not differs(early, due, scale).any() for due in possible):
        yield "has early payments that do not follow from its terms"
    net = stages.sum(axis=0) - file["signings"][0]["fee"]
    total = sum(early) if plan.fallback is None else net[plan.fallback]
    due = np.zeros(len(band_of)) if plan.spec.result == "recorded" else total - net[band_of]
    parties = [group.first for group in plan.parties]
    made = [row["change"] for row in file["restatements"]]
    strangers = any([row["buyer"], row["seller"]] != parties for row in file["restatements"])
    if strangers or differs(np.sum(made, axis=0), due, scale).any():
        yield f"was not settled as its terms require of a result that is {plan.spec.result}"


def _sharing(evidence: Evidence, plan: SharingPlan, file: Rows) -> Iterator[str]:
    deals = evidence.tape.deals
    rows = np.flatnonzero(deals.source == plan.source)
    if len(rows):
        yield from _wrong_parties(evidence, plan, rows, "swap")
        transfer = np.array([row["transfer"] for row in file["claims"]])
        band_of, payoff = plan.observation.band_of, deals.payoff[rows[0]]
        if len(transfer) != band_of.max() + 1 or (payoff != transfer[band_of]).any():
            yield "does not pay the claim on the tape"


def _meetings(evidence: Evidence, plan: MeetingsPlan) -> Iterator[str]:
    deals = evidence.tape.deals
    rows = np.flatnonzero(deals.source == plan.source)
    time, payoff, band_of = deals.time[rows], deals.payoff[rows], plan.observation.band_of
    opens, closes = np.full((2, evidence.plan.accounts), np.nan)
    for group in plan.groups:
        opens[group.accounts] = max(plan.spec.opens, group.spec.enters)
        closes[group.accounts] = min(plan.closes, group.spec.leaves)
    allowed = deals.buyer[rows] != deals.seller[rows]
    for accounts in (deals.buyer[rows], deals.seller[rows]):
        allowed &= (opens[accounts] <= time) & (time <= closes[accounts])
    for row in rows[first(~allowed)]:
        yield f"deal {row + 1:,} is not between two members who could meet then"
    like = np.unique(band_of, return_index=True)[1][band_of]
    for row in rows[first((payoff != payoff[:, like]).any(axis=1))]:
        yield f"deal {row + 1:,} pays on more than the bands of {plan.spec.name}"
