"""Suspicion and bought signals."""

import pytest

from tests.attacks.stage import neutral, scenario, signal, whale
from tests.dashboard.pages import turn_to, views_of


@pytest.mark.parametrize("dishonest", [0, 0.999])
def test_every_view_opens_whether_or_not_it_attacks(dashboard, dishonest):
    analyst = neutral("analyst", 2, strategy="bayesian", suspicion=0.3, visit_cost=1)
    signals = [signal("tip", 0, to=["whale"]), signal("research", 0, to=["analyst"], cost=1)]
    app = dashboard(scenario(whale(0.7, times=[1], dishonest=dishonest), analyst, signals=signals))
    for view in views_of(app):
        assert not turn_to(app, view).error
