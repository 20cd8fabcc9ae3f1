import json
import math
import sys
from collections.abc import Mapping

import numpy as np
import pytest
import tomli_w
from pytest import approx

import msrlab
from msrlab.scenario import plugins
from tests.attacks.stage import logit, play, position, quote, scenario, signal, trader, whale
from tests.making import python


@pytest.fixture(autouse=True)
def no_strategies(monkeypatch):
    monkeypatch.setattr(plugins, "_registered", {})


def mine(decide, **keys):
    msrlab.register(type("Mine", (), {"decide": lambda self, view: decide(view)}))
    return {"name": "me", "strategy": "Mine"} | (keys or {"times": [2.5]})


@pytest.mark.parametrize("order", [{"yes": 30}, {"no": -30}, [30, 0], (35, 5), np.array([30.0, 0])])
def test_an_order_may_be_written_in_several_ways(order):
    assert logit(quote(play(mine(lambda view: order)))) == approx(0.3)


@pytest.mark.parametrize("order", [None, {}, [0, 0], [7, 7]])
def test_an_empty_order_is_no_trade(order):
    assert play(mine(lambda view: order)).trades.empty


@pytest.mark.parametrize(
    ("rules", "keys", "held"),
    [
        ({"position_limit": 20}, {}, 20),
        ({"max_order": 15}, {}, 15),
        ({"loss_limit": 10}, {}, 100 * math.log(2 * math.exp(0.1) - 1)),
        ({}, {"cash": 10}, 100 * math.log(2 * math.exp(0.1) - 1)),
        ({"price_band": 0.1, "halt": 1}, {}, 100 * logit(0.6)),
    ],
)
def test_its_orders_meet_the_same_rules(rules, keys, held):
    run = play(mine(lambda view: {"yes": 1e15}, times=[1], **keys), rules=rules)
    assert position(run, "me") == approx(held)
    assert run.audit() == []


def shown_by(thing, depth=4):
    """Everything that can be reached through public attributes, as plain values."""
    if isinstance(thing, Mapping):
        return {key: shown_by(value, depth) for key, value in thing.items()}
    if isinstance(thing, np.ndarray):
        return thing.tolist(), shown_by(thing.base, depth)
    if isinstance(thing, tuple | list):
        return [shown_by(item, depth) for item in thing]
    if thing is None or isinstance(thing, int | float | str):
        return thing
    names = [name for name in dir(thing) if name[0] != "_" and name not in ("cffi", "ctypes")]
    values = {name: getattr(thing, name) for name in names} if depth else {}
    return {name: shown_by(v, depth - 1) for name, v in values.items() if not callable(v)}


def test_the_view_shows_what_its_trader_knows():
    seen = []
    me = mine(
        lambda view: seen.append(shown_by(view, 1)) or {"yes": 100},
        times=[2, 3, 60],
        belief=[0.5, 0.5],
        risk_tolerance=9,
        cash=500,
        exposure=[-4, 0],
        options={"levels": [1, 2]},
    )
    rules = {"fee": 1, "price_band": 0.1, "halt": 5, "changes": [{"at": 3, "position_limit": 70}]}
    market = {"fixes": 50, "closes": 90}
    play(me, signals=[signal("tip", 1, value="up")], rules=rules, market=market)
    spent = 1 + 100 * math.log(0.5 / 0.4)
    vectors = {"quote": 0.6, "shares": 100 * logit(0.6), "belief": 0.7, "exposure": -4}
    numbers = {"time": 3, "closes": 90, "liquidity": 100, "risk_tolerance": 9, "spent": spent}
    assert {name: seen[1][name][0][0] for name in vectors} == approx(vectors)
    assert {name: seen[1][name] for name in numbers} == approx(numbers)
    assert seen[1]["free_cash"] == approx(500 - spent)
    assert seen[1]["options"] == {"levels": [1, 2]}
    assert [view["rules"]["position_limit"] for view in seen] == [math.inf, 70, 70]
    assert [view["halted"] for view in seen] == [False, True, False]
    assert seen[1]["fixing"] is None and seen[2]["fixing"][0] == approx([0.6, 0.4])


def test_nothing_public_in_the_view_depends_on_the_truth_or_shows_the_seed():
    def seen_when(outcome):
        seen = []
        me = mine(lambda view: seen.append(shown_by(view)), times=[1, 50], belief=[0.5, 0.5])
        tip = signal("tip", 0, to=["insider"], private=True, likelihood=[[1, 0], [0, 1]])
        event = {"outcomes": ["yes", "no"], "outcome": outcome}
        play(me, trader("insider", times=[60]), signals=[tip], event=event, seed=987654321)
        return seen

    assert seen_when("yes") == seen_when("no")
    assert "seed_seq" in repr(seen_when("yes"))
    assert "987654321" not in repr(seen_when("yes"))


def test_changing_what_the_view_shows_changes_nothing():
    def scribble(view):
        for name in ("quote", "shares", "belief", "exposure", "fixing"):
            getattr(view, name)[:] = 9
        view.rules["position_limit"] = math.inf
        with pytest.raises(TypeError):
            view.options["deep"]["x"] = 1
        with pytest.raises(AttributeError):
            view.time = 0
        return {"yes": 50}

    keys = {"times": [1, 2], "belief": [0.5, 0.5], "options": {"deep": {}}}
    tables = {"rules": {"position_limit": 20}, "market": {"fixes": 0}}
    scribbled = play(mine(scribble, **keys), **tables).summary
    assert scribbled == play(mine(lambda view: {"yes": 50}, **keys), **tables).summary


def test_each_member_has_its_own_instance_and_its_own_repeatable_stream():
    @msrlab.register
    class Once:
        done = False

        def decide(self, view):
            self.done, before = True, self.done
            return None if before else {"yes": view.random.random()}

    def sizes(seed, *others):
        run = play(*others, {"name": "me", "strategy": "Once", "count": 3}, seed=seed)
        return run.trades.query("agent == 'me'")["size"].tolist()

    assert len(set(sizes(1))) == 3
    assert sizes(1) == approx(sizes(1, trader("other", 0.9))) != sizes(2)


def test_it_is_asked_once_for_each_open_market():
    asked = []
    tables = scenario(mine(lambda view: asked.append((view.time, view.market)), times=[1, 9]))
    tables["markets"].append({"name": "early", "liquidity": 5, "closes": 5})
    msrlab.run(tables)
    assert asked == [(1, "main"), (1, "early"), (9, "main")]


@pytest.mark.parametrize(
    ("decide", "message"),
    [
        (lambda view: 1 / 0, r"raised ZeroDivisionError.*test_plugins.py, line \d+"),
        (lambda view: sys.exit(), "raised SystemExit"),
        (lambda view: view.outcome, "raised AttributeError"),
        (lambda view: view.shares_to_reach("yes", 1), "strictly between 0 and 1"),
        (lambda view: "buy", "returned 'buy': return None, or shares"),
        (lambda view: 10, "returned 10: return None, or shares"),
        (lambda view: {"Yes": 1}, "Did you mean 'yes'"),
        (lambda view: [1, 2, 3], "one number for each of this market's 2 outcomes"),
        (lambda view: np.ones((2, 2)), "return None, or shares"),
        *[
            (lambda view, shares=shares: {"yes": shares}, "must be a number")
            for shares in (math.nan, math.inf, 10**400, "1", True, None, 1j, [1])
        ],
    ],
)
def test_a_failure_names_the_strategy_and_the_time(decide, message):
    start = "strategy 'Mine' of agent 'me', at simulated time 2.5, "
    with pytest.raises(msrlab.InputError, match=f"{start}.*{message}"):
        play(mine(decide))


PLUGIN = """\
from dataclasses import dataclass

SIZE = 30

@dataclass
class Buyer:
    calls: int = 0

    def decide(self, view):
        print("thinking")
        return {"yes": SIZE}
"""


def test_the_command_line_loads_a_file_and_a_saved_run_opens_without_it(tmp_path, command):
    file, plugin, out = tmp_path / "own.toml", tmp_path / "own.py", tmp_path / "out"
    buyer = {"name": "me", "strategy": "Buyer", "times": [1]}
    file.write_text(tomli_w.dumps(scenario(buyer, whale(0.9))))
    plugin.write_text(PLUGIN)
    refused = command("run", file)
    assert refused.returncode == 2 and "--plugin FILE" in refused.stderr
    done = command("run", file, "--plugin", plugin, "--json", "--out", out)
    assert json.loads(done.stdout)["agents"]["me"]["position"]["main"] == 30
    plugins._registered.clear()
    assert position(msrlab.load(out).at(50), "me") == 30
    with pytest.raises(msrlab.InputError, match="no strategy 'Buyer'"):
        _ = msrlab.load(out).attack


def test_an_error_names_its_own_file_when_decide_is_inherited(tmp_path):
    (tmp_path / "base.py").write_text(PLUGIN)
    msrlab.load_plugin(tmp_path / "base.py")

    class Heir(plugins._registered["Buyer"].strategy):
        def __init__(self):
            raise RuntimeError("no")

    msrlab.register(Heir)
    with pytest.raises(msrlab.InputError, match=r"no \(test_plugins.py, line \d+\)"):
        play({"name": "me", "strategy": "Heir", "times": [1]})


LOGGER = """\
LOG = open("times.log", "w")

class Logger:
    def decide(self, view):
        print(view.time, file=LOG)
"""


def test_a_file_that_a_strategy_leaves_open_is_written_when_the_command_ends(tmp_path):
    logger = {"name": "me", "strategy": "Logger", "times": [1, 2]}
    (tmp_path / "own.toml").write_text(tomli_w.dumps(scenario(logger, whale(0.9))))
    (tmp_path / "own.py").write_text(LOGGER)
    done = python("-m", "msrlab", "run", "own.toml", "--plugin", "own.py", "--json", cwd=tmp_path)
    assert done.returncode == 0 and (tmp_path / "times.log").read_text() == "1.0\n2.0\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "cannot be loaded: FileNotFoundError"),
        ("def", "cannot be loaded: SyntaxError.*line 1"),
        ("x = 1\nimport no_such_module", "line 2: cannot be loaded: ModuleNotFoundError"),
        ("from msrlab import Strategy", "holds no strategy"),
        ("class noise:\n    def decide(self, view): ...", "is a built-in strategy"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, text, message):
    if text is not None:
        (tmp_path / "own.py").write_text(text)
    with pytest.raises(msrlab.InputError, match=message):
        msrlab.load_plugin(tmp_path / "own.py")
