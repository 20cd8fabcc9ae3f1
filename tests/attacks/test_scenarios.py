"""Each shipped attack does what its description says, and so does the defence named there."""

import itertools
import re

import numpy as np
import pytest
from pytest import approx

import msrlab
from msrlab.scenario.overrides import parse_setting
from tests.attacks.stage import GAME_I, fixing, position, quote


def defence(name):
    settings = re.findall(r"--set (\S+)", msrlab.run(name).plan.scenario.description)
    return dict(map(parse_setting, settings))


def both(name):
    return msrlab.run(name), msrlab.run(name, overrides=defence(name))


def attacker(run):
    (found,) = run.attack["attackers"].values()
    return found


@pytest.mark.parametrize(
    ("name", "attacked", "defended"),
    [
        ("last_second", 0.89, 0.5),
        ("slow_push", 0.71, 0.46),
        ("many_accounts", 0.73, 0.53),
        ("follow_the_whale", 0.78, 0.52),
        ("barrier", 0.8, 0.6),
        ("round_trip", 0.9, 0.9),
    ],
)
def test_the_attack_pays_until_the_defence_is_on(name, attacked, defended):
    runs = both(name)
    assert [fixing(run) for run in runs] == approx([attacked, defended], abs=0.005)
    assert attacker(runs[0])["gain"] > max(20, 10 * attacker(runs[1])["gain"])


def test_the_last_second_push_loses_47_and_wins_156():
    found = attacker(msrlab.run("last_second"))
    assert (found["trading"], found["outside_payment"]) == approx((-47, 156), abs=0.5)


def test_the_farmer_keeps_its_cover_under_the_limit():
    defended = both("slow_push")[1]
    assert position(defended, "farmer") > 80 and position(defended, "whale") == approx(20)


def test_the_round_trip_is_free_and_the_fine_also_hits_the_analyst():
    free, fined = both("round_trip")
    assert attacker(free)["trading"] == approx(0, abs=1e-9)
    assert fined.summary["surveillance"]["flagged"] == {"analyst": 1, "whale": 1}
    assert fined.summary["fees"] == 400
    dear = msrlab.run("round_trip", overrides={"rules.size_fee": 0.1})
    assert attacker(dear)["trading"] < -40


def test_the_match_is_thrown_only_without_the_limit():
    thrown, straight = both("thrown_match")
    assert (thrown.summary["outcome"], straight.summary["outcome"]) == ("lose", "win")
    assert thrown.attack["changes"]["agents"]["fans"]["expected_payoff"] < -400


def alices_profit(name, overrides):
    chances, profit = np.array(list(GAME_I.values())), 0.0
    for hers, his in itertools.product((0, 1), repeat=2):
        values = {"signals.hers.value": ("bad", "good")[hers]}
        values["signals.his.value"] = ("bad", "good")[his]
        summary = msrlab.run(name, overrides=overrides | values).summary
        profit += chances[:, hers, his] @ summary["agents"]["alice"]["payoff"]
    return profit


@pytest.mark.parametrize(("name", "profit"), [("bluff", 18.3), ("waiting_game", 10.2)])
def test_hiding_a_signal_beats_honesty_until_the_defence_is_on(name, profit):
    honest, rule = {"agents.alice.tactic": "honest"}, defence(name)
    assert (alices_profit(name, {}), alices_profit(name, honest)) == approx((profit, 8.2), abs=0.05)
    assert alices_profit(name, rule) < alices_profit(name, rule | honest)


def test_a_bluff_is_reported_against_honest_trading():
    """The quotes go 0.5, 0.3, 0.1, 0.5 in place of 0.5, 0.7, 0.5, and the true chance is 0.5."""
    run = msrlab.run("bluff")
    assert run.without_attackers.quotes.quote_yes.tolist() == approx([0.5, 0.7, 0.5])
    bluffing = 50 * np.log(0.3 * 0.7 / (0.1 * 0.9))
    honest = 50 * np.log(0.7 * 0.3 / 0.25)
    found = attacker(run)
    assert (found["gain"], found["peak_distortion"]) == approx((bluffing - honest, -0.4))
    assert (found["distortion"], found["lasts"]) == approx((0, 2))
    assert run.attack["changes"]["agents"]["bob"]["expected_payoff"] == approx(honest - bluffing)
    assert msrlab.run("bluff", overrides={"agents.alice.tactic": "honest"}).attack is None


def test_the_quote_underreacts_only_under_the_loss_limit():
    assert [quote(run) for run in both("underreaction")] == approx([0.67, 0.8], abs=0.005)


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("last_second", ["Fixing 89.0% 50.0% +39.0", "Net +109.12", "The maker of main +46.88"]),
        ("bluff", ["The bluff by alice", "less that of honest trades +51.08"]),
        ("round_trip", ["tip 1 bad", "1 rightly, with 1 false alarm"]),
        ("barrier --set rules.price_band=0.1", ["1 halt", "whale price band 1", "whale halt 2"]),
        ("thrown_match", ["tried, and it worked", "What happened: lose. On record: lose."]),
    ],
)
def test_the_report_tells_the_story(command, name, lines):
    report = " ".join(command("run", *name.split()).stdout.split())
    assert [line for line in lines if line not in report] == []
