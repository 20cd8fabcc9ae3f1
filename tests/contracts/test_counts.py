import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

from msrlab.scenario.counts import Law, PerUnit, Range, cut_bands

COUNTS = np.arange(101.0)


def test_a_range_includes_both_ends():
    outcomes = Range.model_validate({"from": -5, "to": 10, "step": 5})
    assert outcomes.names() == ["-5", "0", "5", "10"]
    assert outcomes.values().tolist() == [-5, 0, 5, 10]
    assert Range.model_validate(outcomes.model_dump()) == outcomes


@pytest.mark.parametrize(
    ("table", "fix"),
    [
        ({"from": 3, "to": 3}, "above 3"),
        ({"to": 10, "step": 4}, "to 12"),
        ({"to": 10**12}, "larger `step`"),
    ],
)
def test_a_bad_range_names_its_fix(table, fix):
    with pytest.raises(ValueError, match=fix):
        Range.model_validate(table)


@given(st.floats(0.001, 0.999))
def test_binomial_matches_scipy(probability):
    found = Law(law="binomial", probability=probability).probabilities(COUNTS)
    assert found == approx(stats.binom.pmf(COUNTS, 100, probability), rel=1e-9, abs=1e-290)


@given(st.floats(0.1, 200), st.floats(0.1, 200))
def test_beta_binomial_matches_scipy_however_it_is_written(alpha, beta):
    expected = approx(stats.betabinom.pmf(COUNTS, 100, alpha, beta), rel=1e-8)
    by_moments = {"probability": alpha / (alpha + beta), "correlation": 1 / (alpha + beta + 1)}
    assert Law(law="beta-binomial", alpha=alpha, beta=beta).probabilities(COUNTS) == expected
    assert Law(law="beta-binomial", **by_moments).probabilities(COUNTS) == expected


@pytest.mark.parametrize("correlation", [0, 1e-300, 1e-15, 1e-12, 1e-9, 1e-8, 2e-8, 1e-6, 0.3])
def test_beta_binomial_has_its_moments_at_any_correlation(correlation):
    law = Law(law="beta-binomial", probability=0.1, correlation=correlation).probabilities(COUNTS)
    assert law @ COUNTS == approx(10, rel=1e-6)
    assert law @ (COUNTS - 10) ** 2 == approx(9 * (1 + 99 * correlation), rel=2e-6)


def test_no_tail_is_exactly_zero():
    assert Law(law="binomial", probability=1e-9).probabilities(COUNTS).min() > 0


def test_the_last_outcome_takes_the_tail():
    found = Law(law="binomial", probability=0.1, trials=100).probabilities(COUNTS[:16])
    assert found[-1] == approx(stats.binom.sf(14, 100, 0.1))


def test_a_bad_law_names_its_fix():
    with pytest.raises(ValueError, match="beta-binomial"):
        Law(law="binomial", probability=0.1, correlation=0.1)
    with pytest.raises(ValueError, match="either"):
        Law(law="beta-binomial", probability=0.1, alpha=2)
    with pytest.raises(ValueError, match="from = 0"):
        Law(law="binomial", probability=0.1).probabilities(COUNTS[1:])
    with pytest.raises(ValueError, match="100 or more"):
        Law(law="binomial", probability=0.1, trials=50).probabilities(COUNTS)


def test_amounts_per_unit():
    assert PerUnit(per_unit=-10).amounts(COUNTS[:4]).tolist() == [0, -10, -20, -30]
    assert PerUnit(per_unit=2, above=1, up_to=3).amounts(COUNTS[:5]).tolist() == [0, 0, 2, 4, 4]


def test_each_cut_starts_a_band():
    assert cut_bands([5, 10], COUNTS) == {
        "under 5": [0, 1, 2, 3, 4],
        "5 to 9": [5, 6, 7, 8, 9],
        "10 or more": list(range(10, 101)),
    }
    assert list(cut_bands([1, 100], COUNTS)) == ["0", "1 to 99", "100"]


@pytest.mark.parametrize("cuts", [[], [10, 5], [0], [101], [4.2, 4.7]])
def test_bad_cuts_are_refused(cuts):
    with pytest.raises(ValueError, match="cut"):
        cut_bands(cuts, COUNTS)
