"""Traders make the best trade that a rulebook allows."""

import numpy as np
import pytest
from pytest import approx

from tests.rules.reference import Position, random_case


def positions(bands, keys, kelly, count):
    for seed in range(count):
        case = random_case(seed, bands, keys, kelly)
        run = case.run()
        assert run.audit() == [], seed
        position = Position(case, run.tape.trades)
        assert position.excess(position.chosen) < 1e-8, seed
        yield seed, position


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
@pytest.mark.parametrize("kelly", [False, True])
@pytest.mark.parametrize("bands", [2, 4])
@pytest.mark.parametrize(
    "keys",
    [
        ["profit_fee"],
        ["price_fee"],
        ["profit_fee", "price_fee", "position_limit", "loss_limit"],
        ["profit_fee", "position_limit", "loss_limit", "max_order", "size_fee", "fee"],
    ],
)
def test_it_matches_a_convex_solver(keys, bands, kelly):
    for seed, position in positions(bands, keys, kelly, 6):
        assert position.value(position.chosen) == approx(position.best_by_cvxpy(), abs=2e-5), seed


@pytest.mark.parametrize(
    ("bands", "keys", "kelly"),
    [
        (2, ["invested_limit"], False),
        (2, ["invested_limit", "mix"], False),
        (2, ["invested_limit", "mix"], True),
        (3, ["price_fee", "mix", "convex"], False),
    ],
)
def test_no_search_finds_a_better_trade(bands, keys, kelly):
    for seed, position in positions(bands, keys, kelly, 6):
        assert position.value(position.chosen) > position.best_by_brute_force(1) - 1e-6, seed


def test_over_three_bands_an_invested_limit_is_exact_unless_the_best_trade_sells():
    for seed in range(6):
        case = random_case(seed, 3, ["invested_limit"])
        later = Position(case, case.run().tape.trades)
        assert later.excess(later.chosen) < 1e-8
        assert later.value(later.chosen) >= later.value(0 * later.held)
        case.first = np.full(3, 1 / 3)  # So it starts with nothing.
        fresh = Position(case, case.run().tape.trades)
        assert fresh.value(fresh.chosen) > fresh.best_by_brute_force(1) - 1e-6
