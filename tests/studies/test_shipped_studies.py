"""Each shipped study shows what its description says, here on fewer replications."""

from pytest import approx

import msrlab
from msrlab.report.study_verdict import verdict
from msrlab.report.study_words import failure_notes


def cells_of(name, replications, searched=None):
    overrides = {"study.replications": replications}
    if searched:
        overrides["study.attack.replications"] = searched
    study = msrlab.study(name, 1, overrides=overrides)
    assert not failure_notes(study.summary)
    return study.cells


def test_the_bluffing_table():
    cells = cells_of("bluffing_table", 250)
    table = [0.0822828785, 0.1828086498, 0.1017492251, 0.0822828785, 0.0306391357, 0.0694276981]
    assert (cells["payoff.alice_low"] - 1e-9 <= table).all()
    assert (cells["payoff.alice_high"] + 1e-9 >= table).all()
    assert cells["payoff.alice_difference_low"][1] > 0


def test_a_middling_position_limit_is_the_choice():
    cells = cells_of("position_limit", 400, searched=1)
    assert cells.distortion.is_monotonic_increasing and cells.unhedged.is_monotonic_decreasing
    assert cells.label[cells.chosen].tolist() == ["position_limit 200"]


def test_a_looser_loss_limit_frees_hedgers_more_than_the_whale():
    tight, loose = cells_of("election_limits", 60, searched=1).itertuples()
    assert (tight.distortion, loose.distortion) == approx((0.04, 0.08), abs=0.015)
    assert loose.chosen and loose.brier_score_difference_low > 0
    assert loose.error_difference == approx(0.2, abs=0.02)
    assert loose.error_rules_difference > 3 * loose.distortion_difference


def test_a_position_limit_beats_every_loss_limit_on_a_long_shot():
    cells = cells_of("kinds_of_limit", 80, searched=1)
    assert cells.label[cells.dominated].tolist()[-2:] == ["loss 25", "loss 50"]
    assert cells.label[cells.chosen].tolist() == ["position 200"]


def test_a_limit_helps_only_if_accounts_are_counted_by_owner():
    cells = cells_of("aggregation", 30)
    none, per_account, half, per_owner = cells.distortion
    assert per_account > 1.5 * none and half > none > 3 * per_owner
    assert cells["agents.whale.accounts"][2] > cells["agents.whale.accounts"][1] > 1


def test_an_average_resists_a_push_but_a_long_one_misses_news():
    last, short, long, random = cells_of("fixing_rule", 30, searched=2).itertuples()
    assert long.distortion < short.distortion and last.distortion > 2 * random.distortion
    assert long.brier_score > short.brier_score and last.dominated and long.chosen


def test_more_liquidity_costs_more_and_in_the_end_is_less_accurate():
    cells = cells_of("liquidity", 100)
    assert cells.maker_loss.is_monotonic_increasing
    assert cells.label[cells.abs_error.idxmin()] in ("liquidity 100", "liquidity 300")
    assert cells.dominated.tolist()[3:] == [True, True]


def test_watchers_who_adapt_make_a_limit_needless():
    overrides = {"study.replications": 160, "study.adapt.watchers.replications": 16}
    summary = msrlab.study(
        "watchers", 1, overrides=overrides | {"study.attack.replications": 2}
    ).summary
    assert (summary["attacker_only"]["choice"], summary["choice"]) == (0, 1)
    assert "honest traders' replies change the best rule" in " ".join(verdict(summary))
