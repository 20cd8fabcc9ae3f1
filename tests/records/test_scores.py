import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from msrlab.exchange.forecasts.scores import brier_score, log_score

beliefs = st.lists(st.floats(0.01, 1), min_size=3, max_size=3).map(lambda w: np.divide(w, sum(w)))


def test_scores_of_single_forecasts():
    forecasts = [[0.8, 0.2], [0.8, 0.2], [1, 0], [1, 0]]
    assert log_score(forecasts, [0, 1, 0, 1]) == approx([0.2231436, 1.6094379, 0, np.inf])
    assert brier_score(forecasts, [0, 1, 0, 1]) == approx([0.04, 0.64, 0, 1])
    assert brier_score([0.2, 0.4, 0.4], 0) == approx(0.48)


@given(beliefs, beliefs)
def test_an_honest_report_expects_the_best_score(belief, report):
    for score in (log_score, brier_score):
        assert belief @ score(belief, [0, 1, 2]) <= belief @ score(report, [0, 1, 2]) + 1e-12
