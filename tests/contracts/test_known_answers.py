"""Each known answer, reached from a scenario file."""

import json

import pytest
import tomli_w
from pytest import approx

import msrlab
from tests.contracts.lenders import FINE_STRESS, HEDGING, fine, lenders
from tests.making import EXAMPLES

COARSE = {"low": ["low"], "middle": ["middle"], "high": ["high", "top"]}


@pytest.fixture
def from_file(tmp_path):
    def contract(tables, overrides=None):
        (path := tmp_path / "lenders.toml").write_text(tomli_w.dumps(tables), encoding="utf-8")
        run = msrlab.run(path, overrides=overrides)
        assert run.audit() == []
        return run.summary["contracts"]["c"]

    return contract


def test_the_log_rule(from_file):
    contract = from_file(lenders())
    assert contract["payments"] == [-10_000, 0, 10_000]
    assert (contract["seller_min_fee"], contract["buyer_max_fee"]) == approx((-2_000, 2_000))
    assert contract["agreed"] is True and contract["fee"] == approx(0, abs=1e-9)
    apart = contract["divergences"]
    assert (apart["buyer"], apart["seller"], apart["jeffreys"]) == approx((0.2, 0.2, 0.4))
    assert apart["hellinger_affinity"] == approx(0.965685, abs=5e-7)
    assert contract["honesty"]["rewarded"] is True


def test_a_band_that_both_split_evenly(from_file):
    contract = from_file(lenders(FINE_STRESS, [0.4, 0.4, 0.1, 0.1]))
    assert contract["payments"] == approx([-10_000, 0, 10_000, 10_000])


def test_what_the_finer_record_adds(from_file):
    assert from_file(fine())["expects"] == approx({"buyer": 4_948, "seller": 3_062}, abs=0.5)
    finer = from_file(fine(bands=COARSE))["finer_record"]
    assert (finer["buyer"]["between"], finer["buyer"]["within"]) == approx((0.2, 0.2948), abs=5e-5)
    assert finer["buyer"]["expects"] == approx([2_000, 4_948], abs=0.5)
    assert finer["seller"]["expects"] == approx([2_000, 3_062], abs=0.5)
    assert finer["seller"]["liability"] == approx([10_000, 33_219], abs=0.5)


def test_a_cap_rewards_lying(from_file):
    lie, honesty = [0, 0.613333, 0.306667, 0.08], from_file(fine(cap=20_000))["honesty"]
    assert honesty["rewarded"] is False
    assert honesty["buyer"]["report"] == approx(lie, abs=5e-7)
    expects = honesty["buyer"]["honest_expects"], honesty["buyer"]["best_expects"]
    assert expects == approx((2_304.006, 4_004.034), abs=5e-4)
    for declared in ("best", lie):
        contract = from_file(fine(cap=20_000, buyer_forecast=declared))
        assert contract["buyer_max_fee"] == approx(4_004.034, abs=5e-3)


def test_a_long_shot_and_a_floor(from_file):
    long_shot = from_file(lenders([0.1, 0.9], [1e-6, 1 - 1e-6]))
    assert long_shot["payments"][0] == approx(166_096, abs=0.5)
    sure = lenders([0.5, 0.5], [0.5, 0.5], buyer_forecast=[1, 0], seller_forecast=[0, 1])
    floored = from_file(sure, {"contracts.c.floor": 0.001})
    assert floored["payments"] == approx([99_600, -99_600], abs=50)


def test_the_ratio_rule(from_file):
    contract = from_file(lenders(rule="ratio", unit=1))
    assert contract["payments"] == approx([-0.5, 0, 1])
    assert contract["expects"] == approx({"buyer": 0.3, "seller": 0})
    assert contract["honesty"]["buyer"]["report"] == approx([0, 0, 1])


@pytest.mark.parametrize(
    ("tables", "schedule", "distance"),
    [
        (lenders(), [-1, 0, 1], 0.4),
        (fine(), [-1, 0, 1, 2], 0.58),
        (fine(distances=[0, 1, 2, 2]), [-1, 0, 1, 1], 0.4),
        (lenders(distances=[[0, 1, 2], [1, 0, 1], [2, 1, 0]]), [-1, 0, 1], 0.4),
    ],
)
def test_the_transport_rule(from_file, tables, schedule, distance):
    contract = from_file(tables, {"contracts.c.rule": "transport", "contracts.c.unit": 1})
    assert contract["payments"] == approx(schedule)
    assert contract["buyer_max_fee"] - contract["seller_min_fee"] == approx(distance)


def test_no_signal_is_worth_more_than_the_result_itself(from_file):
    oracle = {"name": "oracle", "likelihood": {"l": [1, 0, 0], "m": [0, 1, 0], "h": [0, 0, 1]}}
    contract = from_file(lenders(signals=[oracle]))
    assert contract["entropy"] == approx(1.52, abs=0.005)
    assert contract["most_for_any_signal"] == approx(15_219, abs=0.5)
    assert contract["signals"]["oracle"]["value"] == approx(15_219, abs=0.5)


@pytest.mark.parametrize(("rate", "other", "sample"), [(0.5, 0.51, 10_000), (0.01, 0.02, 396)])
def test_the_sample_in_which_a_gap_is_two_standard_errors(from_file, rate, other, sample):
    apart = from_file(lenders([rate, 1 - rate], [other, 1 - other]))["divergences"]
    assert apart["observations"] == approx(
        {"buyer": sample, "seller": {0.5: 9_996, 0.01: 784}[rate]}
    )


def test_alternating_offers(from_file):
    contract = from_file(lenders(protocol="alternating", patience=[0.9, 0.8]))
    assert contract["fee"] == approx(-857.142857)
    assert contract["buyer_max_fee"] - contract["fee"] == approx(2_857.142857)


def test_the_example_file(command):
    done = command("run", EXAMPLES / "contract.toml", "--json")
    assert json.loads(done.stdout)["contracts"]["comparison"]["fee"] == approx(-857.142857)


def test_a_hedger(from_file):
    contract = from_file(lenders(), HEDGING)
    fees = contract["seller_min_fee"], contract["buyer_max_fee"]
    assert fees == approx((-1_045.973999, 7_474.741205))
    unexposed = from_file(lenders(), HEDGING | {"agents.Stress.exposure_scale": 0})
    assert unexposed["buyer_max_fee"] == approx(560.655074)


def test_choosing_the_size_too(from_file):
    contract = from_file(lenders(bargain_size=True), HEDGING)
    assert contract["size"] == approx(2.455439, abs=5e-7)
    assert contract["surplus"]["contract"] == approx(13_665.2912, abs=5e-5)
    assert contract["surplus"]["best_on_outcomes"] == approx(14_348.5301, abs=5e-5)


def test_both_report_strategically():
    tolerances = {f"agents.{name}.risk_tolerance": 1 for name in ("doubter", "believer")}
    game = msrlab.run("both_misreport", overrides=tolerances).summary["sharing"]["bet"]
    found = [game["reports"][0][0], game["reports"][1][0], game["prices"][0]]
    assert found == approx([0.8758022351, 0.9679515662, 0.9358721084], abs=1e-10)
    assert game["if_honest"]["prices"][0] == approx(0.9521525348, abs=1e-10)
