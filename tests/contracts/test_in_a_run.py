"""A contract's life in a run: declaring, bargaining, signing, amending and settling."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy.special import logsumexp

import msrlab
from tests.contracts.lenders import HEDGING, MARKET, audited, contract_of, lenders

HAGGLING = {"protocol": "alternating", "tactics": ["conceding"] * 2, "patience": [1, 1]}
EARLY = {"name": "early", "at": 4, "bands": {"calm": ["low"], "rough": ["middle", "high"]}}


def test_every_offer_is_on_the_tape_and_they_close_in():
    offers = audited(lenders(**HAGGLING)).offers
    assert offers["time"].tolist() == [0, 1, 2, 3, 4, 5]
    assert offers["proposer"].tolist() == ["buyer", "seller"] * 3
    assert offers["fee"].tolist() == approx([-2000, 1600, -1200, 800, -400, 0], abs=1e-9)
    assert offers["accepted"].tolist() == [False] * 5 + [True]


def test_a_deadline_favours_the_last_proposer():
    talks = {"protocol": "alternating", "patience": [0.9, 0.8], "round_time": 0.1, "at": 0.1}
    assert contract_of(lenders(**talks, deadline=0.2))["fee"] == approx(2_000 - 0.2 * 4_000)
    assert contract_of(lenders(**talks, deadline=0.3))["fee"] == approx(2_000 - 0.92 * 4_000)


def test_a_cut_run_and_a_saved_one_know_what_the_tape_knows(tmp_path):
    run = audited(lenders(**HAGGLING, at=1, deadline=3, stages=[EARLY], result="missing"))
    before, during, after = (run.at(t).summary["contracts"]["c"] for t in (0.5, 1.5, 5))
    assert (before["payments"], before["buyer_max_fee"], before["agreed"]) == (None, None, False)
    assert (during["offers"], during["agreed"], during["fee"]) == (1, False, None)
    assert after["agreed"] and after["settlement"] is None and len(after["instalments"]) == 1
    run.save(tmp_path)
    loaded = msrlab.load(tmp_path)
    assert loaded.at(10).summary == run.summary and loaded.audit() == []
    assert loaded.offers.equals(run.offers) and loaded.deals.equals(run.deals)
    assert (
        loaded.world.exchange.ledger.accounts.tolist()
        == run.world.exchange.ledger.accounts.tolist()
    )


def test_the_table_of_deals():
    (deal,) = audited(lenders(buyer_power=0.25)).deals.to_dict("records")
    assert (deal["source"], deal["buyer"], deal["seller"]) == ("c", "Stress", "Resilience")
    assert (deal["size"], deal["payoff_low"], deal["payoff_high"]) == approx((2e4, -11_000, 9_000))
    assert msrlab.run("hedger").deals.empty and "fee" in msrlab.run("hedger").offers


@pytest.mark.parametrize(
    ("change", "reason", "side", "said"),
    [
        ({"agents.Stress.cash": 9_000}, "cash", "buyer", "must lock 10,000, and has 9,000"),
        ({"agents.Resilience.mandate": ["note"]}, "mandate", "seller", "mandate of Resilience"),
        ({"agents.Stress.belief": [0.4, 0.4, 0.2]}, "no_surplus", "both", "no fee would"),
        ({"rules.loss_limit": 5_000}, "loss_limit", "buyer", "loss limit leaves 5,000"),
        ({"rules.position_limit": 15_000}, "position_limit", "buyer", "position of 20,000"),
    ],
)
def test_the_report_says_why_there_was_no_deal(command, tmp_path, change, reason, side, said):
    run = audited(lenders(), change | {"rules.count_deals": True})
    contract = run.summary["contracts"]["c"]
    assert (contract["agreed"], contract["fee"], len(run.deals)) == (False, None, 0)
    assert (contract["obstacle"]["reason"], contract["obstacle"]["side"]) == (reason, side)
    run.save(tmp_path)
    assert said in " ".join(command("run", tmp_path / "scenario.toml").stdout.split())


def test_limits_leave_deals_out_unless_told_to_count_them():
    limited = HEDGING | MARKET | {"rules.position_limit": 25_000, "contracts.c.unit": 10_000}
    limited |= {"agents.Stress.exposure_scale": 3}
    apart, counted = (
        audited(lenders(), limited | {"rules.count_deals": count}).summary["agents"]["Stress"]
        for count in (False, True)
    )
    assert (apart["position"]["main"], counted["position"]["main"]) == approx((25_000, 5_000))


def test_a_chosen_size_stops_at_a_counted_limit():
    limit = {"rules.position_limit": 30_000, "rules.count_deals": True}
    assert contract_of(lenders(bargain_size=True), HEDGING | limit)["size"] == approx(1.5)


def test_a_note_locks_its_principal_against_later_trades():
    rich = HEDGING | MARKET | {"agents.Stress.cash": 20_000, "agents.Stress.exposure_scale": 5}
    run = audited(lenders(form="note", principal=12_000, buyer_power=1), rich)
    locked = run.summary["contracts"]["c"]["collateral"]["buyer"]
    assert locked == approx(12_000 - 1_045.973999)
    assert run.agents["worst_loss_main"][0] == approx(20_000 - locked)


def test_an_option_costs_its_buyer_only_the_premium():
    contract = contract_of(lenders(form="option"))
    assert contract["payments"] == [0, 0, 10_000]
    assert (contract["fee"], contract["collateral"]["buyer"]) == approx((3_000, 3_000))


def test_reservation_fees_allow_for_market_holdings_and_earlier_deals():
    tables = lenders(unit=1_000)
    tables["contracts"].append(tables["contracts"][0] | {"name": "later", "at": 3})
    run = audited(tables, HEDGING | MARKET | {"rules.position_limit": 4_000})
    row = run.at(2.9999).agents.iloc[0]
    wealth = row.filter(like="exposure_").to_numpy(float) + row.filter(like="payoff_").to_numpy(
        float
    )

    def sure(amounts):
        return -20_000 * logsumexp(-amounts / 20_000, b=[0.2, 0.4, 0.4])

    assert row["position_main"] > 0 and run.summary["contracts"]["c"]["agreed"]
    worth = sure(wealth + np.array([-1_000, 0, 1_000])) - sure(wealth)
    assert run.summary["contracts"]["later"]["buyer_max_fee"] == approx(worth)


def test_those_whom_a_market_has_brought_together_do_not_deal():
    contract = contract_of(lenders(at=200), HEDGING | MARKET)
    assert contract["obstacle"]["reason"] == "no_surplus"


def test_a_deal_changes_the_trades_that_follow_and_the_explanation_still_sums():
    once = HEDGING | MARKET | {"agents.Stress.times": [1], "agents.Resilience.times": [2]}
    run, without = audited(lenders(), once), audited(lenders(), once | {"contracts": []})
    assert run.trades["size"][0] == approx(without.trades["size"][0] - 20_000 / 3)
    market = run.summary["markets"]["main"]
    log_quote = np.log(market["quote"])
    total = np.sum(list(market["explanation"].values()), axis=0)
    assert total == approx(log_quote - log_quote.mean(), abs=1e-12)
    assert market["explanation"]["rules"] == approx([0, 0, 0], abs=1e-12)


def test_a_forecast_is_declared_after_the_news_so_far():
    news = {"name": "n", "values": ["a", "b"], "value": "a", "times": [1], "to": ["Stress"]}
    news["likelihood"] = [[0.8, 0.2], [0.4, 0.6], [0.2, 0.8]]
    contract = contract_of(lenders(at=1), {"signals": [news]})
    assert contract["forecasts"]["buyer"] == approx([0.4, 0.4, 0.2])


def test_a_quote_as_the_second_forecast():
    def declared(**quote):
        tables = lenders(at=200, seller_forecast={"market": "main", **quote})
        return contract_of(tables, HEDGING | MARKET)["forecasts"]["seller"]

    assert declared(extraction="raw", at=0) == approx([1 / 3] * 3)
    assert declared(extraction="raw") == approx([0.2203440427, 0.3279646677, 0.4516912895])
    # Without hedging the quote rests at pool^(T/(b+T)), from an even opening.
    unhedged = np.array([0.3134738777, 0.4136312615, 0.2728948608]) ** (5 / 6)
    assert declared(extraction="corrected") == approx(unhedged / unhedged.sum())


@pytest.mark.parametrize(
    ("terms", "paid", "band"),
    [
        ({}, 9_000, "high"),
        ({"result": "missing"}, 0, None),
        ({"result": "disputed", "if_missing": {"settle_as": "low"}}, 0, None),
        ({"result": "disputed", "if_disputed": {"settle_as": "low"}}, -11_000, "low"),
        ({"result": "missing", "stages": [EARLY]}, 10_000 * math.log2(0.8 / 0.6), None),
    ],
)
def test_what_is_paid_when_the_result_cannot_be_used(terms, paid, band):
    run = audited(lenders(buyer_power=0.25, **terms))
    settlement = run.summary["contracts"]["c"]["settlement"]
    assert (settlement["paid"], settlement["band"]) == (approx(paid), band)
    assert run.summary["agents"]["Resilience"]["payoff"][2] == approx(-paid)
    assert sum(
        r["amount"] for r in run.tape.journal.rows("payments") if r["account"] == 0
    ) == approx(paid)


def test_an_amendment_changes_only_what_is_still_to_come():
    tables = lenders(definition="Missed payments")
    tables["contracts"].append(tables["contracts"][0] | {"name": "later", "at": 5})
    changes = {"definition": "Missed payments and restructurings", "cap": 4_000}
    tables["amendments"] = [{"name": "wider", "at": 2, "reason": "Rescues", "changes": changes}]
    run = audited(tables)
    signed, later = run.summary["contracts"].values()
    assert (signed["payments"][2], signed["definition"]) == (10_000, "Missed payments")
    assert (later["payments"][2], later["definition"]) == (4_000, changes["definition"])
    kept = [(a["term"], a["old"], a["new"], a["reason"]) for a in later["amendments"]]
    assert kept[0] == ("definition", "Missed payments", changes["definition"], "Rescues")
    assert kept[1] == ("cap", "inf", "4000", "Rescues")
    assert [a["applied"] for a in signed["amendments"]] == [False, False]
    assert run.at(1).summary["contracts"]["later"]["amendments"] == []
    assert run.at(1).summary["contracts"]["later"]["definition"] is None


def test_threshold_weights_stress_a_tail_and_stay_proper_where_log_weights_do_not():
    ranked = contract_of(lenders(rule="ranked", unit=1, weights=[0, 5]))
    assert ranked["payments"] == approx(5 * np.array([0.04 - 0.16, 0.04 - 0.16, 0.64 - 0.36]))
    assert ranked["honesty"]["rewarded"]
    weighted = contract_of(lenders(weights={"high": 3}))["honesty"]
    assert weighted["buyer"]["report"] == approx(np.array([0.2, 0.4, 1.2]) / 1.8)


def test_a_bayesian_allows_for_a_deal_made_after_the_trade_that_it_reads():
    tables = lenders([0.5, 0.5], [0.5, 0.5], at=2, unit=150, bargain_size=True)
    reader = {"name": "reader", "strategy": "bayesian", "belief": [0.5, 0.5], "times": [3]}
    tables["agents"] = [
        tables["agents"][0] | {"risk_tolerance": 100, "times": [1]},
        tables["agents"][1] | {"risk_tolerance": 100, "times": [], "exposure": [300, 0]},
        reader | {"risk_tolerance": 100},
    ]
    hint = {"name": "hint", "values": ["a", "b"], "value": "b", "times": [0], "to": ["Stress"]}
    tables["signals"] = [hint | {"likelihood": [[0.7, 0.3], [0.3, 0.7]]}]
    tables["sharing"] = [{"name": "s", "between": ["Stress", "Resilience"], "at": 2}]
    run = audited(tables, {"contracts": [], "markets": [{"name": "m", "liquidity": 100}]})
    assert len(run.deals) == 1 and run.agents["belief_low"][2] == approx(0.3)


def test_a_study_reports_fees_and_agreement():
    study = {"replications": 2, "vary": {"agents.Stress.cash": [5_000, 50_000]}}
    poor, rich = msrlab.study(lenders(buyer_power=0.25) | {"study": study}, 1).summary["cells"]
    assert poor["metrics"]["agreed.c"]["mean"] == 0
    means = [rich["metrics"][name]["mean"] for name in ("agreed.c", "fee.c", "surplus.c")]
    assert means == approx([1, 1_000, 4_000])


@pytest.mark.parametrize("tolerance", [math.inf, 1e5])
@pytest.mark.parametrize("bands", [None, {"a": ["low", "middle"], "b": ["high"]}])
def test_a_zero_in_a_belief_is_for_the_terms_to_bound(command, tmp_path, tolerance, bands):
    tables = lenders([0, 0.6, 0.4], [0.5, 0.5, 0], bands=bands)
    change = {f"agents.{name}.risk_tolerance": tolerance for name in ("Stress", "Resilience")}
    with pytest.raises(msrlab.InputError, match=r"is unbounded.*`cap`.*`floor`"):
        msrlab.run(tables, overrides=change)
    run = audited(tables, change | {"contracts.c.cap": 20_000})
    contract = run.summary["contracts"]["c"]
    assert contract["payments"][-1] == 20_000 and contract["agreed"]
    assert run.summary["economy"]["geometric_pool"] is None
    run.save(tmp_path)
    assert "Contract c" in command("run", tmp_path / "scenario.toml").stdout
    floored = contract_of(tables, change | {"contracts.c.floor": 0.001})
    assert floored["payments"][-1] == approx(10_000 * math.log2(400), rel=1e-3)
    with pytest.raises(msrlab.InputError, match="'Stress' gives 'low' a probability of 0"):
        msrlab.run(tables, overrides=MARKET | {"contracts.c.cap": 1})
