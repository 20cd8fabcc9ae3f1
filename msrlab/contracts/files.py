"""Each contract in the summary, as the tape has it."""

from collections import defaultdict
from typing import Any, TypeAlias

import numpy as np

from msrlab.agents.utility.exponential import certainty_equivalent_from_python
from msrlab.contracts.reading import read_terms
from msrlab.exchange.arrays import Matrix, Vector
from msrlab.exchange.contracts.terms import SIDES, ContractTerms
from msrlab.exchange.tape.journal import Journal
from msrlab.scenario.contracts.plan import ContractPlan, Declaration, Extraction
from msrlab.simulation.world import World

Row: TypeAlias = dict[str, Any]
File: TypeAlias = dict[str, list[Row]]  # One contract's rows of each table.

TABLES = (
    "amendments",
    "claim_values",
    "claims",
    "declarations",
    "instalments",
    "offers",
    "refusals",
    "signings",
    "talks",
)
PRICING = ("size", "seller_min_fee", "buyer_max_fee")


def files_of(journal: Journal) -> dict[str, File]:
    files: dict[str, File] = defaultdict(lambda: defaultdict(list))
    for table in TABLES:
        for row in journal.rows(table):
            files[row["contract"]][table].append(row)
    return files


def column(rows: list[Row], key: str) -> Vector:
    return np.array([row[key] for row in rows])


def picked(row: Row, *keys: str) -> Row:
    return {key: row[key] for key in keys}


def obstacle_in(file: File) -> Row | None:
    refusals = [picked(row, "time", "reason", "side", "needs", "has") for row in file["refusals"]]
    return refusals[0] if refusals else None


def contract_summary(world: World, plan: ContractPlan, file: File) -> Row:
    """Every amount is for the size last on the table."""
    spec, signing = plan.spec, next(iter(file["signings"]), None)
    latest = [dict.fromkeys(PRICING), *file["offers"], *file["refusals"]][-1]
    terms = plan.terms.times(latest["size"] or 1.0)
    wording = {
        **spec.model_dump(include={"definition", "rule", "form"}),
        **{term: getattr(terms, term) for term in ("unit", "cap", "floor", "strike", "principal")},
        "bands": terms.observation.names,
    }
    summary = {
        **spec.model_dump(include={"buyer", "seller", "protocol"}),
        # Until talks open, an amendment may still change these.
        **(wording if file["talks"] else dict.fromkeys(wording)),
        "opens": spec.at,
        "declares": dict(zip(SIDES, map(_manner, plan.declarations), strict=True)),
        "payments": None,
        **picked(latest, *PRICING),
        "agreed": signing is not None,
        "fee": signing and signing["fee"],
        "signed": signing and signing["time"],
        "collateral": signing and {side: signing[f"{side}_collateral"] for side in SIDES},
        "obstacle": obstacle_in(file),
        "offers": len(file["offers"]),
        "amendments": [
            picked(row, "time", "amendment", "reason", "term", "old", "new", "applied")
            for row in file["amendments"]
        ],
        "instalments": [
            picked(r, "time", "stage", "report", "amount") for r in file["instalments"]
        ],
        "settlement": _settlement(world, plan) if signing else None,
    }
    for talks in file["talks"]:
        beliefs = np.array(talks["buyer_belief"]), np.array(talks["seller_belief"])
        declared = column(file["declarations"], "buyer"), column(file["declarations"], "seller")
        reporters = SIDES[:1] if isinstance(plan.declarations[1], Extraction) else SIDES
        summary |= read_terms(terms, plan.questions, beliefs, declared, reporters)
        for name, likelihood in plan.questions.signals.items():
            worth = _signal_worth(world, plan, terms, talks, likelihood, declared[1])
            summary["signals"][name]["worth"] = worth
        summary["surplus"] = {
            "contract": latest["buyer_max_fee"] - latest["seller_min_fee"],
            **picked(talks, "best_on_bands", "best_on_outcomes"),
        }
    return summary


def _signal_worth(
    world: World,
    plan: ContractPlan,
    terms: ContractTerms,
    talks: Row,
    likelihood: Matrix,
    seller: Vector,
) -> float | None:
    """The sure amount that the buyer would give to hear a signal before it declares honestly.

    That is the rise in its certainty equivalent, over messages and outcomes, at the same fee.
    """
    if "buyer_log_prices" not in talks:  # Format 1 did not record them.
        return None
    belief = terms.observation.total(np.array(talks["buyer_belief"]))
    log_prices = terms.observation.log_total(np.array(talks["buyer_log_prices"]))
    tolerance = world.traders.members["tolerance"][plan.parties[0].first]

    def value(messages: Matrix) -> float:
        logs, paid = [], []
        for chances in messages.T:
            if (possible := (joint := belief * chances) > 0).any():
                logs.append(log_prices[possible] + np.log(chances[possible]))
                paid.append(terms.payments(terms.declare(joint / joint.sum()), seller)[possible])
        return certainty_equivalent_from_python(
            np.concatenate(logs), np.concatenate(paid), tolerance
        )

    return value(likelihood) - value(np.ones((len(belief), 1)))


def _manner(declaration: Declaration) -> str:
    if isinstance(declaration, Extraction):
        return "corrected quote" if declaration.corrected else "raw quote"
    return declaration if isinstance(declaration, str) else "stated"


def _settlement(world: World, plan: ContractPlan) -> Row | None:
    """What the buyer received in the end, over all stages and net of the fee."""
    _, deals, journal = world.tape
    payoff, observation = deals.payoff[deals.source == plan.source][0], plan.terms.observation
    for restated in journal.rows("restatements"):
        if restated["source"] == plan.source:
            band = None if plan.fallback is None else observation.names[plan.fallback]
            paid = payoff[0] + restated["change"][0]
            return {"result": plan.spec.result, "band": band, "paid": paid}
    for result in journal.rows("result"):
        band = observation.names[observation.band_of[result["outcome"]]]
        return {"result": "recorded", "band": band, "paid": payoff[result["outcome"]]}
    return None
