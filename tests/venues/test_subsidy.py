import pytest
from pytest import approx

import msrlab
from msrlab.exchange.venues.registry import VENUES
from msrlab.scenario.plan import build_plan
from msrlab.scenario.source import Source
from tests.making import scenario
from tests.venues.making import at_venue, main

SUBSIDY = {"markets.main.subsidy": 10_000}


def listings(tables, overrides):
    return build_plan(Source.open(tables).changed(overrides)).listings


def two_markets(*names, **tables):
    markets = [{"name": names[0], "liquidity": 10}, {"name": names[1], "subsidy": 20}]
    trader = {"belief": [0.7, 0.3], "risk_tolerance": 100, "times": [1]}
    return scenario([trader], **tables) | {"markets": markets}


def test_a_subsidy_of_ten_thousand_on_an_even_question():
    assert listings(scenario([]), SUBSIDY)[0].liquidity == approx(14_426.950409, abs=1e-6)


@pytest.mark.parametrize("kind", [kind for kind in VENUES if VENUES[kind].has_maker])
def test_the_subsidy_is_the_most_that_any_maker_loses(kind):
    run = msrlab.run(at_venue(kind, [], 3, opening=[0.1, 0.3, 0.6]), overrides=SUBSIDY)
    assert main(run)["loss_bound"] == approx(10_000) and run.audit() == []


def test_a_file_gives_one_of_the_two():
    with pytest.raises(msrlab.InputError, match="`liquidity` or `subsidy`, not both"):
        msrlab.run(at_venue("lmsr", [], market={"subsidy": 5}))


def test_a_star_sets_every_market_unless_one_has_that_name():
    for names, depths in (("ab", [7, 7]), ("a*", [10, 7])):
        made = listings(two_markets(*names), {"markets.*.liquidity": 7})
        assert [listing.liquidity for listing in made] == depths


def test_a_study_varies_every_market():
    study = {"replications": 2, "vary": {"markets.*.subsidy": [5, 50]}}
    made = msrlab.study(two_markets("a", "b", study=study), 1)
    for row, subsidy in ((0, 5), (3, 50)):
        markets = made.run(row).summary["markets"].values()
        assert [market["loss_bound"] for market in markets] == approx([subsidy] * 2)
