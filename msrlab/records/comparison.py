"""Two forecasters on the questions that both answered: payments, accounts and a verdict."""

import math
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from msrlab.analysis.thinning import spread_out
from msrlab.exchange.arrays import Indices, Vector
from msrlab.exchange.errors import InputError
from msrlab.exchange.forecasts import evidence
from msrlab.exchange.forecasts.scores import chance_given
from msrlab.records.questions import Questions
from msrlab.records.record import Forecasts, Record
from msrlab.records.settings import Settings

MOST_POINTS = 1_000  # Of a running total, in a summary.


class Account(NamedTuple):
    """The account that bets on the first forecaster against the second."""

    questions: Indices
    first: Vector
    """The chance that it gave to each result."""
    second: Vector
    log_balance: Vector


def account(record: Record, first: Forecasts, second: Forecasts, warm_up: int) -> Account:
    """Both series are in order of time."""
    own, other = (
        one.keep(np.isin(one.question, two.question)).take(slice(warm_up, None))
        for one, two in ((first, second), (second, first))
    )
    if not len(own.question):
        names = " and ".join(repr(record.forecasters[side.who[0]]) for side in (first, second))
        fix = f" after a warm-up of {warm_up}. Shorten it" if warm_up else ". Compare others"
        raise InputError(f"{record.name}: {names} have no question in common{fix}.")
    results = record.questions.results[own.question]
    chances = chance_given(own.chances, results), chance_given(other.chances, results)
    return Account(own.question, *chances, evidence.log_account(*chances))


def overlapping(questions: Questions, ordered: Indices) -> int | None:
    """How many of them overlap an earlier one; None where there are no dates to tell."""
    return None if questions.timeline is None else questions.timeline.overlapping(ordered)


def evidence_in(
    log_balance: Vector, error_rate: float, tests: int, *, valid: bool
) -> dict[str, Any]:
    """What one of `tests` accounts shows. Its bound holds only if the account is `valid`."""
    return {
        "bits": log_balance[-1] / math.log(2),
        "peak_bits": evidence.log_peak(log_balance) / math.log(2),
        "first_crossing": evidence.first_crossing(log_balance, tests / error_rate),
        "ville_bound": evidence.ville_bound(log_balance, tests) if valid else None,
    }


def compare(
    record: Record, series: dict[str, Forecasts], settings: Settings, pairs: int
) -> dict[str, Any]:
    """Every pair among `series`, at an error rate shared among `pairs` of them."""
    accounts = {
        (first, second): account(record, series[first], series[second], settings.warm_up)
        for first, second in combinations(series, 2)
    }
    return {
        "error_rate": settings.error_rate,
        "pairs_counted": pairs,
        "threshold": pairs / settings.error_rate,
        "warm_up": settings.warm_up,
        "unit": settings.unit,
        "pairs": [_pair(record, names, kept, settings, pairs) for names, kept in accounts.items()],
    }


def _pair(
    record: Record, names: tuple[str, str], kept: Account, settings: Settings, pairs: int
) -> dict[str, Any]:
    """Only the account against a right forecaster can mislead, so a pair counts as one test."""
    error_rate, unit = settings.error_rate, settings.unit
    overlap = overlapping(record.questions, kept.questions)
    against = {}
    for name, log_balance in zip(names, (-kept.log_balance, kept.log_balance), strict=True):
        found = evidence_in(log_balance, error_rate, pairs, valid=not overlap)
        crossing = found["first_crossing"]
        when = crossing and record.questions.names(kept.questions[[crossing - 1]])[0]
        against[name] = found | {"crossing_question": when}
    side = evidence.better_informed(kept.log_balance, pairs / error_rate)
    bits, shown = kept.log_balance / math.log(2), spread_out(len(kept.questions), MOST_POINTS)
    return {
        "first": names[0],
        "second": names[1],
        "questions": len(kept.questions),
        "overlapping": overlap,
        "bits": bits[-1],
        "payment": unit * bits[-1],
        "against": against,
        "better_informed": None if side is None or overlap else names[side],
        "running": {"questions": shown + 1, "payment": unit * bits[shown]},
    }
