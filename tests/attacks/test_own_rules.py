"""The public history, and rules of the user's own."""

import math

import numpy as np
import pytest

import msrlab
from msrlab.scenario import plugins
from tests.making import scenario, sender

CROWD = {"strategy": "noise", "count": 5, "size": 10}
seen = []


@msrlab.register
class KeepsHistory:
    def decide(self, view):
        seen.append((view.time, view.quote, view.history))


@msrlab.register
class Answers:
    def review(self, view):
        return eval(view.options["answer"], {"m": msrlab, "view": view})


def ruled(answer, **own):
    own = {"rule": "Answers", "times": [20], "terms": ["position_limit", "fee"]} | own
    return scenario([CROWD, CROWD], rules={"own": [own | {"options": {"answer": answer}}]})


@pytest.mark.parametrize("kind", ["lmsr", "quadratic", "book"])
def test_history_has_each_trade_and_the_quote_that_it_left(kind):
    seen.clear()
    traders = {"belief": {"around": [0.5, 0.5], "concentration": 5}, "risk_tolerance": 50}
    tables = scenario([CROWD, traders | {"count": 9}, {"strategy": "KeepsHistory"}], duration=30)
    tables["markets"] = [{"name": name, "kind": kind, "liquidity": 50} for name in ("a", "b")]
    run = msrlab.run(tables)
    assert len(seen[-1][2].time) > 5
    for place, (time, quote, history) in enumerate(seen):  # Earlier looks have stayed as they were.
        trades = run.trades[(run.trades.market == "ab"[place % 2]) & (run.trades.time <= time)]
        trades = trades[1::2] if kind == "book" else trades
        assert history.quote[-1] == pytest.approx(quote)
        assert history.time[1:].tolist() == trades.time.tolist()
        assert history.shares[1:].max(axis=1) == pytest.approx(trades["size"].to_numpy())
    with pytest.raises(ValueError, match="read-only"):
        history.quote[0] = 0
    assert np.shares_memory(history.quote, seen[-3][2].quote) or len(history.time) > 64


def test_history_shows_neither_who_sold_nor_the_fee():
    watcher, histories = {"strategy": "KeepsHistory", "times": [2]}, []
    for agents in ([sender([30, 0], [-10, 0])], [sender([30, 0]), sender([0, 10])]):
        msrlab.run(scenario([*agents, watcher], rules={"fee": len(agents)}))
        histories.append(np.column_stack(seen[-1][2]))
    assert histories[0] == pytest.approx(histories[1])
    assert histories[0][1, -1] == pytest.approx(100 * math.log((math.exp(0.3) + 1) / 2))


def test_a_change_does_what_the_same_change_in_the_scenario_does():
    own = msrlab.run(ruled("m.Change({'position_limit': 15, 'fee': 0.1}, ['a0'])", times=[20, 30]))
    change = {"at": 20, "agents": ["a0"], "position_limit": 15, "fee": 0.1}
    assert own.trades.equals(msrlab.run(scenario([CROWD] * 2, rules={"changes": [change]})).trades)
    assert own.summary["own_rules"] == {"Answers": {"changes": 2, "halts": 0}}
    assert own.audit() == []


def test_a_halt_stops_trade_and_the_saved_run_opens_without_the_rule(tmp_path, monkeypatch):
    run = msrlab.run(ruled("[m.Halt(30), m.Halt(1), m.Change({'fee': 1})]"))
    free = msrlab.run(ruled("None")).trades.time
    assert run.trades.time.tolist() == free[(free < 20) | (free >= 50)].tolist()
    run.save(tmp_path / "run")
    monkeypatch.setattr(plugins, "_registered", {})
    saved = msrlab.load(tmp_path / "run")
    assert saved.audit() == []
    assert [saved.at(time).summary["markets"]["main"]["halts"] for time in (19, 21)] == [0, 1]
    assert "halted by Answers" in saved.plot().to_json()
    with pytest.raises(msrlab.InputError, match=r"rules.own.1.rule: there is no rule 'Answers'"):
        msrlab.run(ruled("None"))


@pytest.mark.parametrize(
    ("time", "term", "value", "finding"),
    [
        (20.0, "halt", 30.0, "comes during a halt"),
        (20.0, "position_limit", 1.0, "breaks the position limit"),
        (21.0, "position_limit", math.inf, "had no say"),
        (20.0, "loss_limit", math.inf, "had no say"),
    ],
)
def test_the_audit_holds_trades_to_rulings_and_rulings_to_the_scenario(time, term, value, finding):
    run = msrlab.run(ruled("None"))
    row = {"time": time, "rule": "Answers", "term": term, "group": 0, "market": 0, "value": value}
    run.tape.journal.append("rulings", **row)
    assert finding in run.audit()[0]


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("{'fee': 1}", "return None, a msrlab.Change"),
        ("m.Change({'fee': -1})", "fee"),
        ("m.Change({'feee': 1})", "feee"),
        ("m.Change(3)", "returned"),
        ("m.Change({'size_fee': 0.1})", "add that to its `terms`"),
        ("m.Change({'fee': 1}, ['nobody'])", "nobody"),
        ("m.Halt(float('nan'))", "above 0"),
        ("m.Halt(1, 'other')", "other"),
        ("view.markets['main'].shares", "AttributeError"),
    ],
)
def test_a_bad_answer_names_the_rule_and_the_time(answer, message):
    with pytest.raises(msrlab.InputError, match=f"rule 'Answers', at simulated time 20.*{message}"):
        msrlab.run(ruled(answer))


def test_a_rule_from_a_file_runs_in_workers(tmp_path):
    file = tmp_path / "rule.py"
    file.write_text("import msrlab\nclass Stop:\n  def review(self, v): return msrlab.Halt(200)")
    msrlab.load_plugin(file)
    tables = scenario([CROWD], rules={"own": [{"rule": "Stop", "times": [0], "terms": []}]})
    tables["study"] = {"replications": 4, "metrics": ["trades"]}
    assert msrlab.study(tables, workers=2).runs["trades"].tolist() == [0] * 4
