"""The contract that every strategy keeps, at every venue that takes it."""

import numpy as np
import pytest
from pytest import approx

import msrlab
from msrlab.exchange.venues.registry import VENUES
from msrlab.scenario.agents import STRATEGIES
from tests.venues.making import KINDS, at_venue, main

BELIEF = {"belief": [0.9, 0.1]}
UTILITY = BELIEF | {"risk_tolerance": 200}
ATTACK = {"target": "0", "push_to": 0.95}
KEYS = {
    "utility": UTILITY,
    "herder": UTILITY | {"trust": 0.3},
    "bayesian": UTILITY,
    "bluffer": UTILITY | {"corrects": 5},
    "kelly": BELIEF,
    "noise": {"size": 50},
    "manipulator": ATTACK | {"stake": 100},
    "tamperer": ATTACK | BELIEF | {"cost": 1},
    "replay": {},
}
READERS = ("bayesian", "bluffer")


def with_others(kind, strategy, folder, rules):
    keys = {"strategy": strategy, "cash": 200} | KEYS[strategy]
    if strategy == "replay":
        (folder / "log.csv").write_text("who,when,price\nann,5,0.95\nann,6,0.95\n")
        columns = {"trader": "who", "time": "when", "price": "price"}
        keys["log"] = {"file": str(folder / "log.csv"), **columns}
    others = {"belief": [0.5, 0.5], "risk_tolerance": 100, "count": 4}
    tables = at_venue(kind, [keys, others], duration=10, rules={"groups": {"a0": rules}})
    tables["event"]["truth"] = [0.5, 0.5]
    return tables


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize(
    ("rule", "column"), [("position_limit", "position_main"), ("loss_limit", "worst_loss_main")]
)
def test_it_trades_up_to_its_limit_and_keeps_the_books(tmp_path, kind, strategy, rule, column):
    tables = with_others(kind, strategy, tmp_path, {rule: 12, "fee": 0.001, "size_fee": 0.01})
    if strategy in READERS and not (VENUES[kind].has_maker and VENUES[kind].quotes_every_band):
        with pytest.raises(msrlab.InputError, match="cannot read signals"):
            msrlab.run(tables)
        return
    run = msrlab.run(tables)
    assert run.audit() == []
    largest = max(
        run.at(time).agents[column][0] for time in set(run.trades.query("account == 0").time)
    )
    assert largest == approx(12, abs=0.002) and largest <= 12 + 1e-9
    payoffs = [agent["payoff"] for agent in run.summary["agents"].values()]
    total = np.sum([*payoffs, main(run)["maker_payoff"]], axis=0) + run.summary["fees"]
    assert total == approx([0, 0], abs=1e-9)
    assert -min(main(run)["maker_payoff"]) <= main(run)["loss_bound"] + 1e-9
    assert msrlab.run(tables).trades.equals(run.trades)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("strategy", ["utility", "kelly"])
def test_a_utility_trader_never_trades_at_a_loss_by_its_own_lights(tmp_path, kind, strategy):
    run = msrlab.run(with_others(kind, strategy, tmp_path, {"fee": 0.05}))
    gains = [run.at(time).summary["agents"]["a0"]["gain"] for time in np.linspace(0, 10, 21)]
    assert gains[-1] > 1 and np.diff(gains).min() >= -1e-9
