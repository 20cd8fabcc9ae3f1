"""What can be read from a contract's terms and forecasts, whether or not anyone signs it."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import permutations
from typing import Any

import numpy as np
from pydantic import ValidationError

from msrlab.analysis.strict_json import strict
from msrlab.exchange.arrays import Matrix, Vector
from msrlab.exchange.contracts.misreports import best_misreport, mean_of
from msrlab.exchange.contracts.observation import Observation
from msrlab.exchange.contracts.questions import Questions, QuotedFee
from msrlab.exchange.contracts.terms import SIDES, ContractTerms, Side
from msrlab.exchange.forecasts import divergences, information
from msrlab.scenario.contracts.terms import plan_questions, plan_terms
from msrlab.scenario.contracts.wording import Comparison
from msrlab.scenario.event import Outcomes
from msrlab.scenario.overrides import plain
from msrlab.scenario.problems import at_key, explain

Pair = tuple[Vector, Vector]


def read_contract(
    buyer: Any, seller: Any, outcomes: Any = None, *, unit: float = 1.0, **terms: Any
) -> dict[str, Any]:
    """The payments, divergences and incentives of a contract on two honest forecasts.

    The forecasts, `outcomes` and the terms take the forms that a scenario file gives them. The
    answer has the keys that `contracts.NAME` in a run's summary has for the same things.
    """
    if outcomes is None:
        outcomes = list(buyer) if isinstance(buyer, Mapping) else list(range(np.size(buyer)))
    given = plain({"outcomes": outcomes, "buyer": buyer, "seller": seller, "unit": unit, **terms})
    try:
        asked = Comparison.model_validate(given)
    except ValidationError as error:
        raise explain(error, given) from None
    with at_key("outcomes"):
        event = Outcomes.of(asked.outcomes)
    with at_key("buyer"):
        first = event.probabilities(asked.buyer)
    with at_key("seller"):
        second = event.probabilities(asked.seller)
    written = plan_terms(asked, event, "")
    questions = plan_questions(asked, written.observation, event, "")
    one, other = (written.declare(written.observation.total(each)) for each in (first, second))
    written.refuse_unbounded(one, other)
    return strict(read_terms(written, questions, (first, second), (one, other), SIDES))


def read_terms(
    terms: ContractTerms,
    questions: Questions,
    beliefs: Pair,
    declared: Pair,
    reporters: tuple[Side, ...],
) -> dict[str, Any]:
    """Beliefs run over outcomes and declared forecasts over bands, the buyer's first.

    `reporters` are the sides that chose their own forecast.
    """
    observation, payments = terms.observation, terms.payments(*declared)
    buyer, seller = (observation.total(belief) for belief in beliefs)
    return {
        "bands": observation.names,
        "forecasts": dict(zip(SIDES, declared, strict=True)),
        "payments": payments,
        "expects": {"buyer": buyer @ payments, "seller": 0.0 - seller @ payments},
        "divergences": _divergences(*declared),
        "honesty": _honesty(terms, (buyer, seller), declared, reporters),
        "stages": _stages(terms, declared) if observation.early else None,
        "finer_record": _finer_record(terms, questions.finer, beliefs),
        "signals": _signals(terms, questions.signals, buyer, declared[1]),
        "entropy": (entropy := information.entropy(buyer)),
        "most_for_any_signal": _any_signal(terms, entropy),
        "probability_ranges": _ranges(questions.quoted_fees, payments),
    }


def _divergences(buyer: Vector, seller: Vector) -> dict[str, Any]:
    return {
        "buyer": divergences.relative_entropy(buyer, seller),
        "seller": divergences.relative_entropy(seller, buyer),
        "jeffreys": divergences.jeffreys_divergence(buyer, seller),
        "fisher_distance": divergences.fisher_distance(buyer, seller),
        "hellinger_affinity": divergences.hellinger_affinity(buyer, seller),
        "observations": {
            "buyer": divergences.observations_to_tell_apart(buyer, seller),
            "seller": divergences.observations_to_tell_apart(seller, buyer),
        },
    }


def _honesty(
    terms: ContractTerms, beliefs: Pair, declared: Pair, reporters: tuple[Side, ...]
) -> dict[str, Any]:
    lies = {
        side: best_misreport(terms, side, belief, other)
        for side, belief, other in zip(SIDES, beliefs, declared[::-1], strict=True)
        if side in reporters
    }
    return {
        "rewarded": terms.rule.proper and not any(lie.gain for lie in lies.values()),
        "proper_rule": terms.rule.proper,
        **{side: {**lie._asdict(), "gain": lie.gain} for side, lie in lies.items()},
    }


def _stages(terms: ContractTerms, declared: Pair) -> dict[str, Any]:
    in_stages = terms.stage_payments(*declared)
    at_once = replace(terms, observation=replace(terms.observation, early=())).payments(*declared)
    add_up = np.allclose(in_stages.sum(axis=0), at_once, rtol=1e-9, atol=1e-9 * terms.unit)
    return {"payments": in_stages, "at_once": at_once, "add_up": add_up}


def _finer_record(
    terms: ContractTerms, finer: Observation | None, beliefs: Pair
) -> dict[str, Any] | None:
    """The chain rule: the divergence on the finer record is that between bands plus that within."""
    if finer is None:
        return None
    coarse = [terms.observation.total(belief) for belief in beliefs]
    fine = [finer.total(belief) for belief in beliefs]
    record: dict[str, Any] = {"bands": finer.names}
    for side, order in zip(SIDES, (1, -1), strict=True):
        between = divergences.relative_entropy(*coarse[::order])
        within = max(divergences.relative_entropy(*fine[::order]) - between, 0.0)
        record[side] = {"between": between, "within": within}
    on_finer = terms.on(finer)
    if on_finer is not None:
        now = terms.payments(*map(terms.declare, coarse))
        then = on_finer.payments(*map(on_finer.declare, fine))
        for side, sign, belief, detailed in zip(SIDES, (1, -1), coarse, fine, strict=True):
            record[side]["expects"] = [mean_of(belief, sign * now), mean_of(detailed, sign * then)]
            record[side]["liability"] = [max((-sign * paid).max(), 0.0) for paid in (now, then)]
        record["payments"] = then
    return record


def _signals(
    terms: ContractTerms, signals: dict[str, Matrix], belief: Vector, seller: Vector
) -> dict[str, Any]:
    """A signal's value is what it adds to the expected payment of a buyer who reports honestly."""

    def expected(joint: Vector) -> float:
        return mean_of(joint, terms.payments(terms.declare(joint / joint.sum()), seller))

    read: dict[str, Any] = {
        name: {
            "bits": information.mutual_information(belief, likelihood),
            "value": sum(expected(joint) for joint in belief * likelihood.T if joint.any())
            - expected(belief),
            "garbling_of": [],
        }
        for name, likelihood in signals.items()
    }
    for source, garbled in permutations(signals, 2):
        if information.find_garbling(signals[source], signals[garbled]) is not None:
            read[garbled]["garbling_of"].append(source)
    return read


def _any_signal(terms: ContractTerms, entropy: float) -> float | None:
    """Under the plain log rule a signal adds its mutual information, which entropy bounds."""
    unlimited = terms.cap == np.inf and terms.lowest == -np.inf and not terms.floor
    return terms.unit * entropy if terms.is_log and unlimited else None


def _ranges(quotes: tuple[QuotedFee, ...], own_payments: Vector) -> dict[str, Any] | None:
    if not quotes:
        return None
    payments = [own_payments if quote.payments is None else quote.payments for quote in quotes]
    bids, asks = np.array([(quote.bid, quote.ask) for quote in quotes]).T
    ranges = information.probability_ranges(np.array(payments), bids, asks)
    return {"quotes": len(quotes), "consistent": ranges is not None, "ranges": ranges}
