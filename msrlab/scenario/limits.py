"""How large a scenario may be. Past these limits it is refused before any memory is spent."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from msrlab.exchange.venues.seam import Listing
from msrlab.scenario.draws import mean_of
from msrlab.scenario.fields import MOST_OUTCOMES
from msrlab.scenario.groups import Group, count_accounts
from msrlab.scenario.model import Scenario
from msrlab.scenario.news import SignalPlan
from msrlab.scenario.problems import KeyProblem

MOST_MARKETS = 200
MOST_ENTRIES = 10_000  # Of each of agents, signals and shocks.
MOST_ACCOUNTS = 10_000_000
MOST_SCRIPTED_ACCOUNTS = 100_000
MOST_CELLS = 200_000_000  # Accounts x (outcomes + bands), and likewise for news on the tape.
MOST_VISITS = 200_000_000  # Expected arrivals x markets.
MOST_PYTHON_EVENTS = 5_000_000
MOST_TAPE_BYTES = 8 * 2**30
RUNS_IN_A_SERIES = 10  # Its rounds take turns in memory, so they may hold this many runs' cells.
MOST_CONTRACT_BANDS = 10_000  # Over all contracts.
MOST_PROGRAMMED_CONTRACTS = 20  # Those whose reading solves linear programmes.
MOST_ROUNDS = 50_000  # Of offers, over all contracts.
ROUNDS_PER_SIZED_OFFER = 50  # Choosing a size takes as long as this many plain offers.


class Workload(NamedTuple):
    visits: float  # Expected arrivals, once for each market visited.
    row_bytes: int


def require_at_most(key: str, what: str, size: float, limit: int, fix: str) -> None:
    if size > limit:
        shown = f"{size:,.0f}" if size < 1e15 else "more than 1e15"
        raise KeyProblem(f"{key}: {shown} {what} is past the limit of {limit:,}: {fix}")


def check_tables(scenario: Scenario, outcomes: int) -> None:
    require_at_most("event.outcomes", "outcomes", outcomes, MOST_OUTCOMES, "merge some")
    require_at_most("markets", "markets", len(scenario.markets), MOST_MARKETS, "remove some")
    for key in ("agents", "signals", "shocks"):
        entries = len(getattr(scenario, key))
        require_at_most(key, "entries", entries, MOST_ENTRIES, "merge some")
        require_at_most(
            key, "entries x outcomes", entries * outcomes, MOST_CELLS // 20, "merge some"
        )


def check_workload(
    scenario: Scenario,
    outcomes: int,
    listings: Sequence[Listing],
    groups: Sequence[Group],
    signals: Sequence[SignalPlan],
) -> Workload:
    widths = [len(listing.bands) for listing in listings]
    accounts, fewer = count_accounts(groups), "lower `count`"
    require_at_most("agents", "accounts", accounts, MOST_ACCOUNTS, fewer)
    cells = accounts * (outcomes + sum(widths))
    require_at_most("agents", "accounts x (outcomes + bands)", cells, MOST_CELLS, fewer)
    scripted = sum(g.members * g.accounts_each for g in groups if not g.spec.traits.compiled)
    require_at_most(
        "agents", "accounts that run in Python", scripted, MOST_SCRIPTED_ACCOUNTS, fewer
    )

    visits = events = 0.0
    for group in groups:
        made = (
            _arrivals(group, scenario.duration) * group.accounts_each * max(1, len(group.markets))
        )
        visits += made
        events += len(group.spec.times or []) if group.spec.traits.compiled else made
    for signal, buyers, *_ in signals:  # At an arrival, a buyer tries a trade on each value.
        if signal.cost:
            comings = sum(_arrivals(groups[index], scenario.duration) for index in buyers)
            events += comings * (1 + len(signal.values) + signal.expected(scenario.duration) / 100)
    news = _news_rows(scenario, groups, signals)
    events += sum(
        each.expected(scenario.duration) for each in (*scenario.signals, *scenario.shocks)
    )
    if any(group.spec.traits.reads_tape for group in groups):
        events += news  # Each private draw is then kept apart, to be read off the tape.
    row_bytes, shorter = 31 + 8 * max(widths, default=0), "lower `duration`, `rate` or `count`"
    require_at_most("duration", "expected arrivals x markets", visits, MOST_VISITS, shorter)
    require_at_most("duration", "bytes of tape", visits * row_bytes, MOST_TAPE_BYTES, shorter)
    require_at_most("duration", "expected events in Python", events, MOST_PYTHON_EVENTS, shorter)
    require_at_most("signals", "rows of news x outcomes", news * outcomes, MOST_CELLS // 4, shorter)
    # Each round also sets up every entry and scripted account anew.
    events += scripted + len(groups) + len(listings) + len(signals) + len(scenario.shocks)
    _require_over_rounds(scenario, "expected events in Python", events, MOST_PYTHON_EVENTS)
    most = RUNS_IN_A_SERIES * MOST_CELLS
    _require_over_rounds(scenario, "accounts x (outcomes + bands)", cells, most)
    _require_over_rounds(scenario, "rows of news x outcomes", news * outcomes, most // 4)
    _require_over_rounds(
        scenario, "bytes of tape", visits * row_bytes, RUNS_IN_A_SERIES * MOST_TAPE_BYTES
    )
    return Workload(visits, row_bytes)


def _require_over_rounds(scenario: Scenario, what: str, size: float, limit: int) -> None:
    if scenario.series is not None and (rounds := scenario.series.rounds) > 1:
        require_at_most("series.rounds", f"{what} x rounds", size * rounds, limit, "lower `rounds`")


def check_deals(
    scenario: Scenario,
    outcomes: int,
    bands: int,
    programmed: int,
    rounds: Sequence[tuple[int, bool]],
    meetings: float,
) -> None:
    """`rounds` has each contract's most offers, and whether each offer chooses a size."""
    require_at_most("contracts", "bands in all", bands, MOST_CONTRACT_BANDS, "merge some")
    what = "contracts with `signals`, `quoted_fees` or a table of `distances`"
    require_at_most("contracts", what, programmed, MOST_PROGRAMMED_CONTRACTS, "remove some")
    offers = sum(count * (ROUNDS_PER_SIZED_OFFER if sized else 1) for count, sized in rounds)
    what = f"rounds of offers (one with a size counts as {ROUNDS_PER_SIZED_OFFER})"
    fewer = "raise `round_time`, or set an earlier `deadline`"
    require_at_most("contracts", what, offers, MOST_ROUNDS, fewer)
    fewer, row_bytes = "lower `rate`, `duration` or `count`", 20 + 8 * outcomes
    require_at_most("meetings", "expected meetings", meetings, MOST_VISITS, fewer)
    require_at_most("meetings", "bytes of tape", meetings * row_bytes, MOST_TAPE_BYTES, fewer)
    _require_over_rounds(scenario, "offers", offers, RUNS_IN_A_SERIES * MOST_ROUNDS)
    _require_over_rounds(scenario, "expected meetings", meetings, MOST_VISITS)


def _arrivals(group: Group, duration: float) -> float:
    spec = group.spec
    if group.log is not None:
        return len(group.log.time)
    if spec.times is not None:
        return group.members * len(spec.times)
    busy = sum((end - start) * weight for start, end, weight in spec.spells(duration))
    return group.members * mean_of(spec.rate) * busy


def _news_rows(scenario: Scenario, groups: Sequence[Group], signals: Sequence[SignalPlan]) -> float:
    rows = sum(
        shock.expected(scenario.duration) * len(groups if shock.to is None else shock.to)
        for shock in scenario.shocks
    )
    members = np.array([group.members for group in groups], float)
    for signal, receivers, *_ in signals:
        each = float(members[receivers].sum()) if signal.private else len(receivers)
        rows += signal.expected(scenario.duration) * each
    return rows
