"""Each shipped scenario shows what its description says."""

from pytest import approx

import msrlab
from msrlab.scenario.shipped import shipped_scenarios


def contracts(name, overrides=None):
    return list(msrlab.run(name, overrides=overrides).summary["contracts"].values())


def test_the_utilities_fit_thirty_lines():
    assert len(shipped_scenarios()["utilities"].read_text("utf-8").splitlines()) <= 30
    (contract,) = contracts("utilities")
    assert contract["settlement"]["band"] == "10 or more" and contract["settlement"]["paid"] > 9_000
    now, finer = contract["finer_record"]["seller"]["liability"]
    assert finer > 10 * now


def test_the_firmer_haggler_ends_with_more():
    (contract,) = contracts("haggling")
    assert contract["offers"] > 10 and contract["fee"] == approx(400)
    assert [signal["garbling_of"] for signal in contract["signals"].values()] == [[], ["audit"]]
    assert all(high - low > 0.4 for low, high in contract["probability_ranges"]["ranges"])


def test_a_hedger_pays_over_the_odds():
    (cover,) = contracts("protection")
    assert cover["fee"] > 1.5 * cover["expects"]["buyer"]
    assert cover["surplus"]["contract"] > 0.95 * cover["surplus"]["best_on_outcomes"]
    (bet,) = contracts("protection", {"agents.Stress.exposure_scale": 0})
    assert bet["size"] < cover["size"] / 2 and abs(bet["fee"]) < cover["fee"] / 20


def test_a_cap_rewards_lying_and_a_floor_does_not():
    capped, floored = contracts("cap_rewards_lying")
    assert capped["forecasts"]["buyer"][0] == 0 and round(capped["expects"]["buyer"]) == 4_004
    assert floored["forecasts"]["buyer"] == approx([0.2, 0.4, 0.2, 0.2])


def test_log_stages_add_up_and_brier_stages_do_not():
    log, brier = contracts("staged_settlement")
    assert log["stages"]["add_up"] and log["payments"] == approx(log["stages"]["at_once"], abs=1e-9)
    assert not brier["stages"]["add_up"]
    assert (brier["payments"][3], brier["stages"]["at_once"][3]) == approx((5_175, 3_450))
    assert log["instalments"] == [
        {"time": 2, "stage": "refinancing", "report": "tight", "amount": approx(10_000)}
    ]


def test_a_count_protects_a_concentrated_lender_badly():
    count, own = contracts("concentrated_lender")
    assert count["surplus"]["contract"] < 0.1 * count["surplus"]["best_on_outcomes"]
    assert own["surplus"]["contract"] > 0.99 * own["surplus"]["best_on_outcomes"]
    assert count["settlement"]["paid"] < 0 < own["settlement"]["paid"]


def test_the_same_people_reach_the_same_prices_either_way():
    meeting, making = msrlab.run("bilateral"), msrlab.run("through_a_maker")
    state_prices = meeting.summary["economy"]["state_prices"]
    assert making.summary["economy"]["state_prices"] == state_prices
    for prices in meeting.summary["meetings"]["phone"]["marginal_prices"].values():
        assert prices == approx(state_prices, abs=1e-4)
    assert making.summary["markets"]["defaults"]["quote"] == approx(state_prices, abs=0.002)
    assert making.agents["gain"].sum() == approx(meeting.agents["gain"].sum(), rel=0.01)


def test_a_limit_drives_business_off_the_exchange_unless_deals_count():
    def share(**rules):
        overrides = {f"rules.{rule}": value for rule, value in rules.items()}
        return msrlab.run("off_exchange", overrides=overrides).summary["business"][
            "bilateral_share"
        ]

    assert share() > 0.7 and share(count_deals=True) < 0.05 and share(position_limit=1e9) < 0.3


def test_those_who_both_misreport_gain_less():
    game = msrlab.run("both_misreport").summary["sharing"]["bet"]
    assert 0.8 < game["reports"][0][0] < game["reports"][1][0] < 0.99
    assert sum(game["gains"]) < 0.8 * sum(game["if_honest"]["gains"])
