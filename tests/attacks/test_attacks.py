import math

import pytest
from pytest import approx

from msrlab import InputError
from tests.attacks.stage import expit, fixing, honest, logit, play, position, quote, trader, whale


def cost_of_push(price):
    """From 0.5, with b = 100."""
    return 100 * math.log(0.5 / (1 - price))


def whales(run):
    return run.trades.query("agent == 'whale'")


def report(run, name="whale"):
    return run.attack["attackers"][name]


def test_it_buys_in_slices_from_its_start():
    trades = whales(play(whale(0.7, start=40, slice=25)))
    assert trades.time.min() >= 40
    assert trades.shares_yes.tolist() == approx([25, 25, 25, 100 * logit(0.7) - 75])


def test_it_never_sells_to_reach_its_price():
    assert whales(play(whale(0.3))).empty


@pytest.mark.parametrize("fee", [0, 2])
def test_a_budget_covers_all_its_accounts_and_their_fees(fee):
    trades = whales(
        play(whale(0.99, accounts=9, budget=70), rules={"position_limit": 40, "fee": fee})
    )
    assert (trades.cost + trades.fee).sum() == approx(70)
    assert trades.account.tolist() == [0, 1, 2]


def test_what_a_last_push_costs_and_earns_and_who_pays():
    run = play(honest(), whale(0.8, times=[100], accounts=3, account_cost=4))
    loss = cost_of_push(0.8) - 0.5 * 100 * logit(0.8)
    found = report(run)
    assert (found["fixing"], found["fixing_without"]) == approx((0.8, 0.5))
    assert (found["distortion"], found["peak_distortion"], found["lasts"]) == approx((0.3, 0.3, 0))
    assert (found["outside_payment"], found["trading"]) == approx((120, -loss))
    assert found["gain"] == approx(120 - loss - 8)
    assert run.attack["changes"]["makers"]["main"] == approx(loss)


def test_a_distortion_lasts_until_it_is_traded_away_or_the_market_closes():
    fund = trader("fund", risk_tolerance=math.inf, times=[35])
    assert report(play(fund, whale(0.8, times=[10])))["lasts"] == 25
    assert report(play(whale(0.8, times=[10]), market={"closes": 60}))["lasts"] == 50


@pytest.mark.parametrize(("push_to", "paid"), [(0.69, 0), (0.7, 400)])
def test_a_threshold_pays_all_or_nothing(push_to, paid):
    run = play(whale(push_to, times=[100], threshold=0.7))
    assert report(run)["outside_payment"] == paid


def test_unwinding_at_the_fixing_makes_the_push_free():
    run = play(honest(), whale(0.9, times=[80], unwind=True), market={"fixes": 80})
    assert (fixing(run), quote(run), position(run, "whale")) == approx((0.9, 0.5, 0))
    assert (report(run)["gain"], report(run)["peak_distortion"]) == approx((160, 0.4))


def test_it_unwinds_every_account_in_slices():
    attacker = whale(0.99, slice=30, accounts=2, unwind=True)
    run = play(attacker, market={"fixes": 50}, rules={"position_limit": 40})
    sales = whales(run).query("time >= 50").groupby("time").shares_yes.sum()
    assert sales.tolist() == approx([-30, -30, -20])


def test_it_can_attack_a_band():
    event = {"outcomes": ["a", "b", "c"], "truth": [0.2, 0.3, 0.5]}
    market = {"bands": {"low": ["a"], "high": ["b", "c"]}}
    run = play(whale(0.8, target="high", belief=None), event=event, market=market)
    assert report(run)["distortion"] == approx(0.3)
    assert report(run)["trading"] == approx(50 * logit(0.8) - cost_of_push(0.8))


def test_the_second_run_is_made_only_when_asked_for_and_keeps_the_other_draws():
    noise = {"name": "noise", "strategy": "noise", "size": 5}
    run = play(whale(0.8), noise)
    assert run.summary and "without_attackers" not in vars(run)
    alone = play(noise)
    assert run.without_attackers.quotes.equals(alone.quotes)
    assert alone.attack is None


def tamperer(**keys):
    fixed = {"name": "fixer", "strategy": "tamperer", "belief": [0.5, 0.5], "target": "yes"}
    return fixed | {"push_to": 0.8, "times": [1]} | keys


LOSING = {"outcomes": ["yes", "no"], "outcome": "no"}
SHARES = 100 * logit(0.8)


@pytest.mark.parametrize(("cost", "outcome"), [(69, "yes"), (70, "no")])
def test_a_tamperer_pays_exactly_when_that_is_worth_it(cost, outcome):
    run = play(tamperer(cost=cost), event=LOSING)
    assert run.summary["tampering"]["decisions"][0]["worth"] == approx(0.5 * SHARES)  # 69.3
    assert run.summary["outcome"] == outcome
    net = SHARES - cost if outcome == "yes" else 0.5 * SHARES
    assert report(run, "fixer")["gain"] == approx(net - cost_of_push(0.8))
    assert run.audit() == []


@pytest.mark.parametrize(
    ("changes", "happened", "outside"), [("result", "yes", -20), ("record", "no", 0)]
)
def test_a_false_record_spares_the_tamperer_its_exposure(changes, happened, outside):
    run = play(tamperer(cost=1, changes=changes, exposure=[-40, 0]), event=LOSING)
    assert (run.summary["outcome"], run.summary["tampering"]["happened"]) == ("yes", happened)
    assert run.summary["tampering"]["decisions"][0]["worth"] == approx(0.5 * SHARES + outside)
    assert report(run, "fixer")["outside_payment"] == approx(outside)


def test_a_cautious_tamperer_values_an_attempt_by_its_certainty_equivalent():
    def sure(chance):
        return -50 * math.log(chance * math.exp(-SHARES / 50) + 1 - chance)

    run = play(tamperer(cost=1, success=0.4, risk_tolerance=50))
    assert run.summary["tampering"]["decisions"][0]["worth"] == approx(sure(0.7) - sure(0.5))


def test_an_attempt_works_with_its_chance():
    runs = (play(tamperer(cost=1, success=0.3), event=LOSING, seed=seed) for seed in range(200))
    assert sum(run.summary["outcome"] == "yes" for run in runs) == approx(60, abs=20)


def test_those_who_bet_against_a_tamperer_pay_for_it():
    """The sceptic's bet is the same with the attack and without; only the result differs."""
    sceptic = trader("sceptic", 0.2, risk_tolerance=math.inf, times=[0])
    changes = play(sceptic, tamperer(cost=1)).attack["changes"]
    assert changes["agents"]["sceptic"]["expected_payoff"] == approx(-0.5 * SHARES)


def test_a_limit_takes_away_the_motive_to_tamper():
    run = play(tamperer(cost=30), event=LOSING, rules={"position_limit": 50})
    assert (quote(run), run.summary["outcome"]) == (approx(expit(0.5)), "no")


@pytest.mark.parametrize(
    ("attacker", "message"),
    [
        (whale(1), "agents.whale.push_to"),
        (whale(0.9, target="yess"), "agents.whale.target: .*Did you mean 'yes'"),
        (whale(0.9, unwind=True), "set an earlier markets.main.fixes"),
        (whale(0.9, accounts=10**9), "past the limit"),
        (whale(0.9, markets=[]), "needs a market"),
        (tamperer(cost=1, belief=None), "needs a `belief`"),
        (trader("ann", strategy="bluffer"), "needs `corrects`"),
    ],
)
def test_a_bad_attacker_is_refused(attacker, message):
    with pytest.raises(InputError, match=message):
        play(attacker)
