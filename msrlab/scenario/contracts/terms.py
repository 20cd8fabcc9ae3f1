"""A contract's wording, resolved against the event."""

from collections.abc import Mapping, Sequence

import numpy as np

from msrlab.exchange.arrays import Matrix, Vector
from msrlab.exchange.contracts import rules
from msrlab.exchange.contracts.observation import Observation
from msrlab.exchange.contracts.questions import Questions, QuotedFee
from msrlab.exchange.contracts.terms import ContractTerms
from msrlab.exchange.contracts.transport import Transport
from msrlab.scenario.contracts.wording import ValuedSignal, Wording, WordingWithQuestions
from msrlab.scenario.counts import Law, PerUnit
from msrlab.scenario.event import SUM_TOLERANCE, Outcomes, require_distinct
from msrlab.scenario.markets import Bands, partition
from msrlab.scenario.problems import at_key

# Reading a contract searches for misreports and solves linear programmes over its bands.
MOST_BANDS = 1_001
MOST_BANDS_WITH_QUESTIONS = 101
MOST_BANDS_IN_A_DISTANCE_TABLE = 20
PLAIN_RULES: dict[str, rules.Rule] = {
    "log": rules.LOG,
    "brier": rules.BRIER,
    "ratio": rules.RATIO,
    "hellinger": rules.HELLINGER,
}


def observe(bands: Bands | None, outcomes: Outcomes) -> Observation:
    named, band_of = partition(bands, outcomes)
    return Observation(named.names, band_of)


def forecast_on(
    given: Sequence[float] | Mapping[str, float] | Law, observation: Observation, outcomes: Outcomes
) -> Vector:
    """A stated forecast of the bands. A named law is summed over each."""
    if isinstance(given, Law):
        return observation.total(outcomes.probabilities(given))
    return Outcomes(observation.names).probabilities(given)


def plan_terms(wording: Wording, outcomes: Outcomes, prefix: str) -> ContractTerms:
    """`prefix` goes before each key in an error."""
    stages = []
    for stage in wording.stages:
        with at_key(f"{prefix}stages.{stage.name}.bands"):
            stages.append(observe(stage.bands, outcomes))
    with at_key(f"{prefix}stages"):
        require_distinct(stage.name for stage in wording.stages)
    with at_key(f"{prefix}bands"):
        observation = Observation.in_stages(*stages, observe(wording.bands, outcomes))
        _require_few(observation, MOST_BANDS, "a contract")
    with at_key(f"{prefix}floor"):
        if wording.floor * (count := len(observation.names)) >= 1:
            raise ValueError(f"with {count} bands it must be below 1/{count}")
    with at_key(prefix + ("distances" if wording.rule == "transport" else "weights")):
        rule = _rule(wording, observation, outcomes)
    money = wording.model_dump(include={"unit", "cap", "floor", "form", "strike", "principal"})
    return ContractTerms(observation, rule=rule, **money)


def _require_few(observation: Observation, most: int, subject: str) -> None:
    if len(observation.names) > most:
        raise ValueError(
            f"{len(observation.names):,} bands are past the limit of {most:,} for {subject}: "
            "merge some with `bands`"
        )


def _rule(wording: Wording, observation: Observation, outcomes: Outcomes) -> rules.Rule:
    if wording.rule == "transport":
        return Transport(_distances(wording, observation, outcomes))
    if wording.weights is None:
        even = rules.Ranked(np.ones(len(observation.names) - 1))
        return PLAIN_RULES.get(wording.rule, even)
    first = int(wording.rule == "ranked")  # No threshold lies below the first band.
    if isinstance(wording.weights, PerUnit):
        weights = wording.weights.amounts(_lowest_counts(observation, outcomes)[first:])
    else:
        weights = np.array(Outcomes(observation.names[first:]).in_order(wording.weights, 1.0))
    if wording.rule == "log" and weights.min() > 0:
        return rules.RatioRule.log(weights)
    if wording.rule == "ranked" and weights.min() >= 0 and weights.any():
        return rules.Ranked(weights)
    raise ValueError('make them above 0; with rule = "ranked", some but not all may be 0')


def _lowest_counts(observation: Observation, outcomes: Outcomes) -> Vector:
    lowest = np.full(len(observation.names), np.inf)
    np.minimum.at(lowest, observation.band_of, outcomes.numbers())
    return lowest


def _distances(wording: Wording, observation: Observation, outcomes: Outcomes) -> Vector | Matrix:
    bands, given = Outcomes(observation.names), wording.distances
    if given is None:
        counted = wording.bands is None and outcomes.values is not None
        return outcomes.numbers() if counted else np.arange(len(bands), dtype=np.float64)
    rows: list[float | list[float]] = bands.in_order(given)
    if not isinstance(rows[0], list):
        return np.array(rows)
    _require_few(observation, MOST_BANDS_IN_A_DISTANCE_TABLE, "a table of distances")
    table = np.array([bands.in_order(row) for row in rows if isinstance(row, list)])
    if table.diagonal().any() or (table != table.T).any():
        raise ValueError("make each distance the same both ways, and 0 from a band to itself")
    return table


def plan_questions(
    reading: WordingWithQuestions, observation: Observation, outcomes: Outcomes, prefix: str
) -> Questions:
    bands = Outcomes(observation.names)
    with at_key(f"{prefix}finer_bands"):
        finer = observe(reading.finer_bands, outcomes)
        if not finer.splits(observation):
            raise ValueError("each must lie within one of the contract's bands: split those")
    for key in ("signals", "quoted_fees"):
        if getattr(reading, key):
            with at_key(prefix + key):
                _require_few(observation, MOST_BANDS_WITH_QUESTIONS, f"a contract with `{key}`")
    signals, quotes = {}, []
    for number, signal in enumerate(reading.signals, 1):
        with at_key(f"{prefix}signals.{signal.name}"):
            require_distinct(each.name for each in reading.signals[:number])
            signals[signal.name] = _likelihood(signal, bands)
    for number, quote in enumerate(reading.quoted_fees, 1):
        with at_key(f"{prefix}quoted_fees.{number}.payments"):
            payments = None if quote.payments is None else bands.amounts(quote.payments)
        quotes.append(QuotedFee(payments, *quote.spread))
    return Questions(finer if len(finer.names) > len(bands) else None, signals, tuple(quotes))


def _likelihood(signal: ValuedSignal, bands: Outcomes) -> Matrix:
    table = np.array([bands.in_order(chances) for chances in signal.likelihood.values()]).T
    totals = table.sum(axis=1)
    for name, row, total in zip(bands.names, table, totals, strict=True):
        if row.min() < 0 or abs(total - 1) > SUM_TOLERANCE:
            raise ValueError(
                f"in {name!r} the messages have chances {row.tolist()}: "
                "make them probabilities that sum to 1"
            )
    normalised: Matrix = table / totals[:, None]
    return normalised
