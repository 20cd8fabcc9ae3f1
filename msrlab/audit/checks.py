"""The audit as a list of claims, each with whatever speaks against it."""

from msrlab.audit.books import breaches, rebuild
from msrlab.audit.deals import wrong_deals
from msrlab.audit.evidence import Evidence
from msrlab.audit.holdings import past_holding_limits
from msrlab.audit.money import balances, lost_money, past_loss_bounds, wrong_payments, wrong_summary
from msrlab.audit.prices import reprice
from msrlab.audit.rulings import against_rulings
from msrlab.audit.settling import wrong_results
from msrlab.audit.timing import out_of_turn, outside_bands, wrong_fixings


def audit(evidence: Evidence) -> dict[str, list[str]]:
    books = rebuild(evidence)
    prices = reprice(evidence, books)
    rebuilt = balances(evidence, books, prices)
    findings = {
        "Trades are in order, in open markets": out_of_turn(evidence, prices),
        "Each trade cost what its market charges": (
            f"{evidence.trade(priced.fills.rows[priced.mispriced])} has the wrong cost"
            for priced in prices
            if priced.mispriced >= 0
        ),
        "Limits, cash and fees were kept to": [
            *breaches(evidence, books),
            *past_holding_limits(evidence),
        ],
        "Price bands and halts were kept to": (
            *outside_bands(evidence, prices),
            *against_rulings(evidence),
        ),
        "Fixings follow from the quotes": wrong_fixings(evidence, prices),
        "Each deal follows from its terms": wrong_deals(evidence),
        "Each account was paid what it is due": wrong_payments(evidence, books),
        "The summary's balances follow from the tape": wrong_summary(
            evidence, books, prices, rebuilt
        ),
        "Money is conserved in every outcome": lost_money(evidence, rebuilt),
        "No maker can lose more than its bound": past_loss_bounds(evidence, prices, rebuilt),
    }
    if evidence.plan.outcomes.questions:
        findings["Questions were resolved and decided as their terms say"] = wrong_results(evidence)
    return {claim: list(problems) for claim, problems in findings.items()}
