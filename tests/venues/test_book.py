import math

import pytest
from pytest import approx

import msrlab
from tests.making import sender
from tests.venues.making import at_venue, main, poster
from tests.venues.reference import TICKS, NaiveBook


@msrlab.register
class RandomFlow:
    """Sends each order to the naive book too, and checks that the two show the same bids."""

    naive = None

    def decide(self, view):
        naive, account = RandomFlow.naive, view.options["account"]
        assert [view.bids(band) for band in view.outcomes] == [naive.bids(0), naive.bids(1)]
        band, shares, tick = (int(view.random.integers(*r)) for r in ((0, 2), (1, 9), (6, 13)))
        dice = view.random.random()
        if dice < 0.05:
            naive.cancel(account)
            return msrlab.Cancel()
        if dice < 0.15:
            naive.send(account, band, shares, TICKS - 1, rests=False)
            return {str(band): shares}
        naive.send(account, band, shares, tick, rests=True)
        if dice < 0.5:
            return msrlab.LimitOrder(str(1 - band), -shares, 1 - tick / TICKS)
        return msrlab.LimitOrder(str(band), shares, tick / TICKS)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("position", "loss", "cash"),
    [(math.inf,) * 3, (15, math.inf, math.inf), (math.inf, 9.01, math.inf), (20, math.inf, 8.01)],
)
def test_it_agrees_with_a_naive_book_on_random_order_flow(seed, position, loss, cash):
    RandomFlow.naive = naive = NaiveBook(position, min(loss, cash))
    agents = [{"strategy": "RandomFlow", "cash": cash, "options": {"account": a}} for a in range(5)]
    rules = {"position_limit": position, "loss_limit": loss}
    run = msrlab.run(at_venue("book", agents, 2, {"tick": 0.05, "lot": 1}, seed=seed, rules=rules))
    trades, fills = run.tape.trades, []
    for row in range(0, len(trades.time), 2):
        shares = trades.shares[row + 1]
        band = int(shares.argmax())
        tick = round(TICKS * run.quotes[f"quote_{band}"][row + 2])
        fills += [(*trades.account[row : row + 2], band, tick)] * round(abs(shares[0] - shares[1]))
    assert len(fills) > 200 and fills == naive.fills
    assert run.audit() == []


def sizes(run, agent):
    return run.trades.query(f"agent == '{agent}'")["size"].tolist()


def test_collateral_for_a_resting_order_cannot_be_spent_elsewhere():
    @msrlab.register
    class BidsThenBuys:
        def decide(self, view):
            if view.market == "main":
                return msrlab.LimitOrder("0", 100, 0.3)
            return {"0": 1e4}

    tables = at_venue("book", [{"strategy": "BidsThenBuys", "cash": 40, "times": [1, 3]}])
    tables["markets"][0]["closes"] = 2
    tables["markets"].append({"name": "maker", "liquidity": 100})
    assert msrlab.run(tables).trades["cost"].tolist() == approx([10, 30])


@pytest.mark.parametrize(
    ("own", "tables"),
    [
        ({"leaves": 0.7}, {}),
        ({}, {"rules": {"changes": [{"at": 0.7, "position_limit": 5, "agents": ["a0"]}]}}),
        ({}, {"shocks": [{"name": "loss", "times": [0.7], "exposure": [0, -1], "to": ["a0"]}]}),
    ],
)
def test_orders_are_cancelled_on_leaving_and_when_terms_or_exposure_change(own, tables):
    agents = [poster(("0", 10, 0.6), **own), poster(("0", 4, 0.5)), sender({"1": 100})]
    run = msrlab.run(at_venue("book", agents, **tables))
    assert sizes(run, "a0") == [] and sizes(run, "a1") == [4]


def test_the_taker_pays_the_fees_and_the_fixed_one_once():
    agents = [poster(("0", 10, 0.6), ("0", 20, 0.5)), sender({"1": 100})]
    run = msrlab.run(at_venue("book", agents, rules={"fee": 1, "size_fee": 0.01}))
    assert run.trades["fee"].tolist() == approx([0, 0.1, 0, 1.2])
    assert run.trades["cost"].tolist() == approx([6, 4, 10, 10])


def test_a_utility_trader_posts_its_demand_curve():
    trader = {"belief": [0.605, 0.395], "risk_tolerance": 100, "times": [0.5]}
    run = msrlab.run(at_venue("book", [trader, sender({"1": 1e6})]))
    prices = run.quotes["quote_0"][2::2]
    assert prices.tolist() == approx([0.60, 0.59, 0.57, 0.53, 0.45, 0.29])
    demand = [100 * math.log(0.605 / 0.395 * (1 - price) / price) for price in prices]
    assert run.trades["size"][::2].cumsum().tolist() == approx(demand, abs=1e-3)


def test_the_last_price_settles_within_a_tick_of_the_state_price():
    agents = [
        {"belief": [0.8, 0.2], "risk_tolerance": 100, "count": 3},
        {"belief": [0.4, 0.6], "risk_tolerance": 50, "count": 3, "exposure": [-30, 0]},
    ]
    market = main(msrlab.run(at_venue("book", agents, market={"liquidity": None})))
    odds = 4 ** (2 / 3) * (2 / 3) ** (1 / 3) * math.exp(90 / 450)
    assert market["frictionless_quote"][0] == approx(odds / (1 + odds))
    assert market["quote"][0] == approx(odds / (1 + odds), abs=0.01)
    assert market["explanation"] is None and "last price" in market["unexplained"]


def test_surveillance_blames_the_taker():
    rules = {"surveillance": {"window": 100, "move": 0.1}}
    run = msrlab.run(at_venue("book", [poster(("1", 5, 0.2)), sender({"0": 5})], rules=rules))
    assert run.summary["surveillance"]["flagged"] == {"a1": 1}


def test_a_bid_above_the_price_band_rests_at_its_edge_and_halts_trading_there():
    agents = [
        poster(("1", 5, 0.1), ("0", 5, 0.05), at=0.2),
        poster(("0", 5, 0.95)),
        sender({"1": 9}),
    ]
    run = msrlab.run(at_venue("book", agents, rules={"price_band": 0.1, "halt": 5}))
    assert main(run)["quote"][0] == approx(0.6) and main(run)["halts"] == 1
    assert sizes(run, "a1") == [5] and sizes(run, "a0") == []
