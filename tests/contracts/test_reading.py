"""Reading a contract from Python, and a count from a run."""

import numpy as np
import pytest
from pytest import approx
from scipy.stats import betabinom, binom

import msrlab
from msrlab.contracts.report.reading import reading_tables
from tests.contracts.lenders import RESILIENCE, STRESS, contract_of, lenders
from tests.making import scenario


def test_python_reads_what_a_run_reports():
    terms = {"unit": 10_000, "cap": 8_000, "quoted_fees": [{"fee": 500}]}
    read = msrlab.read_contract(STRESS, RESILIENCE, ["low", "middle", "high"], **terms)
    contract = contract_of(lenders(**terms))
    assert read == {key: contract[key] for key in read}


def test_one_quote_leaves_a_range_and_two_fix_three_bands():
    def ranges(*quotes):
        read = msrlab.read_contract(STRESS, RESILIENCE, quoted_fees=quotes)
        return read["probability_ranges"]["ranges"]

    assert ranges({"fee": 0.1}) == approx(np.array([[0, 0.45], [0, 0.9], [0.1, 0.55]]))
    fixed = ranges({"fee": 0.1}, {"payments": [0, 0, 1], "fee": 0.3})
    assert fixed == approx(np.array([[0.2, 0.2], [0.5, 0.5], [0.3, 0.3]]))
    assert ranges({"fee": 2}) is None


def test_zeros_that_both_share_and_laws_are_read():
    assert msrlab.read_contract({"a": 0.5, "b": 0.5, "c": 0}, [0.25, 0.75, 0])["payments"][::2] == [
        1,
        0,
    ]
    laws = ({"law": "binomial", "probability": rate} for rate in (0.1, 0.05))
    read = msrlab.read_contract(*laws, {"from": 0, "to": 100}, bands=[10])
    assert read["payments"][1] == approx(np.log2(binom.sf(9, 100, 0.1) / binom.sf(9, 100, 0.05)))


@pytest.mark.parametrize(
    ("forecasts", "terms", "message"),
    [
        (([0.5, 0.5], [1, 0]), {}, "unbounded"),
        (([0.5, 0.6], [0.5, 0.5]), {}, "buyer: sums to 1.1"),
        (([0.5, 0.5], [0.2] * 5), {}, "seller: has 5 entries"),
        (([0.5, 0.5], [0.5, 0.5]), {"kap": 1}, "kap: unknown key. Did you mean 'cap'"),
        ((0.5, 0.5), {}, "buyer: must be a list"),
    ],
)
def test_bad_arguments(forecasts, terms, message):
    with pytest.raises(msrlab.InputError, match=message):
        msrlab.read_contract(*forecasts, **terms)


def test_means_and_tails_of_a_count():
    markets = [
        {
            "name": "all",
            "liquidity": 1e4,
            "closes": 0,
            "opening": {"law": "binomial", "probability": 0.1},
        },
        {"name": "bands", "liquidity": 1e4, "closes": 0, "bands": [10], "opening": [0.7, 0.3]},
    ]
    changes = {"markets": markets, "event.tails": [10, 15]}
    counts = msrlab.run("utilities", overrides=changes).summary["counts"]
    stress = betabinom(100, 0.09 * 39, 0.91 * 39)
    assert counts["agents"]["Stress"] == {"mean": approx(9), "tails": approx(stress.sf([9, 14]))}
    assert counts["markets"]["all"] == {
        "mean": approx(10),
        "tails": approx(binom.sf([9, 14], 100, 0.1)),
    }
    assert counts["markets"]["bands"] == {"mean": None, "tails": [approx(0.3), None]}


def test_a_study_can_vary_a_law():
    study = {"replications": 1, "vary": {"agents.Stress.belief.probability": [0.09, 0.15]}}
    cells = msrlab.study("utilities", 1, overrides={"study": study}).summary["cells"]
    low, high = (cell["metrics"]["surplus.comparison"]["mean"] for cell in cells)
    assert 3_000 < low < high / 3


@pytest.mark.parametrize(("tolerance", "worth"), [(20_000, 1195.52), (float("inf"), 3000.57)])
def test_a_signal_is_worth_the_rise_in_the_buyers_certainty_equivalent(tolerance, worth):
    stress = {"belief": [0.2, 0.4, 0.4], "exposure": [0, -10_000, -50_000]}
    likelihood = {"calm": [0.9, 0.5, 0.1], "alarm": [0.1, 0.5, 0.9]}
    cover = {"name": "cover", "buyer": "a0", "seller": "a1", "unit": 10_000}
    tables = scenario(
        [
            stress | {"risk_tolerance": tolerance},
            {"belief": [0.4, 0.4, 0.2], "risk_tolerance": 3e4},
        ],
        3,
        contracts=[cover | {"signals": [{"name": "audit", "likelihood": likelihood}]}],
    )
    contract = msrlab.run(tables | {"markets": []}).summary["contracts"]["cover"]
    signal = contract["signals"]["audit"]
    assert (signal["value"], signal["worth"]) == pytest.approx((3000.57, worth), abs=0.1)
    (table,) = reading_tables(contract)
    shown = dict(zip(table.columns, table.rows[0], strict=True))
    assert (shown["Rise in expected payment"], shown["Worth to a0"]) == ("3,001", f"{worth:,.0f}")
