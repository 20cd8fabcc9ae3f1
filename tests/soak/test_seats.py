"""Random scenarios with a caller in one trader's place, under a rule of the user's own."""

import numpy as np
import pytest

import msrlab
from msrlab.analysis.heard import heard
from msrlab.runs.sitting import Sitting, seated, takings
from msrlab.scenario.source import Source
from tests.soak.scenarios import random_scenario


@msrlab.register
class Meddles:
    def review(self, view):
        for name, market in view.markets.items():
            assert market.history.quote[-1] == pytest.approx(market.quote, abs=1e-6)
            if len(market.history.time) % 3 == 1:
                return [msrlab.Halt(0.7, name), msrlab.Change({"position_limit": 10 * view.time})]
        return None


@pytest.mark.parametrize("seed", range(15))
def test_the_audit_holds_and_the_orders_repeat_the_run(seed):
    tables, dice = random_scenario(seed), np.random.default_rng(seed)
    own = {"rule": "Meddles", "every": 3, "terms": ["position_limit"]}
    source = Source.open(tables).changed({"rules.own": [own]})
    agent = tables["agents"][dice.integers(len(tables["agents"]))]
    member = int(dice.integers(agent.get("count", 1)))
    sitting = Sitting(seated(source, agent["name"], member), seed)
    for markets in sitting.visits():
        for market in markets:
            sitting.send(market, dice.normal(0, 9, len(sitting.view(market).outcomes)).tolist())
    takings(sitting.world, sitting.player.group, member)
    heard(sitting.world, sitting.player.group, sitting.player.account)
    run = sitting.as_run()
    assert run.audit() == []
    assert msrlab.run(run.plan.source.data).trades.equals(run.trades)
