"""What a scenario's agents and rules ask of its venues, and a series of its rounds."""

import math
from collections.abc import Sequence

import numpy as np

from msrlab.exchange.venues.registry import VENUES
from msrlab.exchange.venues.seam import Listing
from msrlab.scenario.draws import is_infinite
from msrlab.scenario.groups import Group, count_accounts
from msrlab.scenario.limits import MOST_VISITS, require_at_most
from msrlab.scenario.model import Scenario
from msrlab.scenario.problems import KeyProblem
from msrlab.scenario.rules import Rules

MOST_BOOK_ACCOUNTS = 2_000_000  # Accounts x books.


def needs_search(scenario: Scenario, listings: Sequence[Listing]) -> bool:
    """Whether a best response will at some time be past the logarithmic maker's closed form."""
    widest = max((len(listing.bands) for listing in listings), default=0)
    wealth_matters = any(agent.traits.wealth_effect for agent in scenario.agents)
    return bool(scenario.markets) and (wealth_matters or scenario.rules.need_search(widest))


def check_venues(scenario: Scenario, listings: Sequence[Listing], groups: Sequence[Group]) -> None:
    books = [market for market, m in enumerate(listings) if not VENUES[m.kind].has_maker]
    for market, listing in enumerate(listings):
        venue = VENUES[listing.kind]
        if not (venue.has_maker and venue.quotes_every_band):
            _require_no_reader(listing, groups)
        if not venue.quotes_every_band:
            _require_priced(listing, [g for g in groups if g.markets[:1] == [market]])
        if not venue.has_maker:
            rules = scenario.rules.in_market(listing.name)
            _check_book(rules, listing, [g for g in groups if market in g.markets])
    seats = len(books) * count_accounts(groups)
    require_at_most("agents", "accounts x order books", seats, MOST_BOOK_ACCOUNTS, "lower `count`")


def check_series(scenario: Scenario, is_settled: bool, visits: float) -> None:
    if scenario.series is None:
        return
    if not is_settled:
        raise KeyProblem("series: each round needs a result: set event.truth or event.outcome")
    if all(agent.cash == math.inf for agent in scenario.agents):
        raise KeyProblem("series: there is no wealth to carry over: give an agent `cash`")
    if scenario.study is not None:
        raise KeyProblem("series: a study would see only the first round: remove one of the two")
    whole, what = visits * scenario.series.rounds, "expected arrivals x markets x rounds"
    require_at_most("series.rounds", what, whole, MOST_VISITS, "lower `rounds`")


def _require_no_reader(listing: Listing, groups: Sequence[Group]) -> None:
    for group in groups:
        if group.spec.traits.reads_tape:
            raise KeyProblem(
                f"agents.{group.name}.strategy: cannot read signals from the trades in "
                f'{listing.name!r}: use a maker such as kind = "lmsr" there, or another strategy'
            )


def _require_priced(listing: Listing, groups: Sequence[Group]) -> None:
    """These groups steer by this market's quote, which prices only some bands."""
    priced = [band for band, price in zip(listing.bands, listing.opening, strict=True) if price]
    only = f"{listing.name!r} prices only {' and '.join(map(repr, priced))}"
    for group in groups:
        key = f"agents.{group.name}"
        if group.spec.traits.reads_quote and len(priced) < len(listing.bands):
            raise KeyProblem(f"{key}.strategy: {only}, so it has no belief to herd on: change one")
        if group.spec.traits.replays and not listing.opening[0]:
            raise KeyProblem(f"{key}.log: {only}: list one of them first in event.outcomes")
        if group.target is not None and not listing.opening[group.target]:
            raise KeyProblem(f"{key}.target: {only}: choose one of them")


def _check_book(rules: Rules, listing: Listing, groups: Sequence[Group]) -> None:
    if rules.price_band < listing.tick:
        raise KeyProblem(f"rules.price_band: is less than a tick of {listing.name!r}: widen it")
    if rules.count_deals:
        raise KeyProblem(
            f"rules.count_deals: a deal cannot count the orders that rest in {listing.name!r}: "
            "turn it off, or give that market a maker"
        )
    for group in groups:
        spec, own = group.spec, rules.groups.get(group.name, rules)
        limits = [
            getattr(own if rule in own.model_fields_set else rules, rule)
            for rule in ("position_limit", "loss_limit", "max_order")
        ]
        limits += [spec.risk_tolerance, spec.cash, spec.own_limit]
        unbounded = np.all([is_infinite(each, group.members) for each in limits], axis=0).any()
        if (spec.traits.optimises or spec.dishonest < 1) and unbounded:
            raise KeyProblem(
                f"agents.{group.name}: a risk-neutral trader would bid without end in "
                f"{listing.name!r}: give it `cash`, a limit or a finite `risk_tolerance`"
            )
