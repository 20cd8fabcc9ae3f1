import numpy as np
import pytest
from pytest import approx

from tests.venues.convex import best_gain
from tests.venues.exact import paid_and_gain, rivals
from tests.venues.situations import PAIRINGS, extreme, ordinary, restricted, solve

every_pairing = pytest.mark.parametrize(("maker", "trader"), PAIRINGS)
two_and_more = pytest.mark.parametrize("bands", [2, 4])


@every_pairing
@two_and_more
def test_it_matches_a_convex_solver(maker, trader, bands):
    for seed in range(25):
        situation = ordinary(seed, maker, trader, bands)
        order = solve(situation)
        paid, gain = paid_and_gain(situation, order)
        assert paid <= situation.budget + 1e-12, seed
        assert (situation.held + order <= situation.caps + 1e-12).all(), seed
        assert max(gain, 0) == approx(best_gain(situation), abs=1e-6), seed


@every_pairing
@two_and_more
def test_no_other_order_beats_it_at_extreme_scales(maker, trader, bands):
    # In the last two, only the fee prices a share, so that the cost jumps with the worth of cash.
    for seed in (*range(25), 54, 60):
        situation = extreme(seed, maker, trader, bands)
        order = solve(situation)
        paid, gain = paid_and_gain(situation, order * (1 - 1e-9))
        wealth = situation.wealth.max() if trader == "kelly" else situation.tolerance
        dust = 1e-9 * (min(situation.liquidity, wealth) + situation.held.max())
        assert paid <= situation.budget + 1e-12 * np.ptp(order) + dust, seed
        for rival in rivals(situation, order):
            cost, worth = paid_and_gain(situation, rival)
            assert cost >= situation.budget or worth <= max(gain, 0) * (1 + 1e-6) + dust, seed


@every_pairing
@pytest.mark.parametrize("bands", [2, 3, 6])
def test_it_matches_the_solver_under_a_largest_order_and_losses_by_band(maker, trader, bands):
    # In the last, the loss limit forces the whole order to be a purchase.
    for seed in (*range(15), 32):
        situation = restricted(ordinary(seed, maker, trader, bands), seed)
        order = solve(situation)
        paid, gain = paid_and_gain(situation, order)
        assert np.ptp(order) <= situation.max_order * (1 + 1e-12), seed
        assert paid <= situation.budget + 1e-12, seed
        assert situation.losses is None or (paid - order <= situation.losses + 1e-12).all(), seed
        assert max(gain, 0) == approx(best_gain(situation), abs=1e-6), seed
