import math

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.optimize import minimize_scalar

from msrlab.agents.bargaining.offers import Bargainer, alternating_offers
from msrlab.agents.bargaining.proposal import Talks
from msrlab.agents.bargaining.reservation import reservation_fees
from msrlab.agents.bargaining.sharing import efficient_claim, share_honestly, share_strategically
from msrlab.exchange.errors import InputError
from tests.contracts.lenders import RESILIENCE, STRESS, banded, outcomes, parties, party, terms

PAYMENTS = np.array([-10_000.0, 0, 10_000])
HEDGER = party(STRESS, 20_000, [0, -10_000, -50_000])
INSURER = party(RESILIENCE, 30_000)
patiences = st.floats(0.05, 0.95)


def talks(buyer, seller, payments=PAYMENTS):
    return Talks(terms(), payments[None], buyer, seller)


def test_risk_neutral_reservation_fees():
    assert reservation_fees(party(STRESS), party(RESILIENCE), PAYMENTS) == approx((-2_000, 2_000))


def test_an_exposure_raises_what_the_buyer_would_pay():
    assert reservation_fees(HEDGER, INSURER, PAYMENTS) == approx((-1_045.973999, 7_474.741205))
    assert party(STRESS, 20_000).value(PAYMENTS) == approx(560.655074)


@given(st.floats(0.05, 0.95))
def test_the_fee_maximises_the_nash_product(power):
    def minus_log_product(fee):
        gains = HEDGER.value(PAYMENTS - fee), INSURER.value(fee - PAYMENTS)
        return -power * math.log(gains[0]) - (1 - power) * math.log(gains[1])

    best = minimize_scalar(minus_log_product, bounds=(-1_045, 7_474))
    assert talks(HEDGER, INSURER).propose(power).fee == approx(best.x, abs=0.01)


def test_the_first_proposer_takes_its_rubinstein_share():
    (offer,) = alternating_offers(Bargainer(0.9), Bargainer(0.8), None)
    fee = talks(party(STRESS), party(RESILIENCE)).propose(offer.buyer_share).fee
    assert (4_000 * offer.buyer_share, fee) == approx((2_857.142857, -857.142857))


@pytest.mark.parametrize(("rounds", "share"), [(1, 1), (2, 0.2), (3, 0.92), (400, 5 / 7)])
def test_a_deadline_favours_whoever_proposes_last(rounds, share):
    (offer,) = alternating_offers(Bargainer(0.9), Bargainer(0.8), rounds)
    assert offer.buyer_share == approx(share)


def test_conceding_bargainers_close_in():
    even = Bargainer(1.0, "conceding")
    offers = alternating_offers(even, even, 11)
    assert [offer.buyer_share for offer in offers] == approx([1, 0.1, 0.8, 0.3, 0.6, 0.5])
    assert [offer.proposer for offer in offers] == ["buyer", "seller"] * 3
    assert [offer.accepted for offer in offers] == [False] * 5 + [True]


def test_firmness_and_foresight_pay_against_a_conceder():
    even = Bargainer(1.0, "conceding")
    firm = alternating_offers(Bargainer(1.0, "conceding", firmness=4), even, 11)
    assert firm[-1].buyer_share == approx(0.7)
    assert alternating_offers(Bargainer(1.0), even, 11)[-1].buyer_share == approx(1)


@given(patiences, patiences, st.floats(0.2, 5), st.integers(1, 30))
def test_no_conceding_schedule_beats_the_equilibrium_tactic(own, other, firmness, rounds):
    def worth(buyer):
        offers = alternating_offers(buyer, Bargainer(other, "conceding"), rounds)
        return offers[-1].buyer_share * own ** (len(offers) - 1)

    assert worth(Bargainer(own)) >= worth(Bargainer(own, "conceding", firmness)) - 1e-9


def test_bargaining_over_size():
    best = talks(HEDGER, INSURER).propose_best_size(0.5)
    assert best.size == approx(2.455439, abs=5e-7)
    assert best.interval.surplus == approx(13_665.2912, abs=5e-5)
    claim = efficient_claim(HEDGER, INSURER, outcomes(3))
    assert reservation_fees(HEDGER, INSURER, claim).surplus == approx(14_348.5301, abs=5e-5)


def test_size_stops_at_the_limit_or_the_cash():
    assert talks(HEDGER, INSURER).propose_best_size(0.5, max_size=2).size == 2
    short = talks(party(STRESS), party(RESILIENCE, free_cash=5_000)).propose_best_size(0.5)
    assert (short.size, short.obstacle) == (approx(0.5), None)
    penniless = talks(party(STRESS), party(RESILIENCE, free_cash=0)).propose_best_size(0.5)
    assert penniless.obstacle[:2] == ("cash", "seller")
    with pytest.raises(InputError, match="max_size"):
        talks(party(STRESS), party(RESILIENCE)).propose_best_size(0.5)


@pytest.mark.parametrize(
    ("buyer", "seller", "obstacle"),
    [
        (party(STRESS, free_cash=10_000), party(RESILIENCE, free_cash=10_000), None),
        (party(STRESS, free_cash=9_999), party(RESILIENCE), ("cash", "buyer")),
        (party(STRESS), party(RESILIENCE, free_cash=9_999), ("cash", "seller")),
        (party(STRESS, mandate=("note",)), party(RESILIENCE), ("mandate", "buyer")),
        (party(STRESS), party(RESILIENCE, mandate=()), ("mandate", "seller")),
        (party(STRESS), party(STRESS), ("no_surplus", "both")),
        (party(STRESS, 1_000), party(RESILIENCE, 1_000), ("no_surplus", "both")),
    ],
)
def test_what_stops_a_deal(buyer, seller, obstacle):
    found = talks(buyer, seller).propose(0.5).obstacle
    assert (found and found[:2]) == obstacle


@settings(max_examples=20)
@given(parties(3), parties(3), st.lists(st.integers(-50, 50), min_size=3, max_size=3))
def test_those_who_share_risk_efficiently_do_not_trade(first, second, payments):
    claim = efficient_claim(first, second, outcomes(3))
    after = [
        party(side.belief, side.tolerance, side.wealth + sign * claim)
        for side, sign in ((first, 1), (second, -1))
    ]
    on_the_table = talks(*after, np.array(payments, dtype=float))
    assert on_the_table.propose(0.5).obstacle.reason == "no_surplus"
    assert on_the_table.propose_best_size(0.5).obstacle.reason == "no_surplus"


@settings(max_examples=10)
@given(parties(4), parties(4))
def test_the_efficient_claim_on_bands_matches_a_convex_solver(first, second):
    bands = banded("low", "high", "middle", "high")
    free = cp.Variable(3)

    def loss(side, payoff):
        logs = np.log(side.belief) - (side.wealth + payoff) / side.tolerance
        return side.tolerance * cp.log_sum_exp(logs)

    total = loss(first, free[bands.band_of]) + loss(second, -free[bands.band_of])
    best = (loss(first, 0) + loss(second, 0)).value - cp.Problem(cp.Minimize(total)).solve()
    claim = efficient_claim(first, second, bands)[bands.band_of]
    assert reservation_fees(first, second, claim).surplus == approx(best, abs=1e-4)


def test_both_shade_their_reports_toward_each_other():
    pair = party([0.8, 0.2], 1), party([0.99, 0.01], 1)
    assert share_honestly(*pair, outcomes(2)).prices[0] == approx(0.9521525348, abs=1e-10)
    game = share_strategically(*pair, outcomes(2))
    found = [game.reports[0][0], game.reports[1][0], game.prices[0]]
    assert found == approx([0.8758022351, 0.9679515662, 0.9358721084], abs=1e-10)


@settings(max_examples=10)
@given(parties(3), parties(3))
def test_neither_gains_by_leaving_the_equilibrium_of_the_game(first, second):
    game = share_strategically(first, second, outcomes(3))

    def transfer(reports):
        declared = [
            party(report, side.tolerance, side.wealth)
            for report, side in zip(reports, (first, second), strict=True)
        ]
        return share_honestly(*declared, outcomes(3)).transfer

    assert transfer(game.reports) == approx(game.transfer, abs=1e-8)
    for nudge in np.exp(np.random.default_rng(0).normal(0, 0.05, (20, 3))):
        one, two = (report * nudge / (report @ nudge) for report in game.reports)
        assert first.value(transfer((one, game.reports[1]))) < first.value(game.transfer)
        assert second.value(-transfer((game.reports[0], two))) < second.value(-game.transfer)
