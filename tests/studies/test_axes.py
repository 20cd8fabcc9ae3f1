"""The axes of a study's page."""

import pytest

from msrlab.report.study_numbers import axis_title
from msrlab.report.svg import Axis


@pytest.mark.parametrize(
    ("values", "ticks"),
    [
        ([], ["0", "0.5", "1"]),
        ([0, 0], ["0", "0.5", "1"]),
        ([-3e-17, 2e-16], ["0", "0.5", "1"]),
        ([50, 50 + 1e-7], ["45", "50", "55"]),
        ([-50, -50], ["-55", "-50", "-45"]),
        ([0.001, 0.002], ["0.001", "0.0015", "0.002"]),
    ],
)
def test_an_axis_has_round_ticks_and_holds_its_values_however_alike(values, ticks):
    axis = Axis(values, 0, 200)
    assert [text for _, text in axis.ticks()] == ticks
    assert all(0 < axis(value) < 200 for value in values)


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("distortion", "Distortion (points)"),
        ("fees", "Fees (money)"),
        ("volume", "Volume (shares)"),
        ("log_score", "Log score (nats)"),
        ("brier_score", "Brier score (squared error)"),
    ],
)
def test_an_axis_title_has_its_unit(name, title):
    assert axis_title(name) == title
