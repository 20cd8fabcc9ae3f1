import math

import numpy as np
import pytest
from pytest import approx

from msrlab import InputError
from tests.attacks.stage import (
    expit,
    fixing,
    honest,
    logit,
    neutral,
    play,
    position,
    quote,
    signal,
    trader,
    whale,
)


def cuts(run, name):
    return run.summary["agents"][name]["orders_cut"]


def test_orders_cut_are_unknown_before_the_end():
    run = play(whale(0.999, times=[1]), rules={"position_limit": 1})
    assert cuts(run, "whale") == cuts(run.at(run.time), "whale") == {"position_limit": 1}
    assert cuts(run.at(run.time / 2), "whale") is None


def test_each_further_account_is_linked_with_its_chance():
    rules = {"position_limit": 1, "aggregate_accounts": True, "link_chance": 0.8}
    run = play(whale(0.999, accounts=1001, times=[1]), rules=rules)
    assert run.trades.shares_yes.sum() == approx(1 + 200, abs=40)  # Three standard deviations.


def test_a_group_can_have_terms_of_its_own():
    rules = {"position_limit": 50, "groups": {"honest": {"position_limit": math.inf}}}
    run = play(honest(rate=5), whale(0.95, accounts=5), rules=rules)
    assert logit(fixing(run)) == approx(250 / 400)


@pytest.mark.parametrize(("share", "held"), [(0, 10), (0.25, 60), (1, 100)])
def test_the_hedge_exemption_grows_with_real_exposure(share, held):
    rules = {"position_limit": 10, "hedge_exemption": share}
    assert position(play(trader("farm", exposure=[-200, 0]), rules=rules), "farm") == approx(held)


@pytest.mark.parametrize(("exposure", "held"), [([0, 0], 10), ([0, -200], 10), ([-200, 0], 210)])
def test_the_exemption_covers_only_the_side_that_insures_and_only_one_account(exposure, held):
    rules = {"position_limit": 10, "hedge_exemption": 1}
    run = play(whale(0.999, exposure=exposure, accounts=2), rules=rules)
    assert run.agents.position_main.tolist() == approx([held, 10])


def test_an_account_over_a_new_limit_may_hold_or_reduce():
    rules = {"changes": [{"at": 10, "position_limit": 20}]}
    news = [signal("good", 15, value="up"), signal("bad", 25, 26, value="down")]
    run = play(neutral("ann", 1, 20, 30, belief=[0.8, 0.2]), signals=news, rules=rules)
    assert position(run.at(20), "ann") == approx(100 * logit(0.8))
    assert position(run, "ann") == approx(100 * (logit(0.8) - logit(0.7)))
    assert cuts(run, "ann") == {"position_limit": 1}


def test_a_change_applies_from_its_time_to_those_named():
    rules = {"changes": [{"at": 10, "max_order": 5, "agents": ["whale"]}]}
    run = play(whale(0.99, slice=20, times=[9, 10]), neutral("ann", 11), rules=rules)
    assert run.trades["size"].tolist() == approx([20, 5, 25])
    assert run.trades.cut_by.tolist() == ["", "max_order", ""]


@pytest.mark.parametrize(("window", "price"), [(None, 0.58), (40, 0.52), (1000, 0.508)])
def test_an_average_weighs_each_quote_by_its_time(window, price):
    rules = {"fixing": "average", "fixing_window": window}
    assert fixing(play(whale(0.9, times=[98]), rules=rules)) == approx(price)


def test_a_random_close_is_uniform_over_its_window():
    rules, closes = {"fixing": "random", "fixing_window": 20}, []
    for seed in range(150):
        run = play(whale(0.9, times=[95]), neutral("late", 100), rules=rules, seed=seed)
        closes.append(run.tape.journal["closes"]["time"][0])
        assert fixing(run) == approx(quote(run)) == (0.9 if closes[-1] >= 95 else 0.5)
    kolmogorov = np.abs(np.sort(closes) - np.linspace(80, 100, 150)).max() / 20
    assert kolmogorov < 1.95 / math.sqrt(150)


def test_a_price_band_stops_each_push_at_its_edge_and_halts_trading():
    rules = {"price_band": 0.1, "halt": 5}
    run = play(whale(0.75, times=[1, 2, 5.9, 6, 11]), rules=rules)
    assert run.quotes.time.tolist() == [0, 1, 6, 11]
    assert run.quotes.quote_yes.tolist() == approx([0.5, 0.6, 0.7, 0.75])
    assert run.summary["markets"]["main"]["halts"] == 2
    assert cuts(run, "whale") == {"price_band": 2, "halt": 2}


def test_a_halt_stops_the_crowd_too():
    run = play(honest(rate=9), whale(0.9, times=[10]), rules={"price_band": 0.2, "halt": 30})
    assert 40 <= run.trades.time[1] < 41


def test_fees_are_charged_on_each_trade_and_each_share():
    run = play(whale(0.99, slice=20, times=[1, 2]), rules={"fee": 3, "size_fee": 0.05})
    assert run.summary["fees"] == approx(2 * (3 + 1))
    assert run.attack["changes"]["fees"] == approx(8)


WATCH = {"surveillance": {"window": 10, "move": 0.15, "fine": 50}}


def test_surveillance_fines_a_late_push_and_counts_its_false_alarms():
    early = neutral("early", 80, belief=[0.1, 0.9])
    run = play(early, neutral("late", 92), whale(0.8, times=[99]), rules=WATCH)
    assert run.summary["surveillance"] == {
        "flagged": {"late": 1, "whale": 1},
        "caught": 1,
        "false_alarms": 1,
        "fines": 100,
    }
    assert run.tape.journal["flags"]["move"] == approx([0.4, 0.3])
    unwatched = play(early, neutral("late", 92), whale(0.8, times=[99]))
    gains = [each.attack["attackers"]["whale"]["gain"] for each in (run, unwatched)]
    assert gains[0] == approx(gains[1] - 50)


@pytest.mark.parametrize(("aggregated", "caught"), [(False, 0), (True, 1)])
def test_split_accounts_slip_past_surveillance_unless_linked(aggregated, caught):
    rules = WATCH | {"max_order": 30, "aggregate_accounts": aggregated}
    run = play(whale(expit(0.9), times=[97, 98, 99], accounts=3), rules=rules)
    assert (fixing(run), run.summary["surveillance"]["caught"]) == (approx(expit(0.9)), caught)


def test_surveillance_of_a_quiet_market_flags_nobody():
    assert play(honest(), rules=WATCH).summary["surveillance"]["flagged"] == {}


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"price_band": 0.1}, "needs `halt`"),
        ({"fixing": "mean"}, "rules.fixing"),
        ({"groups": {"honets": {"fee": 1}}}, "Did you mean 'honest'"),
        ({"changes": [{"at": 5}]}, "changes nothing"),
        ({"changes": [{"at": 500, "fee": 1}]}, "rules.changes.1.at"),
        ({"surveillance": {"window": 1}}, "rules.surveillance.move"),
        ({"position_limit": math.nan}, "rules.position_limit"),
    ],
)
def test_a_bad_rule_is_refused(rules, message):
    with pytest.raises(InputError, match=message):
        play(honest(), rules=rules)
