import pytest

from tests.dashboard.pages import charts_of, text_of, turn_to
from tests.venues.making import KINDS, at_venue, widest


@pytest.mark.parametrize("kind", KINDS)
def test_every_view_of_a_run_opens_at_every_venue(dashboard, kind):
    size = widest(kind)
    belief = {"around": [1 / size] * size, "concentration": 5}
    bettors = {"strategy": "kelly", "belief": belief, "cash": 50, "count": 5}
    tables = at_venue(kind, [bettors], size, duration=5)
    del tables["markets"][0]["opening"]
    app = dashboard(tables, "Replay")
    assert ("Wealth-weighted pool" in text_of(app)) == (kind != "square_loss")
    reason = "only the mean" if kind == "square_loss" else "Kelly traders"
    assert reason in text_of(app)
    for view in ("Traders", "What if"):
        assert "Error" not in text_of(turn_to(app, view))


def test_a_series_opens_on_its_own_view(dashboard):
    app = dashboard("kelly_series")
    assert "Who holds the cash" in text_of(app) and len(charts_of(app)) == 2
