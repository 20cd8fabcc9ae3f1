"""Small scenarios, as dicts of tables."""

import math
import tomllib
from pathlib import Path

import msrlab

COIN = [[0.7, 0.3], [0.3, 0.7]]
# P(outcome, Alice's bit, Bob's bit).
GAME_I = {"yes": [[0.025, 0.125], [0.125, 0.225]], "no": [[0.225, 0.125], [0.125, 0.025]]}
GAME_CI = {"yes": [[0.045, 0.105], [0.105, 0.245]], "no": [[0.245, 0.105], [0.105, 0.045]]}


def scenario(*agents, liquidity=100, duration=100, market=None, event=None, **tables):
    return {
        "seed": 1,
        "duration": duration,
        "event": event or {"outcomes": ["yes", "no"], "truth": [0.5, 0.5]},
        "markets": [{"name": "main", "liquidity": liquidity, **(market or {})}],
        "agents": list(agents),
        **tables,
    }


def case(name):
    data = tomllib.loads((Path(__file__).parent / "cases" / f"{name}.toml").read_text())
    return {key: value for key, value in data.items() if key != "study"}


def play(*agents, seed=None, **tables):
    return msrlab.run(scenario(*agents, **tables), seed=seed)


def trader(name, yes=0.5, **keys):
    return {"name": name, "belief": [yes, 1 - yes], "risk_tolerance": 100, **keys}


def neutral(name, *times, **keys):
    return trader(name, risk_tolerance=math.inf, times=list(times), **keys)


def honest(**keys):
    return trader("honest", count=3, **keys)


def whale(push_to, **keys):
    fixed = {"name": "whale", "strategy": "manipulator", "belief": [0.5, 0.5], "target": "yes"}
    return fixed | {"stake": 400, "push_to": push_to} | keys


def signal(name, *times, **keys):
    when = {"times": list(times)} if times else {}
    return {"name": name, "values": ["up", "down"], "likelihood": COIN} | when | keys


def quote(run):
    return run.summary["markets"]["main"]["quote"][0]


def fixing(run):
    return run.summary["markets"]["main"]["fixing"][0]


def position(run, name):
    return run.summary["agents"][name]["position"]["main"]


def belief(run, name):
    agents = run.agents
    return agents.belief_yes[agents.agent == name].to_numpy()


def logit(price):
    return math.log(price / (1 - price))


def expit(log_odds):
    return 1 / (1 + math.exp(-log_odds))
