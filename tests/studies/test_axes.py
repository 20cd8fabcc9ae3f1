"""The axes of a study's page."""

import pytest

from msrlab.report.study_numbers import axis_title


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
